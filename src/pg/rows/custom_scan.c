/*
 * The custom scan, which returns a job's rows without materializing them.
 *
 * A FunctionScan copies every row of a function in FROM into a tuplestore before it returns the
 * first, which often takes longer than the job. So a planner hook replaces the function scan's path
 * with a custom path of the same cost. Its node starts the job when the first row is asked for, and
 * fills a virtual slot straight from the current batch, with only the columns that are used. A
 * LIMIT can stop the engine from computing the later batches.
 *
 * The node must behave just as a FunctionScan does. It checks the EXECUTE privilege, scans
 * backward, and on a rescan runs the job again only if the arguments may have changed. Calls that
 * it does not handle, such as WITH ORDINALITY or a whole-row reference, keep the ordinary path in
 * row_function.c.
 *
 * The executor's callbacks come first in this file, and then the planner's. In the plan,
 * custom_exprs holds the call, custom_scan_tlist the columns that are used, and custom_private
 * whether the statement may stop early.
 */
#include "postgres.h"

#include "nodes/extensible.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "pg/compat.h"
#include "pg/connection/settings.h"
#include "pg/rows/custom_scan.h"
#include "pg/rows/row_function.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#define CUSTOM_SCAN_NAME "irregpu"
#define BEFORE_FIRST_ROW (-1)

typedef struct StreamScan {
    CustomScanState node;
    const FuncExpr *call;
    const RowFunction *function;
    List *arguments;
    MemoryContext job_context;
    bool started; /* not until the first row is asked for */
    RowStream *stream;
    int64 row;
    int column_count;
    int columns[MAX_RESULT_COLUMNS];
} StreamScan;

static void begin(CustomScanState *node, EState *estate, int flags)
{
    (void)flags;
    StreamScan *scan = (StreamScan *)node;
    const CustomScan *plan = (CustomScan *)node->ss.ps.plan;
    scan->call = linitial_node(FuncExpr, plan->custom_exprs);
    Oid function = scan->call->funcid;
    AclResult permission = object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
    if (permission != ACLCHECK_OK)
        aclcheck_error(permission, OBJECT_FUNCTION, get_func_name(function));
    InvokeFunctionExecuteHook(function);

    scan->function = row_function_find(function);
    if (!scan->function)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("function %s was altered after the statement was planned",
                       get_func_name(function)),
                errhint("Run the statement again."));
    scan->arguments = ExecInitExprList(scan->call->args, &node->ss.ps);
    scan->job_context =
        AllocSetContextCreate(estate->es_query_cxt, "irregpu scan", ALLOCSET_DEFAULT_SIZES);
    scan->row = BEFORE_FIRST_ROW;
    ListCell *cell;
    foreach (cell, plan->custom_scan_tlist)
        scan->columns[scan->column_count++] =
            castNode(Var, lfirst_node(TargetEntry, cell)->expr)->varattno - 1;
}

static pg_noinline void start_job(StreamScan *scan)
{
    MemoryContext caller = MemoryContextSwitchTo(scan->job_context);
    /* A sub-select among the arguments has to run forward, whichever way we are being read. */
    EState *estate = scan->node.ss.ps.state;
    ScanDirection direction = estate->es_direction;
    estate->es_direction = ForwardScanDirection;
    NullableDatum *values = palloc(list_length(scan->arguments) * sizeof *values);
    ListCell *cell;
    foreach (cell, scan->arguments) {
        NullableDatum *value = &values[foreach_current_index(cell)];
        value->value = ExecEvalExpr(lfirst(cell), scan->node.ss.ps.ps_ExprContext, &value->isnull);
    }
    estate->es_direction = direction;
    const CustomScan *plan = (CustomScan *)scan->node.ss.ps.plan;
    scan->stream =
        row_function_start(scan->function, scan->call, values, linitial_int(plan->custom_private));
    scan->started = true;
    MemoryContextSwitchTo(caller);
}

