/*
 * A map that is cut from a larger one has islands, and one-way streets that only lead off its edge.
 * A trip from or to one of those has no route. Between any two places in the largest strong
 * component there is one, so those are the places that points are given.
 */
#include "common/atomics.h"
#include "engine/cpu.h"
#include "graph/components/strong.h"
#include "graph/places/snap.h"
#include "graph/prepared.h"

typedef struct Flagging {
    Graph graph;
    const Lines *lines;
    const uint32_t *components; /* NULL if every arc counts */
    uint32_t largest;
    uint8_t *is_in_main;
} Flagging;

static bool is_main_vertex(const Flagging *flagging, size_t vertex)
{
    return !flagging->components || flagging->components[vertex] == flagging->largest;
}

static void flag_main_lines(const Flagging *flagging, size_t vertex)
{
    const Graph *graph = &flagging->graph;
    if (!is_main_vertex(flagging, vertex))
        return;
    for (uint32_t arc = graph->first_arc[vertex]; arc < graph->first_arc[vertex + 1]; arc++) {
        if (!is_main_vertex(flagging, graph->heads[arc]) || !arc_has_id(graph, arc))
            continue;
        uint32_t line = line_of_id(flagging->lines, graph->edge_ids[arc]);
        if (line != NO_LINE)
            atomic_put8(&flagging->is_in_main[line], 1);
    }
}

DEFINE_HOST_PASS(INDEX, flag_main_lines, Flagging)

static bool find_largest(const Assignment *assignment, const Graph *graph, Flagging *flagging)
{
    Workspace *device = assignment->device;
    uint32_t *components = ALLOCATE(device, uint32_t, graph->vertex_count);
    uint32_t size;
    if (!components || !strong_components(device, graph, components) ||
        !largest_component(device, components, graph->vertex_count, &flagging->largest, &size))
        return false;
    if (size > 1)
        flagging->components =
            DOWNLOAD(device, assignment->host, uint32_t, components, graph->vertex_count);
    RELEASE(device, components);
    return size <= 1 || flagging->components;
}

static void *flag_main_network(Assignment *assignment, const void *prepared)
{
    const BuiltGraph *built = prepared;
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    const Graph *graph = graph_on_host(assignment);
    if (!graph)
        return NULL;
    Flagging flagging = {*graph, lines,
                         .is_in_main = ALLOCATE_ZEROED(assignment->host, uint8_t, lines->count)};
    if (!flagging.is_in_main || !find_largest(assignment, &built->graph, &flagging) ||
        !cpu_flag_main_lines(assignment->host, &flagging, graph->vertex_count))
        return NULL;
    RELEASE(assignment->host, flagging.components);
    return flagging.is_in_main;
}

const uint8_t *lines_in_main_network(Assignment *assignment)
{
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    return assignment_derive_lasting(assignment, GRAPH_EDGES, flag_main_network, built->topology,
                                     lines->serial);
}
