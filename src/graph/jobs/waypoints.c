/* gpu_trsp, gpu_withPoints and their relatives as the engine sees them. */
#include "engine/algorithm/accept.h"
#include "engine/sort.h"
#include "graph/prepared.h"
#include "graph/waypoints/journeys.h"

static bool asks_for_trees(const WaypointParameters *asked)
{
    return asked->question == ASK_TREES || asked->question == ASK_FOREST;
}

static bool is_valid_question(const WaypointParameters *asked, const JobOrder *order)
{
    if (asks_for_trees(asked))
        return asked->pairing == NO_TARGETS && order->inputs[GRAPH_RESTRICTIONS].kind == NO_INPUT;
    return (asked->question == ASK_PATHS || asked->question == ASK_DISTANCES) &&
           asked->travel.max_distance == INFINITY &&
           (asked->pairing == EVERY_COMBINATION ||
            (asked->pairing == ONE_TO_ONE && asked->source_count == asked->target_count));
}

static bool accepts_waypoints(const JobOrder *order)
{
    WaypointParameters asked;
    READ_PARAMETERS(asked, order);
    uint64_t ids = (uint64_t)asked.source_count + asked.target_count;
    return accepts_travel(order, &asked.travel) && asked.travel.excluded_count == 0 &&
           is_valid_question(&asked, order) && is_flag(&asked.details) &&
           is_result_shape(&order->output, waypoint_columns(asked.question), 0) &&
           asked.point_count <= MAX_WAYPOINTS &&
           ids * sizeof(int64_t) + asked.point_count * sizeof(Waypoint) ==
               order->inputs[GRAPH_IDS].bytes;
}

static bool list_ids(Workspace *host, const int64_t *given, uint32_t count, IdList *list)
{
    *list = (IdList){UPLOAD(host, int64_t, given, count), count};
    return list->items && sort_distinct_integers(host, list->items, &list->count);
}

typedef struct IdPair {
    int64_t source;
    int64_t target;
} IdPair;

static int compare_pairs(const void *left, const void *right)
{
    const IdPair *a = left;
    const IdPair *b = right;
    return COMPARE_OR(a->source, b->source, COMPARE(a->target, b->target));
}

static bool list_pairs(Workspace *host, const int64_t *given, uint32_t count, Journeys *journeys)
{
    IdList *sources = &journeys->sources;
    IdList *targets = &journeys->targets;
    IdPair *pairs = ALLOCATE(host, IdPair, count);
    sources->items = ALLOCATE(host, int64_t, count);
    targets->items = ALLOCATE(host, int64_t, count);
    journeys->first_target = ALLOCATE_ZEROED(host, uint32_t, (size_t)count + 1);
    if (!monitor_running(workspace_monitor(host)))
        return false;
    for (uint32_t i = 0; i < count; i++)
        pairs[i] = (IdPair){given[i], given[count + i]};
    if (!sort_items(host, pairs, count, sizeof *pairs, compare_pairs))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || pairs[i].source != pairs[i - 1].source)
            sources->items[sources->count++] = pairs[i].source;
        if (i == 0 || compare_pairs(&pairs[i], &pairs[i - 1]) != 0)
            targets->items[targets->count++] = pairs[i].target;
        journeys->first_target[sources->count] = targets->count;
    }
    RELEASE(host, pairs);
    return true;
}

static bool read_value(Journeys *journeys)
{
    const WaypointParameters *asked = journeys->asked;
    const Assignment *assignment = journeys->streets.assignment;
    Workspace *host = assignment->host;
    const int64_t *sources = (const int64_t *)assignment->inputs[GRAPH_IDS].value;
    const int64_t *targets = sources + asked->source_count;
    const Waypoint *points = (const Waypoint *)(targets + asked->target_count);
    return spots_place(&journeys->spots, &journeys->streets, points, asked->point_count,
                       asked->driving_side) &&
           (asked->pairing == ONE_TO_ONE
                ? list_pairs(host, sources, asked->source_count, journeys)
                : list_ids(host, sources, asked->source_count, &journeys->sources) &&
                      list_ids(host, targets, asked->target_count, &journeys->targets));
}

static JobResult *run(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    const WaypointParameters *asked = assignment->parameters;
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    if (built->survey.null_columns) {
        refuse_nulls(assignment, &asked->layout, built->survey.null_columns);
        return NULL;
    }
    report_graph(assignment, built, true);
    Journeys *journeys = CREATE(assignment->host, Journeys, .asked = asked);
    if (!journeys || !streets_open(&journeys->streets, assignment, &asked->travel, NULL) ||
        !read_value(journeys))
        return NULL;
    if (journeys->sources.count == 0 || (!asks_for_trees(asked) && journeys->targets.count == 0))
        return result_of_rows(assignment->host, 0, waypoint_columns(asked->question));
    if (asks_for_trees(asked))
        return tree_rows_start(journeys);
    return asked->question == ASK_DISTANCES && asked->pairing == EVERY_COMBINATION
               ? matrix_rows_start(journeys)
               : pair_rows_start(journeys);
}

const Algorithm waypoints = {
    .inputs = {EDGES_AS_GRAPH, [GRAPH_IDS] = {"ids and points", ONE_VALUE},
               RESTRICTIONS_AS_PREFIXES},
    .accepts = accepts_waypoints,
    .run = run,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
