/*
 * A hierarchy's distances to one goal, after Strasser and Zeitz, "A Fast and Tight Heuristic for A*
 * in Road Networks" (2021).
 *
 * One walk up the tree gives the distance from each of the goal's ancestors straight down to it.
 * Any vertex's distance is then the least of that, if it is such an ancestor, and of climbing one
 * of its edges and going on from there. So it follows from those of the vertex's own ancestors.
 * They are computed when first needed, and kept. Neighbours share nearly all of them.
 *
 * All of a vertex's edges lead into one branch of the tree, in which a depth names an ancestor. So
 * the branch's distances are laid out by depth, and an edge costs no lookup in the hash table.
 */
#include "graph/paths/potentials.h"

#include "engine/cpu.h"
#include "engine/loop_hints.h"

/* A route across a city asks about a few thousand. */
#define FIRST_BITS 13

/* Sums that do not wait for each other, and that a compiler can put in one vector. */
#define LANES 8

/* Most of a separator's edges lead to consecutive depths, which need no gathering. */
static bool is_run(const uint16_t *depths)
{
    return depths[0] - depths[LANES - 1] == LANES - 1;
}

static VECTORIZED void offer_along_edges(double *restrict by_depth, double own,
                                         const uint16_t *depths, const float *weights,
                                         uint32_t degree)
{
    for (uint32_t edge = 0; edge < degree;) {
        if (edge + LANES <= degree && is_run(depths + edge)) {
            double *run = by_depth + depths[edge];
            for (int i = 0; i < LANES; i++)
                run[-i] = LESSER(own + weights[edge + i], run[-i]);
            edge += LANES;
        } else {
            by_depth[depths[edge]] = LESSER(own + weights[edge], by_depth[depths[edge]]);
            edge++;
        }
    }
}

static VECTORIZED double least_over_edges(const double *by_depth, const uint16_t *depths,
                                          const float *weights, uint32_t degree)
{
    double least = INFINITE_COST;
    uint32_t edge = 0;
    if (degree >= LANES) {
        double lanes[LANES];
        for (int i = 0; i < LANES; i++)
            lanes[i] = INFINITE_COST;
        for (; edge + LANES <= degree; edge += LANES) {
            const double *run = by_depth + depths[edge];
            if (is_run(depths + edge))
                for (int i = 0; i < LANES; i++)
                    lanes[i] = LESSER(run[-i] + weights[edge + i], lanes[i]);
            else
                for (int i = 0; i < LANES; i++)
                    lanes[i] = LESSER(by_depth[depths[edge + i]] + weights[edge + i], lanes[i]);
        }
        for (int i = 0; i < LANES; i++)
            least = LESSER(lanes[i], least);
    }
    for (; edge < degree; edge++)
        least = LESSER(by_depth[depths[edge]] + weights[edge], least);
    return least;
}

bool potentials_start(Potentials *potentials, Workspace *host, const Hierarchy *hierarchy,
                      uint32_t goal, bool is_backward)
{
    const Skeleton *skeleton = &hierarchy->contraction.skeleton;
    size_t height = skeleton->height;
    double *memory = workspace_allocate(host, 2 * height * (sizeof(double) + sizeof(uint32_t)));
    *potentials =
        (Potentials){skeleton,
                     hierarchy->floors + weights_offset(skeleton, is_backward ? DOWNWARD : UPWARD),
                     {.host = host},
                     .from_ancestors = memory};
    if (!memory || !vertex_map_clear(&potentials->known, FIRST_BITS))
        return false;
    potentials->of_branch = memory + height;
    potentials->ancestors = (uint32_t *)(memory + 2 * height);
    potentials->branch = potentials->ancestors + height;
    for (size_t depth = 0; depth < height; depth++) {
        memory[depth] = INFINITE_COST;
        potentials->ancestors[depth] = NO_VERTEX;
    }
    const float *inward =
        hierarchy->floors + weights_offset(skeleton, is_backward ? UPWARD : DOWNWARD);
    memory[skeleton->nodes[skeleton->ranks[goal]].depth] = 0;
    for (uint32_t rank = skeleton->ranks[goal]; rank != NO_VERTEX;
         rank = skeleton->nodes[rank].parent) {
        TreeNode node = skeleton->nodes[rank];
        potentials->ancestors[node.depth] = rank;
        offer_along_edges(memory, memory[node.depth], skeleton->edge_depths + node.first_edge,
                          inward + node.first_edge, node.degree);
    }
    return true;
}

void potentials_end(const Potentials *potentials)
{
    RELEASE(potentials->known.host, potentials->from_ancestors, potentials->known.values);
}

double potential_of(Potentials *potentials, uint32_t vertex)
{
    const Skeleton *skeleton = potentials->skeleton;
    uint32_t rank = skeleton->ranks[vertex];
    const double *known = vertex_map_find(&potentials->known, rank);
    if (known)
        return *known;
    uint32_t length = skeleton->nodes[rank].depth + 1;
    uint32_t depth = length; /* becomes the first at which the new branch leaves the old one */
    for (; depth > 0 &&
           !(depth <= potentials->branch_length && potentials->branch[depth - 1] == rank);
         rank = skeleton->nodes[rank].parent)
        potentials->branch[--depth] = rank;
    potentials->branch_length = length;
    for (;
         depth < length && (known = vertex_map_find(&potentials->known, potentials->branch[depth]));
         depth++)
        potentials->of_branch[depth] = *known;
    for (; depth < length; depth++) {
        rank = potentials->branch[depth];
        TreeNode node = skeleton->nodes[rank];
        double least =
            least_over_edges(potentials->of_branch, skeleton->edge_depths + node.first_edge,
                             potentials->outward + node.first_edge, node.degree);
        if (potentials->ancestors[depth] == rank)
            least = LESSER(potentials->from_ancestors[depth], least);
        potentials->of_branch[depth] = least;
        if (!vertex_map_put(&potentials->known, rank, least))
            return INFINITE_COST;
    }
    return potentials->of_branch[length - 1];
}
