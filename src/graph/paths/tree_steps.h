/* The steps that turn a finished search into a row for each state that it reached. */
#pragma once

#include "graph/paths/record.h"
#include "graph/paths/search_steps.h"

typedef struct TreeRows {
    Search search;
    RowWriter writer;
    uint32_t *rows_through; /* for each state, the number of rows up to and including its own */

    /* Where needed, an ancestor of each state in the high half and the hops to it in the low. */
    uint64_t *ancestors;

    /* For sorting by source, distance and vertex. */
    uint64_t *keys;
    uint32_t distinct_distances;
    uint64_t *by_distance;
} TreeRows;

PORTABLE uint64_t packed(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

PORTABLE void count_row(const TreeRows *tree, size_t state)
{
    tree->rows_through[state] = is_reached(&tree->search, state);
}

PORTABLE void start_ancestor(const TreeRows *tree, size_t state)
{
    uint64_t parent = tree->search.parents[state];
    tree->ancestors[state] = has_parent(parent) ? packed(parent_tail(parent), 1) : packed(state, 0);
}

/*
 * Pointer jumping: a state takes its ancestor's ancestor, until all point at their roots. Another
 * thread may be changing that entry, but the old value and the new are both true ancestors.
 */
PORTABLE void jump_to_ancestor(const TreeRows *tree, size_t state)
{
    uint64_t own = tree->ancestors[state];
    uint64_t further = atomic_peek64(&tree->ancestors[own >> 32]);
    if ((uint32_t)further == 0)
        return;
    atomic_put64(&tree->ancestors[state], further + (uint32_t)own);
    atomic_raise_flag(&tree->search.flags->improved);
}

PORTABLE uint32_t root_of(const TreeRows *tree, uint32_t state)
{
    return tree->ancestors ? tree->ancestors[state] >> 32
                           : tree->search.seeds[lane_of(&tree->search, state)];
}

PORTABLE void write_state(const TreeRows *tree, uint32_t state, uint32_t row)
{
    const Search *search = &tree->search;
    Record record = record_at(id_of_state(search, root_of(tree, state)), id_of_state(search, state),
                              search->distances[state]);
    uint64_t parent = search->parents[state];
    if (has_parent(parent)) {
        record.predecessor = id_of_state(search, parent_tail(parent));
        record.arc = parent_arc(parent);
    }
    record.step = tree->ancestors ? (uint32_t)tree->ancestors[state] : 0;
    write_record(&tree->writer, row, &search->graph, &record);
}

PORTABLE void write_row(const TreeRows *tree, size_t state)
{
    if (is_reached(&tree->search, state))
        write_state(tree, state, tree->rows_through[state] - 1);
}

/* Only trees without negative distances are sorted, and such doubles order as their bits do. */
PORTABLE void key_by_distance(const TreeRows *tree, size_t state)
{
    if (is_reached(&tree->search, state))
        tree->keys[tree->rows_through[state] - 1] = bits_of_double(tree->search.distances[state]);
}

PORTABLE void key_by_rank(const TreeRows *tree, size_t state)
{
    if (!is_reached(&tree->search, state))
        return;
    uint32_t rank = first_at_least((const int64_t *)tree->keys, 0, tree->distinct_distances,
                                   (int64_t)bits_of_double(tree->search.distances[state]));
    tree->by_distance[tree->rows_through[state] - 1] = packed(rank, state);
}

PORTABLE void key_by_root(const TreeRows *tree, size_t place)
{
    tree->keys[place] = packed(root_of(tree, (uint32_t)tree->by_distance[place]), place);
}

PORTABLE void write_sorted_row(const TreeRows *tree, size_t row)
{
    write_state(tree, (uint32_t)tree->by_distance[(uint32_t)tree->keys[row]], row);
}
