/* What giving a hierarchy its weights does to one arc, edge or triangle. customization.c explains
 * it. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"
#include "graph/hierarchy/skeleton.h"

typedef struct CostFlags {
    uint32_t lacks_edge; /* an arc has none, so the skeleton was made for other arcs */
    uint32_t has_fraction;
} CostFlags;

typedef struct Customization {
    Graph graph;
    Exclusions exclusions;
    Skeleton skeleton;
    double *weights;
    CostFlags *flags;
    Level level; /* the one whose triangles are being relaxed */
    Level next_level;
    double *distances; /* between each edge's ends; NULL unless these are being found */
} Customization;

PORTABLE void clear_weight(const Customization *customization, size_t weight)
{
    customization->weights[weight] = INFINITE_COST;
}

/* Most sums lower nothing, and looking first is much cheaper than an atomic operation. */
PORTABLE void lower_weight(double *weight, double sum)
{
    if (bits_of_double(sum) < atomic_peek64((const uint64_t *)weight))
        atomic_lower(weight, sum);
}

/* The first edge in [edge, end) whose head is not below this rank. */
PORTABLE uint32_t find_edge(const Skeleton *skeleton, uint32_t edge, uint32_t end, uint32_t head)
{
    BISECT(edge, end, middle, skeleton->edge_heads[middle] < head);
    return edge;
}

PORTABLE void enter_cost(const Customization *customization, uint32_t base, uint32_t tail,
                         uint32_t arc)
{
    (void)base;
    const Skeleton *skeleton = &customization->skeleton;
    uint32_t from = skeleton->ranks[tail];
    uint32_t to = skeleton->ranks[customization->graph.heads[arc]];
    double cost = arc_cost(&customization->graph, arc);
    if (cost != floor(cost))
        atomic_raise_flag(&customization->flags->has_fraction);
    if (from == to || arc_is_excluded(&customization->graph, &customization->exclusions, arc))
        return;
    TreeNode lower = skeleton->nodes[LESSER(from, to)];
    uint32_t end = lower.first_edge + lower.degree;
    uint32_t edge = find_edge(skeleton, lower.first_edge, end, GREATER(from, to));
    if (edge == end || skeleton->edge_heads[edge] != GREATER(from, to))
        atomic_raise_flag(&customization->flags->lacks_edge);
    else
        lower_weight(
            &customization->weights[weights_offset(skeleton, from < to ? UPWARD : DOWNWARD) + edge],
            cost);
}

/* Two edges of one vertex, the first to the lower rank, and the edge that joins their heads. */
typedef struct Triangle {
    uint32_t first;
    uint32_t second;
    uint32_t joining;
} Triangle;

PORTABLE void relax_joining_edge(const Customization *customization, Triangle edges)
{
    double *up = customization->weights;
    double *down = up + weights_offset(&customization->skeleton, DOWNWARD);
    lower_weight(&up[edges.joining], down[edges.first] + up[edges.second]);
    lower_weight(&down[edges.joining], down[edges.second] + up[edges.first]);
}

/* On the CPU one thread has all of a vertex's triangles, and so needs no atomic operation. */
PORTABLE void lower_own_edge(double *distance, double sum)
{
#ifdef __CUDA_ARCH__
    lower_weight(distance, sum);
#else
    *distance = LESSER(sum, *distance);
#endif
}

/* The joining edge has its true distances by now. See pruning.c. */
PORTABLE void relax_own_edges(const Customization *customization, Triangle edges)
{
    const double *up = customization->weights;
    const double *down = up + weights_offset(&customization->skeleton, DOWNWARD);
    double *distance_up = customization->distances;
    double *distance_down = distance_up + weights_offset(&customization->skeleton, DOWNWARD);
    double across = distance_up[edges.joining];
    double back = distance_down[edges.joining];
    lower_own_edge(&distance_up[edges.second], up[edges.first] + across);
    lower_own_edge(&distance_up[edges.first], up[edges.second] + back);
    lower_own_edge(&distance_down[edges.second], back + down[edges.first]);
    lower_own_edge(&distance_down[edges.first], across + down[edges.second]);
}

PORTABLE void relax_triangle(const Customization *customization, uint32_t first, uint32_t second,
                             uint32_t joining)
{
    Triangle edges = {first, second, joining};
    if (customization->distances)
        relax_own_edges(customization, edges);
    else
        relax_joining_edge(customization, edges);
}

/* Where in by_level the vertex is that has this share of the level's. */
PORTABLE uint32_t place_of_share(const Customization *customization, uint32_t share)
{
    uint32_t place = customization->level.first_place;
    BISECT(place, customization->next_level.first_place, middle,
           customization->skeleton.first_share[middle + 1] <= share);
    return place;
}

