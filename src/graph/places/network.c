/*
 * A map that is cut from a larger one has islands, and one-way streets that only lead off its edge.
 * A trip from or to one of those has no route. Between any two places in the largest strong
 * component there is one, so those are the places that points are given.
 *
 * But a point that is moved far gets a route that nobody asked for, and that is worse than none. So
 * any other large component, such as a real island, keeps its own points. And if all of those are
 * only a small part of the graph, as the cycles of a river or of unjoined streets are, it has no
 * main network, and every edge keeps its points.
 */
#include "common/atomics.h"
#include "engine/cpu.h"
#include "engine/long_loop.h"
#include "graph/components/strong.h"
#include "graph/places/snap.h"
#include "graph/prepared.h"

/* A car park or a gated estate has fewer vertices, and a town more. */
#define LARGE_COMPONENT 1000

/* With under one arc in so many, there is no main network. Central Helsinki's has 85% of them. */
#define ARCS_PER_MAIN_ARC 10

typedef struct Flagging {
    Graph graph;
    const Lines *lines;
    const uint32_t *components; /* NULL if every arc counts */
    uint32_t *sizes;            /* of each component */
    uint32_t largest;
    uint8_t *networks;
} Flagging;

static uint8_t network_of_arc(const Flagging *flagging, size_t tail, uint32_t arc)
{
    if (!flagging->components)
        return LARGEST_NETWORK;
    uint32_t component = flagging->components[tail];
    if (component != flagging->components[flagging->graph.heads[arc]])
        return NO_NETWORK;
    if (component == flagging->largest)
        return LARGEST_NETWORK;
    return flagging->sizes[component] >= LARGE_COMPONENT ? OTHER_NETWORK : NO_NETWORK;
}

static void flag_main_lines(const Flagging *flagging, size_t vertex)
{
    const Graph *graph = &flagging->graph;
    for (uint32_t arc = graph->first_arc[vertex]; arc < graph->first_arc[vertex + 1]; arc++) {
        uint8_t network = network_of_arc(flagging, vertex, arc);
        if (network == NO_NETWORK || !arc_has_id(graph, arc))
            continue;
        uint32_t line = line_of_id(flagging->lines, graph->edge_ids[arc]);
        if (line != NO_LINE)
            atomic_put8(&flagging->networks[line], network);
    }
}

DEFINE_HOST_PASS(INDEX, flag_main_lines, Flagging)

static bool find_components(const Assignment *assignment, const Graph *graph, Flagging *flagging)
{
    Workspace *device = assignment->device;
    Workspace *host = assignment->host;
    uint32_t *components = ALLOCATE(device, uint32_t, graph->vertex_count);
    uint32_t size;
    if (!components || !strong_components(device, graph, components) ||
        !largest_component(device, components, graph->vertex_count, &flagging->largest, &size))
        return false;
    if (size > 1) {
        flagging->components = DOWNLOAD(device, host, uint32_t, components, graph->vertex_count);
        flagging->sizes = ALLOCATE_ZEROED(host, uint32_t, graph->vertex_count);
        if (!flagging->components || !flagging->sizes)
            return false;
        for (uint32_t vertex = 0; vertex < graph->vertex_count && goes_on(host, vertex); vertex++)
            flagging->sizes[flagging->components[vertex]]++;
    }
    RELEASE(device, components);
    return monitor_running(workspace_monitor(host));
}

static bool has_main_network(Workspace *host, const Flagging *flagging)
{
    const Graph *graph = &flagging->graph;
    uint64_t main_arcs = 0;
    for (uint32_t vertex = 0; vertex < graph->vertex_count && goes_on(host, vertex); vertex++)
        for (uint32_t arc = graph->first_arc[vertex]; arc < graph->first_arc[vertex + 1]; arc++)
            main_arcs += network_of_arc(flagging, vertex, arc) != NO_NETWORK;
    return main_arcs * ARCS_PER_MAIN_ARC >= graph->arc_count;
}

static void *flag_main_network(Assignment *assignment, const void *prepared)
{
    Workspace *host = assignment->host;
    const BuiltGraph *built = prepared;
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    const Graph *graph = graph_on_host(assignment);
    if (!graph)
        return NULL;
    Flagging flagging = {*graph, lines, .networks = ALLOCATE_ZEROED(host, uint8_t, lines->count)};
    if (!flagging.networks || !find_components(assignment, &built->graph, &flagging))
        return NULL;
    Flagging every_arc = {*graph, lines, .networks = flagging.networks};
    if (!cpu_flag_main_lines(host, has_main_network(host, &flagging) ? &flagging : &every_arc,
                             graph->vertex_count))
        return NULL;
    RELEASE(host, flagging.components, flagging.sizes);
    return flagging.networks;
}

const uint8_t *lines_in_main_network(Assignment *assignment)
{
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    return assignment_derive_lasting(assignment, GRAPH_EDGES, flag_main_network, built->topology,
                                     lines->serial);
}
