/*
 * In a tree every point is a node, with a depth and a predecessor of its own. So this is Dijkstra's
 * algorithm on the graph as if it were cut at the points: a node is a vertex or a spot, and a hop
 * leads to the next node along an arc. Hops are worked out as they are needed, so only what is in
 * reach costs any time.
 *
 * As in trace.c, a breadth-first pass over the tight hops then chooses the predecessors, by the
 * fewest hops and then by ids, so that the order of the arcs cannot show.
 *
 * Without `details`, a point that lies on the way to a vertex has no row, and each row's
 * predecessor is the last vertex before it, or the start.
 */
#include "graph/waypoints/tree.h"

#include "engine/growing_list.h"
#include "engine/long_loop.h"
#include "engine/sort.h"

#define FIRST_BITS 10
#define UNSEEN (-1) /* as a depth */

typedef struct Hop {
    uint32_t head; /* a vertex, or the number of vertices plus a spot */
    int64_t edge;
    double cost;
} Hop;

typedef struct Twig {
    Step step;
    uint32_t parent; /* its place among the twigs */
    bool leads_to_vertex;
} Twig;

typedef struct Growth {
    Workspace *host;
    const Spots *spots;
    const Graph *plain;
    const JunctionSpots *junctions;
    Scratch hops; /* of Hop, from the node at hand */
    size_t hop_count;
    VertexMap distances;
    Twig *twigs;     /* one for each place in that table */
    uint32_t *queue; /* of such places, parents first */
    size_t queued;
} Growth;

bool list_junction_spots(const Spots *spots, JunctionSpots *list)
{
    Workspace *host = spots->streets->assignment->host;
    *list = (JunctionSpots){ALLOCATE(host, uint64_t, spots->count), 0};
    for (uint32_t i = 0; list->keys && i < spots->count; i++)
        if (is_on_junction(&spots->items[i]))
            list->keys[list->count++] = (uint64_t)junction_of(&spots->items[i]) << 32 | i;
    return list->keys && sort_items(host, list->keys, list->count, sizeof(uint64_t), compare_keys);
}

static uint32_t node_of_id(const Growth *growth, int64_t id)
{
    const Graph *plain = growth->plain;
    uint32_t spot = spot_of_id(growth->spots, id);
    return spot == NO_SPOT ? place_of_id(plain->vertex_ids, plain->vertex_count, id)
                           : plain->vertex_count + spot;
}

static int64_t id_of_node(const Growth *growth, uint32_t node)
{
    const Graph *plain = growth->plain;
    return node < plain->vertex_count ? plain->vertex_ids[node]
                                      : -growth->spots->items[node - plain->vertex_count].given.pid;
}

static bool add_hop(Growth *growth, Hop hop)
{
    size_t count = growth->hop_count;
    if (!ROOM_FOR_ONE(growth->host, &growth->hops, Hop, count))
        return false;
    ((Hop *)growth->hops.memory)[growth->hop_count++] = hop;
    return true;
}

/* From a spot, or for NO_SPOT from the arc's tail. */
static bool hop_along(Growth *growth, uint32_t arc, uint32_t from)
{
    const Spots *spots = growth->spots;
    const Graph *plain = growth->plain;
    int64_t edge = plain->edge_ids[arc];
    bool is_backward = arc_has_flag(plain, arc, ARC_RUNS_BACKWARD);
    uint32_t next = spot_after(spots, &spots->lanes[is_backward], edge, from, is_backward);
    double share = fabs(fraction_towards(spots, next, is_backward) -
                        fraction_towards(spots, from, !is_backward));
    return add_hop(growth, (Hop){next == NO_SPOT ? plain->heads[arc] : plain->vertex_count + next,
                                 edge, share * arc_cost(plain, arc)});
}

