#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/planner.h"
#include "pg/catalog.h"
#include "pg/compat.h"
#include "pg/read/source.h"
#include "pg/rows/planned_input.h"
#include "pg/trial.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

static create_upper_paths_hook_type next_hook;

static const ColumnList no_columns;

static bool may_select(Oid relation, Oid role, const Bitmapset *columns)
{
    if (pg_class_aclcheck(relation, role, ACL_SELECT) == ACLCHECK_OK)
        return true;
    if (bms_is_empty(columns))
        return pg_attribute_aclcheck_all(relation, role, ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
    for (int member = -1; (member = bms_next_member(columns, member)) >= 0;) {
        AttrNumber attribute = (AttrNumber)(member + FirstLowInvalidHeapAttributeNumber);
        bool is_whole_row = attribute == InvalidAttrNumber;
        if ((is_whole_row
                 ? pg_attribute_aclcheck_all(relation, role, ACL_SELECT, ACLMASK_ALL)
                 : pg_attribute_aclcheck(relation, attribute, role, ACL_SELECT)) != ACLCHECK_OK)
            return false;
    }
    return true;
}

/* The executor's own check calls other extensions' hooks, which expect a running statement. */
static bool may_run(const PlannedStmt *plan)
{
    ListCell *cell;
    foreach (cell, NEEDED_PRIVILEGES(plan)) {
        const NeededPrivileges *needed = lfirst(cell);
        Oid role = OidIsValid(needed->checkAsUser) ? needed->checkAsUser : GetUserId();
        if (OidIsValid(needed->relid) && needed->requiredPerms &&
            !may_select(needed->relid, role, needed->selectedCols))
            return false;
    }
    return true;
}

static const PlannedStmt *plan_relation(Oid relation_id)
{
    Relation relation = try_relation_open(relation_id, AccessShareLock);
    if (!relation)
        return NULL;
    bool is_readable = relation_has_rows(relation) && !RELATION_IS_OTHER_TEMP(relation) &&
                       object_aclcheck(NamespaceRelationId, RelationGetNamespace(relation),
                                       GetUserId(), ACL_USAGE) == ACLCHECK_OK &&
                       may_select(relation_id, GetUserId(), NULL);
    relation_close(relation, NoLock);
    if (!is_readable)
        return NULL;
    Source source = source_of_relation(relation_id);
    const PlannedStmt *plan = source_plan(&source, &no_columns);
    source_close(&source);
    return plan;
}

typedef struct QueryToPlan {
    const char *text;
    const PlannedStmt *plan;
} QueryToPlan;

static void plan_text(void *argument)
{
    QueryToPlan *query = argument;
    Source source = source_of_query(query->text, "the query");
    query->plan = source_plan(&source, &no_columns);
}

/* A query may name what exists only by the time it runs, so a mistake in it can wait until then. */
static const PlannedStmt *plan_query(const char *text)
{
    if (IsInParallelMode())
        return NULL;
    QueryToPlan query = {text, NULL};
    ErrorData *error = try_in_subtransaction(plan_text, &query);
    if (error && error->sqlerrcode != ERRCODE_UNDEFINED_SCHEMA &&
        ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
        ReThrowError(error);
    return query.plan;
}

/* From the range table, since a planner hook may leave a plan's own dependencies empty. */
static void depend_on_relations(PlannerGlobal *statement, const PlannedStmt *plan)
{
    ListCell *cell;
    foreach (cell, plan->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (OidIsValid(entry->relid))
            statement->relationOids = lappend_oid(statement->relationOids, entry->relid);
    }
}

bool plan_input(PlannerInfo *root, const Node *argument, PlannedInput *input)
{
    const Const *constant = (const Const *)argument;
    if (!root->glob || !IsA(argument, Const) || constant->constisnull)
        return false;
    bool is_query = constant->consttype == TEXTOID;
    Oid relation = is_query ? InvalidOid : DatumGetObjectId(constant->constvalue);
    const PlannedStmt *plan =
        is_query ? plan_query(TextDatumGetCString(constant->constvalue)) : plan_relation(relation);
    /* Any role can make a view of any table, and its filter would probe the statistics. */
    if (!plan || !may_run(plan))
        return false;
    depend_on_relations(root->glob, plan);
    *input = (PlannedInput){relation, plan->planTree->plan_rows};
    return true;
}

/* The relation that now has the name which this one had in the snapshot, if there is one. */
static Oid successor_since(Oid relation, Snapshot snapshot)
{
    List *rows =
        catalog_rows(RelationRelationId, ClassOidIndexId, Anum_pg_class_oid, relation, snapshot);
    Form_pg_class former = rows ? (Form_pg_class)GETSTRUCT((HeapTuple)linitial(rows)) : NULL;
    return former ? get_relname_relid(NameStr(former->relname), former->relnamespace) : InvalidOid;
}

/* If the name moved to another table before we locked this one, either could be meant. */
static void refuse_if_replaced_earlier(Oid relation)
{
    /* A transaction's own snapshot still sees the old table's rows, and may be much older. */
    if (IsolationUsesXactSnapshot() || !ActiveSnapshotSet())
        return;
    Oid successor = successor_since(relation, GetActiveSnapshot());
    if (OidIsValid(successor) && successor != relation)
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not read \"%s\" due to a concurrent rename", get_rel_name(successor)),
                errhint("Run the transaction again."));
}

/* As RangeVarGetRelid, which would take the schema by a name that may have changed too. */
static Oid lock_by_name(Oid relation)
{
    const char *name = get_rel_name(relation);
    Oid schema = get_rel_namespace(relation);
    for (;;) {
        LockRelationOid(relation, AccessShareLock);
        Oid successor = name ? get_relname_relid(name, schema) : InvalidOid;
        if (!OidIsValid(successor) || successor == relation)
            return relation;
        relation = successor;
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

/* The entry is only locked, never scanned. The call checks its own privileges when it runs. */
static RangeTblEntry *entry_to_lock(Oid relation)
{
    LockRelationOid(relation, AccessShareLock);
    const char *name = get_rel_name(relation);
    if (!name)
        return NULL;
    RangeTblEntry *entry = makeNode(RangeTblEntry);
    entry->rtekind = RTE_RELATION;
    entry->relid = relation;
    entry->relkind = get_rel_relkind(relation);
    entry->rellockmode = AccessShareLock;
    entry->eref = makeAlias(name, NIL);
    return entry;
}

/*
 * A cached plan locks what is in its range table. The planner's arrays have a place for each entry,
 * so ours are added only once it has chosen the plan. It lists its own dependencies after that.
 */
static void add_inputs_to_range_table(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
                                      RelOptInfo *output, void *extra)
{
    if (next_hook)
        next_hook(root, stage, input, output, extra);
    if (stage != UPPERREL_FINAL || root->parent_root)
        return;
    ListCell *cell;
    foreach (cell, root->glob->relationOids) {
        RangeTblEntry *entry = entry_to_lock(lfirst_oid(cell));
        if (!entry)
            continue;
        /* The first is one that the caller has named. The others may lie behind a view. */
        if (foreach_current_index(cell) == 0 && may_select(entry->relid, GetUserId(), NULL))
            mark_as_read(entry);
        root->parse->rtable = lappend(root->parse->rtable, entry);
    }
}

void planned_inputs_install(void)
{
    next_hook = create_upper_paths_hook;
    create_upper_paths_hook = add_inputs_to_range_table;
}
