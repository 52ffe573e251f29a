/*
 * A vectorized interpreter, as in column stores. The executor spends more on getting from one step
 * of an expression to the next, and on deforming the row, than most steps take. Here each step runs
 * over all of a page's rows before the next, so what is left is a call of PostgreSQL's own function
 * for each value. The results and the errors are therefore the executor's.
 *
 * A selection says which rows a step applies to. AND, OR and CASE narrow it as they go, so no step
 * meets a row that the executor would have spared it, and a policy still comes before what it
 * guards.
 *
 * It knows nothing of nulls. Rows that have one are not given to it, and if a function returns one,
 * the caller gives those rows to the executor.
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pg/read/purity.h"
#include "pg/read/vector.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

/* The executor looks a value up in a longer list by hashing. */
#define MAX_LISTED_VALUES 8

/* Each step has room for a page's values, so an expression of more is left to the executor. */
#define MAX_STEPS 4096

/* A step that is GIVEN has its values already: a constant's, or those of a subject. */
typedef enum StepKind { GIVEN, COLUMN, CALL, NOT, AND, OR, CASE } StepKind;

struct VectorStep {
    StepKind kind;
    VectorStep *subject; /* the x of CASE x WHEN or of x IN, which is evaluated first */
    /* Those of a CASE are each condition and its result, and then the default. */
    VectorStep **arguments;
    int argument_count;
    FunctionCallInfo call;
    Form_pg_attribute column;
    int offset;
    Datum *values; /* by row */
};

FixedLayout fixed_layout_of(TupleDesc row_type)
{
    FixedLayout layout = {row_type, .offsets = palloc((row_type->natts + 1) * sizeof(int))};
    for (uintptr_t offset = 0; layout.last_fixed < row_type->natts; layout.last_fixed++) {
        Form_pg_attribute definition = TupleDescAttr(row_type, layout.last_fixed);
        if (definition->attlen < 0)
            break;
        offset = att_align_nominal(offset, definition->attalign);
        layout.offsets[layout.last_fixed + 1] = (int)offset;
        offset += definition->attlen;
    }
    return layout;
}

typedef struct Compiler {
    FixedLayout *layout;
    VectorStep *subject; /* the nearest, for which a CaseTestExpr stands */
} Compiler;

static VectorStep *compile(const Expr *expression, Compiler compiler);

static VectorStep *make_step(StepKind kind, const List *arguments, Compiler compiler)
{
    if (++compiler.layout->steps > MAX_STEPS)
        return NULL;
    VectorStep *step = palloc0(sizeof *step);
    step->kind = kind;
    step->values = palloc(MaxHeapTuplesPerPage * sizeof(Datum));
    step->argument_count = list_length(arguments);
    step->arguments = palloc(step->argument_count * sizeof(VectorStep *));
    ListCell *cell;
    foreach (cell, arguments)
        if (!(step->arguments[foreach_current_index(cell)] = compile(lfirst(cell), compiler)))
            return NULL;
    return step;
}

static VectorStep *compile_constant(Datum value, Compiler compiler)
{
    VectorStep *step = make_step(GIVEN, NIL, compiler);
    for (int row = 0; step && row < MaxHeapTuplesPerPage; row++)
        step->values[row] = value;
    return step;
}

/* The subject is optional. */
static VectorStep *compile_about(const Expr *subject, StepKind kind, const List *arguments,
                                 Compiler compiler)
{
    if (subject && !(compiler.subject = compile(subject, compiler)))
        return NULL;
    VectorStep *step = make_step(kind, arguments, compiler);
    if (step && subject)
        step->subject = compiler.subject;
    return step;
}

static VectorStep *refer_to_subject(Compiler compiler)
{
    VectorStep *step = compiler.subject ? make_step(GIVEN, NIL, compiler) : NULL;
    if (step)
        step->values = compiler.subject->values;
    return step;
}

static VectorStep *compile_column(const Var *column, FixedLayout *layout)
{
    if (column->varattno <= 0 || column->varattno > layout->last_fixed ||
        TupleDescAttr(layout->row_type, column->varattno - 1)->atttypid != column->vartype)
        return NULL;
    VectorStep *step = make_step(COLUMN, NIL, (Compiler){layout, NULL});
    if (!step)
        return NULL;
    step->column = TupleDescAttr(layout->row_type, column->varattno - 1);
    step->offset = layout->offsets[column->varattno];
    layout->last_used = Max(layout->last_used, column->varattno);
    return step;
}

