/* Planning the custom scan. */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "pg/connection/settings.h"
#include "pg/rows/custom_scan.h"
#include "pg/rows/row_function.h"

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

static Plan *make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target_list,
                       List *clauses, List *children)
{
    (void)root, (void)rel, (void)children;
    CustomScan *scan = makeNode(CustomScan);
    scan->scan.plan.targetlist = target_list;
    scan->scan.plan.qual = extract_actual_clauses(clauses, false);
    scan->flags = path->flags;
    scan->custom_exprs = path->custom_private;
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
