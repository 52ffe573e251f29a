/*
 * Carries an order over to a graph that has gained or lost a few arcs.
 *
 * Any order gives right answers, and a lost arc never makes it worse. Nor does a new arc between a
 * vertex and one of its ancestors in the old tree. Any other new arc crosses a separator, and would
 * stack one branch of the tree on another. So one of its ends is promoted above all the old ranks,
 * as if it had joined the top separator, and so is each new vertex. That makes the tree higher by
 * just one for each. Once they have made it half as high again, it is time for a new order.
 */
#include "engine/long_loop.h"
#include "graph/hierarchy/order.h"

/* So many never matter, however low the tree is. */
#define FEW_PROMOTIONS 32

#define PROMOTED NO_VERTEX

/* Sets each vertex's old rank, or PROMOTED. `by_rank` gets each one's vertex, or NO_VERTEX. */
static bool match_names(Workspace *host, uint32_t count, const int64_t *names, OldOrder old,
                        uint32_t *ranks, uint32_t *by_rank)
{
    uint32_t old_count = old.skeleton->vertex_count;
    uint64_t *keys = UPLOAD(host, uint64_t, old.names, old_count);
    uint32_t *old_ranks = UPLOAD(host, uint32_t, old.skeleton->ranks, old_count);
    if (!keys || !old_ranks || !workspace_sort_pairs(host, keys, old_ranks, old_count, 64))
        return false;
    memset(by_rank, 0xff, old_count * sizeof *by_rank);
    for (uint32_t vertex = 0; vertex < count && goes_on(host, vertex); vertex++) {
        uint32_t place = first_key_not_below(keys, old_count, names[vertex]);
        /* Two texts may have one hash. */
        bool is_old = place < old_count && keys[place] == (uint64_t)names[vertex] &&
                      by_rank[old_ranks[place]] == NO_VERTEX;
        ranks[vertex] = is_old ? old_ranks[place] : PROMOTED;
        if (is_old)
            by_rank[ranks[vertex]] = vertex;
    }
    RELEASE(host, keys, old_ranks);
    return monitor_running(workspace_monitor(host));
}

/* In a postorder, a vertex's descendants have the ranks from this one up to its own. */
static uint32_t *find_first_descendants(Workspace *host, const Skeleton *skeleton)
{
    uint32_t *first = ALLOCATE(host, uint32_t, skeleton->vertex_count);
    for (uint32_t rank = 0; first && rank < skeleton->vertex_count; rank++)
        first[rank] = rank;
    for (uint32_t rank = 0; first && rank < skeleton->vertex_count; rank++) {
        uint32_t parent = skeleton->nodes[rank].parent;
        if (parent != NO_VERTEX)
            first[parent] = LESSER(first[parent], first[rank]);
    }
    return first;
}

bool order_as_before(Workspace *host, const Adjacency *adjacency, const int64_t *names,
                     OldOrder old, uint32_t *ranks, uint32_t *promoted)
{
    const Graph *graph = &adjacency->graph;
    uint32_t *by_rank = ALLOCATE(host, uint32_t, old.skeleton->vertex_count);
    uint32_t *first_descendants = find_first_descendants(host, old.skeleton);
    if (!by_rank || !first_descendants ||
        !match_names(host, graph->vertex_count, names, old, ranks, by_rank))
        return false;
    for (uint32_t tail = 0; tail < graph->vertex_count && goes_on(host, tail); tail++)
        for (uint32_t arc = graph->first_arc[tail]; arc < graph->first_arc[tail + 1]; arc++) {
            uint32_t head = graph->heads[arc];
            uint32_t upper = GREATER(ranks[tail], ranks[head]);
            if (upper == PROMOTED || first_descendants[upper] <= LESSER(ranks[tail], ranks[head]))
                continue;
            /* The busier end may have more new arcs, which one promotion then settles too. */
            uint32_t end =
                count_neighbours(adjacency, head) > count_neighbours(adjacency, tail) ? head : tail;
            by_rank[ranks[end]] = NO_VERTEX;
            ranks[end] = PROMOTED;
        }
    uint32_t kept = 0;
    for (uint32_t rank = 0; rank < old.skeleton->vertex_count; rank++)
        if (by_rank[rank] != NO_VERTEX)
            ranks[by_rank[rank]] = kept++;
    *promoted += graph->vertex_count - kept;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++)
        ranks[vertex] = ranks[vertex] == PROMOTED ? kept++ : ranks[vertex];
    RELEASE(host, by_rank, first_descendants);
    return *promoted <= GREATER(old.skeleton->height / 3, FEW_PROMOTIONS) &&
           monitor_running(workspace_monitor(host));
}
