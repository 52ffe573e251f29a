#include "postgres.h"

#include "access/tableam.h"
#include "common/protocol.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "pg/compat.h"
#include "pg/read/scans.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

/*
 * A write costs reading its part again, and every part costs a message in a whole read. So a table
 * begins with short parts, which suit it while it is small, and the rest are longer. No part moves
 * as the table grows.
 */
#define SHORT_PARTS 64
#define SHORT_PART_PAGES 64
#define LONG_PART_PAGES 256

/* How many times its planned size, or that of its tables, a join's hash table is allowed for. */
#define HASH_TABLE_MARGIN 2
#define HASH_ENTRY_OVERHEAD 48

static uint64 first_page_of_part(uint64 part, int coarseness)
{
    uint64 short_parts = Min(part, SHORT_PARTS);
    return (short_parts * SHORT_PART_PAGES + (part - short_parts) * LONG_PART_PAGES) << coarseness;
}

PageRun pages_of_part(const ScannedTable *table, uint32 part)
{
    uint64 first = first_page_of_part(part - table->first_part, table->coarseness);
    uint64 end = first_page_of_part(part - table->first_part + 1, table->coarseness);
    return (PageRun){first, Min(end, table->pages) - first};
}

/* An empty table still gets a part: scanning it takes the predicate lock. */
static uint32 count_parts(BlockNumber pages, int coarseness)
{
    uint64 units = Max(divide_up(pages, (uint64)1 << coarseness), 1);
    uint64 in_short_parts = Min(units, (uint64)SHORT_PARTS * SHORT_PART_PAGES);
    return divide_up(in_short_parts, SHORT_PART_PAGES) +
           divide_up(units - in_short_parts, LONG_PART_PAGES);
}

static void cut_into_parts(Scans *scans)
{
    int coarseness = 0;
    do {
        scans->parts = 0;
        for (ScannedTable *table = scans->tables; table < scans->tables + scans->table_count;
             table++) {
            table->coarseness = coarseness;
            table->first_part = scans->parts;
            table->end_part = scans->parts += count_parts(table->pages, coarseness);
        }
        coarseness++;
    } while (scans->parts > Max(MAX_PARTS, (uint32)scans->table_count));
}

static bool is_heap(Relation table)
{
    return table->rd_tableam == GetHeapamTableAmRoutine();
}

typedef struct TableSearch {
    List *scans;
    bool has_others;
    bool has_unknown_size; /* some rows come from neither a table nor a list */
} TableSearch;

/* The planner counts the elements of a constant array, and guesses the size of any other set. */
static bool has_guessed_set(Node *node, void *context)
{
    if (!node)
        return false;
    const FuncExpr *call = (FuncExpr *)node;
    if (IsA(node, FuncExpr) && call->funcretset)
        return call->funcid != F_UNNEST_ANYARRAY || !IsA(linitial(call->args), Const);
    return (IsA(node, OpExpr) && ((OpExpr *)node)->opretset) ||
           expression_tree_walker(node, has_guessed_set, context);
}

static bool size_is_unknown(const Plan *plan)
{
    if (IsA(plan, FunctionScan))
        return has_guessed_set((Node *)((const FunctionScan *)plan)->functions, NULL);
    if (IsA(plan, ProjectSet))
        return has_guessed_set((Node *)plan->targetlist, NULL);
    return IsA(plan, TableFuncScan) || IsA(plan, CteScan);
}

static bool find_tables(PlanState *node, void *context)
{
    TableSearch *search = context;
    CHECK_FOR_INTERRUPTS();
    search->has_unknown_size |= size_is_unknown(node->plan);
    if (IsA(node, ForeignScanState) || IsA(node, CustomScanState) || IsA(node, SampleScanState)) {
        search->has_others = true;
    } else if (IsA(node, SeqScanState) || IsA(node, IndexScanState) ||
               IsA(node, IndexOnlyScanState) || IsA(node, BitmapHeapScanState) ||
               IsA(node, TidScanState) || IsA(node, TidRangeScanState)) {
        if (is_heap(((ScanState *)node)->ss_currentRelation))
            search->scans = lappend(search->scans, node);
        else
            search->has_others = true;
    }
    return planstate_tree_walker(node, find_tables, context);
}

/* A hash table is kept from one part to the next only if it fits in memory. */
static bool fits_in_memory(double bytes)
{
    return HASH_TABLE_MARGIN * bytes <= (double)get_hash_memory_limit();
}

/* The planner may be far off, but a join of tables seldom has more bytes than they do. */
static bool surely_fits(PlanState *hash)
{
    TableSearch search = {0};
    find_tables(hash, &search);
    double pages = 0;
    ListCell *cell;
    foreach (cell, search.scans)
        pages += RelationGetNumberOfBlocks(((ScanState *)lfirst(cell))->ss_currentRelation);
    return !search.has_unknown_size && fits_in_memory(pages * BLCKSZ);
}

