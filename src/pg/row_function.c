#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "pg/arguments.h"
#include "pg/row_function.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

static const RowFunction *const *const families[] = {graph_functions, pgrouting_functions};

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
    for (size_t i = 0; i < lengthof(families); i++)
        for (const RowFunction *const *member = families[i]; *member; member++)
            if ((*member)->entry_point == address)
                return *member;
    return NULL;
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

static bool may_read_all_of(const PlannedStmt *plan)
{
    ListCell *cell;
    foreach (cell, plan->relationOids)
        if (pg_class_aclcheck(lfirst_oid(cell), GetUserId(), ACL_SELECT) != ACLCHECK_OK)
            return false;
    return true;
}

/* This also locks the input while the statement is planned, before its snapshot is taken. */
static bool estimate_rows(SupportRequestRows *request)
{
    const RowFunction *function = row_function_find(request->funcid);
    if (!function || !request->root || !request->node || !IsA(request->node, FuncExpr))
        return false;
    FuncExpr folded = *castNode(FuncExpr, request->node);
    folded.args = (List *)estimate_expression_value(request->root, (Node *)folded.args);
    const Const *first = folded.args ? linitial(folded.args) : NULL;
    if (!first || !IsA(first, Const) || first->constisnull)
        return false;
    bool is_query = first->consttype == TEXTOID;
    if (!is_query && !may_estimate_from(DatumGetObjectId(first->constvalue)))
        return false;

    Source input = is_query ? source_of_query(TextDatumGetCString(first->constvalue), "the query")
                            : source_of_relation(DatumGetObjectId(first->constvalue));
    const PlannedStmt *plan = source_plan(&input, NIL);
    bool known = !is_query || may_read_all_of(plan);
    if (known)
        request->rows = clamp_row_est(function->estimate_rows(&(Call){function, &folded, NULL},
                                                              &input, plan->planTree->plan_rows));
    source_close(&input);
    return known;
}

/* Being called at all loads the library, in time for the hook that adds the custom scan. */
Datum irregpu_planner_support(PG_FUNCTION_ARGS)
{
    Node *request = (Node *)PG_GETARG_POINTER(0);
    bool answered =
        IsA(request, SupportRequestRows) && estimate_rows((SupportRequestRows *)request);
    PG_RETURN_POINTER(answered ? request : NULL);
}

static bool is_declared_as(const FuncExpr *expression, RowShape shape)
{
    TupleDesc row_type = get_expr_result_tupdesc((Node *)expression, true);
    if (!row_type || row_type->natts != shape.columns)
        return false;
    for (int i = 0; i < row_type->natts; i++) {
        Form_pg_attribute column = TupleDescAttr(row_type, i);
        if (is_text_column(shape, i) ? column->atttypid != TEXTOID : !column->attbyval)
            return false;
    }
    return true;
}

RowStream *row_function_start(const Call *call)
{
    bool is_strict = func_strict(call->expression->funcid);
    for (int i = 0; is_strict && i < list_length(call->expression->args); i++)
        if (call->arguments[i].isnull)
            return NULL;
    RowStream *stream = call->function->start(call);
    if (stream && !is_declared_as(call->expression, stream->shape))
        refuse_declaration();
    return stream;
}

Datum row_function_call(const RowFunction *function, FunctionCallInfo fcinfo)
{
    if (SRF_IS_FIRSTCALL()) {
        const Node *expression = fcinfo->flinfo->fn_expr;
        if (!expression || !IsA(expression, FuncExpr))
            refuse_declaration();
        FuncCallContext *first = SRF_FIRSTCALL_INIT();
        MemoryContext caller = MemoryContextSwitchTo(first->multi_call_memory_ctx);
        first->user_fctx =
            row_function_start(&(Call){function, (const FuncExpr *)expression, fcinfo->args});
        first->tuple_desc = BlessTupleDesc(get_expr_result_tupdesc((Node *)expression, false));
        MemoryContextSwitchTo(caller);
    }
    FuncCallContext *call = SRF_PERCALL_SETUP();
    RowStream *stream = call->user_fctx;
    int64 row = (int64)call->call_cntr;
    if (!stream || !row_stream_seek(stream, row))
        SRF_RETURN_DONE(call);

    Datum values[MAX_COLUMNS];
    bool nulls[MAX_COLUMNS];
    for (int column = 0; column < stream->shape.columns; column++)
        values[column] = row_stream_datum(stream, column, row, &nulls[column]);
    SRF_RETURN_NEXT(call, HeapTupleGetDatum(heap_form_tuple(call->tuple_desc, values, nulls)));
}
