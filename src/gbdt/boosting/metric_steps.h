/* The passes behind metrics and scores. Real numbers are added in a fixed order. */
#pragma once

#include "gbdt/boosting/loss_steps.h"

/* A partial sum takes this many terms, a warp's width apart. */
#define TERMS_PER_PARTIAL 16
#define PARTIAL_LANES 32

typedef struct MetricPass {
    Targets targets;
    MetricKind kind;
    Link link;
    double parameter;
    const double *terms; /* NULL for the rows' weighted losses */
    size_t count;
    double *partials;
} MetricPass;

PORTABLE size_t partial_count(size_t terms)
{
    return divide_up(terms, TERMS_PER_PARTIAL * PARTIAL_LANES) * PARTIAL_LANES;
}

PORTABLE double logistic_loss(double margin, double y)
{
    return GREATER(margin, 0.0) - y * margin + repeatable_log(1 + repeatable_exp(-fabs(margin)));
}

PORTABLE double class_loss(const MetricPass *measure, size_t row)
{
    Margins margins = margins_of(&measure->targets, row);
    double y = measure->targets.labels[row];
    if (measure->kind != METRIC_LOGLOSS && measure->kind != METRIC_MLOGLOSS)
        return fabs(y - likeliest_class(margins)) < 1 ? fabs(y - likeliest_class(margins)) : 1;
    return margins.count == 1
               ? logistic_loss(margins.first[0], y)
               : softmax_normalizer(margins) - margins.first[(size_t)y * margins.stride];
}

PORTABLE double loss_at(const MetricPass *measure, size_t row)
{
    double y = measure->targets.labels[row];
    double margin = measure->targets.margins[row];
    double parameter = measure->parameter;
    switch (measure->kind) {
    case METRIC_RMSE:
    case METRIC_R2: {
        double error = apply_link(measure->link, margin) - y;
        return error * error;
    }
    case METRIC_MAE:
        return fabs(apply_link(measure->link, margin) - y);
    case METRIC_QUANTILE:
        return (y - margin) * (y >= margin ? parameter : parameter - 1);
    case METRIC_POISSON:
        return repeatable_exp(margin) - y * margin;
    case METRIC_GAMMA:
        return y * repeatable_exp(-margin) + margin;
    case METRIC_GAMMA_DEVIANCE:
        return 2 * (margin - repeatable_log(y) + y * repeatable_exp(-margin) - 1);
    case METRIC_TWEEDIE:
        return repeatable_exp((2 - parameter) * margin) / (2 - parameter) -
               y * repeatable_exp((1 - parameter) * margin) / (1 - parameter);
    default:
        return class_loss(measure, row);
    }
}

/* A GPU's thread makes one partial sum, and a CPU's a warp's worth side by side. */
#define PARTIALS_AT_ONCE GPU_OR_CPU(1, PARTIAL_LANES)

PORTABLE void sum_terms_of(const MetricPass *measure, Span span, bool is_plain_logloss)
{
    const Targets *targets = &measure->targets;
    for (size_t partial = span.begin; partial < span.end; partial += PARTIALS_AT_ONCE) {
        size_t first =
            partial / PARTIAL_LANES * PARTIAL_LANES * TERMS_PER_PARTIAL + partial % PARTIAL_LANES;
        size_t end = LESSER(first + TERMS_PER_PARTIAL * PARTIAL_LANES, measure->count);
        double sums[PARTIALS_AT_ONCE] = {0};
        for (; first < end; first += PARTIAL_LANES)
            for (size_t lane = 0; lane < LESSER(end - first, PARTIALS_AT_ONCE); lane++) {
                size_t item = first + lane;
                sums[lane] += is_plain_logloss
                                  ? logistic_loss(targets->margins[item], targets->labels[item])
                              : measure->terms ? measure->terms[item]
                                               : weight_of(targets, item) * loss_at(measure, item);
            }
        memcpy(measure->partials + partial, sums, sizeof sums);
    }
}

/* The costliest common case gets a loop of its own, which a CPU can vectorize. */
PORTABLE void sum_terms(const MetricPass *measure, Span span)
{
    if (!measure->terms && !measure->targets.weights && measure->kind == METRIC_LOGLOSS &&
        measure->link == LINK_LOGIT)
        sum_terms_of(measure, span, true);
    else
        sum_terms_of(measure, span, false);
}

/* The area under the ROC curve, from rows in the order of their margins. */
typedef struct Auc {
    Targets targets;
    double weight_scale;
    const uint64_t *keys;
    const uint32_t *order;
    Sum *before; /* for each place and the end: the weight of positive rows, and of negative ones */
    double *terms;
} Auc;

PORTABLE Sum class_weights_at(const Auc *auc, size_t place)
{
    uint32_t row = auc->order[place];
    double weight = weight_of(&auc->targets, row) * auc->weight_scale;
    double y = auc->targets.labels[row];
    Sum weights = {nearest_integer(weight * y), nearest_integer(weight * (1 - y))};
    return weights;
}

PORTABLE void weigh_classes(const Auc *auc, size_t place)
{
    Sum none = {0, 0};
    auc->before[place] = place ? class_weights_at(auc, place - 1) : none;
}

/* A positive row beats the negative ones below it, and half of those that it ties with. */
PORTABLE void count_wins(const Auc *auc, size_t place)
{
    const uint64_t *keys = auc->keys;
    uint32_t rows = auc->targets.rows;
    size_t begin = place;
    size_t end = place + 1;
    if (begin > 0 && keys[begin - 1] == keys[place])
        begin = first_key_not_below(keys, rows, keys[place]);
    if (end < rows && keys[end] == keys[place])
        end = first_key_not_below(keys, rows, keys[place] + 1);
    auc->terms[place] = (double)(auc->before[place + 1].g - auc->before[place].g) *
                        (double)(auc->before[begin].h + auc->before[end].h) / 2;
}

typedef struct Scoring {
    Targets targets;
    Link link;
    uint32_t positive_class;
    bool has_classes;
    bool has_ids;
    Chunk result;
} Scoring;

PORTABLE void write_score(const Scoring *scoring, size_t row)
{
    const Chunk *result = &scoring->result;
    Margins margins = margins_of(&scoring->targets, row);
    uint32_t likeliest = likeliest_class(margins);
    if (!scoring->has_ids) {
        chunk_value(result, SCORE_ID, row)->integer = 0;
        *chunk_null(result, SCORE_ID, row) = true;
    }
    bool predicts = scoring->positive_class != NO_CLASS;
    chunk_value(result, SCORE_PREDICTION, row)->real =
        predicts ? prediction_of(margins, scoring->link, scoring->positive_class) : 0;
    chunk_value(result, SCORE_CLASS, row)->integer = likeliest;
    chunk_value(result, SCORE_CONFIDENCE, row)->real =
        scoring->has_classes ? class_probability(margins, scoring->link, likeliest) : 0;
    *chunk_null(result, SCORE_PREDICTION, row) = !predicts;
    *chunk_null(result, SCORE_CLASS, row) = *chunk_null(result, SCORE_CONFIDENCE, row) =
        !scoring->has_classes;
}
