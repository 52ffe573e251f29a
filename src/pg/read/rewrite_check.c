/*
 * TRUNCATE and a rewriting ALTER TABLE give a table a new file, whose rows an older snapshot cannot
 * see. A plain SELECT locks before its snapshot is taken; a regclass argument may be locked after.
 * VACUUM FULL and CLUSTER also change the file, but keep the rows that old snapshots need. So the
 * sign of trouble is a file that the snapshot does not know, with no row in it that it can see.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "pg/compat.h"
#include "pg/read/rewrite_check.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

static bool file_suits_snapshot(Relation table, Snapshot snapshot)
{
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RelationGetRelid(table)));
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &key);
    HeapTuple entry = systable_getnext(scan);
    /* A partition that is newer than the snapshot replaces none of its rows. */
    bool known = entry
                     ? ((Form_pg_class)GETSTRUCT(entry))->relfilenode == table->rd_rel->relfilenode
                     : has_superclass(RelationGetRelid(table));
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return known;
}

static bool is_own_row(TupleTableSlot *row)
{
    return TTS_IS_BUFFERTUPLE(row) && TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(
                                          ExecFetchSlotHeapTuple(row, false, NULL)->t_data));
}

static bool has_row_from_others(Relation table, Snapshot snapshot)
{
    TupleTableSlot *row = table_slot_create(table, NULL);
    TableScanDesc scan = table_beginscan_strat(table, snapshot, 0, NULL, true, false);
    bool found = false;
    while (!found && table_scan_getnextslot(scan, ForwardScanDirection, row))
        found = !is_own_row(row);
    table_endscan(scan);
    ExecDropSingleTupleTableSlot(row);
    return found;
}

static bool was_emptied_unseen(Relation table, Snapshot snapshot)
{
    /* TRUNCATE leaves the count unknown; zero is VACUUM FULL's finding that it was empty before. */
    return table->rd_rel->reltuples != 0 && !file_suits_snapshot(table, snapshot) &&
           !has_row_from_others(table, snapshot);
}

void refuse_rewritten_tables(const PlannedStmt *plan, Snapshot snapshot)
{
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind != RTE_RELATION ||
            (entry->relkind != RELKIND_RELATION && entry->relkind != RELKIND_MATVIEW))
            continue;
        Relation table = table_open(entry->relid, NoLock);
        bool emptied = was_emptied_unseen(table, snapshot);
        if (emptied && file_is_from_this_transaction(table))
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("\"%s\" was created or truncated after this statement began",
                           RelationGetRelationName(table)),
                    errhint("Fill the table in an earlier statement."));
        if (emptied)
            ereport(
                ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not read \"%s\" due to a concurrent rewrite",
                       RelationGetRelationName(table)),
                errdetail("Its rows were replaced by a transaction that this snapshot cannot see."),
                errhint("Run the transaction again."));
        table_close(table, NoLock);
    }
}
