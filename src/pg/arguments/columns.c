#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "pg/arguments/columns.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#define MAX_LISTED_COLUMNS 50

static Form_pg_attribute definition_of(const Discovery *discovery, AttrNumber attribute)
{
    return TupleDescAttr(discovery->source->row_type, attribute - 1);
}

AttrNumber next_free_column(const Discovery *discovery, AttrNumber attribute)
{
    while (++attribute <= discovery->source->row_type->natts)
        if (!definition_of(discovery, attribute)->attisdropped &&
            !bms_is_member(attribute, discovery->taken))
            return attribute;
    return InvalidAttrNumber;
}

const char *column_name(const Discovery *discovery, AttrNumber attribute)
{
    return NameStr(definition_of(discovery, attribute)->attname);
}

bool type_is_number(Oid type)
{
    return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
           type == FLOAT8OID || type == NUMERICOID;
}

bool type_is_number_array(Oid type)
{
    Oid element = get_element_type(type);
    return OidIsValid(element) && type_is_number(getBaseType(element));
}

Oid column_type(const Discovery *discovery, AttrNumber attribute)
{
    return getBaseType(definition_of(discovery, attribute)->atttypid);
}

/* To be resident, text has to be spelled the same under any setting and at any time. */
bool column_can_be(const Discovery *discovery, AttrNumber attribute, ColumnKind kind)
{
    Oid type = column_type(discovery, attribute);
    if (kind == COLUMN_LIST)
        return type_is_number_array(type);
    if (kind == COLUMN_BYTES)
        return type == BYTEAOID;
    if (kind != COLUMN_TEXT)
        return type_is_number(type);
    return type == TEXTOID || type == VARCHAROID || type == BPCHAROID || type == UUIDOID ||
           (type_is_number(type) && type != FLOAT4OID && type != FLOAT8OID);
}

int errdetail_columns(const Discovery *discovery)
{
    Discovery whole = {.source = discovery->source};
    StringInfo list = makeStringInfo();
    int listed = 0;
    FOR_EACH_FREE_COLUMN (attribute, &whole) {
        if (listed == MAX_LISTED_COLUMNS) {
            appendStringInfoString(list, " and more");
            break;
        }
        appendStringInfo(list, "%s%s %s", listed++ ? ", " : "",
                         quote_identifier(column_name(&whole, attribute)),
                         format_type_be(definition_of(&whole, attribute)->atttypid));
    }
    return listed ? errdetail("Its columns are %s.", list->data) : errdetail("It has no columns.");
}

AttrNumber sole_candidate(const Discovery *discovery, const Role *role, AttrNumber found,
                          AttrNumber another)
{
    if (found && another)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("both \"%s\" and \"%s\" could be the %s column of %s",
                       column_name(discovery, found), column_name(discovery, another), role->name,
                       discovery->source->label),
                errdetail_columns(discovery),
                errhint("Name one, as in %s_column => %s.", role->name,
                        quote_literal_cstr(column_name(discovery, found))));
    return found ? found : another;
}

AttrNumber column_named_exactly(const Discovery *discovery, const char *name)
{
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (strcmp(column_name(discovery, attribute), name) == 0)
            return attribute;
    return InvalidAttrNumber;
}

AttrNumber column_named(const Discovery *discovery, const Role *role, const char *name)
{
    AttrNumber found = column_named_exactly(discovery, name);
    if (found)
        return found;
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (pg_strcasecmp(column_name(discovery, attribute), name) == 0)
            found = sole_candidate(discovery, role, found, attribute);
    return found;
}

AttrNumber column_by_usual_name(const Discovery *discovery, const Role *role)
{
    AttrNumber found = column_named(discovery, role, role->usual_names[0]);
    if (found)
        return found;
    for (const char *const *name = role->usual_names + 1; *name; name++)
        found = sole_candidate(discovery, role, found, column_named(discovery, role, *name));
    return found;
}

AttrNumber column_of_primary_key(const Discovery *discovery)
{
    if (!discovery->source->relation)
        return InvalidAttrNumber;
    Bitmapset *key =
        RelationGetIndexAttrBitmap(discovery->source->relation, INDEX_ATTR_BITMAP_PRIMARY_KEY);
    int member;
    if (!bms_get_singleton_member(key, &member))
        return InvalidAttrNumber;
    AttrNumber attribute = (AttrNumber)(member + FirstLowInvalidHeapAttributeNumber);
    if (bms_is_member(attribute, discovery->taken))
        return InvalidAttrNumber;
    return attribute;
}

