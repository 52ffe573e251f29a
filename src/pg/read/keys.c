/*
 * A table declares its keys. A view declares none, so each of its columns is traced back to the
 * table that it comes from. A key is still one in the view unless the view repeats its rows, which
 * a join does unless every other table is joined on a key of its own.
 *
 * All of this reads the catalogs, and locks no table. A materialized view must stay readable
 * while the tables behind it are being loaded.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_index.h"
#include "catalog/pg_rewrite.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "pg/catalog.h"
#include "pg/compat.h"
#include "pg/read/columns.h"
#include "pg/read/keys.h"
#include "rewrite/rewriteSupport.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* A query that is being traced. */
typedef struct Trace {
    const Query *query;
    const struct Trace *outer; /* the query that it is a part of, if any */
    Keys **common_tables;      /* by place in its WITH, once they are needed */
    const List *views; /* those that it lies within, since views can be made to form a cycle */
    Keys **entries;    /* by place in the range table, once they are needed */
    Bitmapset *joined; /* the places of the items in FROM */
    List *conditions;  /* of its joins and of WHERE, which all hold */
} Trace;

static Keys keys_within_views(Oid relation, const List *views);
static Keys keys_of_query(const Query *query, const Trace *outer, const List *views);

static void add_key(Keys *keys, AttrNumber attribute, bool is_unique, bool is_primary)
{
    keys->numbering = bms_add_member(keys->numbering, attribute);
    if (is_unique)
        keys->unique = bms_add_member(keys->unique, attribute);
    if (is_primary)
        keys->primary = bms_add_member(keys->primary, attribute);
}

static void add_index_keys(HeapTuple entry, Keys *keys)
{
    Form_pg_index index = (Form_pg_index)GETSTRUCT(entry);
    if (!index->indisunique || !index->indisvalid ||
        !heap_attisnull(entry, Anum_pg_index_indpred, NULL))
        return;
    for (int i = 0; i < index->indnkeyatts; i++) {
        AttrNumber attribute = index->indkey.values[i];
        if (attribute > 0 && index->indnkeyatts == 1)
            add_key(keys, attribute, true, index->indisprimary);
        /* In a key such as (order_no, day), the integer numbers something and the day does not. */
        else if (attribute > 0 && index->indisprimary &&
                 type_is_integer(getBaseType(get_atttype(index->indrelid, attribute))))
            add_key(keys, attribute, false, false);
    }
}

static const Node *without_casts(const Node *expression)
{
    for (;;) {
        const FuncExpr *call = IsA(expression, FuncExpr) ? (const FuncExpr *)expression : NULL;
        if (call &&
            (call->funcformat == COERCE_EXPLICIT_CAST || call->funcformat == COERCE_IMPLICIT_CAST))
            expression = linitial(call->args);
        else if (IsA(expression, RelabelType))
            expression = (const Node *)((const RelabelType *)expression)->arg;
        else if (IsA(expression, CoerceViaIO))
            expression = (const Node *)((const CoerceViaIO *)expression)->arg;
        else if (IsA(expression, CoerceToDomain))
            expression = (const Node *)((const CoerceToDomain *)expression)->arg;
        else
            return expression;
    }
}

static void add_if_serial(HeapTuple entry, TupleDesc type, Keys *keys)
{
    bool is_null;
    Datum stored = heap_getattr(entry, Anum_pg_attrdef_adbin, type, &is_null);
    const Node *value = without_casts(stringToNode(TextDatumGetCString(stored)));
    if (IsA(value, FuncExpr) && ((const FuncExpr *)value)->funcid == F_NEXTVAL)
        add_key(keys, ((Form_pg_attrdef)GETSTRUCT(entry))->adnum, false, false);
}

static void add_declared_keys(Oid table, Keys *keys)
{
    ListCell *cell;
    foreach (cell, catalog_rows(IndexRelationId, IndexIndrelidIndexId, Anum_pg_index_indrelid,
                                table, NULL))
        add_index_keys(lfirst(cell), keys);
    Relation defaults = table_open(AttrDefaultRelationId, AccessShareLock);
    foreach (cell, catalog_rows(AttrDefaultRelationId, AttrDefaultIndexId, Anum_pg_attrdef_adrelid,
                                table, NULL))
        add_if_serial(lfirst(cell), RelationGetDescr(defaults), keys);
    table_close(defaults, AccessShareLock);
    HeapTuple entry;
    for (AttrNumber attribute = 1;
         (entry = SearchSysCache2(ATTNUM, ObjectIdGetDatum(table), Int16GetDatum(attribute)));
         attribute++) {
        if (((Form_pg_attribute)GETSTRUCT(entry))->attidentity)
            add_key(keys, attribute, false, false);
        ReleaseSysCache(entry);
    }
}