/* A page's values are all kept at once, so they must be small. Calls of users' functions are
 * counted. */
static VectorStep *compile_call(const Expr *expression, Oid function, Oid collation,
                                const List *arguments, Compiler compiler)
{
    Oid type = exprType((const Node *)expression);
    bool is_small = get_typlen(type) > 0 || type == NUMERICOID;
    VectorStep *step =
        is_small && !is_user_defined(function) ? make_step(CALL, arguments, compiler) : NULL;
    if (!step)
        return NULL;
    FmgrInfo *info = palloc(sizeof *info);
    fmgr_info(function, info);
    fmgr_info_set_expr((Node *)expression, info);
    step->call = palloc0(SizeForFunctionCallInfo(step->argument_count));
    InitFunctionCallInfoData(*step->call, info, step->argument_count, collation, NULL, NULL);
    return step;
}

/* x IN (a, b) is x = a OR x = b. */
static VectorStep *compile_list(const ScalarArrayOpExpr *test, Compiler compiler)
{
    const Const *list = lsecond(test->args);
    if (!IsA(list, Const) || list->constisnull)
        return NULL;
    ArrayType *array = DatumGetArrayTypeP(list->constvalue);
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (count == 0 || count > MAX_LISTED_VALUES)
        return NULL;
    int16 length;
    bool is_by_value;
    get_typlenbyval(ARR_ELEMTYPE(array), &length, &is_by_value);
    ArrayIterator elements = array_create_iterator(array, 0, NULL);
    CaseTestExpr *subject = makeNode(CaseTestExpr);
    subject->typeId = exprType(linitial(test->args));
    subject->typeMod = -1;
    List *comparisons = NIL;
    Datum value;
    for (bool is_null; array_iterate(elements, &value, &is_null);) {
        Const *element = makeConst(ARR_ELEMTYPE(array), -1, list->constcollid, length, value,
                                   is_null, is_by_value);
        comparisons =
            lappend(comparisons, makeFuncExpr(test->opfuncid, BOOLOID, list_make2(subject, element),
                                              InvalidOid, test->inputcollid, COERCE_EXPLICIT_CALL));
    }
    return compile_about(linitial(test->args), test->useOr ? OR : AND, comparisons, compiler);
}

static VectorStep *compile_case(const CaseExpr *choice, Compiler compiler)
{
    List *arguments = NIL;
    ListCell *cell;
    foreach (cell, choice->args) {
        const CaseWhen *branch = lfirst(cell);
        arguments = lappend(lappend(arguments, branch->expr), branch->result);
    }
    return compile_about(choice->arg, CASE, lappend(arguments, choice->defresult), compiler);
}

static VectorStep *compile(const Expr *expression, Compiler compiler)
{
    check_stack_depth();
    switch (nodeTag(expression)) {
    case T_Const: {
        const Const *constant = (Const *)expression;
        return constant->constisnull ? NULL : compile_constant(constant->constvalue, compiler);
    }
    case T_Var:
        return compile_column((Var *)expression, compiler.layout);
    case T_RelabelType:
        return compile(((RelabelType *)expression)->arg, compiler);
    case T_CoalesceExpr:
        return compile(linitial(((CoalesceExpr *)expression)->args), compiler);
    case T_NullTest: {
        const NullTest *test = (NullTest *)expression;
        return !test->argisrow && IsA(test->arg, Var) && compile(test->arg, compiler)
                   ? compile_constant(BoolGetDatum(test->nulltesttype == IS_NOT_NULL), compiler)
                   : NULL;
    }
    case T_FuncExpr: {
        const FuncExpr *call = (FuncExpr *)expression;
        return compile_call(expression, call->funcid, call->inputcollid, call->args, compiler);
    }
    case T_OpExpr: {
        const OpExpr *call = (OpExpr *)expression;
        return compile_call(expression, call->opfuncid, call->inputcollid, call->args, compiler);
    }
    case T_BoolExpr: {
        const BoolExpr *logic = (BoolExpr *)expression;
        StepKind kind = logic->boolop == AND_EXPR ? AND : logic->boolop == OR_EXPR ? OR : NOT;
        return make_step(kind, logic->args, compiler);
    }
    case T_ScalarArrayOpExpr:
        return compile_list((ScalarArrayOpExpr *)expression, compiler);
    case T_CaseExpr:
        return compile_case((CaseExpr *)expression, compiler);
    case T_CaseTestExpr:
        return refer_to_subject(compiler);
    default:
        return NULL;
    }
}

