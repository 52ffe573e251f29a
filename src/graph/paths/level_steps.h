/* The steps of a breadth-first search that goes a level at a time. levels.c explains it. */
#pragma once

#include "graph/paths/search_steps.h"

#define NO_LEVEL UINT8_MAX

typedef struct LevelSearch {
    Search search;
    uint8_t *levels;
    uint8_t level; /* the one being left */
} LevelSearch;

PORTABLE void start_level(const LevelSearch *by_level, size_t state)
{
    by_level->levels[state] = by_level->search.distances[state] == 0 ? 0 : NO_LEVEL;
}

PORTABLE bool is_on_level(const LevelSearch *by_level, uint32_t state)
{
    return atomic_peek8(&by_level->levels[state]) == by_level->level;
}

PORTABLE void leave_level(const LevelSearch *by_level, uint32_t base, uint32_t tail, uint32_t arc)
{
    const Search *search = &by_level->search;
    uint32_t head = base + search->graph.heads[arc];
    uint8_t seen = atomic_peek8(&by_level->levels[head]);
    if (seen <= by_level->level || cost_of(search, tail, head, arc) == INFINITE_COST)
        return;
    if (seen == NO_LEVEL) {
        atomic_put8(&by_level->levels[head], by_level->level + 1);
        atomic_raise_flag(&search->flags->improved);
    }
    offer_parent(&search->graph, &search->parents[head], tail, arc);
}

PORTABLE void finish_level(const LevelSearch *by_level, size_t state)
{
    if (by_level->levels[state] != NO_LEVEL)
        by_level->search.distances[state] = by_level->levels[state];
}
