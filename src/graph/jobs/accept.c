#include "graph/jobs/accept.h"

#include "engine/accept.h"
#include "graph/paths/parameters.h"

static bool is_valid_layout(const EdgeLayout *layout, const RowShape *input)
{
    if (!has_column(input, EDGE_SOURCE, KEY_CELLS) || input->columns > EDGE_COLUMNS_AT_MOST)
        return false;
    unsigned ids = KIND_BIT(input->kinds[EDGE_SOURCE]);
    return has_column(input, EDGE_TARGET, ids) && may_have_column(input, layout->id_column, ids) &&
           may_have_column(input, layout->cost_column, NUMBER_CELLS) &&
           may_have_column(input, layout->reverse_cost_column, NUMBER_CELLS) &&
           may_have_column(input, layout->oneway_column, NUMBER_CELLS) &&
           (layout->sign_columns[0] == NO_COLUMN ||
            (has_column(input, layout->sign_columns[0], NUMBER_CELLS) &&
             has_column(input, layout->sign_columns[1], NUMBER_CELLS))) &&
           is_between(layout->oneway_rule, ONEWAY_MUST_AGREE, ONEWAY_EXPECTS_TWINS) &&
           (input->counts[CELL_TEXT] > 0) == is_text_column(input, EDGE_SOURCE) &&
           layout->negative <= NEGATIVE_ALLOW;
}

static bool is_valid_format(const RowFormat *format, const JobOrder *order)
{
    if (!is_flag(&format->pgrouting) || !is_between(format->field_count, 1, MAX_FIELDS))
        return false;
    uint64_t ids = 0;
    for (int i = 0; i < format->field_count; i++)
        ids |= (uint64_t)is_between(format->fields[i], FIELD_SOURCE, FIELD_EDGE) << i;
    bool has_text_ids = is_text_column(&order->input, EDGE_SOURCE);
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
    return is_valid_layout(&asked.layout, &order->input) && is_valid_format(&asked.format, order) &&
           is_valid_question(&asked) && ids * sizeof(Value) <= order->argument_bytes &&
           (asked.null_count == 0 || (asked.pairing == ONE_TO_ONE && !asked.format.pgrouting)) &&
           (asked.excluded_count == 0 || asked.layout.id_column != NO_COLUMN) &&
           asked.max_distance >= 0 && asked.max_cost >= 0 && is_flag(&asked.count_hops) &&
           is_flag(&asked.vertices_must_exist) && is_flag(&asked.reverse);
}
