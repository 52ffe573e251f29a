/* The shortest-path family as the engine sees it. */
#include "engine/algorithm/accept.h"
#include "graph/jobs/alternatives.h"
#include "graph/paths/itinerary.h"
#include "graph/paths/query.h"
#include "graph/prepared.h"

static bool is_valid_format(const RowFormat *format, const JobOrder *order)
{
    if (!is_flag(&format->pgrouting) || !is_between(format->field_count, 1, MAX_FIELDS))
        return false;
    uint64_t ids = 0;
    for (int i = 0; i < format->field_count; i++)
        ids |= (uint64_t)is_between(format->fields[i], FIELD_SOURCE, FIELD_EDGE) << i;
    bool has_text_ids = is_text_column(input_shape(order, GRAPH_EDGES), EDGE_SOURCE);
    return !(has_text_ids && format->pgrouting) &&
           is_result_shape(&order->output, format->field_count, has_text_ids ? ids : 0);
}

static bool is_valid_question(const PathParameters *asked)
{
    /* Only pgRouting's functions ask these, so their ids are numbers. */
    if ((asked->question == ASK_TOUR || asked->question == ASK_NEAREST) && !asked->format.pgrouting)
        return false;
    if (asked->question == ASK_ALTERNATIVES && !is_between(asked->path_count, 1, MAX_ALTERNATIVES))
        return false;
    if (asked->question == ASK_NEAREST && asked->path_count == 0)
        return false;
    if (asked->pairing == NO_TARGETS)
        return asked->question <= ASK_FOREST || asked->question == ASK_TOUR;
    if (asked->pairing == ALL_VERTICES)
        return asked->question == ASK_DISTANCES;
    return is_between(asked->question, ASK_PATHS, ASK_NEAREST) &&
           (asked->pairing == EVERY_COMBINATION ||
            (asked->pairing == ONE_TO_ONE && asked->source_count == asked->target_count));
}

static bool accepts_paths(const JobOrder *order)
{
    PathParameters asked;
    READ_PARAMETERS(asked, order);
    uint64_t ids =
        (uint64_t)asked.source_count + asked.target_count + asked.excluded_count + asked.null_count;
    return accepts_edges(order) && is_valid_format(&asked.format, order) &&
           is_valid_question(&asked) && ids * sizeof(Value) <= order->inputs[GRAPH_IDS].bytes &&
           (asked.null_count == 0 || (asked.pairing == ONE_TO_ONE && !asked.format.pgrouting)) &&
           (asked.excluded_count == 0 || asked.layout.id_column != NO_COLUMN) &&
           asked.max_distance >= 0 && asked.max_cost >= 0 && is_flag(&asked.count_hops) &&
           is_flag(&asked.vertices_must_exist) && is_flag(&asked.reverse) &&
           is_flag(&asked.adds_candidates) && is_flag(&asked.needs_every_leg) &&
           is_flag(&asked.avoids_u_turns);
}

static JobResult *run(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    const PathParameters *asked = assignment->parameters;
    monitor_enter(workspace_monitor(assignment->device), PHASE_COMPUTE);
    Query *query = ALLOCATE(assignment->host, Query, 1);
    if (!query || (asked->format.pgrouting && built->survey.null_columns &&
                   !refuse_nulls(assignment, &asked->layout, built->survey.null_columns)))
        return NULL;
    *query = query_of(assignment, asked);
    report_graph(assignment, built, asked->format.pgrouting);
    switch (asked->question) {
    case ASK_ALTERNATIVES:
        return alternatives_start(query);
    case ASK_TOUR:
        return tour_find(query);
    case ASK_NEAREST:
        return nearest_pairs_find(query);
    default:
        return upkeep_find_hierarchy(query) && query_plan(query) && report_unknown_edges(query) &&
                       strategy_choose(query)
                   ? &query->result
                   : NULL;
    }
}

const Algorithm shortest_paths = {
    .inputs = {EDGES_AS_GRAPH, [GRAPH_IDS] = {"ids", ONE_VALUE, .is_optional = true}},
    .accepts = accepts_paths,
    .run = run,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
