/* Tells the planner which functions are ours, what they read, and how many rows they return. */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "pg/rows/planned_input.h"
#include "pg/rows/row_function.h"
#include "utils/lsyscache.h"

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
        const RowFunction *member = slist_container(RowFunction, link, each.cur);
        if (member->entry_point == address)
            return member;
    }
    return NULL;
}

/* Returns whether the first input could be planned. A model may come before it. */
static bool plan_inputs(PlannerInfo *root, List *arguments, PlannedInput *first)
{
    /* A function takes either relations or queries, and the first of those tells which. */
    Oid input_type = InvalidOid;
    bool is_planned = false;
    ListCell *cell;
    foreach (cell, arguments) {
        Oid type = exprType(lfirst(cell));
        if (type == input_type) {
            plan_input(root, lfirst(cell), &(PlannedInput){0});
        } else if (!OidIsValid(input_type) && (type == REGCLASSOID || type == TEXTOID)) {
            input_type = type;
            is_planned = plan_input(root, lfirst(cell), first);
        }
    }
    return is_planned;
}

static bool estimate_rows(SupportRequestRows *request)
{
    const RowFunction *function = row_function_find(request->funcid);
    if (!function || !request->root || !request->node || !IsA(request->node, FuncExpr))
        return false;
    FuncExpr folded = *castNode(FuncExpr, request->node);
    folded.args = (List *)estimate_expression_value(request->root, (Node *)folded.args);
    PlannedInput input;
    if (!plan_inputs(request->root, folded.args, &input))
        return false;
    Call call = call_of_expression(function, &folded, NULL);
    double rows = function->estimate_rows
                      ? function->estimate_rows(&call, input.relation, input.rows)
                      : input.rows;
    request->rows = clamp_row_est(function->most_rows > 0 ? Min(rows, function->most_rows) : rows);
    return true;
}

static void simplify(const SupportRequestSimplify *request)
{
    if (!request->root)
        return;
    follow_renamed_inputs(request->fcall->args);
    /* The other functions are not asked about their rows, so their inputs are planned here. */
    if (!row_function_find(request->fcall->funcid))
        plan_inputs(request->root, request->fcall->args, &(PlannedInput){0});
}

/* Being called at all loads the library, in time for the planner's hooks. */
Datum irregpu_planner_support(PG_FUNCTION_ARGS)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);
    if (IsA(request, SupportRequestSimplify))
        simplify((SupportRequestSimplify *)request);
    bool answered =
        IsA(request, SupportRequestRows) && estimate_rows((SupportRequestRows *)request);
    PG_RETURN_POINTER(answered ? request : NULL);
}
