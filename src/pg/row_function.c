#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "funcapi.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "pg/arguments.h"
#include "pg/row_function.h"
#include "utils/lsyscache.h"

extern const RowFunction gpu_sssp_function, gpu_bfs_function;

static const RowFunction *const row_functions[] = {&gpu_sssp_function, &gpu_bfs_function};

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
    for (size_t i = 0; i < lengthof(row_functions); i++)
        if (row_functions[i]->entry_point == address)
            return row_functions[i];
    return NULL;
}

/* This also locks the input while the statement is planned, before its snapshot is taken. */
static bool estimate_rows(SupportRequestRows *request)
{
    const RowFunction *function = row_function_find(request->funcid);
    if (!function || !request->root || !request->node || !IsA(request->node, FuncExpr))
        return false;
    List *arguments = castNode(FuncExpr, request->node)->args;
    if (list_length(arguments) != function->argument_count)
        return false;
    arguments = (List *)estimate_expression_value(request->root, (Node *)arguments);
    const Const *input = linitial(arguments);
    if (!IsA(input, Const) || input->constisnull)
        return false;
    Relation relation = try_relation_open(DatumGetObjectId(input->constvalue), AccessShareLock);
    if (!relation)
        return false;
    bool known = relation_has_rows(relation);
    if (known)
        request->rows = clamp_row_est(
            function->estimate_rows(relation, reader_lock_and_estimate(relation), arguments));
    relation_close(relation, NoLock);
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

void row_function_check(const RowFunction *function, int argument_count, TupleDesc row_type)
{
    bool matches = argument_count == function->argument_count && row_type &&
                   row_type->natts == function->columns;
    for (int i = 0; matches && i < row_type->natts; i++)
        matches = TupleDescAttr(row_type, i)->attbyval;
    if (!matches)
        refuse_declaration();
}

RowStream *row_function_start(const RowFunction *function, const NullableDatum *arguments)
{
    RowStream *stream = function->start(arguments);
    client_check(stream->columns == function->columns);
    return stream;
}

Datum row_function_call(const RowFunction *function, FunctionCallInfo fcinfo)
{
    if (SRF_IS_FIRSTCALL()) {
        FuncCallContext *first = SRF_FIRSTCALL_INIT();
        MemoryContext caller = MemoryContextSwitchTo(first->multi_call_memory_ctx);
        get_call_result_type(fcinfo, NULL, &first->tuple_desc);
        row_function_check(function, PG_NARGS(), first->tuple_desc);
        BlessTupleDesc(first->tuple_desc);
        first->user_fctx = row_function_start(function, fcinfo->args);
        MemoryContextSwitchTo(caller);
    }
    FuncCallContext *call = SRF_PERCALL_SETUP();
    RowStream *stream = call->user_fctx;
    if ((int64)call->call_cntr == stream->rows)
        SRF_RETURN_DONE(call);

    Datum values[MAX_COLUMNS];
    bool nulls[MAX_COLUMNS];
    uint64_t place = row_stream_seek(stream, (int64)call->call_cntr);
    for (int column = 0; column < stream->columns; column++)
        values[column] = row_stream_datum(stream, column, place, &nulls[column]);
    HeapTuple row = heap_form_tuple(call->tuple_desc, values, nulls);
    SRF_RETURN_NEXT(call, HeapTupleGetDatum(row));
}