const Plan *row_source_of(const Plan *plan)
{
    if (IsA(plan, SubqueryScan))
        return ((const SubqueryScan *)plan)->subplan;
    if (IsA(plan, Result) || IsA(plan, ProjectSet))
        return outerPlan(plan);
    const Plan *inner = innerPlan(plan);
    if (!IsA(plan, NestLoop) &&
        !(IsA(plan, HashJoin) &&
          fits_in_memory(inner->plan_rows * (inner->plan_width + HASH_ENTRY_OVERHEAD))))
        return NULL;
    JoinType type = ((const Join *)plan)->jointype;
    bool keeps_no_inner_rows =
        type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_SEMI || type == JOIN_ANTI;
    return keeps_no_inner_rows ? outerPlan(plan) : NULL;
}

/* `top` is NULL while only Appends lie above. */
static bool find_leaves(PlanState *node, PlanState *top, List **leaves)
{
    check_stack_depth();
    if (IsA(node, AppendState)) {
        const AppendState *append = (AppendState *)node;
        for (int i = 0; i < append->as_nplans; i++)
            if (!find_leaves(append->appendplans[i], top, leaves))
                return false;
        return true;
    }
    top = top ? top : node;
    if (IsA(node, SeqScanState)) {
        Leaf *leaf = palloc(sizeof *leaf);
        *leaf = (Leaf){(SeqScanState *)node, top};
        *leaves = lappend(*leaves, leaf);
        return true;
    }
    if (!row_source_of(node->plan) ||
        (IsA(node, HashJoinState) && !surely_fits(innerPlanState(node))))
        return false;
    bool is_subquery = IsA(node, SubqueryScanState);
    return find_leaves(is_subquery ? ((SubqueryScanState *)node)->subplan : outerPlanState(node),
                       top, leaves);
}

static void add_table(Scans *scans, const ScanState *scan)
{
    Relation table = scan->ss_currentRelation;
    BlockNumber pages = RelationGetNumberOfBlocks(table);
    scans->tables[scans->table_count++] =
        (ScannedTable){RelationGetRelid(table), scan->ps.plan->plan_node_id, pages,
                       .file_is_own = file_is_from_this_transaction(table)};
    scans->pages += pages;
    scans->has_temporary_table |= RelationUsesLocalBuffers(table);
}

Scans scans_of(const QueryDesc *query, bool wants_leaves)
{
    TableSearch search = {0};
    find_tables(query->planstate, &search);
    List *leaves = NIL;
    Scans scans = {.tables = palloc(list_length(search.scans) * sizeof(ScannedTable)),
                   .leaves = palloc(list_length(search.scans) * sizeof(Leaf)),
                   .are_all_heaps = !search.has_others,
                   .has_leaves = wants_leaves && !search.has_others &&
                                 find_leaves(query->planstate, NULL, &leaves)};
    Bitmapset *added = NULL;
    ListCell *cell;
    foreach (cell, scans.has_leaves ? leaves : NIL) {
        const Leaf *leaf = lfirst(cell);
        scans.leaves[scans.leaf_count++] = *leaf;
        added = bms_add_member(added, leaf->scan->ss.ps.plan->plan_node_id);
        add_table(&scans, &leaf->scan->ss);
    }
    foreach (cell, search.scans)
        if (!bms_is_member(((PlanState *)lfirst(cell))->plan->plan_node_id, added))
            add_table(&scans, lfirst(cell));
    cut_into_parts(&scans);
    scans.leaf_parts = scans.leaf_count > 0 ? scans.tables[scans.leaf_count - 1].end_part : 0;
    return scans;
}

Leaf *leaves_of(const QueryDesc *query, const ScannedTable *tables, int count)
{
    List *found = NIL;
    Leaf *leaves = palloc(count * sizeof *leaves);
    bool is_same = find_leaves(query->planstate, NULL, &found) && list_length(found) == count;
    for (int i = 0; is_same && i < count; i++) {
        leaves[i] = *(Leaf *)list_nth(found, i);
        is_same = leaves[i].scan->ss.ps.plan->plan_node_id == tables[i].scan_id;
    }
    return is_same ? leaves : NULL;
}

AttrNumber leaf_attribute(const Leaf *leaf, int column)
{
    if (leaf->top != &leaf->scan->ss.ps)
        return InvalidAttrNumber;
    const Var *value = (Var *)list_nth_node(TargetEntry, leaf->top->plan->targetlist, column)->expr;
    TupleDesc row_type = RelationGetDescr(leaf->scan->ss.ss_currentRelation);
    /* If this backend has altered the column since the query was analyzed, the executor says so. */
    bool is_column = IsA(value, Var) && value->varattno > 0 && value->varattno <= row_type->natts &&
                     TupleDescAttr(row_type, value->varattno - 1)->atttypid == value->vartype;
    return is_column ? value->varattno : InvalidAttrNumber;
}

bool scans_are_whole(const Scans *scans, int columns)
{
    for (const Leaf *leaf = scans->leaves; leaf < scans->leaves + scans->leaf_count; leaf++) {
        if (leaf->top != &leaf->scan->ss.ps || leaf->top->qual)
            return false;
        for (int column = 0; column < columns; column++)
            if (!leaf_attribute(leaf, column))
                return false;
    }
    return scans->has_leaves && scans->leaf_count == scans->table_count;
}
