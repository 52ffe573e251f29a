#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_cast.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "pg/catalog.h"
#include "pg/read/definitions.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

static void hash_string(const char *text, Hasher *hasher)
{
    hasher_add_bytes(hasher, text, strlen(text));
}

/* Rows from before an ADD COLUMN take their value from the catalog, not from their page. */
static void hash_missing_value(TupleDesc row_type, int column, Hasher *hasher)
{
    Form_pg_attribute definition = TupleDescAttr(row_type, column);
    bool is_null;
    Datum missing = getmissingattr(row_type, column + 1, &is_null);
    hasher_add_word(hasher, is_null);
    if (!is_null && definition->attbyval)
        hasher_add_word(hasher, missing);
    else if (!is_null)
        hasher_add_bytes(hasher, DatumGetPointer(missing),
                         datumGetSize(missing, false, definition->attlen));
}

static void hash_row_type(TupleDesc row_type, Hasher *hasher)
{
    hasher_add_word(hasher, row_type->natts);
    for (int column = 0; column < row_type->natts; column++) {
        /* A function that is given a whole row finds its columns by name. */
        Form_pg_attribute definition = TupleDescAttr(row_type, column);
        hash_string(NameStr(definition->attname), hasher);
        hasher_add_word(hasher, (uint64)definition->atttypid << 32 | definition->attcollation);
        hash_missing_value(row_type, column, hasher);
    }
}

void hash_table_definition(Relation table, Hasher *hasher)
{
    TupleDesc row_type = RelationGetDescr(table);
    hasher_add_word(hasher, RelationGetRelid(table));
    hash_row_type(row_type, hasher);
    /* A virtual column's expression is put in its place only by the planner. */
    for (int i = 0; row_type->constr && i < row_type->constr->num_defval; i++) {
        const AttrDefault *expression = &row_type->constr->defval[i];
        char kind = TupleDescAttr(row_type, expression->adnum - 1)->attgenerated;
        if (kind && kind != ATTRIBUTE_GENERATED_STORED) {
            hash_string(expression->adbin, hasher);
            hash_settings(hasher);
        }
    }
}

void hash_settings(Hasher *hasher)
{
    static const char *const names[] = {
        "TimeZone", "timezone_abbreviations", "DateStyle",    "IntervalStyle",
        "lc_time",  "extra_float_digits",     "bytea_output", "quote_all_identifiers"};
    for (size_t i = 0; i < lengthof(names); i++)
        hash_string(GetConfigOption(names[i], false, false), hasher);
}

/*
 * A function's body is only text, so there is no telling what it names. Everything that it could is
 * hashed instead, once for each change to any. The OID is the first column of each catalog.
 */
typedef struct Catalog {
    Oid table;
    Oid index;
    int cache;
} Catalog;

static const Catalog catalogs[] = {{ProcedureRelationId, ProcedureOidIndexId, PROCOID},
                                   {OperatorRelationId, OperatorOidIndexId, OPEROID},
                                   {EnumRelationId, EnumOidIndexId, ENUMOID},
                                   {TypeRelationId, TypeOidIndexId, TYPEOID},
                                   {CastRelationId, CastOidIndexId, CASTSOURCETARGET},
                                   {CollationRelationId, CollationOidIndexId, COLLOID},
                                   {NamespaceRelationId, NamespaceOidIndexId, NAMESPACEOID}};

static uint64 generation;

static void count_change(Datum argument, int cache, uint32 hash)
{
    (void)argument, (void)cache, (void)hash;
    generation++;
}

uint64 catalog_generation(void)
{
    if (generation > 0)
        return generation;
    for (size_t i = 0; i < lengthof(catalogs); i++)
        CacheRegisterSyscacheCallback(catalogs[i].cache, count_change, 0);
    CacheRegisterSyscacheCallback(ATTNUM, count_change, 0);
    return ++generation;
}

/* Tables and temporary schemas come and go all the time, and no immutable function reads them. */
static bool comes_with_tables(const Catalog *catalog, HeapTuple row)
{
    if (catalog->table == NamespaceRelationId)
        return isAnyTempNamespace(((Form_pg_namespace)GETSTRUCT(row))->oid);
    Form_pg_type type = (Form_pg_type)GETSTRUCT(row);
    return catalog->table == TypeRelationId &&
           (IsTrueArrayType(type) || (OidIsValid(type->typrelid) &&
                                      get_rel_relkind(type->typrelid) != RELKIND_COMPOSITE_TYPE));
}

/* Takes what a search of a cache has returned. False if that is nothing. */
static bool hash_version(HeapTuple cached, Hasher *hasher)
{
    if (!cached)
        return false;
    hasher_add_word(hasher, HeapTupleHeaderGetRawXmin(cached->t_data));
    hasher_add_bytes(hasher, &cached->t_self, sizeof cached->t_self);
    ReleaseSysCache(cached);
    return true;
}

/*
 * A change is committed a moment before backends are told to drop it from their caches. Calls run
 * what is in the cache, so that is the version which is hashed.
 */
static void hash_entry(const Catalog *catalog, HeapTuple row, Hasher *hasher)
{
    Form_pg_cast cast = (Form_pg_cast)GETSTRUCT(row);
    HeapTuple cached =
        catalog->table == CastRelationId
            ? SearchSysCache2(catalog->cache, ObjectIdGetDatum(cast->castsource),
                              ObjectIdGetDatum(cast->casttarget))
            : SearchSysCache1(catalog->cache, ObjectIdGetDatum(*(const Oid *)GETSTRUCT(row)));
    hash_version(cached, hasher);
    Oid composite =
        catalog->table == TypeRelationId ? ((Form_pg_type)GETSTRUCT(row))->typrelid : InvalidOid;
    for (AttrNumber field = 1;
         composite &&
         hash_version(SearchSysCache2(ATTNUM, ObjectIdGetDatum(composite), Int16GetDatum(field)),
                      hasher);)
        field++;
}

static void hash_catalog(const Catalog *catalog, Hasher *hasher)
{
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, F_OIDGE,
                ObjectIdGetDatum(FirstNormalObjectId));
    Relation table = table_open(catalog->table, AccessShareLock);
    SysScanDesc scan = systable_beginscan(table, catalog->index, true, NULL, 1, &key);
    for (HeapTuple row; (row = systable_getnext(scan));) {
        CHECK_FOR_INTERRUPTS();
        if (!comes_with_tables(catalog, row))
            hash_entry(catalog, row, hasher);
    }
    systable_endscan(scan);
    table_close(table, AccessShareLock);
}

void hash_catalogs(Hasher *hasher)
{
    static Digest digest;
    static uint64 hashed_in;
    uint64 now = catalog_generation();
    if (hashed_in != now) {
        Hasher all = hasher_start((Digest){0});
        for (size_t i = 0; i < lengthof(catalogs); i++)
            hash_catalog(&catalogs[i], &all);
        /* A function's cached plan outlives some changes, such as a cast's, and others would get
         * its rows. */
        if (!digests_equal(digest, hasher_finish(all)))
            ResetPlanCache();
        digest = hasher_finish(all);
        hashed_in = now;
    }
    hasher_add_bytes(hasher, &digest, sizeof digest);
    hash_string(namespace_search_path, hasher);
}
