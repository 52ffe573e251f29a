/*
 * Strong components by Tarjan's depth-first search, in linear time on any graph.
 *
 * A vertex waits on a stack from when the search enters it until its component is known. The search
 * notes for each vertex the lowest place on that stack to which it has found a way. A vertex that
 * has found none below its own, when all of its arcs have been followed, makes a component with
 * those above it.
 *
 * The search's path is an array and not the call stack, since it may be as long as the graph.
 */
#include "graph/components/tarjan.h"

#include "engine/device/devices.h"
#include "engine/long_loop.h"

/* Places count from 1. A finished vertex is above them all, so an arc to it lowers nothing. */
#define UNSEEN 0
#define FINISHED UINT32_MAX

typedef struct Visit {
    uint32_t vertex;
    uint32_t next_arc;
    uint32_t lowest;
} Visit;

typedef struct DepthSearch {
    const uint32_t *first_arc;
    const uint32_t *heads;
    uint32_t *component;
    uint32_t *places;
    uint32_t *waiting;
    Visit *path;
    uint32_t waiting_count;
    uint32_t depth;
} DepthSearch;

static void enter(DepthSearch *search, uint32_t vertex)
{
    search->waiting[search->waiting_count++] = vertex;
    search->places[vertex] = search->waiting_count;
    search->path[search->depth++] =
        (Visit){vertex, search->first_arc[vertex], search->waiting_count};
}

static void finish_component(DepthSearch *search, uint32_t first_place)
{
    uint32_t least = NO_VERTEX;
    for (uint32_t i = first_place - 1; i < search->waiting_count; i++)
        least = LESSER(least, search->waiting[i]);
    while (search->waiting_count >= first_place) {
        uint32_t vertex = search->waiting[--search->waiting_count];
        search->component[vertex] = least;
        search->places[vertex] = FINISHED;
    }
}

/* Follows the next arc of the path's last vertex, or leaves that vertex if it has no more. */
static void advance(DepthSearch *search)
{
    Visit *visit = &search->path[search->depth - 1];
    if (visit->next_arc < search->first_arc[visit->vertex + 1]) {
        uint32_t head = search->heads[visit->next_arc++];
        if (search->places[head] == UNSEEN)
            enter(search, head);
        else
            visit->lowest = LESSER(visit->lowest, search->places[head]);
        return;
    }
    search->depth--;
    if (visit->lowest == search->places[visit->vertex])
        finish_component(search, visit->lowest);
    else
        visit[-1].lowest = LESSER(visit[-1].lowest, visit->lowest);
}

static bool search_on_host(Workspace *workspace, Workspace *host, const Graph *graph,
                           uint32_t *component)
{
    size_t vertices = graph->vertex_count;
    DepthSearch search = {DOWNLOAD(workspace, host, uint32_t, graph->first_arc, vertices + 1),
                          DOWNLOAD(workspace, host, uint32_t, graph->heads, graph->arc_count),
                          ALLOCATE(host, uint32_t, vertices),
                          ALLOCATE_ZEROED(host, uint32_t, vertices),
                          ALLOCATE(host, uint32_t, vertices),
                          .path = ALLOCATE(host, Visit, vertices)};
    if (!search.first_arc || !search.heads || !search.component || !search.places ||
        !search.waiting || !search.path)
        return false;
    for (size_t start = 0, steps = 0; start < vertices; steps++) {
        if (!goes_on(host, steps))
            return false;
        if (search.depth > 0)
            advance(&search);
        else if (search.places[start] == UNSEEN)
            enter(&search, start);
        else
            start++;
    }
    return workspace_copy(workspace, component, search.component, vertices * sizeof *component);
}

bool tarjan_components(Workspace *workspace, const Graph *graph, uint32_t *component)
{
    Workspace *host = workspace_open(devices_cpu(), workspace_monitor(workspace));
    bool succeeded = host && search_on_host(workspace, host, graph, component);
    workspace_close(host);
    return succeeded;
}
