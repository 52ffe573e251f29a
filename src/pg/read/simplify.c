/*
 * Two things are done to a rewritten query before it is judged and planned.
 *
 * What cannot matter is dropped: the columns of a view that are not read, and an ORDER BY when the
 * rows become a graph.
 *
 * Each stable expression that has no column in it, such as current_user or the setting that a
 * policy reads, is evaluated once and replaced with its value. PostgreSQL promises that it has that
 * value throughout the statement. The value is then part of the query, and so of its key, and the
 * workers need not compute it for each row, or be able to.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/xact.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "pg/read/simplify.h"
#include "pg/trial.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

/* They are written out in the key on every call. */
#define MAX_FOLDED_VALUES 10000

/* Whether each row of its result comes from one row of its FROM, whatever their order. */
static bool is_row_by_row(const Query *query)
{
    return !query->hasAggs && !query->hasWindowFuncs && !query->groupClause &&
           !query->groupingSets && !query->havingQual && !query->distinctClause &&
           !query->limitCount && !query->limitOffset;
}

/* Nothing above this query depends on the order of its rows. */
static void drop_order(Query *query)
{
    check_stack_depth();
    if (!is_row_by_row(query))
        return;
    query->sortClause = NIL;
    ListCell *cell;
    foreach (cell, query->targetList)
        lfirst_node(TargetEntry, cell)->ressortgroupref = 0;
    foreach (cell, query->rtable) {
        const RangeTblEntry *entry = lfirst(cell);
        if (entry->rtekind == RTE_SUBQUERY)
            drop_order(entry->subquery);
        if (entry->rtekind != RTE_CTE || entry->ctelevelsup > 0)
            continue;
        ListCell *other;
        foreach (other, query->cteList) {
            const CommonTableExpr *with = lfirst(other);
            if (strcmp(with->ctename, entry->ctename) == 0 && with->cterefcount == 1 &&
                !with->cterecursive)
                drop_order((Query *)with->ctequery);
        }
    }
}

static void drop_unread_columns(Query *query, const Bitmapset *read)
{
    if (bms_is_member(InvalidAttrNumber - FirstLowInvalidHeapAttributeNumber, read))
        return;
    ListCell *cell;
    foreach (cell, query->targetList) {
        TargetEntry *entry = lfirst(cell);
        Node *value = (Node *)entry->expr;
        if (!entry->ressortgroupref &&
            !bms_is_member(entry->resno - FirstLowInvalidHeapAttributeNumber, read) &&
            !expression_returns_set(value) && !contain_volatile_functions(value))
            entry->expr =
                (Expr *)makeNullConst(exprType(value), exprTypmod(value), exprCollation(value));
    }
}

/* Goes down through the views and subqueries that are each alone in a FROM. */
static void drop_columns(Query *query)
{
    while (is_row_by_row(query) && !query->hasSubLinks &&
           list_length(query->jointree->fromlist) == 1 &&
           IsA(linitial(query->jointree->fromlist), RangeTblRef)) {
        int index = linitial_node(RangeTblRef, query->jointree->fromlist)->rtindex;
        Query *inner = rt_fetch(index, query->rtable)->subquery;
        if (!inner || inner->setOperations)
            return;
        Bitmapset *read = NULL;
        pull_varattnos((Node *)query->targetList, index, &read);
        pull_varattnos(query->jointree->quals, index, &read);
        drop_unread_columns(inner, read);
        query = inner;
    }
}

static bool needs_a_row(Node *node, void *context)
{
    return node &&
           (IsA(node, Var) || IsA(node, Param) || IsA(node, SubLink) || IsA(node, Aggref) ||
            IsA(node, WindowFunc) || IsA(node, GroupingFunc) || IsA(node, CaseTestExpr) ||
            IsA(node, CoerceToDomainValue) || expression_tree_walker(node, needs_a_row, context));
}

static bool is_computation(const Node *node)
{
    return IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, SQLValueFunction) ||
           IsA(node, CoerceViaIO) || IsA(node, CoerceToDomain) || IsA(node, ArrayCoerceExpr) ||
           IsA(node, CaseExpr) || IsA(node, CoalesceExpr) || IsA(node, NullIfExpr) ||
           IsA(node, BoolExpr) || IsA(node, FieldSelect) || IsA(node, ScalarArrayOpExpr);
}

static bool is_stable_value(Node *node)
{
    return is_computation(node) && !needs_a_row(node, NULL) &&
           (IsA(node, CoerceToDomain) || contain_mutable_functions(node)) &&
           !contain_volatile_functions(node) && get_typtype(exprType(node)) != TYPTYPE_PSEUDO &&
           !type_is_rowtype(exprType(node));
}

/* NULL if the call returns too many. */
static ArrayBuildState *collect_values(FuncExpr *call)
{
    EState *executor = CreateExecutorState();
    ExprContext *context = CreateExprContext(executor);
    TupleDesc row_type = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(row_type, 1, NULL, call->funcresulttype, -1, 0);
    Tuplestorestate *rows = ExecMakeTableFunctionResult(
        ExecInitTableFunctionResult(expression_planner((Expr *)call), context, NULL), context,
        CreateExprContext(executor)->ecxt_per_tuple_memory, row_type, false);
    TupleTableSlot *row = MakeSingleTupleTableSlot(row_type, &TTSOpsMinimalTuple);
    ArrayBuildState *values =
        tuplestore_tuple_count(rows) <= MAX_FOLDED_VALUES
            ? initArrayResult(call->funcresulttype, CurrentMemoryContext, false)
            : NULL;
    while (values && tuplestore_gettupleslot(rows, true, false, row)) {
        slot_getallattrs(row);
        accumArrayResult(values, row->tts_values[0], row->tts_isnull[0], call->funcresulttype,
                         CurrentMemoryContext);
    }
    ExecDropSingleTupleTableSlot(row);
    tuplestore_end(rows);
    FreeExecutorState(executor);
    return values;
}

