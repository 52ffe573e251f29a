#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "pg/read/columns.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

RowShape shape_of_columns(const ColumnList *list)
{
    static const CellKind cells[] = {
        [COLUMN_TEXT] = CELL_TEXT,    [COLUMN_CATEGORY] = CELL_TEXT, [COLUMN_LIST] = CELL_LIST,
        [COLUMN_UTF8] = CELL_BLOB,    [COLUMN_WORDS] = CELL_BLOB,    [COLUMN_BYTES] = CELL_BLOB,
        [COLUMN_GEOMETRY] = CELL_BLOB};
    RowShape shape = {0};
    for (int i = 0; i < list->count; i++)
        shape_add(&shape, cells[list->items[i].kind]);
    return shape;
}

bool type_is_integer(Oid type)
{
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

bool type_is_number(Oid type)
{
    return type_is_integer(type) || type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
}

bool type_is_number_array(Oid type)
{
    Oid element = get_element_type(type);
    return OidIsValid(element) && type_is_number(getBaseType(element));
}

bool type_is_postgis(Oid type)
{
    HeapTuple entry = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!entry)
        return false;
    const char *name = NameStr(((Form_pg_type)GETSTRUCT(entry))->typname);
    bool is_postgis = strcmp(name, "geometry") == 0 || strcmp(name, "geography") == 0;
    ReleaseSysCache(entry);
    return is_postgis;
}

/*
 * Anyone can give a type such a name and a cast. Its results are shared among roles and made in
 * parallel workers, so only a function in C will do, which takes a superuser to declare.
 */
Oid postgis_cast_to_bytes(Oid type)
{
    Oid function;
    if (!type_is_postgis(type) ||
        find_coercion_pathway(BYTEAOID, type, COERCION_EXPLICIT, &function) != COERCION_PATH_FUNC)
        return InvalidOid;
    HeapTuple entry = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!entry)
        return InvalidOid;
    const FormData_pg_proc *cast = (Form_pg_proc)GETSTRUCT(entry);
    bool is_trusted = cast->prolang == ClanguageId && cast->pronargs == 1 &&
                      cast->provolatile == PROVOLATILE_IMMUTABLE &&
                      cast->proparallel == PROPARALLEL_SAFE;
    ReleaseSysCache(entry);
    return is_trusted ? function : InvalidOid;
}

bool type_is_string(Oid type)
{
    return TypeCategory(type) == TYPCATEGORY_STRING;
}

bool type_has_fixed_text(Oid type)
{
    return type_is_string(type) || type_is_number(type) || type == BOOLOID || type == UUIDOID;
}

bool type_is_time(Oid type)
{
    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}
