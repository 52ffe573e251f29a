/*
 * The engine tells texts apart by their bytes, and can fold the case of UTF-8. It cannot know that
 * a citext or a nondeterministic collation calls two texts equal, nor the letters of another
 * encoding. For such a column the reader replaces each value with the name that it stands for. The
 * names are in the backend's memory, so that table is read without workers.
 *
 * Equality is asked of the type's own hash function and operator. Each index is built when it is
 * first needed, so a column whose values all match exactly pays for one at most.
 */
#include "postgres.h"

#include "access/transam.h"
#include "mb/pg_wchar.h"
#include "pg/arena.h"
#include "pg/read/spellings.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

struct Spellings {
    MemoryContext context;
    MemoryContext scratch; /* for one comparison */
    bool gathers;
    const Spellings *gatherer; /* that the names are taken from, or NULL */
    bool takes_aliases;
    Names names;
    Aliases aliases;
    TypeCacheEntry *type; /* NULL if it compares bytes */
    FmgrInfo input;
    Oid input_parameter;
    Oid collation;
    NameTable exact;
    NameTable equal;
    NameTable folded;
};

static Oid collation_at(const InputTable *table, int place)
{
    AttrNumber attribute = table->columns.items[place].attribute;
    return TupleDescAttr(table->source.row_type, attribute - 1)->attcollation;
}

/* The type whose equality counts, or NULL if it is that of bytes. A char(n) is read unpadded. */
static TypeCacheEntry *comparing_type(const InputTable *table, int place)
{
    Oid type = table->columns.items[place].type;
    Oid collation = collation_at(table, place);
    bool is_built_in = type < FirstNormalObjectId;
    if (!OidIsValid(collation) || !type_is_string(type) ||
        (is_built_in && get_collation_isdeterministic(collation)))
        return NULL;
    TypeCacheEntry *entry = lookup_type_cache(is_built_in ? TEXTOID : type,
                                              TYPECACHE_EQ_OPR_FINFO | TYPECACHE_HASH_PROC_FINFO);
    return OidIsValid(entry->eq_opr) && OidIsValid(entry->hash_proc) ? entry : NULL;
}

bool column_compares_bytes(const InputTable *table, int place)
{
    return !comparing_type(table, place);
}

bool column_is_matched_by_engine(const InputTable *table, int place)
{
    return database_holds_utf8() && column_compares_bytes(table, place);
}

static Spellings *add_spellings(InputTable *table, int place, bool is_for_reader)
{
    table->columns.items[place].is_respelled = is_for_reader;
    Spellings *spellings = table->columns.items[place].spellings = palloc(sizeof *spellings);
    *spellings = (Spellings){CurrentMemoryContext, .type = comparing_type(table, place),
                             .collation = collation_at(table, place)};
    if (spellings->type) {
        Oid input;
        getTypeInputInfo(spellings->type->type_id, &input, &spellings->input_parameter);
        fmgr_info(input, &spellings->input);
    }
    if (is_for_reader)
        spellings->scratch =
            AllocSetContextCreate(CurrentMemoryContext, "irregpu spellings", ALLOCSET_SMALL_SIZES);
    return spellings;
}

void column_match_names(InputTable *table, int place, Names names, Aliases aliases)
{
    Spellings *spellings = add_spellings(table, place, !column_is_matched_by_engine(table, place));
    spellings->names = names;
    spellings->aliases = aliases;
}

void column_gather_names(InputTable *table, int place)
{
    add_spellings(table, place, true)->gathers = true;
}

void column_match_gathered(InputTable *table, int place, const Column *other, bool with_aliases)
{
    Spellings *spellings = add_spellings(table, place, true);
    spellings->gatherer = other->spellings;
    spellings->takes_aliases = with_aliases;
}

static MemoryContext begin_comparison(const Spellings *spellings)
{
    MemoryContextReset(spellings->scratch);
    return MemoryContextSwitchTo(spellings->scratch);
}

static Datum as_value(const Spellings *spellings, const char *text, size_t length)
{
    return InputFunctionCall((FmgrInfo *)&spellings->input, pnstrdup(text, length),
                             spellings->input_parameter, -1);
}

static uint32_t hash_as_value(const void *context, const char *text, size_t length)
{
    const Spellings *spellings = context;
    MemoryContext caller = begin_comparison(spellings);
    Datum hash = FunctionCall1Coll(&spellings->type->hash_proc_finfo, spellings->collation,
                                   as_value(spellings, text, length));
    MemoryContextSwitchTo(caller);
    return DatumGetUInt32(hash);
}

static bool are_equal_values(const void *context, const char *name, const char *text, size_t length)
{
    const Spellings *spellings = context;
    MemoryContext caller = begin_comparison(spellings);
    Datum are_equal = FunctionCall2Coll(&spellings->type->eq_opr_finfo, spellings->collation,
                                        as_value(spellings, name, strlen(name)),
                                        as_value(spellings, text, length));
    MemoryContextSwitchTo(caller);
    return DatumGetBool(are_equal);
}

static const char *as_utf8(const char *text, size_t length)
{
    return pg_server_to_any(pnstrdup(text, length), (int)length, PG_UTF8);
}

