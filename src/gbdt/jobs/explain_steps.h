/*
 * The passes that explain a batch of rows. Their items are lanes. A lane holds one row, and the
 * lanes of a block lie side by side in memory, so a CPU takes a block in vectors and a GPU's warp
 * reads whole lines of it.
 */
#pragma once

#include "common/largest.h"
#include "engine/pass.h"
#include "gbdt/binning/value_steps.h"
#include "gbdt/model/shap_steps.h"

#define NO_ROW UINT32_MAX

typedef struct ExplainPass {
    Values source;
    const Chunk *chunks; /* of the batch, whose rows are numbered from 0 */
    uint32_t chunk_count;
    Forest forest;
    ShapTrees trees;
    const uint32_t *first_splits; /* for each output and the end */
    const uint32_t *lane_rows;    /* NO_ROW pads a block */
    const uint32_t *outputs;      /* for each row, and equal within a block */
    double *blocks;
    size_t lane_size; /* a lane's values, contributions and stack */
    uint32_t feature_count;
    uint32_t from_split; /* these two count from the output's first */
    uint32_t to_split;
    PlacedNumber *largest; /* `top` for each row */
    uint32_t top;
} ExplainPass;

PORTABLE double *lane_start(const ExplainPass *pass, size_t lane)
{
    return pass->blocks + lane / SHAP_BLOCK_ROWS * SHAP_BLOCK_ROWS * pass->lane_size +
           lane % SHAP_BLOCK_ROWS;
}

PORTABLE double *lane_contributions(const ExplainPass *pass, size_t lane)
{
    size_t values = (size_t)pass->forest.feature_count + pass->forest.derived_count;
    return lane_start(pass, lane) + values * SHAP_BLOCK_ROWS;
}

PORTABLE void load_lanes(const ExplainPass *pass, Span span)
{
    const Forest *forest = &pass->forest;
    for (size_t feature = 0; feature < forest->feature_count; feature++)
        FOR_EACH_IN_SPAN (lane, span)
            lane_start(pass, lane)[feature * SHAP_BLOCK_ROWS] = NAN;
    for (size_t feature = 0; feature < pass->feature_count; feature++)
        FOR_EACH_IN_SPAN (lane, span)
            lane_contributions(pass, lane)[feature * SHAP_BLOCK_ROWS] = 0;
    FOR_EACH_IN_SPAN (lane, span) {
        double *values = lane_start(pass, lane);
        uint32_t row = pass->lane_rows[lane];
        if (row != NO_ROW) {
            uint32_t next = 1;
            BISECT(next, pass->chunk_count, middle, pass->chunks[middle].first_row <= row);
            const Chunk chunk = pass->chunks[next - 1];
            FOR_EACH_VALUE (present, &pass->source, &chunk, row - chunk.first_row)
                values[(size_t)present.feature * SHAP_BLOCK_ROWS] = present.value;
        }
        for (size_t i = 0, feature = forest->feature_count; i < forest->derived_count;
             i++, feature++)
            values[feature * SHAP_BLOCK_ROWS] = forest_value(
                forest, feature, values[(size_t)forest->derived[i].source * SHAP_BLOCK_ROWS]);
    }
}

/* The span is a whole block on a CPU, and one lane on a GPU. A block's first lane has a row. */
PORTABLE void walk_lanes(const ExplainPass *pass, Span span)
{
    double *contributions = lane_contributions(pass, span.begin);
    const ShapRows rows = {lane_start(pass, span.begin),
                           contributions,
                           contributions + (size_t)pass->feature_count * SHAP_BLOCK_ROWS,
                           SHAP_BLOCK_ROWS,
                           SHAP_BLOCK_ROWS,
                           GPU_OR_CPU(1, SHAP_BLOCK_ROWS)};
    uint32_t output = pass->outputs[pass->lane_rows[span.begin - span.begin % SHAP_BLOCK_ROWS]];
    uint32_t first = pass->first_splits[output];
    uint32_t count = pass->first_splits[output + 1] - first;
    shap_walk(&rows, &pass->trees, first + LESSER(pass->from_split, count),
              first + LESSER(pass->to_split, count));
}

PORTABLE void rank_lanes(const ExplainPass *pass, Span span)
{
    FOR_EACH_IN_SPAN (lane, span)
        if (pass->lane_rows[lane] != NO_ROW)
            find_largest(lane_contributions(pass, lane), SHAP_BLOCK_ROWS, pass->feature_count,
                         pass->largest + (size_t)pass->lane_rows[lane] * pass->top, pass->top);
}

typedef struct ClassChoice {
    const double *margins; /* by output, and then by row */
    uint32_t rows;
    uint32_t output_count;
    uint32_t *outputs;
} ClassChoice;

PORTABLE void choose_likeliest(const ClassChoice *choice, size_t row)
{
    Margins margins = {choice->margins + row, choice->rows, choice->output_count};
    choice->outputs[row] = likeliest_class(margins);
}

#define EXPLAIN_PASSES(PASS)                                                                       \
    PASS(INDEX, choose_likeliest, ClassChoice)                                                     \
    PASS(SPAN, load_lanes, ExplainPass, SHAP_BLOCK_ROWS, 1)                                        \
    PASS(SPAN, walk_lanes, ExplainPass, SHAP_BLOCK_ROWS, 1)                                        \
    PASS(SPAN, rank_lanes, ExplainPass, 8, 1)
EXPLAIN_PASSES(DECLARE_PASS)
