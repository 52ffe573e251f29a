#include "postgres.h"

#include <ctype.h>

#include "catalog/pg_type.h"
#include "pg/arguments/roles.h"
#include "utils/builtins.h"

static __attribute__((noreturn)) void refuse_missing(const InputTable *table, const char *what,
                                                     const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("%s has no %s", table->source.label, what), errdetail_columns(table),
            errhint("%s", hint));
}

void refuse_missing_role(const InputTable *table, const Role *role, const char *hint)
{
    refuse_missing(table,
                   psprintf("%s column%s", role->name, role->if_missing ? role->if_missing : ""),
                   hint ? hint : psprintf("Name one with %s_column.", role->name));
}

AttrNumber sole_candidate(const InputTable *table, const Role *role, AttrNumber found,
                          AttrNumber another)
{
    if (found && another && found != another)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("both \"%s\" and \"%s\" could be the %s column of %s",
                       column_name(table, found), column_name(table, another), role->name,
                       table->source.label),
                errdetail_columns(table),
                errhint("Name one, as in %s_column => %s.", role->name,
                        quote_literal_cstr(column_name(table, found))));
    return found ? found : another;
}

/* A row's columns, unlike a table's, may share a name. */
static AttrNumber sole_match(const InputTable *table, const Role *role, const char *name,
                             int (*compare)(const char *, const char *))
{
    AttrNumber found = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (attribute, table) {
        if (compare(column_name(table, attribute), name) != 0)
            continue;
        if (found && !role)
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                    errmsg("%s has more than one column named \"%s\"", table->source.label, name),
                    errdetail_columns(table), errhint("Rename or leave out all but one."));
        found = found ? sole_candidate(table, role, found, attribute) : attribute;
    }
    return found;
}

AttrNumber column_named(const InputTable *table, const Role *role, const char *name)
{
    AttrNumber found = sole_match(table, role, name, strcmp);
    return found ? found : sole_match(table, role, name, pg_strcasecmp);
}