static inline TupleTableSlot *next_row(ScanState *node)
{
    StreamScan *scan = (StreamScan *)node;
    if (unlikely(!scan->started))
        start_job(scan);
    RowStream *stream = scan->stream;
    TupleTableSlot *slot = node->ss_ScanTupleSlot;
    int64 row = scan->row + (ScanDirectionIsBackward(node->ps.state->es_direction) ? -1 : 1);
    if (unlikely(!stream || !row_stream_seek(stream, row))) {
        scan->row = row < 0 || !stream ? BEFORE_FIRST_ROW : stream->row_count;
        return ExecClearTuple(slot);
    }
    scan->row = row;
    /* A virtual slot that owns no memory can be filled again without being cleared. */
    if (unlikely(TTS_SHOULDFREE(slot)))
        ExecClearTuple(slot);
    for (int i = 0; i < scan->column_count; i++)
        slot->tts_values[i] = row_stream_datum(stream, scan->columns[i], row, &slot->tts_isnull[i]);
    return unlikely(TTS_EMPTY(slot)) ? ExecStoreVirtualTuple(slot) : slot;
}

/*
 * Not ExecScan: while a concurrent update is rechecked, it takes a scan without a table for a
 * pushed-down join and never asks it for rows.
 */
static TupleTableSlot *execute(CustomScanState *node)
{
    const PlanState *plan = &node->ss.ps;
    if (!plan->qual && !plan->ps_ProjInfo)
        return next_row(&node->ss);
    for (ExprContext *context = plan->ps_ExprContext;;) {
        CHECK_FOR_INTERRUPTS();
        ResetExprContext(context);
        context->ecxt_scantuple = next_row(&node->ss);
        if (TupIsNull(context->ecxt_scantuple))
            return NULL;
        if (ExecQual(plan->qual, context))
            return plan->ps_ProjInfo ? ExecProject(plan->ps_ProjInfo) : context->ecxt_scantuple;
        InstrCountFiltered1(node, 1);
    }
}

static void end(CustomScanState *node)
{
    StreamScan *scan = (StreamScan *)node;
    if (scan->stream && scan->stream->close)
        scan->stream->close(scan->stream);
    scan->started = false;
    scan->stream = NULL;
    MemoryContextReset(scan->job_context);
}

static void rescan(CustomScanState *node)
{
    StreamScan *scan = (StreamScan *)node;
    Bitmapset *changed = node->ss.ps.chgParam;
    if (changed && (contain_subplans((Node *)scan->call) ||
                    bms_overlap(changed, pull_paramids((Expr *)scan->call))))
        end(node);
    scan->row = BEFORE_FIRST_ROW;
    ExecClearTuple(node->ss.ss_ScanTupleSlot);
}

static void explain(CustomScanState *node, List *ancestors, ExplainState *state)
{
    (void)ancestors;
    const StreamScan *scan = (StreamScan *)node;
    ExplainPropertyText("Function", get_func_name(scan->call->funcid), state);
    if (!scan->stream)
        return;
    const JobSummary *job = &scan->stream->summary;
    ExplainPropertyText("Device", device_name(job->report.device), state);
    ExplainPropertyText("Method", job->report.method, state);
    ExplainPropertyBool("Resident", job->report.resident, state);
    if (state->timing) {
        ExplainPropertyFloat("Read Time", "ms", job->read_ms, 3, state);
        ExplainPropertyFloat("Build Time", "ms", job->report.build_ms, 3, state);
        ExplainPropertyFloat("Compute Time", "ms", job->report.compute_ms, 3, state);
    }
}

static const CustomExecMethods exec_methods = {
    .CustomName = CUSTOM_SCAN_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .ExplainCustomScan = explain,
};

static Node *create_state(CustomScan *plan)
{
    (void)plan;
    StreamScan *scan = palloc0(sizeof *scan);
    NodeSetTag(scan, T_CustomScanState);
    scan->node.methods = &exec_methods;
    return (Node *)scan;
}

