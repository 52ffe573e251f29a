/*
 * A loader often fills a new table and gives it the old one's name. A plain SELECT that has waited
 * for its lock looks the name up again. A regclass literal is looked up once, without a lock, so it
 * would go on to read the table that has been put aside, and perhaps emptied.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "pg/rows/renamed_input.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

/* The relation that now has the name which this one had in the snapshot, if there is one. */
static Oid heir_since(Oid relation, Snapshot snapshot)
{
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(relation));
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ClassOidIndexId, true, snapshot, 1, &key);
    HeapTuple entry = systable_getnext(scan);
    Form_pg_class former = entry ? (Form_pg_class)GETSTRUCT(entry) : NULL;
    Oid heir =
        former ? get_relname_relid(NameStr(former->relname), former->relnamespace) : InvalidOid;
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return heir;
}

/* The name may have changed hands before we saw it, and then it is unknown which table was meant.
 */
static void refuse_if_replaced_earlier(Oid relation)
{
    /* A transaction's own snapshot still sees the old table's rows, and may be much older. */
    if (IsolationUsesXactSnapshot() || !ActiveSnapshotSet())
        return;
    Oid heir = heir_since(relation, GetActiveSnapshot());
    if (OidIsValid(heir) && heir != relation)
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not read \"%s\" due to a concurrent rename", get_rel_name(heir)),
                errhint("Run the transaction again."));
}

/* As RangeVarGetRelid, which would take the schema by a name that may have changed too. */
static Oid lock_by_name(Oid relation)
{
    const char *name = get_rel_name(relation);
    Oid schema = get_rel_namespace(relation);
    for (;;) {
        LockRelationOid(relation, AccessShareLock);
        Oid heir = name ? get_relname_relid(name, schema) : InvalidOid;
        if (!OidIsValid(heir) || heir == relation)
            return relation;
        relation = heir;
    }
}

void follow_renamed_inputs(List *arguments)
{
    ListCell *cell;
    foreach (cell, arguments) {
        const Const *input = lfirst(cell);
        /* One without a place in the statement's text is a view's, which follows its table. */
        if (!IsA(input, Const) || input->consttype != REGCLASSOID || input->constisnull ||
            input->location < 0)
            continue;
        Oid named = DatumGetObjectId(input->constvalue);
        Oid locked = lock_by_name(named);
        if (locked == named)
            refuse_if_replaced_earlier(named);
        else
            lfirst(cell) = makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid),
                                     ObjectIdGetDatum(locked), false, true);
    }
}
