/* The passes that count triangles on a GPU. */
#include "graph/arc_pass.cuh"
#include "graph/triangles/search_steps.h"
#include "graph/triangles/steps.h"

TRIANGLE_PASSES(DEFINE_GPU_PASS)
TRIANGLE_SEARCH_PASSES(DEFINE_GPU_PASS)

/* A kernel cannot be cancelled. So many arcs fill a GPU, and take a fraction of a second at most.
 */
constexpr uint32_t ARCS_PER_LAUNCH = 1 << 21;

bool gpu_find_supports(Workspace *workspace, const Graph *graph, uint32_t *supports)
{
    TriangleSearch search = {*graph, ALLOCATE(workspace, uint32_t, graph->arc_count), supports, 0};
    bool done = search.ends && gpu_note_end_of_arcs(workspace, &search, graph, 1);
    for (; done && search.first_arc < graph->arc_count; search.first_arc += ARCS_PER_LAUNCH) {
        monitor_advance(workspace_monitor(workspace), search.first_arc, graph->arc_count);
        size_t arcs = LESSER(graph->arc_count - search.first_arc, ARCS_PER_LAUNCH);
        done = gpu_close_wedges(workspace, &search, arcs * THREADS_PER_ARC) &&
               workspace_finish(workspace);
    }
    workspace_release(workspace, search.ends);
    return done;
}
