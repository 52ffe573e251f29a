/* What the questions about points and restrictions share, and where each of them starts. */
#pragma once

#include "graph/waypoints/spots.h"

/* Of vertices and points. */
typedef struct IdList {
    int64_t *items;
    uint32_t count;
} IdList;

typedef struct Journeys {
    const WaypointParameters *asked;
    Streets streets;
    Spots spots;
    IdList sources;         /* ascending, without repeats */
    IdList targets;         /* likewise, for each source */
    uint32_t *first_target; /* of each source, and one more; NULL if each has them all */
} Journeys;

static inline Range targets_of(const Journeys *journeys, uint32_t source)
{
    const uint32_t *first = journeys->first_target;
    return first ? (Range){first[source], first[source + 1]} : (Range){0, journeys->targets.count};
}

/* For more targets of one source than this, one search is quicker than a hierarchy. */
static inline uint64_t few_targets(const Journeys *journeys)
{
    return journeys->streets.terrain.adjacency.graph.vertex_count / STATES_PER_GUIDED_ROUTE + 2;
}

/* For a job that from here on works only on the host. Under `auto` it then says so. */
static inline void journeys_leave_gpu(const Journeys *journeys)
{
    Assignment *assignment = journeys->streets.assignment;
    assignment->device = assignment->may_leave_gpu ? assignment->on_cpu : assignment->device;
}

#define NO_EDGE_ID (-1)

/* A row of a path or a tree, as parameters.h has its columns. */
typedef struct Step {
    int64_t number;
    int64_t start;
    int64_t other;
    int64_t node;
    int64_t edge;
    double cost;
    double distance;
} Step;

static inline void put_step(const Chunk *rows, uint32_t row, const Step *step)
{
    chunk_put_integer(rows, STEP_SEQ, row, (int64_t)(rows->first_row + row + 1));
    chunk_put_integer(rows, STEP_NUMBER, row, step->number);
    chunk_put_integer(rows, STEP_START, row, step->start);
    chunk_put_integer(rows, STEP_OTHER, row, step->other);
    chunk_put_integer(rows, STEP_NODE, row, step->node);
    chunk_put_integer(rows, STEP_EDGE, row, step->edge);
    chunk_put_real(rows, STEP_COST, row, step->cost);
    chunk_put_real(rows, STEP_DISTANCE, row, step->distance);
}

static inline void put_pair(const Chunk *rows, uint32_t row, int64_t start, int64_t end,
                            double distance)
{
    chunk_put_integer(rows, PAIR_START, row, start);
    chunk_put_integer(rows, PAIR_END, row, end);
    chunk_put_real(rows, PAIR_DISTANCE, row, distance);
}

/* There must be a source, and for the first two a target. NULL on failure. */
JobResult *pair_rows_start(Journeys *journeys);
JobResult *matrix_rows_start(Journeys *journeys);
JobResult *tree_rows_start(Journeys *journeys);