/* Neighbouring shares take neighbouring pairs, so that a warp reads and writes runs of memory. */
PORTABLE void relax_share(const Customization *customization, size_t index)
{
    const Skeleton *skeleton = &customization->skeleton;
    uint32_t share = customization->level.first_share + (uint32_t)index;
    uint32_t place = place_of_share(customization, share);
    uint32_t shares = skeleton->first_share[place + 1] - skeleton->first_share[place];
    TreeNode node = skeleton->nodes[skeleton->by_level[place]];
    uint32_t last = node.first_edge + node.degree - 1;
    for (uint32_t pair = share - skeleton->first_share[place]; pair < pairs_of(node.degree);
         pair += shares) {
        /* How many of the node's edges follow each of the two. */
        uint32_t after_first = (uint32_t)((1 + sqrt(1 + 8.0 * pair)) / 2);
        uint32_t after_second = pair - pairs_of(after_first);
        /* The first's head has edges to the heads of all that follow, which narrows the search. */
        TreeNode head = skeleton->nodes[skeleton->edge_heads[last - after_first]];
        uint32_t joining = find_edge(skeleton, head.first_edge + after_first - after_second - 1,
                                     head.first_edge + head.degree - after_second - 1,
                                     skeleton->edge_heads[last - after_second]);
        relax_triangle(customization, last - after_first, last - after_second, joining);
    }
}

/* The edges that routes need, in one allocation. pruning.c explains them. */
typedef struct PrunedNode {
    uint32_t parent;
    uint32_t depth;
    uint32_t first_edge[2]; /* for each direction; the next node's is the end */
} PrunedNode;

typedef struct PrunedEdge {
    uint16_t depth;
    uint16_t floor[2]; /* a float: the greatest that is not above the weight */
} PrunedEdge;

typedef struct Pruning {
    Skeleton skeleton;
    const double *weights;
    const double *distances;
    uint32_t *kept_before; /* each node in one direction, then each in the other, then the end */
    PrunedNode *nodes;     /* and one more for the end */
    PrunedEdge *edges;
} Pruning;

/* Far more than rounding, so that two paths of one length never rule each other out. */
#define CLEARLY_SHORTER (1 - 0x1p-20)

PORTABLE bool is_kept(const Pruning *pruning, size_t weight)
{
    return pruning->weights[weight] != INFINITE_COST &&
           pruning->distances[weight] >= pruning->weights[weight] * CLEARLY_SHORTER;
}

PORTABLE void count_kept_edges(const Pruning *pruning, size_t rank)
{
    const Skeleton *skeleton = &pruning->skeleton;
    TreeNode node = skeleton->nodes[rank];
    for (size_t direction = UPWARD; direction <= DOWNWARD; direction++) {
        uint32_t count = 0;
        for (uint32_t edge = node.first_edge; edge < node.first_edge + node.degree; edge++)
            count += is_kept(pruning, weights_offset(skeleton, (Direction)direction) + edge);
        pruning->kept_before[direction * skeleton->vertex_count + rank + 1] = count;
    }
}

PORTABLE PrunedEdge pruned_edge(uint16_t depth, double weight)
{
    float nearest = (float)weight;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    bits -= nearest > weight;
    PrunedEdge edge = {depth, {0, 0}};
    memcpy(edge.floor, &bits, sizeof bits);
    return edge;
}

PORTABLE double floor_of(const PrunedEdge *edge)
{
    float weight;
    memcpy(&weight, edge->floor, sizeof weight);
    return weight;
}

/* It also runs for the rank after the last. */
PORTABLE void list_kept_edges(const Pruning *pruning, size_t rank)
{
    const Skeleton *skeleton = &pruning->skeleton;
    TreeNode node = {NO_VERTEX, 0, 0, 0};
    if (rank < skeleton->vertex_count)
        node = skeleton->nodes[rank];
    PrunedNode pruned = {
        node.parent,
        node.depth,
        {pruning->kept_before[rank], pruning->kept_before[skeleton->vertex_count + rank]}};
    pruning->nodes[rank] = pruned;
    for (size_t direction = UPWARD; direction <= DOWNWARD; direction++) {
        PrunedEdge *next = pruning->edges + pruned.first_edge[direction];
        size_t offset = weights_offset(skeleton, (Direction)direction);
        for (uint32_t edge = node.first_edge; edge < node.first_edge + node.degree; edge++)
            if (is_kept(pruning, offset + edge))
                *next++ = pruned_edge(skeleton->edge_depths[edge], pruning->weights[offset + edge]);
    }
}

/* With more than this, the old weights would mislead too many routes. */
#define MAX_DRIFTED_ARCS 4096

typedef struct ArcCost {
    uint64_t arc;
    double cost;
} ArcCost;

typedef struct CostComparison {
    const double *old_costs;
    const double *costs;
    ArcCost *changes;
    uint32_t *count; /* it stops growing soon after MAX_DRIFTED_ARCS */
} CostComparison;

PORTABLE void list_changed_cost(const CostComparison *comparison, size_t arc)
{
    if (comparison->costs[arc] == comparison->old_costs[arc] ||
        atomic_peek32(comparison->count) > MAX_DRIFTED_ARCS)
        return;
    uint32_t place = atomic_add32(comparison->count, 1);
    ArcCost change = {arc, comparison->costs[arc]};
    if (place < MAX_DRIFTED_ARCS)
        comparison->changes[place] = change;
}

#define HIERARCHY_PASSES(PASS)                                                                     \
    PASS(INDEX, clear_weight, Customization)                                                       \
    PASS(ARC, enter_cost, Customization, any_tail)                                                 \
    PASS(INDEX, count_kept_edges, Pruning)                                                         \
    PASS(INDEX, list_kept_edges, Pruning)                                                          \
    PASS(INDEX, list_changed_cost, CostComparison)
HIERARCHY_PASSES(DECLARE_PASS)

/* The CPU has a loop of its own, which takes a vertex's shares together. */
DECLARE_PASS(INDEX, relax_share, Customization)
