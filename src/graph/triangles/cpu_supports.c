/*
 * How the CPU finds the triangles of a RankedGraph. A thread marks the heads of one vertex in an
 * array of its own, and then looks for marks among the heads of each of those. It is the only
 * thread that writes the supports of that vertex's arcs.
 */
#include "engine/threads.h"
#include "graph/triangles/steps.h"

/* A vertex may have a thousand arcs to heads with as many, so few vertices make a long task. */
#define VERTICES_PER_TASK 64

typedef struct Marking {
    Monitor *monitor;
    Graph graph;
    uint32_t *supports;
    uint32_t *marks; /* for each lane and vertex: 0, or else 1 more than the triangles it closes */
} Marking;

static void support_arcs_of(const Marking *marking, uint32_t *marks, uint32_t tail)
{
    const uint32_t *first_arc = marking->graph.first_arc;
    const uint32_t *heads = marking->graph.heads;
    uint32_t begin = first_arc[tail];
    uint32_t end = first_arc[tail + 1];
    if (end - begin < 2)
        return;
    for (uint32_t arc = begin; arc < end; arc++)
        marks[heads[arc]] = 1;
    for (uint32_t arc = begin; arc + 1 < end; arc++) {
        uint32_t closed = 0;
        /* Whether a head is marked cannot be predicted, so this loop does not branch on it. */
        for (uint32_t next = first_arc[heads[arc]], last = first_arc[heads[arc] + 1]; next < last;
             next++) {
            uint32_t is_marked = marks[heads[next]] != 0;
            marks[heads[next]] += is_marked;
            closed += is_marked;
        }
        marking->supports[arc] = closed;
    }
    for (uint32_t arc = begin; arc < end; arc++) {
        marking->supports[arc] += marks[heads[arc]] - 1;
        marks[heads[arc]] = 0;
    }
}

static void support_arcs(const void *context, size_t task)
{
    const Marking *marking = context;
    size_t vertices = marking->graph.vertex_count;
    Range range = task_range(task, VERTICES_PER_TASK, vertices);
    for (size_t tail = range.begin; tail < range.end; tail++)
        support_arcs_of(marking, marking->marks + task_lane() * vertices, tail);
    monitor_advance(marking->monitor, marking->graph.first_arc[range.end],
                    marking->graph.arc_count);
}

bool cpu_find_supports(Workspace *workspace, const Graph *graph, uint32_t *supports)
{
    size_t tasks = divide_up(graph->vertex_count, VERTICES_PER_TASK);
    size_t lanes = threads_limit();
    lanes = LESSER(lanes, tasks);
    Marking marking = {workspace_monitor(workspace), *graph, supports,
                       ALLOCATE_ZEROED(workspace, uint32_t, lanes * graph->vertex_count)};
    bool done =
        marking.marks && parallel_for_lanes(marking.monitor, lanes, tasks, support_arcs, &marking);
    RELEASE(workspace, marking.marks);
    return done;
}
