#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "pg/rows/row_function.h"
#include "utils/lsyscache.h"

slist_head row_functions = SLIST_STATIC_INIT(row_functions);

static bool is_declared_as(const FuncExpr *expression, const RowShape *shape)
{
    TupleDesc row_type = get_expr_result_tupdesc((Node *)expression, true);
    if (!row_type || row_type->natts != shape->columns)
        return false;
    for (int i = 0; i < row_type->natts; i++) {
        Form_pg_attribute column = TupleDescAttr(row_type, i);
        if (is_text_column(shape, i) ? column->atttypid != TEXTOID : !column->attbyval)
            return false;
    }
    return true;
}

RowStream *row_function_start(const RowFunction *function, const FuncExpr *expression,
                              const NullableDatum *arguments, bool may_stop_early)
{
    Call call = call_of_expression(function, expression, arguments);
    call.may_stop_early = may_stop_early;
    bool is_strict = func_strict(expression->funcid);
    for (int i = 0; is_strict && i < call.count; i++)
        if (arguments[i].isnull)
            return NULL;
    RowStream *stream = function->start(&call);
    if (stream && !is_declared_as(expression, &stream->shape))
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
            row_function_start(function, (const FuncExpr *)expression, fcinfo->args, false);
        first->tuple_desc = BlessTupleDesc(get_expr_result_tupdesc((Node *)expression, false));
        MemoryContextSwitchTo(caller);
    }
    FuncCallContext *call = SRF_PERCALL_SETUP();
    RowStream *stream = call->user_fctx;
    int64 row = (int64)call->call_cntr;
    if (!stream || !row_stream_seek(stream, row))
        SRF_RETURN_DONE(call);

    Datum values[MAX_RESULT_COLUMNS];
    bool nulls[MAX_RESULT_COLUMNS];
    for (int column = 0; column < stream->shape.columns; column++)
        values[column] = row_stream_datum(stream, column, row, &nulls[column]);
    SRF_RETURN_NEXT(call, HeapTupleGetDatum(heap_form_tuple(call->tuple_desc, values, nulls)));
}
