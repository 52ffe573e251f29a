#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_operator.h"
#include "pg/catalog.h"
#include "pg/read/definitions.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/inval.h"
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

void hash_table_definition(Relation table, Hasher *hasher)
{
    TupleDesc row_type = RelationGetDescr(table);
    hasher_add_word(hasher, RelationGetRelid(table));
    hasher_add_word(hasher, row_type->natts);
    for (int column = 0; column < row_type->natts; column++) {
        /* A function that is given a whole row finds its columns by name. */
        Form_pg_attribute definition = TupleDescAttr(row_type, column);
        hash_string(NameStr(definition->attname), hasher);
        hasher_add_word(hasher, (uint64)definition->atttypid << 32 | definition->attcollation);
        hash_missing_value(row_type, column, hasher);
    }
    /* A virtual column's expression is put in its place only by the planner. */
    for (int i = 0; row_type->constr && i < row_type->constr->num_defval; i++) {
        const AttrDefault *expression = &row_type->constr->defval[i];
        if (TupleDescAttr(row_type, expression->adnum - 1)->attgenerated)
            hash_string(expression->adbin, hasher);
    }
}

void hash_settings(Hasher *hasher)
{
    static const char *const names[] = {
        "TimeZone", "timezone_abbreviations", "DateStyle",    "IntervalStyle",
        "lc_time",  "extra_float_digits",     "bytea_output", "search_path"};
    for (size_t i = 0; i < lengthof(names); i++)
        hash_string(GetConfigOption(names[i], false, false), hasher);
}

/*
 * A function's body is only text, so there is no telling which other functions it calls. All of
 * them are hashed instead, once for each change to any. The OID is the first column of each
 * catalog.
 */
static const struct {
    Oid table;
    Oid index;
    int cache;
} catalogs[] = {{ProcedureRelationId, ProcedureOidIndexId, PROCOID},
                {OperatorRelationId, OperatorOidIndexId, OPEROID},
                {EnumRelationId, EnumOidIndexId, ENUMOID}};

static uint64 generation;

static void count_change(Datum argument, int cache, uint32 hash)
{
    (void)argument, (void)cache, (void)hash;
    generation++;
}

uint64 catalog_generation(void)
{
    for (size_t i = 0; generation == 0 && i < lengthof(catalogs); i++)
        CacheRegisterSyscacheCallback(catalogs[i].cache, count_change, 0);
    return generation = Max(generation, 1);
}

/*
 * A change is committed a moment before backends are told to drop it from their caches. Calls run
 * what is in the cache, so that is the version which is hashed.
 */
static void hash_catalog(Oid table, Oid index, int cache, Hasher *hasher)
{
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTGreaterEqualStrategyNumber, F_OIDGE,
                ObjectIdGetDatum(FirstNormalObjectId));
    Relation catalog = table_open(table, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, index, true, NULL, 1, &key);
    for (HeapTuple row; (row = systable_getnext(scan));) {
        CHECK_FOR_INTERRUPTS();
        HeapTuple cached = SearchSysCache1(cache, ObjectIdGetDatum(*(const Oid *)GETSTRUCT(row)));
        if (!cached)
            continue;
        hasher_add_word(hasher, HeapTupleHeaderGetRawXmin(cached->t_data));
        hasher_add_bytes(hasher, &cached->t_self, sizeof cached->t_self);
        ReleaseSysCache(cached);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
}

void hash_catalogs(Hasher *hasher)
{
    static Digest digest;
    static uint64 hashed_in;
    uint64 now = catalog_generation();
    if (hashed_in != now) {
        Hasher all = hasher_start((Digest){0});
        for (size_t i = 0; i < lengthof(catalogs); i++)
            hash_catalog(catalogs[i].table, catalogs[i].index, catalogs[i].cache, &all);
        digest = hasher_finish(all);
        hashed_in = now;
    }
    hasher_add_bytes(hasher, &digest, sizeof digest);
}