static bool leave_vertex(Growth *growth, uint32_t vertex)
{
    const Graph *plain = growth->plain;
    const JunctionSpots *list = growth->junctions;
    for (uint32_t arc = plain->first_arc[vertex]; arc < plain->first_arc[vertex + 1]; arc++)
        if (!hop_along(growth, arc, NO_SPOT))
            return false;
    for (uint32_t i = first_key_not_below(list->keys, list->count, (uint64_t)vertex << 32);
         i < list->count && list->keys[i] >> 32 == vertex; i++) {
        uint32_t spot = (uint32_t)list->keys[i];
        if (!add_hop(growth,
                     (Hop){plain->vertex_count + spot, growth->spots->items[spot].given.edge, 0}))
            return false;
    }
    return true;
}

/* A spot at the very same place of a lane is reached even if its pid puts it behind. */
static bool leave_spot(Growth *growth, uint32_t place)
{
    const Spots *spots = growth->spots;
    const Spot *spot = &spots->items[place];
    int64_t edge = spot->given.edge;
    for (int way = 0; way < 2; way++) {
        if (!spot->stops[way])
            continue;
        uint32_t behind = spot_after(spots, &spots->lanes[way], edge, place, !way);
        bool is_level =
            behind != NO_SPOT && spots->items[behind].given.fraction == spot->given.fraction;
        if (!hop_along(growth, spot->arcs[way], place) ||
            (is_level && !add_hop(growth, (Hop){growth->plain->vertex_count + behind, edge, 0})))
            return false;
    }
    return !is_on_junction(spot) || add_hop(growth, (Hop){junction_of(spot), edge, 0});
}

static bool list_hops(Growth *growth, uint32_t node)
{
    uint32_t vertices = growth->plain->vertex_count;
    growth->hop_count = 0;
    return node < vertices ? leave_vertex(growth, node) : leave_spot(growth, node - vertices);
}

static bool offer(Growth *growth, Frontier *frontier, Reached node)
{
    const double *old = vertex_map_find(&growth->distances, node.vertex);
    return node.distance >= (old ? *old : INFINITE_COST) ||
           node.distance > growth->spots->streets->rules->max_distance ||
           (vertex_map_put(&growth->distances, node.vertex, node.distance) &&
            frontier_add(frontier, (Queued){node.distance, node}));
}

static bool find_distances(Growth *growth, IdList starts)
{
    Frontier frontier = {.host = growth->host};
    bool done = vertex_map_clear(&growth->distances, FIRST_BITS);
    for (uint32_t i = 0; done && i < starts.count; i++) {
        uint32_t node = node_of_id(growth, starts.items[i]);
        done = goes_on(growth->host, i) &&
               (node == NO_VERTEX || offer(growth, &frontier, (Reached){node, 0}));
    }
    for (size_t taken = 0; done && frontier.count > 0; taken++) {
        Reached tail = frontier_take(&frontier);
        done = goes_on(growth->host, taken);
        if (tail.distance > *vertex_map_find(&growth->distances, tail.vertex))
            continue;
        done = done && list_hops(growth, tail.vertex);
        const Hop *hops = growth->hops.memory;
        for (size_t i = 0; done && i < growth->hop_count; i++)
            done = offer(growth, &frontier, (Reached){hops[i].head, tail.distance + hops[i].cost});
    }
    RELEASE(growth->host, frontier.heap.memory);
    return done;
}

static bool is_preferred(const Step *new, const Step *old)
{
    return COMPARE_OR(new->number, old->number,
                      COMPARE_OR(new->start, old->start,
                                 COMPARE_OR(new->other, old->other,
                                            COMPARE_OR(new->edge, old->edge,
                                                       COMPARE(new->cost, old->cost))))) < 0;
}

static void try_hop(Growth *growth, uint32_t parent, const Hop *hop)
{
    const Step *tail = &growth->twigs[parent].step;
    size_t place = vertex_map_place(&growth->distances, hop->head);
    double distance = tail->distance + hop->cost;
    if (growth->distances.keys[place] != hop->head || growth->distances.values[place] != distance)
        return;
    Step step = {tail->number + 1, tail->start, tail->node, id_of_node(growth, hop->head),
                 hop->edge,        hop->cost,   distance};
    Twig *twig = &growth->twigs[place];
    if (twig->step.number == UNSEEN)
        growth->queue[growth->queued++] = place;
    if (twig->step.number == UNSEEN || is_preferred(&step, &twig->step))
        *twig = (Twig){step, parent, hop->head < growth->plain->vertex_count};
}

