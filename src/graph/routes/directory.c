#include "graph/routes/directory.h"

#include "engine/long_loop.h"
#include "engine/sort.h"
#include "graph/prepared.h"

static int compare_listed(const void *left, const void *right)
{
    const ListedArc *a = left;
    const ListedArc *b = right;
    return COMPARE_OR(a->id, b->id, COMPARE(a->arc, b->arc));
}

static ListedArc list_idle(const Graph *graph, const IdleRow *row)
{
    ListedArc listed = {row->id, NO_ARC, {NO_VERTEX, NO_VERTEX}};
    for (int end = EDGE_SOURCE; row->has_ends && end <= EDGE_TARGET; end++)
        listed.ends[end] = place_of_id(graph->vertex_ids, graph->vertex_count, row->ends[end]);
    return listed;
}

static void *make_directory(Assignment *assignment, const void *prepared)
{
    Workspace *host = assignment->host;
    const BuiltGraph *built = prepared;
    const Graph *graph = graph_on_host(assignment);
    uint32_t idle_count = built->survey.rows_without_arcs;
    const IdleRow *idle = DOWNLOAD(assignment->device, host, IdleRow, built->idle_rows, idle_count);
    ListedArc *arcs = ALLOCATE(host, ListedArc, (size_t)built->graph.arc_count + idle_count);
    if (!graph || !idle || !arcs)
        return NULL;
    uint32_t count = 0;
    for (uint32_t tail = 0; tail < graph->vertex_count && goes_on(host, tail); tail++)
        for (uint32_t arc = graph->first_arc[tail]; arc < graph->first_arc[tail + 1]; arc++) {
            if (!arc_has_id(graph, arc))
                continue;
            bool is_backward = arc_has_flag(graph, arc, ARC_RUNS_BACKWARD);
            ListedArc *listed = &arcs[count++];
            *listed = (ListedArc){.id = graph->edge_ids[arc], .arc = arc};
            listed->ends[is_backward] = tail;
            listed->ends[!is_backward] = graph->heads[arc];
        }
    for (uint32_t row = 0; row < idle_count && goes_on(host, row); row++)
        if (idle[row].has_id)
            arcs[count++] = list_idle(graph, &idle[row]);
    RELEASE(host, idle);
    return sort_items(host, arcs, count, sizeof *arcs, compare_listed)
               ? CREATE(host, Directory, count, arcs)
               : NULL;
}

const Directory *graph_directory(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    return assignment_derive_lasting(assignment, GRAPH_EDGES, make_directory, built->links, 0);
}

Range directory_find(const Directory *directory, int64_t id)
{
    uint32_t begin = 0;
    BISECT(begin, directory->count, middle, directory->arcs[middle].id < id);
    uint32_t end = begin;
    BISECT(end, directory->count, middle, directory->arcs[middle].id == id);
    return (Range){begin, end};
}

bool directory_has_one_edge(const Directory *directory, Range listed)
{
    const uint32_t *first = directory->arcs[listed.begin].ends;
    for (size_t place = listed.begin; place < listed.end; place++) {
        const uint32_t *ends = directory->arcs[place].ends;
        bool is_turned = ends[0] != first[0];
        if (ends[is_turned] != first[0] || ends[!is_turned] != first[1])
            return false;
    }
    return true;
}
