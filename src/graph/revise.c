/*
 * Derives a graph from an older version of itself, when some parts of its table have changed.
 *
 * Every arc knows the part that its row lies in. The arcs of the changed parts are stale, and the
 * rows that those parts have now are built into a small graph of their own. What is left is to put
 * the one in place of the others.
 *
 * Usually only costs have changed, though rows may have moved, as updated ones do. So first each
 * added arc looks for a stale arc with the same ends and id. If that pairs them all off, the new
 * version shares the old one's vertices and adjacency, and has only its own costs.
 *
 * Otherwise the two graphs are merged, as two sorted lists are. Prefix sums over the vertices that
 * are still named, and over the arcs that are kept, give each its new place. That streams through
 * the old graph twice, with none of a build's scattering.
 *
 * Either way the result is what building from all the rows would give, but for the order of one
 * vertex's arcs, on which nothing depends.
 */
#include "graph/build.h"
#include "graph/cpu_arc_pass.h"
#include "graph/revise_steps.h"

REVISION_PASSES(DEFINE_CPU_PASS)

/* `built` has the surveys of the changed parts. */
static void add_kept_surveys(const Revision *revision, BuiltGraph *built)
{
    const BuiltGraph *old = revision->base;
    for (uint32_t part = 0; part < revision->old_part_count; part++) {
        if (revision->new_parts[part] == NO_PART)
            continue;
        Survey *survey = &built->part_surveys[revision->new_parts[part]];
        *survey = survey_merge(*survey, &old->part_surveys[part]);
        built->survey = survey_merge(built->survey, &old->part_surveys[part]);
    }
}

static bool alters_topology(Workspace *device, const Change *change, ChangeTally *tally)
{
    return !workspace_copy(device, tally, change->tally, sizeof *tally) || tally->alters_topology;
}

/* False, with nothing left allocated, if more than costs has changed. */
static bool replace_costs(Workspace *device, Change *change, Block *holding)
{
    const Graph *old = &change->old;
    ChangeTally tally;
    if (change->new_words || old->vertex_count == 0 ||
        !RUN_PASS(device, find_added_vertex, change, change->added.vertex_count) ||
        alters_topology(device, change, &tally))
        return false;
    change->graph = *old;
    change->graph.costs = old->costs ? ALLOCATE(device, double, old->arc_count) : NULL;
    change->parts = ALLOCATE(device, uint16_t, old->arc_count);
    change->claims = ALLOCATE_ZEROED(device, uint32_t, divide_up(old->arc_count, 32));
    bool pairs_off = monitor_running(workspace_monitor(device)) &&
                     RUN_PASS(device, copy_old_costs, change, old->arc_count) &&
                     RUN_PASS(device, replace_cost, change, &change->added, 1) &&
                     !alters_topology(device, change, &tally) &&
                     tally.stale_arcs == change->added.arc_count;
    RELEASE(device, change->claims);
    const void *topology[] = {old->vertex_ids, old->first_arc, old->heads, old->edge_ids,
                              old->arc_flags};
    for (size_t i = 0; pairs_off && i < COUNT_OF(topology); i++)
        workspace_share(device, holding, topology[i]);
    if (!pairs_off)
        RELEASE(device, change->graph.costs, change->parts);
    return pairs_off;
}

static bool renumber_vertex_ids(Workspace *device, Change *change)
{
    if (!change->new_words)
        return true;
    change->renumbered_ids = ALLOCATE(device, int64_t, change->old.vertex_count);
    bool done = change->renumbered_ids &&
                RUN_PASS(device, renumber_vertex_id, change, change->old.vertex_count);
    change->old.vertex_ids = change->renumbered_ids;
    return done;
}

static bool merge_vertices(Workspace *device, Change *change, uint32_t kept_idle_rows)
{
    const Graph *old = &change->old;
    Graph *graph = &change->graph;
    size_t vertices = old->vertex_count;
    uint32_t kept_arcs;
    change->kept_before = ALLOCATE_ZEROED(device, uint32_t, (size_t)old->arc_count + 1);
    change->is_used = ALLOCATE_ZEROED(device, uint32_t, vertices);
    change->through = ALLOCATE_ZEROED(device, uint32_t, vertices + 1);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, mark_kept_arc, change, old, 1) ||
        !RUN_PASS(device, mark_kept_idle_row, change, kept_idle_rows) ||
        !RUN_PASS(device, mark_added_vertex, change, change->added.vertex_count) ||
        !RUN_PASS(device, count_used_vertex, change, vertices) ||
        !workspace_accumulate(device, change->kept_before, (size_t)old->arc_count + 1,
                              &kept_arcs) ||
        !workspace_accumulate(device, change->through, vertices + 1, &graph->vertex_count))
        return false;
    size_t entries = (size_t)graph->vertex_count + 1;
    graph->vertex_ids = ALLOCATE(device, int64_t, graph->vertex_count);
    graph->first_arc = ALLOCATE_ZEROED(device, uint32_t, entries);
    return graph->vertex_ids && graph->first_arc &&
           RUN_PASS(device, list_used_vertex, change, vertices) &&
           RUN_PASS(device, list_added_vertex, change, change->added.vertex_count) &&
           workspace_accumulate(device, graph->first_arc, entries, &graph->arc_count);
}

