/* The steps that read a finished search at its goals: their distances, or the paths to them. */
#pragma once

#include "graph/paths/record.h"
#include "graph/paths/search_steps.h"

typedef struct GoalRows {
    Search search;
    double *distances; /* for each item */

    RowWriter writer;
    bool backward;       /* the search began at the paths' end */
    uint32_t *lengths;   /* the rows of each item's path */
    uint32_t first_item; /* of those being written */
    const uint32_t *first_rows;
} GoalRows;

PORTABLE uint32_t state_of_item(const Search *search, uint32_t item)
{
    if (!search->goals)
        return item;
    uint32_t lane = 0;
    BISECT(lane, search->lane_count - 1, middle, search->lanes[middle + 1].first_item <= item);
    const SearchLane *owner = &search->lanes[lane];
    return lane * search->graph.vertex_count +
           search->goals[owner->first_goal + item - owner->first_item];
}

PORTABLE void read_goal(const GoalRows *goals, size_t item)
{
    uint32_t state = state_of_item(&goals->search, item);
    goals->distances[item] =
        is_reached(&goals->search, state) ? goals->search.distances[state] : INFINITE_COST;
}

PORTABLE void measure_path(const GoalRows *goals, size_t item)
{
    const Search *search = &goals->search;
    uint32_t state = state_of_item(search, item);
    uint32_t length = is_reached(search, state);
    for (uint64_t parent; length && has_parent(parent = search->parents[state]); length++)
        state = parent_tail(parent);
    goals->lengths[item] = length == 1 && goals->writer.format.pgrouting ? 0 : length;
}

/*
 * Following parents is a chain of cache misses, so one thread does only that. It leaves each
 * row's state, and the arc that leaves it, for write_step to finish.
 */
typedef struct PathStep {
    uint32_t state;
    uint32_t arc;
    uint32_t step;
    uint32_t goal;
    double distance;
} PathStep;

typedef struct PathRows {
    GoalRows goals;
    PathStep *steps;
} PathRows;

PORTABLE void trace_path(const PathRows *paths, size_t offset)
{
    const GoalRows *goals = &paths->goals;
    const Search *search = &goals->search;
    uint32_t length = goals->lengths[goals->first_item + offset];
    uint32_t goal = state_of_item(search, goals->first_item + offset);
    PathStep *steps = paths->steps + goals->first_rows[offset];
    PathStep here = {goal, NO_ARC, 0, goal, 0};
    for (uint32_t i = 0; i < length; i++) {
        uint64_t parent = search->parents[here.state];
        uint32_t arc = has_parent(parent) ? parent_arc(parent) : NO_ARC;
        here.step = goals->backward ? i + 1 : length - i;
        if (goals->backward)
            here.arc = arc;
        steps[here.step - 1] = here;
        if (goals->backward && arc != NO_ARC)
            here.distance += arc_cost(&search->graph, arc);
        here.arc = arc;
        here.state = parent_tail(parent);
    }
}

PORTABLE void write_step(const PathRows *paths, size_t row)
{
    const GoalRows *goals = &paths->goals;
    const Search *search = &goals->search;
    PathStep step = paths->steps[row];
    int64_t seed = id_of_state(search, search->seeds[lane_of(search, step.goal)]);
    int64_t goal = id_of_state(search, step.goal);
    Record record = record_at(goals->backward ? goal : seed, id_of_state(search, step.state),
                              goals->backward ? step.distance : search->distances[step.state]);
    record.target = goals->backward ? seed : goal;
    record.arc = step.arc;
    record.step = step.step;
    write_record(&goals->writer, row, &search->graph, &record);
}
