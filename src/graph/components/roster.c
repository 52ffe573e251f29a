/*
 * Components as pgRouting lists them: numbered rows, by component and then by vertex.
 *
 * pgRouting learns of a vertex only from an edge that can be traveled, so a vertex without any arc
 * has no row. The others are listed in their order, and a stable sort by component keeps that order
 * within each.
 */
#include "graph/components/roster.h"

#include "graph/analysis.h"
#include "graph/components/roster_steps.h"
#include "graph/cpu_arc_pass.h"

ROSTER_PASSES(DEFINE_CPU_PASS)

bool list_by_component(Workspace *workspace, const Graph *graph, const uint32_t *component,
                       Chunk *rows)
{
    size_t vertices = graph->vertex_count;
    Roster roster = {*graph, component,
                     .places = ALLOCATE_ZEROED(workspace, uint32_t, vertices + 1)};
    uint32_t count;
    if (!roster.places || !RUN_PASS(workspace, flag_ends_of_arc, &roster, graph, 1) ||
        !workspace_accumulate(workspace, roster.places, vertices + 1, &count))
        return false;
    roster.components = ALLOCATE(workspace, uint64_t, count);
    roster.members = ALLOCATE(workspace, uint32_t, count);
    if (!roster.components || !roster.members ||
        !RUN_PASS(workspace, enroll_member, &roster, vertices) ||
        !workspace_sort_pairs(workspace, roster.components, roster.members, count,
                              bit_length(vertices + 1)))
        return false;
    *rows = roster.rows = allocate_full_rows(workspace, count, ROSTER_COLUMNS);
    if (!rows->values || !RUN_PASS(workspace, write_member, &roster, count))
        return false;
    RELEASE(workspace, roster.places, roster.components, roster.members);
    return true;
}