static const CustomScanMethods custom_scan_methods = {CUSTOM_SCAN_NAME, create_state};

static set_rel_pathlist_hook_type next_hook;

/* The relation's columns that are used, in the order of its output, which saves a projection. */
static List *columns_used(const Path *path, List *clauses)
{
    List *columns = NIL;
    ListCell *cell;
    List *expressions = list_make2(path->pathtarget->exprs, extract_actual_clauses(clauses, false));
    foreach (cell, pull_var_clause((Node *)expressions, PVC_RECURSE_PLACEHOLDERS))
        if (lfirst_node(Var, cell)->varno == (int)path->parent->relid)
            columns = list_append_unique(columns, lfirst(cell));
    return columns;
}

/* A LIMIT, an EXISTS or a cursor, with no step above the scan that is sure to take all its rows. */
static bool may_stop_early(const PlannerInfo *root)
{
    const Query *query = root->parse;
    return root->tuple_fraction > 0 && !query->sortClause && !query->hasAggs && !query->groupClause;
}

static Plan *make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target_list,
                       List *clauses, List *children)
{
    (void)rel, (void)children;
    CustomScan *scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = target_list;
    scan->scan.plan.qual = extract_actual_clauses(clauses, false);
    scan->flags = path->flags;
    scan->custom_exprs = path->custom_private;
    scan->custom_private = list_make1_int(may_stop_early(root));
    scan->custom_scan_tlist = add_to_flat_tlist(NIL, columns_used(&path->path, clauses));
    scan->methods = &custom_scan_methods;
    return &scan->scan.plan;
}

static const CustomPathMethods path_methods = {.CustomName = CUSTOM_SCAN_NAME,
                                               .PlanCustomPath = make_plan};

static FuncExpr *sole_row_function(const RangeTblEntry *entry)
{
    if (entry->rtekind != RTE_FUNCTION || entry->funcordinality ||
        list_length(entry->functions) != 1)
        return NULL;
    FuncExpr *call = (FuncExpr *)linitial_node(RangeTblFunction, entry->functions)->funcexpr;
    return IsA(call, FuncExpr) && row_function_find(call->funcid) ? call : NULL;
}

/* Whole rows are also what FOR UPDATE and UPDATE ... FROM keep for their rechecks. */
static bool uses_whole_row(const RelOptInfo *rel, const Path *function_scan)
{
    List *join_clauses = function_scan->param_info ? function_scan->param_info->ppi_clauses : NIL;
    ListCell *cell;
    foreach (cell,
             columns_used(function_scan, list_concat_copy(rel->baserestrictinfo, join_clauses)))
        if (lfirst_node(Var, cell)->varattno <= 0)
            return true;
    return false;
}

static void replace_function_scan(PlannerInfo *root, RelOptInfo *rel, Index index,
                                  RangeTblEntry *entry)
{
    if (next_hook)
        next_hook(root, rel, index, entry);
    FuncExpr *call = irregpu_enable_custom_scan ? sole_row_function(entry) : NULL;
    if (!call || list_length(rel->pathlist) != 1)
        return;
    const Path *function_scan = linitial(rel->pathlist);
    if (function_scan->pathtype != T_FunctionScan || uses_whole_row(rel, function_scan))
        return;

    CustomPath *path = makeNode(CustomPath);
    path->path = *function_scan;
    path->path.type = T_CustomPath;
    path->path.pathtype = T_CustomScan;
    path->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
    path->custom_private = list_make1(call);
    path->methods = &path_methods;
    rel->pathlist = list_make1(path);
}

void custom_scan_install(void)
{
    RegisterCustomScanMethods(&custom_scan_methods);
    next_hook = set_rel_pathlist_hook;
    set_rel_pathlist_hook = replace_function_scan;
}