/* A stable set, as in `tenant IN (SELECT my_tenants())`, becomes the unnest of an array. */
static Node *fold_set(FuncExpr *call)
{
    Oid array_type = get_array_type(call->funcresulttype);
    ArrayBuildState *values = OidIsValid(array_type) && !expression_returns_set((Node *)call->args)
                                  ? collect_values(call)
                                  : NULL;
    if (!values)
        return (Node *)call;
    Const *array = makeConst(array_type, -1, call->funccollid, -1,
                             makeArrayResult(values, CurrentMemoryContext), false, false);
    FuncExpr *unnest = makeFuncExpr(F_UNNEST_ANYARRAY, call->funcresulttype, list_make1(array),
                                    call->funccollid, call->funccollid, COERCE_EXPLICIT_CALL);
    unnest->funcretset = true;
    return (Node *)unnest;
}

/* A reading of the clock never comes again, so nothing would ever be found by it. */
static bool is_instant(const Const *value)
{
    return !value->constisnull &&
           (value->consttype == TIMESTAMPTZOID || value->consttype == TIMESTAMPOID ||
            value->consttype == TIMEOID) &&
           DatumGetTimestamp(value->constvalue) % USECS_PER_SEC != 0;
}

static bool may_hide_expression(Oid function, void *context)
{
    (void)context;
    return is_user_defined(function) || func_volatile(function) == PROVOLATILE_STABLE;
}

/* Policies often say (SELECT current_setting(...)), to have it evaluated once. That is a constant.
 */
static Node *unwrap_subquery(SubLink *link)
{
    const Query *query = (Query *)link->subselect;
    if (link->subLinkType != EXPR_SUBLINK || query->rtable || query->jointree->quals ||
        query->hasTargetSRFs || !is_row_by_row(query))
        return (Node *)link;
    Node *value = (Node *)linitial_node(TargetEntry, query->targetList)->expr;
    return IsA(value, Const) ? value : (Node *)link;
}

typedef struct Folding {
    Query *query;
    bool has_instant;
} Folding;

static Node *fold(Node *node, void *context)
{
    if (!node)
        return NULL;
    /* Outside its grouping set an expression is null, which a constant would not be. */
    if (IsA(node, Query) && ((Query *)node)->groupingSets)
        return node;
    if (IsA(node, Query))
        return (Node *)query_tree_mutator((Query *)node, fold, context, QTW_IGNORE_JOINALIASES);
    if (IsA(node, SubLink))
        return unwrap_subquery((SubLink *)expression_tree_mutator(node, fold, context));
    /* This fills in default arguments, and puts the body of a simple SQL function in its place. */
    if ((IsA(node, FuncExpr) || IsA(node, OpExpr)) && !expression_returns_set(node) &&
        check_functions_in_node(node, may_hide_expression, NULL))
        node = eval_const_expressions(NULL, node);
    bool is_stable = is_stable_value(node);
    if (is_stable && IsA(node, FuncExpr) && ((FuncExpr *)node)->funcretset)
        return fold_set((FuncExpr *)node);
    if (!is_stable || expression_returns_set(node))
        return expression_tree_mutator(node, fold, context);
    Const *value = (Const *)evaluate_expr(expression_planner((Expr *)node), exprType(node),
                                          exprTypmod(node), exprCollation(node));
    ((Folding *)context)->has_instant |= is_instant(value);
    return (Node *)value;
}

static void fold_query(void *context)
{
    Folding *folding = context;
    folding->query = (Query *)fold((Node *)folding->query, folding);
}

/* An error in an expression may never be reached by the executor. These say nothing of that. */
static bool is_about_the_server(const ErrorData *error)
{
    int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);
    return category == ERRCODE_OPERATOR_INTERVENTION || category == ERRCODE_TRANSACTION_ROLLBACK ||
           category == ERRCODE_INSUFFICIENT_RESOURCES ||
           category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
           error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;
}

/* Returns the query as it was if that fails, or if what is left is volatile. */
static Query *try_folding(Query *query, Purity *purity)
{
    Folding folding = {query, false};
    ErrorData *error = try_in_subtransaction(fold_query, &folding);
    if (error && is_about_the_server(error))
        ReThrowError(error);
    Purity folded = purity_of(folding.query);
    /* A volatile function could change a setting as the rows go by. */
    if (error || folded.is_volatile)
        return query;
    *purity = folded;
    purity->is_impure |= folding.has_instant;
    return folding.query;
}

Query *simplify_query(Query *query, bool in_any_order, Purity *purity)
{
    drop_columns(query);
    *purity = purity_of(query);
    /* A user's function that is volatile only by default may turn out to be a simple expression. */
    bool may_gain =
        purity->is_volatile ? purity->reads_catalogs : purity->is_impure || purity->reads_settings;
    if (may_gain && !IsInParallelMode())
        query = try_folding(query, purity);
    if (in_any_order && !purity->is_volatile)
        drop_order(query);
    return query;
}