VectorStep *vector_compile(const Expr *expression, FixedLayout *layout)
{
    FixedLayout trial = *layout;
    VectorStep *step = compile(expression, (Compiler){&trial, NULL});
    if (step)
        *layout = trial;
    return step;
}

#define FOR_EACH_SELECTED(row, selection)                                                          \
    for (int place = 0, count = (selection)->count, row;                                           \
         place < count && (row = (selection)->rows[place], true); place++)

static void fetch_column(VectorStep *step, const char *const *data, const Selection *selection)
{
    const int offset = step->offset;
    const int length = step->column->attlen;
    const bool is_by_value = step->column->attbyval;
    FOR_EACH_SELECTED(row, selection)
    step->values[row] = fetch_att(data[row] + offset, is_by_value, length);
}

/* With a constant number of arguments, it compiles to a loop of its own. */
static pg_attribute_always_inline bool call_for_each(VectorStep *step, int arguments,
                                                     const Selection *selection)
{
    FunctionCallInfo call = step->call;
    PGFunction function = call->flinfo->fn_addr;
    call->isnull = false;
    FOR_EACH_SELECTED(row, selection)
    {
        for (int i = 0; i < arguments; i++)
            call->args[i].value = step->arguments[i]->values[row];
        step->values[row] = function(call);
        if (unlikely(call->isnull))
            return false;
    }
    return true;
}

static bool run_call(VectorStep *step, const char *const *data, const Selection *selection)
{
    for (int i = 0; i < step->argument_count; i++)
        if (!vector_evaluate(step->arguments[i], data, selection))
            return false;
    return step->argument_count == 2 ? call_for_each(step, 2, selection)
                                     : call_for_each(step, step->argument_count, selection);
}

/* Moves the rows for which the condition has this value from `rest` to `taken`. */
static bool take_rows(VectorStep *condition, bool value, const char *const *data, Selection *rest,
                      Selection *taken)
{
    const Datum *values = vector_evaluate(condition, data, rest);
    if (!values)
        return false;
    int takes = 0;
    int leaves = 0;
    FOR_EACH_SELECTED(row, rest)
    {
        bool is_taken = DatumGetBool(values[row]) == value;
        taken->rows[takes] = rest->rows[leaves] = row;
        takes += is_taken;
        leaves += !is_taken;
    }
    taken->count = takes;
    rest->count = leaves;
    return true;
}

/* The first argument that is `decisive` decides. */
static bool run_logic(VectorStep *step, bool decisive, const char *const *data,
                      const Selection *selection)
{
    Selection rest = *selection;
    Selection decided;
    for (int i = 0; i < step->argument_count; i++) {
        if (!take_rows(step->arguments[i], decisive, data, &rest, &decided))
            return false;
        FOR_EACH_SELECTED(row, &decided)
        step->values[row] = BoolGetDatum(step->kind == OR);
    }
    FOR_EACH_SELECTED(row, &rest)
    step->values[row] = BoolGetDatum(step->kind != OR);
    return true;
}

static bool run_case(VectorStep *step, const char *const *data, const Selection *selection)
{
    Selection rest = *selection;
    Selection taken;
    for (int i = 0; i < step->argument_count; i += 2) {
        bool is_default = i == step->argument_count - 1;
        if (!is_default && !take_rows(step->arguments[i], true, data, &rest, &taken))
            return false;
        const Selection *chosen = is_default ? &rest : &taken;
        const Datum *values = vector_evaluate(step->arguments[i + !is_default], data, chosen);
        if (!values)
            return false;
        FOR_EACH_SELECTED(row, chosen)
        step->values[row] = values[row];
    }
    return true;
}

const Datum *vector_evaluate(VectorStep *step, const char *const *data, const Selection *selection)
{
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (step->subject && !vector_evaluate(step->subject, data, selection))
        return NULL;
    bool is_known = true;
    if (step->kind == COLUMN)
        fetch_column(step, data, selection);
    else if (step->kind == CALL)
        is_known = run_call(step, data, selection);
    else if (step->kind == CASE)
        is_known = run_case(step, data, selection);
    else if (step->kind != GIVEN)
        is_known = run_logic(step, step->kind != AND, data, selection);
    return is_known ? step->values : NULL;
}

bool vector_filter(VectorStep *step, const char *const *data, Selection *selection)
{
    Selection dropped;
    return take_rows(step, false, data, selection, &dropped);
}
