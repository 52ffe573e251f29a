/* The steps that get distances from a hierarchy. labels.c and sweep.c explain them. */
#pragma once

#include "common/team.h"
#include "graph/hierarchy/steps.h"

/* A distance at which a label begins, at its own vertex or at an ancestor. */
typedef struct LabelSeed {
    double distance;
    uint64_t depth;
} LabelSeed;

/* For each of some vertices, a row as long as the tree is high. */
typedef struct Labels {
    Skeleton skeleton;
    const double *weights;    /* of one direction */
    const uint32_t *vertices; /* or states */
    uint32_t *ancestors;      /* NO_VERTEX below the vertex */
    double *distances;
    const uint32_t *first_seed; /* NULL if each label begins with 0 at its own vertex */
    const LabelSeed *seeds;
} Labels;

PORTABLE double seeded_distance(const Labels *labels, size_t label, size_t depth)
{
    double least = INFINITE_COST;
    for (uint32_t seed = labels->first_seed[label]; seed < labels->first_seed[label + 1]; seed++)
        if (labels->seeds[seed].depth == depth)
            least = LESSER(labels->seeds[seed].distance, least);
    return least;
}

PORTABLE void make_label(const Labels *labels, size_t label)
{
    const Skeleton *skeleton = &labels->skeleton;
    uint32_t *ancestors = labels->ancestors + label * skeleton->height;
    double *distances = labels->distances + label * skeleton->height;
    uint32_t rank = skeleton->ranks[labels->vertices[label] % skeleton->vertex_count];
    FOR_EACH_IN_TEAM (depth, skeleton->height) {
        ancestors[depth] = NO_VERTEX;
        distances[depth] = labels->first_seed ? seeded_distance(labels, label, depth)
                           : depth == skeleton->nodes[rank].depth ? 0
                                                                  : INFINITE_COST;
    }
    while (rank != NO_VERTEX) {
        TreeNode node = skeleton->nodes[rank];
        const uint16_t *depths = skeleton->edge_depths + node.first_edge;
        const double *weights = labels->weights + node.first_edge;
        team_wait();
        double own = distances[node.depth];
        FOR_EACH_IN_TEAM (edge, node.degree) {
            double held = distances[depths[edge]];
            distances[depths[edge]] = LESSER(own + weights[edge], held);
        }
        if (leads_team())
            ancestors[node.depth] = rank;
        rank = node.parent;
    }
}

typedef struct LabelJoin {
    Labels origins;
    Labels goals;
    uint32_t goal_count;
    const uint32_t *origin_of_goal; /* NULL if each origin has all the goals */
    double max_distance;
    double *cells;
} LabelJoin;

/* Minima that do not wait for each other, and that a compiler can put in one vector. */
#define JOIN_LANES 4

PORTABLE void join_labels(const LabelJoin *join, Span span)
{
    size_t height = join->origins.skeleton.height;
    FOR_EACH_IN_SPAN (cell, span) {
        size_t origin = (join->origin_of_goal ? join->origin_of_goal[cell]
                                              : (uint32_t)cell / join->goal_count) *
                        height;
        size_t goal = (uint32_t)cell % join->goal_count * height;
        const uint32_t *own = join->origins.ancestors + origin;
        uint32_t shared = 0;
        BISECT(shared, height, middle,
               own[middle] != NO_VERTEX && own[middle] == join->goals.ancestors[goal + middle]);
        const double *out = join->origins.distances + origin;
        const double *in = join->goals.distances + goal;
        double least[JOIN_LANES] = {INFINITE_COST, INFINITE_COST, INFINITE_COST, INFINITE_COST};
        size_t depth = 0;
        for (; depth + JOIN_LANES <= shared; depth += JOIN_LANES)
            for (int i = 0; i < JOIN_LANES; i++)
                least[i] = LESSER(out[depth + i] + in[depth + i], least[i]);
        for (; depth < shared; depth++)
            least[0] = LESSER(out[depth] + in[depth], least[0]);
        double distance = LESSER(LESSER(least[0], least[1]), LESSER(least[2], least[3]));
        join->cells[cell] = distance <= join->max_distance ? distance : INFINITE_COST;
    }
}

typedef struct Sweep {
    Labels seeds;          /* one for each lane */
    const double *weights; /* of the other direction */
    uint32_t lane_count;
    uint32_t first_place; /* of the level that is being swept */
    double *by_rank;      /* on a GPU a rank's lanes lie together, and on the CPU a lane's ranks */
    size_t rank_stride;
    size_t lane_stride;
    double *distances; /* by state */
} Sweep;

PORTABLE void clear_swept(const Sweep *sweep, size_t cell)
{
    sweep->by_rank[cell] = INFINITE_COST;
}

PORTABLE void enter_label(const Sweep *sweep, size_t entry)
{
    size_t rank = sweep->seeds.ancestors[entry];
    if (rank != NO_VERTEX)
        sweep->by_rank[rank * sweep->lane_count + entry / sweep->seeds.skeleton.height] =
            sweep->seeds.distances[entry];
}

PORTABLE void sweep_vertex(const Sweep *sweep, size_t index)
{
    const Skeleton *skeleton = &sweep->seeds.skeleton;
    size_t lanes = sweep->lane_count;
    uint32_t rank = skeleton->by_level[sweep->first_place + (uint32_t)index / sweep->lane_count];
    double *lane = sweep->by_rank + (uint32_t)index % sweep->lane_count;
    TreeNode node = skeleton->nodes[rank];
    double least = lane[rank * lanes];
    for (uint32_t edge = node.first_edge; edge < node.first_edge + node.degree; edge++) {
        double distance = lane[skeleton->edge_heads[edge] * lanes] + sweep->weights[edge];
        least = LESSER(distance, least);
    }
    lane[rank * lanes] = least;
}

PORTABLE void read_swept(const Sweep *sweep, size_t state)
{
    const Skeleton *skeleton = &sweep->seeds.skeleton;
    size_t rank = skeleton->ranks[(uint32_t)state % skeleton->vertex_count];
    sweep->distances[state] =
        sweep->by_rank[rank * sweep->rank_stride +
                       (uint32_t)state / skeleton->vertex_count * sweep->lane_stride];
}

#define LABEL_PASSES(PASS)                                                                         \
    PASS(TEAM, make_label, Labels)                                                                 \
    PASS(SPAN, join_labels, LabelJoin, 2048, 1)                                                    \
    PASS(INDEX, clear_swept, Sweep)                                                                \
    PASS(INDEX, enter_label, Sweep)                                                                \
    PASS(INDEX, sweep_vertex, Sweep)                                                               \
    PASS(INDEX, read_swept, Sweep)
LABEL_PASSES(DECLARE_PASS)
