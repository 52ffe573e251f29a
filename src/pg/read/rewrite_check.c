/*
 * Some DDL takes rows away from snapshots that should still see them. A plain SELECT locks its
 * tables before its snapshot is taken, and so meets that only under REPEATABLE READ. An input that
 * is not known until the call runs is locked after. The catalogs are ordinary tables, so reading
 * them with our own snapshot shows what has happened since it was taken.
 *
 * A partition that has been dropped or detached is simply missing from the plan.
 *
 * TRUNCATE and a rewriting ALTER TABLE give a table a new file, whose rows an older snapshot cannot
 * see. VACUUM FULL and CLUSTER also change the file, but keep the rows that old snapshots need. So
 * the sign of trouble is a file that the snapshot does not know, with no row in it that it can see,
 * unless the table was empty all along.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "pg/catalog.h"
#include "pg/read/rewrite_check.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

/* Of each version of the relation's entry that the snapshot sees, the number of its file. */
static List *files_of(Oid relation, Snapshot snapshot, Oid rewrite_of)
{
    List *files = NIL;
    ListCell *cell;
    foreach (cell, catalog_rows(RelationRelationId, ClassOidIndexId, Anum_pg_class_oid, relation,
                                snapshot)) {
        Form_pg_class entry = (Form_pg_class)GETSTRUCT((HeapTuple)lfirst(cell));
        if (entry->relrewrite == rewrite_of)
            files = lappend_oid(files, entry->relfilenode);
    }
    return files;
}

/*
 * VACUUM FULL fills a transient table, whose OID numbers the new file, and hands it the old file to
 * be dropped with. Our snapshot keeps that table's dead entries from being vacuumed, so they lead
 * back from each file to the one before. TRUNCATE leaves no such trail.
 */
static bool was_copied_from(Relation table, const List *known_files)
{
    Oid file = table->rd_rel->relfilenode;
    while (OidIsValid(file) && !list_member_oid(known_files, file)) {
        CHECK_FOR_INTERRUPTS();
        List *earlier = list_difference_oid(files_of(file, SnapshotAny, RelationGetRelid(table)),
                                            list_make1_oid(file));
        file = earlier ? linitial_oid(earlier) : InvalidOid;
    }
    return OidIsValid(file);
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

/* Whether it is read as a part of a table that the snapshot knows. */
static bool is_part_of_known_table(Relation table, const PlannedStmt *plan, Snapshot snapshot)
{
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *whole = lfirst(cell);
        if (whole->rtekind == RTE_RELATION && whole->inh &&
            files_of(whole->relid, snapshot, InvalidOid) &&
            typeInheritsFrom(table->rd_rel->reltype, get_rel_type_id(whole->relid)))
            return true;
    }
    return false;
}

static bool was_emptied_since_snapshot(Relation table, const PlannedStmt *plan, Snapshot snapshot)
{
    List *known_files = files_of(RelationGetRelid(table), snapshot, InvalidOid);
    /* A partition that has been added since the snapshot had no rows to lose. */
    if (known_files ? list_member_oid(known_files, table->rd_rel->relfilenode)
                    : is_part_of_known_table(table, plan, snapshot))
        return false;
    /* VACUUM FULL counts the rows that it keeps, where ALTER TABLE leaves their number unknown. */
    bool was_always_empty = table->rd_rel->reltuples == 0 && was_copied_from(table, known_files);
    return !was_always_empty && !has_row_from_others(table, snapshot);
}

static bool has_lost_a_child(Oid table, Snapshot snapshot)
{
    ListCell *cell;
    foreach (cell, catalog_rows(InheritsRelationId, InheritsParentIndexId,
                                Anum_pg_inherits_inhparent, table, snapshot)) {
        CHECK_FOR_INTERRUPTS();
        HeapTuple entry = lfirst(cell);
        Form_pg_inherits link = (Form_pg_inherits)GETSTRUCT(entry);
        bool may_be_deleted = !(entry->t_data->t_infomask & HEAP_XMAX_INVALID);
        if (may_be_deleted && !link->inhdetachpending &&
            !list_member_oid(find_inheritance_children(table, NoLock), link->inhrelid))
            return true;
    }
    return false;
}

static void refuse_concurrent(Relation table, const char *change, const char *detail)
{
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not read \"%s\" due to a concurrent %s", RelationGetRelationName(table),
                   change),
            errdetail("%s by a transaction that this snapshot cannot see.", detail),
            errhint("Run the transaction again."));
}

static void check_table(Relation table, const PlannedStmt *plan, Snapshot snapshot)
{
    if (has_lost_a_child(RelationGetRelid(table), snapshot))
        refuse_concurrent(table, "change of partitions", "One was dropped or detached");
    if (!RELKIND_HAS_TABLE_AM(table->rd_rel->relkind) ||
        !was_emptied_since_snapshot(table, plan, snapshot))
        return;
    if (file_is_from_this_transaction(table))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("\"%s\" was created or truncated after this statement began",
                       RelationGetRelationName(table)),
                errhint("Fill the table in an earlier statement."));
    refuse_concurrent(table, "rewrite", "Its rows were replaced");
}

void refuse_rewritten_tables(const PlannedStmt *plan, Snapshot snapshot)
{
    ListCell *cell;
    foreach (cell, plan->rtable) {
        CHECK_FOR_INTERRUPTS();
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind != RTE_RELATION || entry->relkind == RELKIND_VIEW)
            continue;
        Relation table = table_open(entry->relid, AccessShareLock);
        check_table(table, plan, snapshot);
        table_close(table, NoLock);
    }
}
