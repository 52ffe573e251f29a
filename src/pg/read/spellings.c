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
    const Names *names;
    Names gathered;       /* where `names` points if the column gathers its own */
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

static Spellings *add_spellings(InputTable *table, int place)
{
    Spellings *spellings = table->columns.items[place].spellings = palloc(sizeof *spellings);
    *spellings = (Spellings){CurrentMemoryContext, .type = comparing_type(table, place),
                             .collation = collation_at(table, place)};
    if (spellings->type) {
        Oid input;
        getTypeInputInfo(spellings->type->type_id, &input, &spellings->input_parameter);
        fmgr_info(input, &spellings->input);
    }
    if (!column_is_matched_by_engine(table, place))
        spellings->scratch =
            AllocSetContextCreate(CurrentMemoryContext, "irregpu spellings", ALLOCSET_SMALL_SIZES);
    return spellings;
}

void column_match_names(InputTable *table, int place, const Names *names)
{
    add_spellings(table, place)->names = names;
    table->columns.items[place].is_respelled = !column_is_matched_by_engine(table, place);
}

const Names *column_gather_names(InputTable *table, int place)
{
    Spellings *spellings = add_spellings(table, place);
    table->columns.items[place].is_respelled = true;
    return spellings->names = &spellings->gathered;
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

static int64 find_in(Spellings *spellings, NameTable *index, Likeness likeness, Text text)
{
    if (!index->slots) {
        MemoryContext caller = MemoryContextSwitchTo(spellings->context);
        name_table_build(index, likeness, *spellings->names, &backend_arena);
        MemoryContextSwitchTo(caller);
    }
    return name_table_find(index, text.bytes, text.length);
}

static int64 find_equal(Spellings *spellings, Text text)
{
    Likeness equality = {hash_as_value, are_equal_values, spellings};
    return spellings->type ? find_in(spellings, &spellings->equal, equality, text) : -1;
}

int64 spellings_find(Spellings *spellings, Text text)
{
    int64 place = find_equal(spellings, text);
    Likeness folding = database_holds_utf8()
                           ? same_when_folded
                           : (Likeness){hash_in_utf8, fold_alike_in_utf8, spellings};
    return place >= 0 ? place : find_in(spellings, &spellings->folded, folding, text);
}

static int64 gather(Spellings *spellings, Text text)
{
    int64 place = find_equal(spellings, text);
    if (place >= 0)
        return place;
    MemoryContext caller = MemoryContextSwitchTo(spellings->context);
    Names *names = &spellings->gathered;
    if ((names->count & (names->count - 1)) == 0) {
        Size bytes = Max(2 * (Size)names->count, 1) * sizeof *names->items;
        names->items = names->items ? repalloc_huge(names->items, bytes) : palloc(bytes);
    }
    const char *name = names->items[names->count] = pnstrdup(text.bytes, text.length);
    name_table_add(&spellings->exact, name, names->count, &backend_arena);
    if (spellings->type)
        name_table_add(&spellings->equal, name, names->count, &backend_arena);
    MemoryContextSwitchTo(caller);
    return names->count++;
}

Text spellings_apply(Spellings *spellings, Text text)
{
    if (find_in(spellings, &spellings->exact, same_bytes, text) >= 0)
        return text;
    int64 place = spellings->names == &spellings->gathered ? gather(spellings, text)
                                                           : spellings_find(spellings, text);
    const char *name = place >= 0 ? spellings->names->items[place] : NULL;
    return name ? (Text){name, strlen(name)} : text;
}
