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

#define RANKS_PER_PAGE 16
#define UNKNOWN (-1.0)

/* A route across a city asks about a few hundred pages. */
#define FIRST_BITS 11

/* Sums that do not wait for each other, and that a compiler can put in one vector. */
#define LANES 8

/* The processor sees for itself that a longer list is being read. */
#define PREFETCHED_EDGES 64
#define WEIGHTS_PER_LINE 16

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

/* A route touches little memory twice, so most of its time would go in waiting for a line at a
 * time. */
static void prefetch_edges(const Skeleton *skeleton, const float *weights, TreeNode node)
{
    for (uint32_t edge = 0; edge < LESSER(node.degree, PREFETCHED_EDGES);
         edge += WEIGHTS_PER_LINE) {
        __builtin_prefetch(skeleton->edge_depths + node.first_edge + edge);
        __builtin_prefetch(weights + node.first_edge + edge);
    }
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
                     .last_page = NO_VERTEX,
                     .from_ancestors = memory};
    if (!memory || !vertex_map_clear(&potentials->page_numbers, FIRST_BITS))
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
    RELEASE(potentials->page_numbers.host, potentials->from_ancestors,
            potentials->page_numbers.values, potentials->pages.memory);
}

static bool open_page(Potentials *potentials, uint32_t page)
{
    VertexMap *numbers = &potentials->page_numbers;
    const double *known = vertex_map_find(numbers, page);
    size_t first = (known ? (size_t)*known : numbers->count) * RANKS_PER_PAGE;
    if (!known) {
        Scratch *pages = &potentials->pages;
        if (!vertex_map_put(numbers, page, (double)numbers->count))
            return false;
        if ((first + RANKS_PER_PAGE) * sizeof(double) > pages->bytes) {
            Scratch larger = {0};
            if (!SCRATCH(numbers->host, &larger, double,
                         vertex_map_capacity(numbers) / 2 * RANKS_PER_PAGE))
                return false;
            workspace_copy(numbers->host, larger.memory, pages->memory, first * sizeof(double));
            RELEASE(numbers->host, pages->memory);
            *pages = larger;
        }
        for (size_t i = first; i < first + RANKS_PER_PAGE; i++)
            ((double *)pages->memory)[i] = UNKNOWN;
    }
    potentials->last_page = page;
    potentials->last_values = (double *)potentials->pages.memory + first;
    return true;
}

/* Where a rank's potential is kept, until the next call. NULL if the job has stopped. */
static double *cell_of(Potentials *potentials, uint32_t rank)
{
    bool is_open = rank / RANKS_PER_PAGE == potentials->last_page ||
                   open_page(potentials, rank / RANKS_PER_PAGE);
    return is_open ? &potentials->last_values[rank % RANKS_PER_PAGE] : NULL;
}

/* Makes the branch end at this rank. Returns the first depth at which it differs from before. */
static uint32_t move_branch(Potentials *potentials, uint32_t rank)
{
    const Skeleton *skeleton = potentials->skeleton;
    uint32_t length = skeleton->nodes[rank].depth + 1;
    uint32_t depth = length;
    while (depth > 0 &&
           !(depth <= potentials->branch_length && potentials->branch[depth - 1] == rank)) {
        potentials->branch[--depth] = rank;
        prefetch_edges(skeleton, potentials->outward, skeleton->nodes[rank]);
        rank = skeleton->nodes[rank].parent;
    }
    potentials->branch_length = length;
    return depth;
}

double potential_of(Potentials *potentials, uint32_t vertex)
{
    const Skeleton *skeleton = potentials->skeleton;
    double *cell = potentials->has_failed ? NULL : cell_of(potentials, skeleton->ranks[vertex]);
    if (cell && *cell != UNKNOWN)
        return *cell;
    for (uint32_t depth = move_branch(potentials, skeleton->ranks[vertex]);
         cell && depth < potentials->branch_length; depth++) {
        uint32_t rank = potentials->branch[depth];
        if (!(cell = cell_of(potentials, rank)))
            break;
        if (*cell == UNKNOWN) {
            TreeNode node = skeleton->nodes[rank];
            *cell = least_over_edges(potentials->of_branch, skeleton->edge_depths + node.first_edge,
                                     potentials->outward + node.first_edge, node.degree);
            if (potentials->ancestors[depth] == rank)
                *cell = LESSER(potentials->from_ancestors[depth], *cell);
        }
        potentials->of_branch[depth] = *cell;
    }
    potentials->has_failed = !cell;
    return cell ? *cell : INFINITE_COST;
}