AttrNumber first_number_column(const Discovery *discovery, const char *prefix)
{
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (pg_strncasecmp(column_name(discovery, attribute), prefix, strlen(prefix)) == 0 &&
            column_can_be(discovery, attribute, COLUMN_REAL))
            return attribute;
    return InvalidAttrNumber;
}

AttrNumber column_from_argument(const Discovery *discovery, const Role *role, const char *name)
{
    /* Looks among all columns: one may serve twice, as when both directions cost the same. */
    AttrNumber attribute = column_named(&(Discovery){.source = discovery->source}, role, name);
    if (!attribute)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of %s does not exist", name, discovery->source->label),
                errdetail_columns(discovery),
                errhint("Pass one of them as %s_column.", role->name));
    return attribute;
}

AttrNumber find_id_column(const Discovery *discovery, const char *name)
{
    static const char *const names[] = {"id", NULL};
    static const Role id = {"id", names};
    if (name)
        return *name ? column_from_argument(discovery, &id, name) : InvalidAttrNumber;
    AttrNumber key = column_of_primary_key(discovery);
    return key ? key : column_by_usual_name(discovery, &id);
}

AttrNumber require_id_column(const Discovery *discovery, const char *name)
{
    AttrNumber id = find_id_column(discovery, name);
    if (!id && !name)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s has no primary key of one column, and no column \"id\"",
                       discovery->source->label),
                errdetail_columns(discovery),
                errhint("Name one with id_column, or pass '' to do without."));
    return id;
}

static void refuse_type(const Discovery *discovery, const Role *role, ColumnKind kind,
                        AttrNumber attribute)
{
    bool text_would_do = kind == COLUMN_INTEGER && column_can_be(discovery, attribute, COLUMN_TEXT);
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the %s column \"%s\" of %s has type %s, which is not %s", role->name,
                   column_name(discovery, attribute), discovery->source->label,
                   format_type_be(definition_of(discovery, attribute)->atttypid),
                   kind == COLUMN_TEXT    ? "text, uuid or an exact number"
                   : kind == COLUMN_LIST  ? "an array of numbers"
                   : kind == COLUMN_BYTES ? "bytea"
                                          : "a number"),
            errdetail_columns(discovery),
            !discovery->source->relation ? errhint("Cast it in the query.")
            : text_would_do
                ? errhint("For such ids, use the function whose name ends in _text.")
                : errhint("Cast it in a view, or name another column with %s_column.", role->name));
}

int column_add(Discovery *discovery, ColumnKind kind, AttrNumber attribute)
{
    ColumnList *list = &discovery->list;
    if (list->count == MAX_COLUMNS)
        ereport(
            ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
            errmsg("cannot read more than %d columns of %s", MAX_COLUMNS, discovery->source->label),
            errhint("Gather numbers in an array column."));
    Size bytes = pg_nextpower2_32(Max(list->count + 1, 8)) * sizeof(Column);
    list->columns = list->columns ? repalloc(list->columns, bytes) : palloc(bytes);
    Oid type = column_type(discovery, attribute);
    list->columns[list->count] =
        (Column){.name = definition_of(discovery, attribute)->attname,
                 .attribute = attribute,
                 .type = kind == COLUMN_LIST ? getBaseType(get_element_type(type)) : type,
                 .kind = kind,
                 .is_enum = type_is_enum(type)};
    discovery->taken = bms_add_member(discovery->taken, attribute);
    return list->count++;
}

int column_take(Discovery *discovery, const Role *role, ColumnKind kind, AttrNumber attribute)
{
    if (!column_can_be(discovery, attribute, kind))
        refuse_type(discovery, role, kind, attribute);
    return column_add(discovery, kind, attribute);
}

int take_key_column(Discovery *discovery, AttrNumber attribute, ColumnKind otherwise)
{
    Oid type = column_type(discovery, attribute);
    bool is_integer = type == INT2OID || type == INT4OID || type == INT8OID;
    return column_add(discovery, is_integer ? COLUMN_INTEGER : otherwise, attribute);
}

RowShape shape_of_columns(const ColumnList *list)
{
    static const CellKind cells[] = {
        [COLUMN_TEXT] = CELL_TEXT, [COLUMN_CATEGORY] = CELL_TEXT, [COLUMN_LIST] = CELL_LIST,
        [COLUMN_UTF8] = CELL_BLOB, [COLUMN_WORDS] = CELL_BLOB,    [COLUMN_BYTES] = CELL_BLOB};
    RowShape shape = {0};
    for (int i = 0; i < list->count; i++)
        shape_add(&shape, cells[list->columns[i].kind]);
    return shape;
}
