#include "graph/hierarchy/adjacency.h"

#include "common/atomics.h"
#include "graph/cpu_arc_pass.h"

static void count_incoming(const Adjacency *adjacency, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base, (void)tail;
    atomic_add32(&adjacency->first_incoming[adjacency->graph.heads[arc]], 1);
}

static void place_incoming(const Adjacency *adjacency, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    uint32_t end =
        atomic_add32(&adjacency->first_incoming[adjacency->graph.heads[arc]], (uint32_t)-1);
    adjacency->incoming[end - 1] = (IncomingArc){tail, arc};
}

DEFINE_HOST_PASS(ARC, count_incoming, Adjacency, any_tail)
DEFINE_HOST_PASS(ARC, place_incoming, Adjacency, any_tail)

bool adjacency_list_incoming(Workspace *host, Adjacency *adjacency)
{
    const Graph *graph = &adjacency->graph;
    size_t entries = (size_t)graph->vertex_count + 1;
    adjacency->incoming = workspace_allocate_zeroed(host, graph->arc_count * sizeof(IncomingArc) +
                                                              entries * sizeof(uint32_t));
    if (!adjacency->incoming)
        return false;
    adjacency->first_incoming = (uint32_t *)(adjacency->incoming + graph->arc_count);
    return cpu_count_incoming(host, adjacency, graph, 1) &&
           workspace_accumulate(host, adjacency->first_incoming, entries, &(uint32_t){0}) &&
           cpu_place_incoming(host, adjacency, graph, 1);
}
