#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "pg/read/input_table.h"
#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#define MAX_LISTED_COLUMNS 50

static Form_pg_attribute definition_of(const InputTable *table, AttrNumber attribute)
{
    return TupleDescAttr(table->source.row_type, attribute - 1);
}

InputTable whole_table(const InputTable *table)
{
    return (InputTable){.source = table->source, .keys = table->keys};
}

InputTable copy_of_table(const InputTable *table)
{
    return (InputTable){table->source, table->keys, .taken = bms_copy(table->taken)};
}

InputTable narrowed_table(const InputTable *table, bool (*suits)(Oid type))
{
    InputTable narrowed = copy_of_table(table);
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (!suits(column_type(table, attribute)))
            column_set_aside(&narrowed, attribute);
    return narrowed;
}

AttrNumber next_free_column(const InputTable *table, AttrNumber attribute)
{
    /* Every search among the columns comes through here, and a call may ask for millions. */
    CHECK_FOR_INTERRUPTS();
    while (++attribute <= table->source.row_type->natts)
        if (!definition_of(table, attribute)->attisdropped &&
            !bms_is_member(attribute, table->taken))
            return attribute;
    return InvalidAttrNumber;
}

const char *column_name(const InputTable *table, AttrNumber attribute)
{
    return NameStr(definition_of(table, attribute)->attname);
}

const char *column_type_name(const InputTable *table, AttrNumber attribute)
{
    return format_type_be(definition_of(table, attribute)->atttypid);
}

Oid column_type(const InputTable *table, AttrNumber attribute)
{
    return getBaseType(definition_of(table, attribute)->atttypid);
}

AttrNumber column_named_exactly(const InputTable *table, const char *name)
{
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (strcmp(column_name(table, attribute), name) == 0)
            return attribute;
    return InvalidAttrNumber;
}

AttrNumber column_of_primary_key(const InputTable *table)
{
    int key;
    return bms_get_singleton_member(bms_difference(table->keys.primary, table->taken), &key)
               ? (AttrNumber)key
               : InvalidAttrNumber;
}

AttrNumber first_number_column(const InputTable *table)
{
    InputTable numbers = narrowed_table(table, type_is_number);
    return next_free_column(&numbers, InvalidAttrNumber);
}

AttrNumber column_set_aside(InputTable *table, AttrNumber attribute)
{
    if (attribute)
        table->taken = bms_add_member(table->taken, attribute);
    return attribute;
}

int column_add(InputTable *table, ColumnKind kind, AttrNumber attribute)
{
    if (!attribute)
        return NO_COLUMN;
    ColumnList *list = &table->columns;
    if (list->count == MAX_COLUMNS)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                errmsg("cannot read more than %d columns of %s", MAX_COLUMNS, table->source.label),
                errhint("Gather numbers in an array column."));
    Size bytes = pg_nextpower2_32(Max(list->count + 1, 8)) * sizeof(Column);
    list->items = list->items ? repalloc(list->items, bytes) : palloc(bytes);
    Oid type = column_type(table, attribute);
    Oid cast = kind == COLUMN_GEOMETRY ? postgis_cast_to_bytes(type)
               : kind == COLUMN_LIST   ? pgvector_cast_to_array(type)
                                       : InvalidOid;
    Oid array = OidIsValid(cast) ? FLOAT4ARRAYOID : type;
    list->items[list->count] =
        (Column){.name = definition_of(table, attribute)->attname,
                 .attribute = attribute,
                 .type = kind == COLUMN_LIST ? getBaseType(get_element_type(array)) : type,
                 .kind = kind,
                 .cast = cast,
                 .is_enum = type_is_enum(type)};
    column_set_aside(table, attribute);
    return list->count++;
}

int column_add_key(InputTable *table, ColumnKind otherwise, AttrNumber attribute)
{
    bool is_integer = attribute && type_is_integer(column_type(table, attribute));
    int place = column_add(table, is_integer ? COLUMN_INTEGER : otherwise, attribute);
    if (place != NO_COLUMN)
        table->columns.items[place].is_key = true;
    return place;
}

int column_skip_nulls(InputTable *table, int place)
{
    if (place != NO_COLUMN)
        table->columns.items[place].is_required = true;
    return place;
}

int errdetail_columns(const InputTable *table)
{
    InputTable whole = whole_table(table);
    StringInfo list = makeStringInfo();
    int listed = 0;
    FOR_EACH_FREE_COLUMN (attribute, &whole) {
        if (listed == MAX_LISTED_COLUMNS) {
            appendStringInfoString(list, " and more");
            break;
        }
        appendStringInfo(list, "%s%s %s", listed++ ? ", " : "",
                         quote_identifier(column_name(&whole, attribute)),
                         column_type_name(&whole, attribute));
    }
    return listed ? errdetail("Its columns are %s.", list->data) : errdetail("It has no columns.");
}