static bool merge_graphs(Workspace *device, Change *change, const EdgeLayout *layout,
                         const Survey *survey, uint32_t kept_idle_rows)
{
    change->graph = (Graph){0};
    change->parts = NULL;
    if (survey->least_id > survey->greatest_id)
        return true;
    bool done = renumber_vertex_ids(device, change) &&
                merge_vertices(device, change, kept_idle_rows) &&
                (change->parts = ALLOCATE(device, uint16_t, change->graph.arc_count)) &&
                graph_allocate_arcs(device, layout, survey, &change->graph) &&
                RUN_PASS(device, place_kept_arc, change, &change->old, 1) &&
                RUN_PASS(device, place_added_arc, change, &change->added, 1);
    RELEASE(device, change->renumbered_ids, change->kept_before, change->is_used, change->through);
    return done;
}

/* The added rows were read as the old ones were, but together they may now tell otherwise. */
static bool twins_still_hold(Workspace *device, EdgeLayout layout, const BuiltGraph *built)
{
    return built->graph.vertex_count == 0 ||
           (detect_twins_in_graph(device, built, &layout) &&
            (layout.oneway_rule == ONEWAY_HAS_TWINS) == built->has_twins);
}

static Change start_change(Workspace *device, const Revision *revision, const BuiltGraph *added,
                           uint32_t idle_rows)
{
    const BuiltGraph *old = revision->base;
    return (Change){
        .old = old->graph,
        .added = added->graph,
        .old_parts = old->arc_parts,
        .added_parts = added->arc_parts,
        .old_idle_rows = old->idle_rows,
        .idle_rows = idle_rows > 0 ? ALLOCATE(device, IdleRow, idle_rows) : NULL,
        .new_parts = UPLOAD(device, uint16_t, revision->new_parts, revision->old_part_count),
        .new_words = revision->new_words
                         ? UPLOAD(device, uint32_t, revision->new_words, revision->old_word_count)
                         : NULL,
        .tally = ALLOCATE_ZEROED(device, ChangeTally, 1),
        .added_vertices = ALLOCATE(device, uint32_t, added->graph.vertex_count)};
}

bool graph_revise(const Assignment *assignment, Input *input, const EdgeLayout *layout,
                  const Revision *revision, BuiltGraph *built)
{
    Workspace *device = input->workspace;
    Monitor *monitor = workspace_monitor(device);
    const BuiltGraph *old = revision->base;
    BuiltGraph added;
    if (revision->rows > MAX_EDGE_ROWS || !graph_build(assignment, input, layout, old, &added))
        return false;
    *built = (BuiltGraph){.rows = revision->rows,
                          .survey = added.survey,
                          .has_twins = old->has_twins,
                          .is_directed = old->is_directed,
                          .serial = added.serial,
                          .part_surveys = added.part_surveys};
    add_kept_surveys(revision, built);

    uint32_t added_idle = added.survey.rows_without_arcs;
    uint32_t kept_idle = built->survey.rows_without_arcs - added_idle;
    Change change = start_change(device, revision, &added, kept_idle + added_idle);
    if (!monitor_running(monitor) ||
        !RUN_PASS(device, keep_idle_row, &change, old->survey.rows_without_arcs) ||
        (added_idle > 0 && !workspace_copy(device, change.idle_rows + kept_idle, added.idle_rows,
                                           added_idle * sizeof(IdleRow))))
        return false;
    bool shares_topology = replace_costs(device, &change, revision->holding);
    if (!monitor_running(monitor) ||
        (!shares_topology && !merge_graphs(device, &change, layout, &built->survey, kept_idle)))
        return false;
    built->topology = shares_topology ? old->topology : built->serial;
    built->graph = change.graph;
    built->graph.cost_range = cost_range_of(&built->survey);
    built->arc_parts = change.parts;
    built->idle_rows = change.idle_rows;
    RELEASE(device, change.new_parts, change.new_words, change.tally, change.added_vertices,
            added.idle_rows, added.arc_parts, added.graph.vertex_ids, added.graph.first_arc,
            added.graph.heads, added.graph.costs, added.graph.edge_ids, added.graph.arc_flags);
    bool has_same_links =
        shares_topology && added_idle == 0 && kept_idle == old->survey.rows_without_arcs;
    built->links = has_same_links ? old->links : built->serial;
    return has_same_links || twins_still_hold(device, *layout, built);
}
