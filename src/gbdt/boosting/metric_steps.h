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
    case METRIC_MSE:
    case METRIC_R2: {
        double error = apply_link(measure->link, margin) - y;
        return error * error;
    }
    case METRIC_MAE:
        return fabs(apply_link(measure->link, margin) - y);
    case METRIC_MAPE:
        return y != 0 ? fabs((apply_link(measure->link, margin) - y) / y) : NAN;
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

/* A row of no weight does not count, even if its loss is not a finite number. */
PORTABLE double weighted_loss_at(const MetricPass *measure, size_t row)
{
    double weight = weight_of(&measure->targets, row);
    return weight > 0 ? weight * loss_at(measure, row) : 0;
}

/* A GPU's thread makes one partial sum, and a CPU's a warp's worth side by side. */
#define PARTIALS_AT_ONCE GPU_OR_CPU(1, PARTIAL_LANES)

PORTABLE void sum_terms_of(const MetricPass *measure, Span span, bool is_logloss, bool is_weighted)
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
                double weight = is_weighted ? targets->weights[item] : 1;
                sums[lane] += is_logloss       ? weight * logistic_loss(targets->margins[item],
                                                                        targets->labels[item])
                              : measure->terms ? measure->terms[item]
                                               : weighted_loss_at(measure, item);
            }
        memcpy(measure->partials + partial, sums, sizeof sums);
    }
}

/* The costliest common case gets a loop of its own, which a CPU can vectorize. */
PORTABLE void sum_terms(const MetricPass *measure, Span span)
{
    bool is_logloss =
        !measure->terms && measure->kind == METRIC_LOGLOSS && measure->link == LINK_LOGIT;
    if (is_logloss && measure->targets.weights)
        sum_terms_of(measure, span, true, true);
    else if (is_logloss)
        sum_terms_of(measure, span, true, false);
    else
        sum_terms_of(measure, span, false, false);
}

/* How much of a row is of the class. With one output that is class 1, and may be a probability. */
PORTABLE double share_of_class(const Targets *targets, size_t row, uint32_t number)
{
    double label = targets->labels[row];
    return targets->output_count == 1 ? label : label == number;
}

/* The area under a curve of one class against the rest, from rows in the order of their scores. */
typedef struct Curve {
    Targets targets;
    MetricKind kind;
    double weight_scale;
    uint32_t positive_class;
    double *normalizers; /* with several outputs: softmax's, for each row */
    const uint64_t *keys;
    const uint32_t *order;
    Sum *before; /* for each place and the end: the weight of positive rows, and of negative ones */
    double *terms; /* first the rows' scores, and then each place's part of the area */
} Curve;

PORTABLE void normalize_margins(const Curve *curve, size_t row)
{
    curve->normalizers[row] = softmax_normalizer(margins_of(&curve->targets, row));
}

/* The logarithm of a probability orders the rows as the probability does. */
PORTABLE void score_class(const Curve *curve, size_t row)
{
    Margins margins = margins_of(&curve->targets, row);
    curve->terms[row] = margins.count == 1 ? margins.first[0]
                                           : margins.first[curve->positive_class * margins.stride] -
                                                 curve->normalizers[row];
}

PORTABLE Sum class_weights_at(const Curve *curve, size_t place)
{
    uint32_t row = curve->order[place];
    double weight = weight_of(&curve->targets, row) * curve->weight_scale;
    double y = share_of_class(&curve->targets, row, curve->positive_class);
    Sum weights = {nearest_integer(weight * y), nearest_integer(weight * (1 - y))};
    return weights;
}

PORTABLE void weigh_classes(const Curve *curve, size_t place)
{
    Sum none = {0, 0};
    curve->before[place] = place ? class_weights_at(curve, place - 1) : none;
}

/*
 * Under the ROC curve, a positive row adds the share of negative rows that it beats, with half of
 * those that it ties with. Under that of precision and recall, it adds the precision of the rows
 * that score at least as high.
 */
PORTABLE void add_to_area(const Curve *curve, size_t place)
{
    const uint64_t *keys = curve->keys;
    const Sum *before = curve->before;
    uint32_t rows = curve->targets.rows;
    size_t begin = place;
    size_t end = place + 1;
    if (begin > 0 && keys[begin - 1] == keys[place])
        begin = first_key_not_below(keys, rows, keys[place]);
    if (end < rows && keys[end] == keys[place])
        end = first_key_not_below(keys, rows, keys[place] + 1);
    double weight = (double)(before[place + 1].g - before[place].g);
    double hits = (double)(before[rows].g - before[begin].g);
    double false_alarms = (double)(before[rows].h - before[begin].h);
    if (curve->kind == METRIC_AUC)
        curve->terms[place] = weight * (double)(before[begin].h + before[end].h) / 2;
    else
        curve->terms[place] = weight > 0 ? weight * hits / (hits + false_alarms) : 0;
}

enum { TALLY_ACTUAL, TALLY_PREDICTED, TALLY_CORRECT, TALLY_KINDS };

/* For each class and block of rows: the weight that is of it, that is taken for it, and both. */
typedef struct Tallies {
    Targets targets;
    size_t block_count;
    double *sums; /* 0 at first */
} Tallies;

PORTABLE double *tallies_of(const Tallies *tallies, uint32_t number, int kind)
{
    return tallies->sums + ((size_t)number * TALLY_KINDS + kind) * tallies->block_count;
}

PORTABLE void tally_classes(const Tallies *tallies, Span span)
{
    const Targets *targets = &tallies->targets;
    FOR_EACH_IN_SPAN (block, span) {
        size_t end = (block + 1) * targets->rows / tallies->block_count;
        for (size_t row = block * targets->rows / tallies->block_count; row < end; row++) {
            uint32_t predicted = likeliest_class(margins_of(targets, row));
            uint32_t actual = targets->output_count == 1 ? 1 : (uint32_t)targets->labels[row];
            double weight = weight_of(targets, row);
            double own = weight * share_of_class(targets, row, actual);
            tallies_of(tallies, actual, TALLY_ACTUAL)[block] += own;
            tallies_of(tallies, predicted, TALLY_PREDICTED)[block] += weight;
            tallies_of(tallies, actual, TALLY_CORRECT)[block] += predicted == actual ? own : 0;
        }
    }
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