/* A start that is not in the graph has its own row all the same, as in pgRouting. */
static bool choose_predecessors(Growth *growth, IdList starts, Tree *tree)
{
    for (size_t place = 0; place < vertex_map_capacity(&growth->distances); place++)
        growth->twigs[place].step.number = UNSEEN;
    for (uint32_t i = 0; i < starts.count && goes_on(growth->host, i); i++) {
        int64_t id = starts.items[i];
        uint32_t node = node_of_id(growth, id);
        Step root = {0, id, id, id, NO_EDGE_ID, 0, 0};
        if (node == NO_VERTEX) {
            ((Step *)tree->steps.memory)[tree->count++] = root;
            continue;
        }
        uint32_t place = vertex_map_place(&growth->distances, node);
        growth->twigs[place] = (Twig){root, place, true};
        growth->queue[growth->queued++] = place;
    }
    for (size_t next = 0; next < growth->queued; next++) {
        uint32_t place = growth->queue[next];
        if (!goes_on(growth->host, next) || !list_hops(growth, growth->distances.keys[place]))
            return false;
        for (size_t i = 0; i < growth->hop_count; i++)
            try_hop(growth, place, (const Hop *)growth->hops.memory + i);
    }
    return true;
}

static bool is_vertex_or_start(const Growth *growth, uint32_t place)
{
    return growth->distances.keys[place] < growth->plain->vertex_count ||
           growth->twigs[place].parent == place;
}

static bool list_steps(const Growth *growth, bool details, Tree *tree)
{
    Twig *twigs = growth->twigs;
    for (size_t i = growth->queued; !details && i-- > 0 && goes_on(growth->host, i);)
        twigs[twigs[growth->queue[i]].parent].leads_to_vertex |=
            twigs[growth->queue[i]].leads_to_vertex;
    for (size_t i = 0; i < growth->queued && goes_on(growth->host, i); i++) {
        uint32_t place = growth->queue[i];
        Twig *twig = &twigs[place];
        const Step *parent = &twigs[twig->parent].step;
        if (!details && !is_vertex_or_start(growth, twig->parent)) {
            twig->step.number = parent->number;
            twig->step.other = parent->other;
            twig->step.cost += parent->cost;
        } else if (twig->parent != place) {
            twig->step.number = parent->number + 1;
        }
        if (details || is_vertex_or_start(growth, place) || !twig->leads_to_vertex)
            ((Step *)tree->steps.memory)[tree->count++] = twig->step;
    }
    return monitor_running(workspace_monitor(growth->host));
}

static int compare_steps(const void *left, const void *right)
{
    const Step *a = left;
    const Step *b = right;
    return COMPARE_OR(a->start, b->start,
                      COMPARE_OR(a->number, b->number,
                                 COMPARE_OR(a->distance, b->distance, COMPARE(a->node, b->node))));
}

bool tree_grow(Tree *tree, const Journeys *journeys, const JunctionSpots *junctions, IdList starts)
{
    Workspace *host = journeys->streets.assignment->host;
    Growth growth = {host, &journeys->spots, journeys->streets.plain, junctions,
                     .distances.host = host};
    tree->count = 0;
    bool done = find_distances(&growth, starts) &&
                (growth.twigs = ALLOCATE(host, Twig, vertex_map_capacity(&growth.distances))) &&
                (growth.queue = ALLOCATE(host, uint32_t, growth.distances.count)) &&
                SCRATCH(host, &tree->steps, Step, growth.distances.count + starts.count) &&
                choose_predecessors(&growth, starts, tree) &&
                list_steps(&growth, journeys->asked->details, tree);
    RELEASE(host, growth.hops.memory, growth.distances.values, growth.twigs, growth.queue);
    return done && sort_items(host, tree->steps.memory, tree->count, sizeof(Step), compare_steps);
}
