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

#define RANKS_PER_PAGE 16
#define PAGES_PER_SLAB 512
#define MINIMA 4
#define EDGE_BYTES_AHEAD 1024
#define NODE_BYTES_AHEAD 128
#define UNKNOWN (-1.0)

/* A route across a city asks about a few hundred pages. */
#define FIRST_BITS 11

bool potentials_start(Potentials *potentials, Workspace *host, const Hierarchy *hierarchy,
                      uint32_t goal, bool is_backward)
{
    size_t height = hierarchy->on_device.height;
    double *memory = workspace_allocate(host, 2 * height * (sizeof(double) + sizeof(uint32_t)));
    const PrunedNode *nodes = hierarchy->pruned_nodes;
    const PrunedEdge *edges = hierarchy->pruned_edges;
    *potentials = (Potentials){hierarchy->contraction.skeleton.ranks,
                               nodes,
                               edges,
                               is_backward ? DOWNWARD : UPWARD,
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
    Direction inward = is_backward ? UPWARD : DOWNWARD;
    memory[nodes[potentials->ranks[goal]].depth] = 0;
    for (uint32_t rank = potentials->ranks[goal]; rank != NO_VERTEX; rank = nodes[rank].parent) {
        double own = memory[nodes[rank].depth];
        potentials->ancestors[nodes[rank].depth] = rank;
        const PrunedEdge *end = edges + nodes[rank + 1].first_edge[inward];
        for (const PrunedEdge *edge = edges + nodes[rank].first_edge[inward];
             own != INFINITE_COST && edge < end; edge++)
            memory[edge->depth] = LESSER(own + floor_of(edge), memory[edge->depth]);
    }
    return true;
}

void potentials_end(const Potentials *potentials)
{
    Workspace *host = potentials->page_numbers.host;
    workspace_release_each(host, potentials->slabs.memory,
                           potentials->slabs.bytes / sizeof(double *));
    RELEASE(host, potentials->from_ancestors, potentials->page_numbers.values,
            potentials->slabs.memory);
}

static bool open_page(Potentials *potentials, uint32_t page)
{
    VertexMap *numbers = &potentials->page_numbers;
    const double *known = vertex_map_find(numbers, page);
    size_t number = known ? (size_t)*known : numbers->count;
    size_t slab = number / PAGES_PER_SLAB;
    double **slabs = potentials->slabs.memory;
    if (!known && number % PAGES_PER_SLAB == 0 &&
        !((slabs = EXTEND(numbers->host, &potentials->slabs, double *, slab, slab + 1)) &&
          (slabs[slab] = ALLOCATE(numbers->host, double, PAGES_PER_SLAB *RANKS_PER_PAGE))))
        return false;
    potentials->last_page = page;
    potentials->last_values = slabs[slab] + number % PAGES_PER_SLAB * RANKS_PER_PAGE;
    for (size_t i = 0; !known && i < RANKS_PER_PAGE; i++)
        potentials->last_values[i] = UNKNOWN;
    return known || vertex_map_put(numbers, page, (double)number);
}

/* Where a rank's potential is kept. NULL if the job has stopped. */
static double *cell_of(Potentials *potentials, uint32_t rank)
{
    bool is_open = rank / RANKS_PER_PAGE == potentials->last_page ||
                   open_page(potentials, rank / RANKS_PER_PAGE);
    return is_open ? &potentials->last_values[rank % RANKS_PER_PAGE] : NULL;
}

/* Makes the branch end at this rank. Returns the first depth at which it differs from before. */
static uint32_t move_branch(Potentials *potentials, uint32_t rank)
{
    uint32_t length = potentials->nodes[rank].depth + 1;
    uint32_t depth = length;
    while (depth > 0 &&
           !(depth <= potentials->branch_length && potentials->branch[depth - 1] == rank)) {
        potentials->branch[--depth] = rank;
        /* A route touches little memory twice, so it would wait for one line at a time. */
        __builtin_prefetch(
            &potentials->edges[potentials->nodes[rank].first_edge[potentials->outward]]);
        __builtin_prefetch((const char *)&potentials->nodes[rank] + NODE_BYTES_AHEAD);
        rank = potentials->nodes[rank].parent;
    }
    potentials->branch_length = length;
    return depth;
}

/*
 * The ranks of a branch mostly descend one by one, so edges that are read from the last are one
 * stream of memory. There are several minima, so that each sum need not wait for the one before.
 */
static double least_over_edges(const Potentials *potentials, uint32_t rank, double least)
{
    const double *of_branch = potentials->of_branch;
    const PrunedEdge *first =
        potentials->edges + potentials->nodes[rank].first_edge[potentials->outward];
    const PrunedEdge *edge =
        potentials->edges + potentials->nodes[rank + 1].first_edge[potentials->outward];
    double minima[MINIMA] = {least, least, least, least};
    for (; edge - first >= MINIMA; edge -= MINIMA) {
        __builtin_prefetch((const char *)edge - EDGE_BYTES_AHEAD);
        for (int i = 0; i < MINIMA; i++)
            minima[i] = LESSER(of_branch[edge[-1 - i].depth] + floor_of(&edge[-1 - i]), minima[i]);
    }
    while (edge-- > first)
        least = LESSER(of_branch[edge->depth] + floor_of(edge), least);
    for (int i = 0; i < MINIMA; i++)
        least = LESSER(minima[i], least);
    return least;
}

double potential_of(Potentials *potentials, uint32_t vertex)
{
    double *cell = potentials->has_failed ? NULL : cell_of(potentials, potentials->ranks[vertex]);
    if (cell && *cell != UNKNOWN)
        return *cell;
    for (uint32_t depth = move_branch(potentials, potentials->ranks[vertex]);
         cell && depth < potentials->branch_length; depth++) {
        uint32_t rank = potentials->branch[depth];
        if (!(cell = cell_of(potentials, rank)))
            break;
        if (*cell == UNKNOWN)
            *cell = least_over_edges(potentials, rank,
                                     potentials->ancestors[depth] == rank
                                         ? potentials->from_ancestors[depth]
                                         : INFINITE_COST);
        potentials->of_branch[depth] = *cell;
    }
    potentials->has_failed = !cell;
    return cell ? *cell : INFINITE_COST;
}