/* NULL unless it is a view or a materialized view. */
static const Query *definition_of(Oid relation)
{
    HeapTuple rule = SearchSysCache2(RULERELNAME, ObjectIdGetDatum(relation),
                                     CStringGetDatum(ViewSelectRuleName));
    if (!rule)
        return NULL;
    bool is_null;
    Datum stored = SysCacheGetAttr(RULERELNAME, rule, Anum_pg_rewrite_ev_action, &is_null);
    const List *queries = stringToNode(TextDatumGetCString(stored));
    ReleaseSysCache(rule);
    return linitial_node(Query, queries);
}

static const Trace *level_above(const Trace *trace, Index levels)
{
    while (levels-- > 0)
        trace = trace->outer;
    return trace;
}

/* A WITH query has no keys while it is being traced, so that a recursive one ends. */
static Keys keys_of_common_table(const Trace *owner, const char *name)
{
    ListCell *cell;
    foreach (cell, owner->query->cteList) {
        const CommonTableExpr *item = lfirst(cell);
        Keys **keys = &owner->common_tables[foreach_current_index(cell)];
        if (strcmp(item->ctename, name) != 0)
            continue;
        if (!*keys) {
            *keys = palloc0(sizeof **keys);
            **keys = keys_of_query(castNode(Query, item->ctequery), owner, owner->views);
        }
        return **keys;
    }
    return (Keys){0};
}

static const Keys *keys_of_entry(const Trace *trace, int place)
{
    if (trace->entries[place])
        return trace->entries[place];
    const RangeTblEntry *entry = rt_fetch(place, trace->query->rtable);
    Keys *keys = trace->entries[place] = palloc0(sizeof *keys);
    if (entry->rtekind == RTE_SUBQUERY)
        *keys = keys_of_query(entry->subquery, trace, trace->views);
    else if (entry->rtekind == RTE_CTE)
        *keys = keys_of_common_table(level_above(trace, entry->ctelevelsup), entry->ctename);
    else if (entry->rtekind == RTE_RELATION)
        *keys = keys_within_views(entry->relid, trace->views);
    return keys;
}

/* The column of an item in FROM that an expression passes on, or NULL. */
static const Var *column_behind(const Trace *trace, const Node *expression)
{
    for (;;) {
        const Var *column = expression ? (const Var *)without_casts(expression) : NULL;
        if (!column || !IsA(column, Var) || column->varlevelsup > 0 || column->varattno <= 0)
            return NULL;
        const List *aliased = aliased_columns(rt_fetch(column->varno, trace->query->rtable));
        if (!aliased)
            return column;
        expression = list_nth(aliased, column->varattno - 1);
    }
}

static void add_conditions(Trace *trace, Node *condition)
{
    check_stack_depth();
    ListCell *cell;
    if (is_andclause(condition))
        foreach (cell, ((BoolExpr *)condition)->args)
            add_conditions(trace, lfirst(cell));
    else if (is_opclause(condition) && list_length(((OpExpr *)condition)->args) == 2 &&
             op_mergejoinable(((OpExpr *)condition)->opno, exprType(get_leftop(condition))))
        trace->conditions = lappend(trace->conditions, condition);
}

static void add_from_item(Trace *trace, const Node *item)
{
    check_stack_depth();
    ListCell *cell;
    if (IsA(item, RangeTblRef)) {
        trace->joined = bms_add_member(trace->joined, ((const RangeTblRef *)item)->rtindex);
    } else if (IsA(item, JoinExpr)) {
        add_from_item(trace, ((const JoinExpr *)item)->larg);
        add_from_item(trace, ((const JoinExpr *)item)->rarg);
        add_conditions(trace, ((const JoinExpr *)item)->quals);
    } else {
        foreach (cell, ((const FromExpr *)item)->fromlist)
            add_from_item(trace, lfirst(cell));
        add_conditions(trace, ((const FromExpr *)item)->quals);
    }
}

