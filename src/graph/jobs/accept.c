#include "graph/jobs/accept.h"

#include "engine/algorithm/accept.h"
#include "graph/jobs/edges.h"
#include "graph/paths/parameters.h"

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
    if (asked->pairing == NO_TARGETS)
        return asked->question <= ASK_FOREST;
    if (asked->pairing == ALL_VERTICES)
        return asked->question == ASK_DISTANCES;
    return is_between(asked->question, ASK_PATHS, ASK_DISTANCES) &&
           (asked->pairing == EVERY_COMBINATION ||
            (asked->pairing == ONE_TO_ONE && asked->source_count == asked->target_count));
}

bool accepts_paths(const JobOrder *order)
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
           is_flag(&asked.vertices_must_exist) && is_flag(&asked.reverse);
}