static uint32_t hash_in_utf8(const void *context, const char *text, size_t length)
{
    MemoryContext caller = begin_comparison(context);
    text = as_utf8(text, length);
    MemoryContextSwitchTo(caller);
    return same_when_folded.hash(NULL, text, strlen(text));
}

static bool fold_alike_in_utf8(const void *context, const char *name, const char *text,
                               size_t length)
{
    MemoryContext caller = begin_comparison(context);
    name = as_utf8(name, strlen(name));
    text = as_utf8(text, length);
    MemoryContextSwitchTo(caller);
    return same_when_folded.holds(NULL, name, text, strlen(text));
}

static Likeness folding_of(const Spellings *spellings)
{
    return database_holds_utf8() ? same_when_folded
                                 : (Likeness){hash_in_utf8, fold_alike_in_utf8, spellings};
}

/* An index is kept only once it is whole, since a cancel may come while it is built. */
static int64 find_in(Spellings *spellings, NameTable *index, Likeness likeness, Text text)
{
    if (!index->slots) {
        MemoryContext caller = MemoryContextSwitchTo(spellings->context);
        NameTable built;
        name_table_build(&built, likeness, spellings->names, &backend_arena);
        name_table_add_aliases(&built, spellings->aliases, &backend_arena);
        *index = built;
        MemoryContextSwitchTo(caller);
    }
    return name_table_find(index, text.bytes, text.length);
}

static int64 find_exact(Spellings *spellings, Text text)
{
    return find_in(spellings, &spellings->exact, same_bytes, text);
}

static int64 find_equal(Spellings *spellings, Text text)
{
    Likeness equality = {hash_as_value, are_equal_values, spellings};
    return spellings->type ? find_in(spellings, &spellings->equal, equality, text) : -1;
}

static int64 find_folded(Spellings *spellings, Text text)
{
    return find_in(spellings, &spellings->folded, folding_of(spellings), text);
}

int64 spellings_find(Spellings *spellings, Text text)
{
    int64 place = spellings->aliases.spellings.count > 0 ? find_exact(spellings, text) : -1;
    place = place >= 0 ? place : find_equal(spellings, text);
    return place >= 0 ? place : find_folded(spellings, text);
}

/* The room of such an array is the least power of two that holds its items. */
static void *with_room_for_one(void *items, uint32 count, Size size)
{
    if (count == 0)
        return palloc(size);
    return (count & (count - 1)) == 0 ? repalloc_huge(items, 2 * size * count) : items;
}

static void append_name(Names *names, const char *name)
{
    names->items = with_room_for_one(names->items, names->count, sizeof *names->items);
    names->items[names->count++] = name;
}

static void append_alias(Aliases *aliases, const char *spelling, uint32 place)
{
    uint32 count = aliases->spellings.count;
    aliases->places = with_room_for_one(aliases->places, count, sizeof *aliases->places);
    aliases->places[count] = place;
    append_name(&aliases->spellings, spelling);
}

/* For a spelling that is read for the first time. */
static int64 gather(Spellings *spellings, Text text)
{
    int64 place = find_equal(spellings, text);
    MemoryContext caller = MemoryContextSwitchTo(spellings->context);
    const char *spelling = pnstrdup(text.bytes, text.length);
    if (place >= 0) {
        append_alias(&spellings->aliases, spelling, place);
    } else {
        place = spellings->names.count;
        append_name(&spellings->names, spelling);
        if (spellings->type)
            name_table_add(&spellings->equal, spelling, place, &backend_arena);
    }
    name_table_add(&spellings->exact, spelling, place, &backend_arena);
    MemoryContextSwitchTo(caller);
    return place;
}

static Text whole(const char *name)
{
    return (Text){name, strlen(name)};
}

Text spellings_apply(Spellings *spellings, Text text)
{
    /* Each time, since the arrays move if a job that starts again gathers more. */
    if (spellings->gatherer) {
        spellings->names = spellings->gatherer->names;
        spellings->aliases = spellings->takes_aliases ? spellings->gatherer->aliases : (Aliases){0};
    }
    int64 place = find_exact(spellings, text);
    if (place < 0)
        place = spellings->gathers ? gather(spellings, text) : spellings_find(spellings, text);
    return place >= 0 ? whole(spellings->names.items[place]) : text;
}

Aliases column_gathered_aliases(const Column *column, Names names)
{
    Spellings *spellings = column->spellings;
    Aliases needed = {0};
    if (!spellings || spellings->aliases.spellings.count == 0)
        return needed;
    Likeness folding = folding_of(spellings);
    NameTable kept;
    name_table_build(&kept, same_bytes, names, &backend_arena);
    for (uint32 i = 0; i < spellings->aliases.spellings.count; i++) {
        Text alias = whole(spellings->aliases.spellings.items[i]);
        Text name = whole(spellings->names.items[spellings->aliases.places[i]]);
        int64 place = name_table_find(&kept, name.bytes, name.length);
        if (place >= 0 && (!folding.holds(folding.context, name.bytes, alias.bytes, alias.length) ||
                           find_folded(spellings, alias) < 0))
            append_alias(&needed, alias.bytes, place);
    }
    return needed;
}