bool is_one_of(const char *name, const char *const *names)
{
    while (*names && pg_strcasecmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

bool has_word(const char *name, const char *const *words)
{
    char word[NAMEDATALEN];
    size_t length = 0;
    for (const char *next = name;; next++) {
        bool is_letter = isalpha((unsigned char)*next) || IS_HIGHBIT_SET(*next);
        bool starts_camel_word =
            length > 0 && isupper((unsigned char)*next) && islower((unsigned char)next[-1]);
        if (!is_letter || starts_camel_word) {
            word[length] = '\0';
            if (is_one_of(word, words))
                return true;
            length = 0;
        }
        if (!*next)
            return false;
        if (is_letter)
            word[length++] = *next;
    }
}

AttrNumber column_by_usual_name(const InputTable *table, const Role *role)
{
    if (!role->usual_names)
        return InvalidAttrNumber;
    AttrNumber found = column_named(table, role, role->usual_names[0]);
    if (found)
        return found;
    for (const char *const *name = role->usual_names + 1; *name; name++)
        found = sole_candidate(table, role, found, column_named(table, role, *name));
    return found;
}

AttrNumber find_column(const InputTable *table, const char *name)
{
    InputTable whole = whole_table(table);
    return column_named(&whole, NULL, name);
}

/* Looks among all columns: one may serve twice, as when both directions cost the same. */
static AttrNumber column_from_argument(const InputTable *table, const Role *role, const char *name,
                                       const char *argument)
{
    InputTable whole = whole_table(table);
    AttrNumber attribute = column_named(&whole, role, name);
    if (!attribute)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of %s does not exist", name, table->source.label),
                errdetail_columns(table), errhint("Pass one of them as %s.", argument));
    return attribute;
}

AttrNumber require_column(const InputTable *table, const char *name, const char *argument)
{
    return column_from_argument(table, NULL, name, argument);
}

AttrNumber find_role(const InputTable *table, const Role *role, NullableDatum name)
{
    const char *given = argument_text_or_null(name);
    if (!given)
        return column_by_usual_name(table, role);
    return *given ? column_from_argument(table, role, given, psprintf("%s_column", role->name))
                  : InvalidAttrNumber;
}

AttrNumber require_role(const InputTable *table, const Role *role, NullableDatum name)
{
    AttrNumber attribute = find_role(table, role, name);
    if (!attribute)
        refuse_missing_role(table, role, NULL);
    return attribute;
}

const NullableDatum *role_arguments(const Call *call, const Role *roles, int count)
{
    NullableDatum *names = palloc(count * sizeof *names);
    for (int i = 0; i < count; i++)
        names[i] = argument(call, psprintf("%s_column", roles[i].name));
    return names;
}

void set_aside_named_roles(InputTable *table, const Role *roles, const NullableDatum *names,
                           int count)
{
    for (int i = 0; i < count; i++)
        if (!names[i].isnull)
            column_set_aside(table, find_role(table, &roles[i], names[i]));
}

/* Of a column that plays one role of a pair, the column whose name goes with it. */
static AttrNumber partner_of(const InputTable *table, const Role pair[2], int side,
                             AttrNumber attribute)
{
    for (int i = 0; attribute && pair[side].usual_names[i]; i++) {
        if (pg_strcasecmp(pair[side].usual_names[i], column_name(table, attribute)) != 0)
            continue;
        AttrNumber partner = column_named(table, &pair[!side], pair[!side].usual_names[i]);
        if (partner)
            return partner;
    }
    return InvalidAttrNumber;
}

/* The first of the columns that have a usual name of the role, and one other. */
static AttrNumber first_candidate(const InputTable *table, const Role *role, AttrNumber *rival)
{
    AttrNumber first = *rival = InvalidAttrNumber;
    for (const char *const *name = role->usual_names; *name && !*rival; name++) {
        AttrNumber attribute = column_named(table, role, *name);
        if (!first)
            first = attribute;
        else if (attribute != first)
            *rival = attribute;
    }
    return first;
}

/* The hint names a whole pair, since two answers taken one at a time could mix two pairs. */
static __attribute__((noreturn)) void refuse_pair(const InputTable *table, const Role pair[2],
                                                  int side, AttrNumber first, AttrNumber rival,
                                                  AttrNumber other)
{
    AttrNumber offered[2];
    offered[side] = partner_of(table, pair, !side, other);
    offered[!side] = other;
    if (!offered[side]) {
        offered[side] = partner_of(table, pair, side, first) ? first : rival;
        offered[!side] = partner_of(table, pair, side, offered[side]);
    }
    if (!offered[!side])
        sole_candidate(table, &pair[side], first, rival);
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("both \"%s\" and \"%s\" could be the %s column of %s", column_name(table, first),
                   column_name(table, rival), pair[side].name, table->source.label),
            errdetail_columns(table),
            errhint("Name a pair, as in %s_column => %s, %s_column => %s.", pair[0].name,
                    quote_literal_cstr(column_name(table, offered[0])), pair[1].name,
                    quote_literal_cstr(column_name(table, offered[1]))));
}

static bool has_primary_name(const InputTable *table, const Role *role, AttrNumber attribute)
{
    return attribute && pg_strcasecmp(column_name(table, attribute), role->usual_names[0]) == 0;
}

void find_pair_of_roles(const InputTable *table, const Role pair[2], const NullableDatum names[2],
                        AttrNumber found[2])
{
    AttrNumber rivals[2] = {InvalidAttrNumber, InvalidAttrNumber};
    for (int side = 0; side < 2; side++)
        found[side] = names[side].isnull ? first_candidate(table, &pair[side], &rivals[side])
                                         : find_role(table, &pair[side], names[side]);
    for (int side = 0; side < 2; side++) {
        if (!rivals[side])
            continue;
        AttrNumber partner = partner_of(table, pair, !side, found[!side]);
        /* A role's own name wins, unless the other role's column goes with a rival. */
        if (has_primary_name(table, &pair[side], found[side])) {
            if (partner && partner != found[side])
                refuse_pair(table, pair, side, found[side], partner, found[!side]);
        } else if (partner && !names[!side].isnull) {
            found[side] = partner;
        } else {
            refuse_pair(table, pair, side, found[side], rivals[side], found[!side]);
        }
    }
}

