/* A row for each vertex that a batch of searches reached. */
#include "graph/paths/query.h"

static bool find_roots_and_depths(Workspace *workspace, TreeRows *tree)
{
    uint32_t states = tree->search.state_count;
    uint32_t *flag = &tree->search.flags->improved;
    tree->ancestors = ALLOCATE(workspace, uint64_t, states);
    if (!tree->ancestors || !RUN_PASS(workspace, start_ancestor, tree, states))
        return false;
    for (uint32_t extended = 1; extended;)
        if (!workspace_zero(workspace, flag, sizeof *flag) ||
            !RUN_PASS(workspace, jump_to_ancestor, tree, states) ||
            !workspace_copy(workspace, &extended, flag, sizeof extended))
            return false;
    return true;
}

/* Three sorts of plain 64-bit keys order the rows by source, distance and vertex. */
static bool write_sorted(Workspace *workspace, TreeRows *tree)
{
    uint32_t states = tree->search.state_count;
    size_t rows = tree->writer.rows.rows;
    size_t distinct = rows;
    tree->keys = ALLOCATE(workspace, uint64_t, rows);
    tree->by_distance = ALLOCATE(workspace, uint64_t, rows);
    if (!tree->keys || !tree->by_distance || !RUN_PASS(workspace, key_by_distance, tree, states) ||
        !workspace_sort_unique(workspace, tree->keys, &distinct, 64))
        return false;
    tree->distinct_distances = distinct;
    int bits = 32 + bit_length(states);
    return RUN_PASS(workspace, key_by_rank, tree, states) &&
           workspace_sort_unique(workspace, tree->by_distance, &rows, bits) &&
           RUN_PASS(workspace, key_by_root, tree, rows) &&
           workspace_sort_unique(workspace, tree->keys, &rows, bits) &&
           RUN_PASS(workspace, write_sorted_row, tree, rows);
}

bool trees_next_part(Query *query)
{
    if (!batch_run_next(query))
        return false;
    query->is_last_part = query->next_origin == query->plan.origin_count;
    Workspace *workspace = query->assignment->device;
    uint32_t states = query->search.state_count;
    TreeRows tree = {.search = query->search,
                     .rows_through = ALLOCATE(workspace, uint32_t, states)};
    uint32_t rows;
    if (!tree.rows_through || !RUN_PASS(workspace, count_row, &tree, states) ||
        !workspace_accumulate(workspace, tree.rows_through, states, &rows))
        return false;

    const RowFormat *format = &query->asked->format;
    bool needs_ancestors = query->asked->question == ASK_FOREST || format_has(format, FIELD_DEPTH);
    tree.writer = query_allocate_part(query, rows);
    return tree.writer.rows.values &&
           (!needs_ancestors || find_roots_and_depths(workspace, &tree)) &&
           (format->pgrouting ? write_sorted(workspace, &tree)
                              : RUN_PASS(workspace, write_row, &tree, states));
}