/* Whether a row of this item of FROM meets at most one row of each of the others. */
static bool joins_preserve_rows(const Trace *trace, int place)
{
    Bitmapset *single = bms_make_singleton(place);
    for (int count = 0; count < bms_num_members(single);) {
        CHECK_FOR_INTERRUPTS();
        count = bms_num_members(single);
        ListCell *cell;
        foreach (cell, trace->conditions)
            for (int side = 0; side < 2; side++) {
                const List *sides = lfirst_node(OpExpr, cell)->args;
                const Var *known = column_behind(trace, list_nth(sides, side));
                const Var *key = column_behind(trace, list_nth(sides, 1 - side));
                if (known && key && bms_is_member(known->varno, single) &&
                    bms_is_member(key->varattno, keys_of_entry(trace, key->varno)->unique))
                    single = bms_add_member(single, key->varno);
            }
    }
    return bms_is_subset(trace->joined, single);
}

static bool stays_unique(const Trace *trace, const TargetEntry *output, const Var *column)
{
    const Query *query = trace->query;
    if (query->setOperations || query->hasTargetSRFs || query->groupingSets)
        return false;
    bool is_the_group = list_length(query->groupClause) == 1 &&
                        linitial_node(SortGroupClause, query->groupClause)->tleSortGroupRef ==
                            output->ressortgroupref;
    return is_the_group || joins_preserve_rows(trace, column->varno);
}

/* Whether the values only identify rows. A key of text or dates that repeats here is a category
 * instead, but one of numbers remains an identifier. */
static bool is_numbering(const Trace *trace, const Node *expression)
{
    check_stack_depth();
    expression = expression ? without_casts(expression) : NULL;
    if (expression && IsA(expression, WindowFunc)) {
        const WindowFunc *call = (const WindowFunc *)expression;
        return call->winfnoid == F_ROW_NUMBER &&
               !list_nth_node(WindowClause, trace->query->windowClause, call->winref - 1)
                    ->partitionClause;
    }
    /* FULL JOIN ... USING merges its two columns with COALESCE. */
    if (expression && IsA(expression, CoalesceExpr))
        return is_numbering(trace, linitial(((const CoalesceExpr *)expression)->args)) ||
               is_numbering(trace, llast(((const CoalesceExpr *)expression)->args));
    const Var *column = (const Var *)expression;
    if (!column || !IsA(column, Var) || column->varattno <= 0)
        return false;
    const Trace *owner = level_above(trace, column->varlevelsup);
    const List *aliased = aliased_columns(rt_fetch(column->varno, owner->query->rtable));
    if (aliased)
        return is_numbering(owner, list_nth(aliased, column->varattno - 1));
    const Keys *under = keys_of_entry(owner, column->varno);
    return bms_is_member(column->varattno, under->numbering) &&
           (type_is_number(getBaseType(column->vartype)) ||
            !bms_is_member(column->varattno, under->unique));
}

static Keys keys_of_query(const Query *query, const Trace *outer, const List *views)
{
    check_stack_depth();
    Trace trace = {.query = query,
                   .outer = outer,
                   .common_tables = palloc0(list_length(query->cteList) * sizeof(Keys *)),
                   .views = views,
                   .entries = palloc0((list_length(query->rtable) + 1) * sizeof(Keys *))};
    add_from_item(&trace, (const Node *)query->jointree);
    Keys keys = {0};
    ListCell *cell;
    foreach (cell, query->targetList) {
        CHECK_FOR_INTERRUPTS();
        const TargetEntry *output = lfirst(cell);
        if (output->resjunk)
            continue;
        const Var *column = column_behind(&trace, (const Node *)output->expr);
        const Keys *under = column ? keys_of_entry(&trace, column->varno) : NULL;
        if (under && bms_is_member(column->varattno, under->unique) &&
            stays_unique(&trace, output, column))
            add_key(&keys, output->resno, true, bms_is_member(column->varattno, under->primary));
        else if (is_numbering(&trace, (const Node *)output->expr))
            add_key(&keys, output->resno, false, false);
    }
    return keys;
}

static Keys keys_within_views(Oid relation, const List *views)
{
    const Query *query = list_member_oid(views, relation) ? NULL : definition_of(relation);
    Keys keys = {0};
    if (query)
        keys = keys_of_query(query, NULL, lappend_oid(list_copy(views), relation));
    add_declared_keys(relation, &keys);
    return keys;
}

Keys keys_of_relation(Oid relation)
{
    return keys_within_views(relation, NIL);
}