/* A column of these types is not content even if it has a usual name, as an integer "frame" is no
 * picture. */
static bool may_hold_content(Oid type)
{
    return !type_is_number(type) && !type_is_time(type) && type != BOOLOID && type != UUIDOID;
}

AttrNumber find_typed_role(const InputTable *table, const Role *role, bool (*suits)(Oid type))
{
    AttrNumber own = column_named(table, role, role->usual_names[0]);
    if (own)
        return own;
    InputTable candidates = narrowed_table(table, suits);
    AttrNumber found = column_by_usual_name(&candidates, role);
    candidates = narrowed_table(table, may_hold_content);
    return found ? found : column_by_usual_name(&candidates, role);
}

AttrNumber require_only_column(const InputTable *table, const Role *role, bool (*suits)(Oid type),
                               const char *what, const char *hint)
{
    InputTable candidates = narrowed_table(table, suits);
    AttrNumber found = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (attribute, &candidates)
        found = sole_candidate(table, role, found, attribute);
    if (!found)
        refuse_missing(table, psprintf("column of %s", what), hint);
    return found;
}

static const Role id_role = {"id", USUALLY("id")};

AttrNumber require_id_column(const InputTable *table, NullableDatum name)
{
    AttrNumber id = find_role(table, &id_role, name);
    /* A loader adds a key of its own beside the data's id, so the hint offers the id. */
    if (name.isnull)
        id = sole_candidate(table, &id_role, id, column_of_primary_key(table));
    if (!id && name.isnull)
        refuse_missing(table, "primary key of one column, and no column \"id\"",
                       "Name one with id_column, or pass '' to do without.");
    return id;
}

void set_aside_id_columns(InputTable *table, NullableDatum name)
{
    if (name.isnull)
        column_set_aside(table, column_of_primary_key(table));
    column_set_aside(table, find_role(table, &id_role, name));
}

/* To be resident, text has to be spelled the same under any setting and at any time. */
bool column_can_be(const InputTable *table, AttrNumber attribute, ColumnKind kind)
{
    Oid type = column_type(table, attribute);
    if (kind == COLUMN_LIST)
        return type_is_number_array(type);
    if (kind == COLUMN_BYTES)
        return type == BYTEAOID;
    if (kind != COLUMN_TEXT)
        return type_is_number(type);
    return type == TEXTOID || type == VARCHAROID || type == BPCHAROID || type == UUIDOID ||
           (type_is_number(type) && type != FLOAT4OID && type != FLOAT8OID);
}

const char *types_of_kind(ColumnKind kind)
{
    return kind == COLUMN_TEXT    ? "text, uuid or an exact number"
           : kind == COLUMN_LIST  ? "an array of numbers"
           : kind == COLUMN_BYTES ? "bytea"
                                  : "a number";
}

void refuse_role_type(const InputTable *table, const Role *role, AttrNumber attribute,
                      const char *wanted, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the %s column \"%s\" of %s has type %s, which is not %s", role->name,
                   column_name(table, attribute), table->source.label,
                   column_type_name(table, attribute), wanted),
            errdetail_columns(table),
            !table->source.relation ? errhint("Cast it in the query.")
            : hint
                ? errhint("%s", hint)
                : errhint("Cast it in a view, or name another column with %s_column.", role->name));
}

int take_role(InputTable *table, const Role *role, ColumnKind kind, AttrNumber attribute)
{
    if (attribute && !column_can_be(table, attribute, kind)) {
        bool text_would_do = kind == COLUMN_INTEGER && column_can_be(table, attribute, COLUMN_TEXT);
        refuse_role_type(table, role, attribute, types_of_kind(kind),
                         text_would_do ? "For such ids, use the function whose name ends in _text."
                                       : NULL);
    }
    return column_add(table, kind, attribute);
}
