/*
 * A hierarchy's distances to a goal, after Strasser and Zeitz, "A Fast and Tight Heuristic for A*
 * in Road Networks" (2021).
 *
 * One walk up the tree gives the distance from each of the goal's ancestors straight down to it.
 * Any vertex's distance is then the least of that, if it is such an ancestor, and of climbing one
 * of its edges and going on from there. So it follows from those of the vertex's own ancestors.
 * They are computed when first needed, and kept. Neighbours share nearly all of them.
 *
 * All of a vertex's edges lead into one branch of the tree, in which a depth names an ancestor. So
 * the branch's distances are laid out by depth, and an edge costs no lookup in the hash table.
 *
 * Until a rank's potential is known, its cell holds the distance straight down, with the sign set.
 */
#include "graph/paths/potentials.h"

#include "engine/sort.h"

#define RANKS_PER_PAGE 16
#define PAGES_PER_SLAB 512
#define MINIMA 4
#define EDGE_BYTES_AHEAD 1024
#define NODE_BYTES_AHEAD 128

/* A route across a city asks about a few hundred pages. */
#define FIRST_BITS 11

void potentials_end(const Potentials *potentials)
{
    Workspace *host = potentials->page_numbers.host;
    workspace_release_each(host, potentials->slabs.memory,
                           potentials->slabs.bytes / sizeof(double *));
    RELEASE(host, potentials->of_branch, potentials->page_numbers.values, potentials->slabs.memory);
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
        potentials->last_values[i] = -INFINITE_COST;
    return known || vertex_map_put(numbers, page, (double)number);
}

/* Where a rank's potential is kept. NULL if the job has stopped. */
static double *cell_of(Potentials *potentials, uint32_t rank)
{
    bool is_open = rank / RANKS_PER_PAGE == potentials->last_page ||
                   open_page(potentials, rank / RANKS_PER_PAGE);
    return is_open ? &potentials->last_values[rank % RANKS_PER_PAGE] : NULL;
}

/*
 * The goals are ranks, in ascending order. Ranks are a postorder, so a walk that reaches the next
 * goal's rank is among that one's ancestors, and can leave the rest to it.
 */
static bool climb_from_goals(Potentials *potentials, const Reached *goals, size_t count)
{
    const PrunedNode *nodes = potentials->nodes;
    double *down = potentials->of_branch;
    Direction inward = potentials->outward == UPWARD ? DOWNWARD : UPWARD;
    for (const Reached *goal = goals; goal < goals + count; goal++) {
        uint32_t next_goal = goal + 1 < goals + count ? goal[1].vertex : NO_VERTEX;
        double *at_goal = &down[nodes[goal->vertex].depth];
        *at_goal = LESSER(*at_goal, goal->distance);
        for (uint32_t rank = goal->vertex; rank < next_goal; rank = nodes[rank].parent) {
            double own = down[nodes[rank].depth];
            double *cell = cell_of(potentials, rank);
            if (!cell)
                return false;
            *cell = -own;
            down[nodes[rank].depth] = INFINITE_COST;
            const PrunedEdge *end = potentials->edges + nodes[rank + 1].first_edge[inward];
            for (const PrunedEdge *edge = potentials->edges + nodes[rank].first_edge[inward];
                 own != INFINITE_COST && edge < end; edge++)
                down[edge->depth] = LESSER(own + floor_of(edge), down[edge->depth]);
        }
    }
    return true;
}

bool potentials_start(Potentials *potentials, Workspace *host, const Hierarchy *hierarchy,
                      ReachedList goals, bool is_backward)
{
    size_t height = hierarchy->on_device.height;
    double *memory = workspace_allocate(host, height * (sizeof(double) + sizeof(uint32_t)) +
                                                  goals.count * sizeof(Reached));
    *potentials = (Potentials){hierarchy->contraction.skeleton.ranks,
                               hierarchy->pruned_nodes,
                               hierarchy->pruned_edges,
                               is_backward ? DOWNWARD : UPWARD,
                               {.host = host},
                               .last_page = NO_VERTEX,
                               .of_branch = memory};
    if (!memory || !vertex_map_clear(&potentials->page_numbers, FIRST_BITS))
        return false;
    Reached *ranked = (Reached *)(memory + height);
    potentials->branch = (uint32_t *)(ranked + goals.count);
    for (size_t depth = 0; depth < height; depth++)
        memory[depth] = INFINITE_COST;
    for (size_t i = 0; i < goals.count; i++)
        ranked[i] = (Reached){potentials->ranks[goals.items[i].vertex], goals.items[i].distance};
    return (goals.count == 1 ||
            sort_items(host, ranked, goals.count, sizeof *ranked, compare_reached)) &&
           climb_from_goals(potentials, ranked, goals.count);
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
    if (cell && !signbit(*cell))
        return *cell;
    for (uint32_t depth = move_branch(potentials, potentials->ranks[vertex]);
         cell && depth < potentials->branch_length; depth++) {
        uint32_t rank = potentials->branch[depth];
        if (!(cell = cell_of(potentials, rank)))
            break;
        if (signbit(*cell))
            *cell = least_over_edges(potentials, rank, -*cell);
        potentials->of_branch[depth] = *cell;
    }
    potentials->has_failed = !cell;
    return cell ? *cell : INFINITE_COST;
}
