#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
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

static bool type_is_named(Oid type, const char *one, const char *other)
{
    HeapTuple entry = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!entry)
        return false;
    const char *name = NameStr(((Form_pg_type)GETSTRUCT(entry))->typname);
    bool is_named = strcmp(name, one) == 0 || strcmp(name, other) == 0;
    ReleaseSysCache(entry);
    return is_named;
}

bool type_is_postgis(Oid type)
{
    return type_is_named(type, "geometry", "geography");
}

/*
 * Anyone can give a type such a name and a cast. Its results are shared among roles and made in
 * parallel workers, so only a function in C will do, which takes a superuser to declare.
 */
static Oid trusted_cast(Oid type, Oid target, int arguments)
{
    Oid function;
    if (find_coercion_pathway(target, type, COERCION_EXPLICIT, &function) != COERCION_PATH_FUNC)
        return InvalidOid;
    HeapTuple entry = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!entry)
        return InvalidOid;
    const FormData_pg_proc *cast = (Form_pg_proc)GETSTRUCT(entry);
    bool is_trusted = cast->prolang == ClanguageId && cast->pronargs == arguments &&
                      cast->provolatile == PROVOLATILE_IMMUTABLE &&
                      cast->proparallel == PROPARALLEL_SAFE;
    ReleaseSysCache(entry);
    return is_trusted ? function : InvalidOid;
}

Oid postgis_cast_to_bytes(Oid type)
{
    return type_is_postgis(type) ? trusted_cast(type, BYTEAOID, 1) : InvalidOid;
}

/* Its casts also take a type modifier, and whether they are explicit. */
Oid pgvector_cast_to_array(Oid type)
{
    return type_is_named(type, "vector", "halfvec") ? trusted_cast(type, FLOAT4ARRAYOID, 3)
                                                    : InvalidOid;
}

bool database_holds_utf8(void)
{
    return GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII;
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
