/* Reads a system catalog that has no cache, or reads it as an older snapshot sees it. */
#pragma once

#include "access/genam.h"
#include "access/table.h"
#include "pg/compat.h"
#include "utils/fmgroids.h"

/* Copies of the rows that have this OID in an indexed column. The snapshot may be NULL. */
static inline List *catalog_rows(Oid catalog_id, Oid index, AttrNumber column, Oid value,
                                 Snapshot snapshot)
{
    ScanKeyData key;
    ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
    Relation catalog = table_open(catalog_id, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, index, true, snapshot, 1, &key);
    List *rows = NIL;
    for (HeapTuple row; (row = systable_getnext(scan));)
        rows = lappend(rows, heap_copytuple(row));
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return rows;
}
