/*
 * Keeps a turn graph resident. It depends on the edges, the restrictions, and any lines, and is
 * made again when one of those changes (expansion.c). Costs change far more often than anything
 * else, so a version that differs only in them shares all the rest with the one before.
 */
#include "graph/routes/turn_graph.h"

#include <stdatomic.h>

#include "engine/algorithm/combined.h"
#include "engine/cpu.h"
#include "graph/places/lines.h"
#include "graph/prepared.h"
#include "graph/routes/expansion.h"

/* Gives new costs their range and their serial, and the graph that has them. */
static BuiltGraph new_version(TurnGraph *turns, const Graph *plain, uint64_t topology)
{
    static _Atomic uint64_t versions;
    turns->states.cost_range = plain->cost_range;
    turns->states.cost_range.largest_magnitude += turns->dearest_penalty;
    return (BuiltGraph){turns->states, .is_directed = true, .serial = ++versions,
                        .topology = topology};
}

static void *make_turn_graph(Assignment *assignment, const void *rules)
{
    Workspace *host = assignment->host;
    Workspace *device = assignment->device;
    const BuiltGraph *plain = assignment->prepared[GRAPH_EDGES];
    TurnGraph *turns = CREATE(host, TurnGraph, .plain_arcs = plain->graph.arc_count);
    Expanded expanded;
    if (!turns ||
        !expand_graph(assignment, ((const TravelRules *)rules)->u_turn_cost, turns, &expanded))
        return NULL;
    turns->built = new_version(turns, expanded.plain, plain->topology + expanded.shape);
    if ((workspace_is_gpu(device) && !graph_copy(device, device, &turns->built.graph)) ||
        (assignment->prepared[GRAPH_LINES] &&
         !(turns->is_legal = legal_lines(assignment, turns, expanded.tails))))
        return NULL;
    RELEASE(host, expanded.tails);
    return turns;
}

typedef struct Repricing {
    const TurnGraph *old;
    const Graph *plain;
    double *costs;
} Repricing;

static void reprice_turn(const Repricing *repricing, size_t turn)
{
    const TurnGraph *old = repricing->old;
    repricing->costs[turn] = penalty_of(old, turn) +
                             arc_cost(repricing->plain, arc_of_state(old, old->states.heads[turn]));
}

DEFINE_HOST_PASS(INDEX, reprice_turn, Repricing)

static void share_arcs(Workspace *workspace, Block *holding, const Graph *graph)
{
    const void *arrays[] = {graph->vertex_ids, graph->first_arc, graph->heads, graph->edge_ids,
                            graph->arc_flags};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        workspace_share(workspace, holding, arrays[i]);
}

/* Only the plain graph's costs have changed, so all else is shared. */
static void *reprice_turn_graph(Assignment *assignment, const void *older, Block *holding)
{
    Workspace *host = assignment->host;
    Workspace *device = assignment->device;
    const TurnGraph *old = older;
    size_t count = old->states.arc_count;
    TurnGraph *turns = UPLOAD(host, TurnGraph, old, 1);
    Repricing repricing = {old, graph_on_host(assignment), ALLOCATE(host, double, count)};
    if (!monitor_running(workspace_monitor(host)) || !cpu_reprice_turn(host, &repricing, count))
        return NULL;
    const void *arrays[] = {old->further_arcs, old->first_arrival, old->arrivals, old->penalties,
                            old->is_legal};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        workspace_share(host, holding, arrays[i]);
    share_arcs(host, holding, &old->states);
    turns->states.costs = repricing.costs;
    turns->built = new_version(turns, repricing.plain, old->built.topology);
    if (workspace_is_gpu(device)) {
        share_arcs(device, holding, &old->built.graph);
        turns->built.graph = old->built.graph;
        turns->built.graph.cost_range = turns->states.cost_range;
        turns->built.graph.costs = UPLOAD(device, double, repricing.costs, count);
    }
    return monitor_running(workspace_monitor(host)) ? turns : NULL;
}

const TurnGraph *turn_graph_of(Assignment *assignment, const TravelRules *rules)
{
    static const CombinedType type = {"turn graph", make_turn_graph, reprice_turn_graph,
                                      relocate_graph};
    const BuiltGraph *plain = assignment->prepared[GRAPH_EDGES];
    const Restrictions *restrictions = assignment->prepared[GRAPH_RESTRICTIONS];
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    Hasher lineage = hasher_start((Digest){plain->links, restrictions->serial});
    hasher_add_word(&lineage, lines ? lines->serial : 0);
    /* Equal rows give equal keys, but each build of a graph has its own order of arcs. */
    return assignment_combine(assignment, GRAPH_RESTRICTIONS,
                              (Combination){&type, rules, bits_of_double(rules->u_turn_cost),
                                            plain->serial, hasher_finish(lineage)});
}
