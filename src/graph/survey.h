/* What one look at every row tells: the sizes to allocate, and the first row that is at fault. */
#pragma once

#include "graph/edge.h"

#define NO_ROW UINT64_MAX

typedef struct Survey {
    int64_t least_id;
    int64_t greatest_id;
    uint64_t first_faulty_row;
    int64_t exponent_sum; /* of the positive costs */
    double least_positive_cost;
    double largest_magnitude;
    uint32_t positive_costs;
    uint32_t rows_without_arcs;
    uint32_t null_columns; /* a bit for each */
    bool has_zero_costs;
    bool has_negative_costs;
} Survey;

PORTABLE Survey empty_survey(void)
{
    Survey survey = {INT64_MAX, INT64_MIN, NO_ROW, 0, INFINITE_COST, 0, 0, 0, 0, false, false};
    return survey;
}

PORTABLE int binary_exponent(double positive)
{
    return (int)(bits_of_double(positive) >> 52) - 1023;
}

PORTABLE void survey_arc(Survey *survey, double cost)
{
    if (cost == INFINITE_COST)
        return;
    survey->has_zero_costs |= cost == 0;
    survey->has_negative_costs |= cost < 0;
    survey->largest_magnitude = GREATER(survey->largest_magnitude, fabs(cost));
    if (cost > 0) {
        survey->positive_costs++;
        survey->exponent_sum += binary_exponent(cost);
        survey->least_positive_cost = LESSER(survey->least_positive_cost, cost);
    }
}

PORTABLE void survey_id(Survey *survey, int64_t id)
{
    survey->least_id = LESSER(survey->least_id, id);
    survey->greatest_id = GREATER(survey->greatest_id, id);
}

PORTABLE void survey_row(Survey *survey, const EdgeLayout *layout, const Chunk *chunk, uint32_t row)
{
    Edge edge = read_edge(layout, chunk, row);
    survey->rows_without_arcs += edge.forward == INFINITE_COST && edge.backward == INFINITE_COST;
    for (int column = 0; chunk->nulls && column <= last_column(layout); column++)
        survey->null_columns |= (uint32_t)chunk_is_null(chunk, column, row) << column;
    if (!edge.has_ends)
        return;
    if (edge.fault != FAULT_NONE)
        survey->first_faulty_row = LESSER(survey->first_faulty_row, chunk->first_row + row);
    survey_id(survey, edge.source);
    survey_id(survey, edge.target);
    survey_arc(survey, edge.forward);
    survey_arc(survey, edge.backward);
}

PORTABLE Survey survey_merge(Survey a, const Survey *b)
{
    a.least_id = LESSER(a.least_id, b->least_id);
    a.greatest_id = GREATER(a.greatest_id, b->greatest_id);
    a.first_faulty_row = LESSER(a.first_faulty_row, b->first_faulty_row);
    a.exponent_sum += b->exponent_sum;
    a.least_positive_cost = LESSER(a.least_positive_cost, b->least_positive_cost);
    a.largest_magnitude = GREATER(a.largest_magnitude, b->largest_magnitude);
    a.positive_costs += b->positive_costs;
    a.rows_without_arcs += b->rows_without_arcs;
    a.has_zero_costs |= b->has_zero_costs;
    a.has_negative_costs |= b->has_negative_costs;
    a.null_columns |= b->null_columns;
    return a;
}
