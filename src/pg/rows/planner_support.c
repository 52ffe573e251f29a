/* Tells the planner which functions are ours, and how many rows they will return. */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "pg/compat.h"
#include "pg/rows/row_function.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"

PG_FUNCTION_INFO_V1(irregpu_planner_support);

static PGFunction address_of(Oid function)
{
    FmgrInfo info;
    fmgr_info(function, &info);
    return info.fn_addr;
}

const RowFunction *row_function_find(Oid function)
{
    Oid support = get_func_support(function);
    if (!OidIsValid(support) || address_of(support) != irregpu_planner_support)
        return NULL;
    PGFunction address = address_of(function);
    slist_iter each;
    slist_foreach (each, &row_functions) {
        const RowFunction *member = slist_container(RegisteredFunction, link, each.cur)->function;
        if (member->entry_point == address)
            return member;
    }
    return NULL;
}

static double rows_for_input(const Call *call, const Source *input, const PlannedStmt *plan)
{
    const RowFunction *function = call->function;
    double rows = plan->planTree->plan_rows;
    if (function->estimate_rows)
        rows = function->estimate_rows(call, input, rows);
    return clamp_row_est(function->most_rows > 0 ? Min(rows, function->most_rows) : rows);
}

/* EXPLAIN must not tell a role about rows that it may not read. */
static bool may_estimate_from(Oid relation_id)
{
    Relation relation = try_relation_open(relation_id, AccessShareLock);
    if (!relation)
        return false;
    bool has_rows = relation_has_rows(relation);
    relation_close(relation, NoLock);
    return has_rows && (pg_class_aclcheck(relation_id, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
                        pg_attribute_aclcheck_all(relation_id, GetUserId(), ACL_SELECT,
                                                  ACLMASK_ANY) == ACLCHECK_OK);
}

static bool estimate_from_relation(const Call *call, Oid relation_id, double *rows)
{
    if (!may_estimate_from(relation_id))
        return false;
    Source input = source_of_relation(relation_id);
    const PlannedStmt *plan = source_plan(&input, NIL);
    /* Any role can make a view of any table, and its filter would probe the statistics. */
    bool may_read = may_run_plan(plan);
    if (may_read)
        *rows = rows_for_input(call, &input, plan);
    source_close(&input);
    return may_read;
}

/* A query may name what exists only by the time it runs, so a mistake in it can wait until then. */
static const PlannedStmt *try_to_plan(const char *text, Source *input)
{
    MemoryContext context = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    const PlannedStmt *volatile plan = NULL;
    ErrorData *volatile error = NULL;
    BeginInternalSubTransaction(NULL);
    MemoryContextSwitchTo(context);
    PG_TRY();
    {
        *input = source_of_query(text, "the query");
        plan = source_plan(input, NIL);
        ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(context);
        error = CopyErrorData();
        FlushErrorState();
        RollbackAndReleaseCurrentSubTransaction();
    }
    PG_END_TRY();
    MemoryContextSwitchTo(context);
    CurrentResourceOwner = owner;
    if (error && error->sqlerrcode != ERRCODE_UNDEFINED_SCHEMA &&
        ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
        ReThrowError(error);
    return plan;
}

static bool estimate_from_query(const Call *call, const char *text, double *rows)
{
    Source input;
    const PlannedStmt *plan = IsInParallelMode() ? NULL : try_to_plan(text, &input);
    if (!plan || !may_run_plan(plan))
        return false;
    *rows = rows_for_input(call, &input, plan);
    return true;
}

/* A model may come before it. */
static const Const *input_argument(List *arguments)
{
    ListCell *cell;
    foreach (cell, arguments)
        if (exprType(lfirst(cell)) == REGCLASSOID || exprType(lfirst(cell)) == TEXTOID)
            return lfirst(cell);
    return NULL;
}

/* This also locks the input while the statement is planned, before its snapshot is taken. */
static bool estimate_rows(SupportRequestRows *request)
{
    const RowFunction *function = row_function_find(request->funcid);
    if (!function || !request->root || !request->node || !IsA(request->node, FuncExpr))
        return false;
    FuncExpr folded = *castNode(FuncExpr, request->node);
    folded.args = (List *)estimate_expression_value(request->root, (Node *)folded.args);
    const Const *input = input_argument(folded.args);
    if (!input || !IsA(input, Const) || input->constisnull)
        return false;
    Call call = {function, &folded, NULL};
    return input->consttype == TEXTOID
               ? estimate_from_query(&call, TextDatumGetCString(input->constvalue), &request->rows)
               : estimate_from_relation(&call, DatumGetObjectId(input->constvalue), &request->rows);
}

/* The other functions get no estimate of their rows, so their inputs are locked here. */
static void lock_inputs(const SupportRequestSimplify *request)
{
    ListCell *cell;
    foreach (cell, row_function_find(request->fcall->funcid) ? NIL : request->fcall->args) {
        const Const *input = lfirst(cell);
        if (IsA(input, Const) && input->consttype == REGCLASSOID && !input->constisnull)
            LockRelationOid(DatumGetObjectId(input->constvalue), AccessShareLock);
    }
}

/* Being called at all loads the library, in time for the hook that adds the custom scan. */
Datum irregpu_planner_support(PG_FUNCTION_ARGS)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);
    if (IsA(request, SupportRequestSimplify))
        lock_inputs((SupportRequestSimplify *)request);
    bool answered =
        IsA(request, SupportRequestRows) && estimate_rows((SupportRequestRows *)request);
    PG_RETURN_POINTER(answered ? request : NULL);
}
