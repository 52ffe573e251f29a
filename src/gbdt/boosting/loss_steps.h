/* The passes that turn labels and margins into gradients, and leaves into margins. */
#pragma once

#include "common/atomics.h"
#include "gbdt/binning/targets.h"
#include "gbdt/boosting/split.h"

PORTABLE Margins margins_of(const Targets *targets, size_t row)
{
    Margins margins = {targets->margins + row, targets->rows, targets->output_count};
    return margins;
}

/* Adds trees to the margins, which lie an output after another. */
typedef struct Prediction {
    Values source;
    uint32_t feature_count;
    Forest forest;
    double *margins;
    size_t rows;
    uint32_t output_count;
} Prediction;

typedef struct Fill {
    double *values;
    double value;
} Fill;

PORTABLE void fill_values(const Fill *fill, size_t item)
{
    fill->values[item] = fill->value;
}

typedef struct GradientTally {
    uint64_t largest_g; /* the bits of a float */
    uint64_t largest_h;
    int64_t g_magnitude;
    Sum total;
} GradientTally;

typedef struct Slopes {
    Targets targets;
    Loss loss;
    double parameter; /* of the objective; for Poisson, the factor that damps its steps */
    uint32_t output;
    const double *class_weights; /* optional */
    double *normalizers;         /* of softmax, as the round began */
    const uint32_t *groups;      /* in ranking, where `gradients` has the sums over pairs */
    double *group_factors;
    uint64_t seed;
    uint64_t draws_below;
    double g_scale;
    double h_scale;
    Gradient *gradients;
    GradientTally *tally;
} Slopes;

PORTABLE void take_normalizer(const Slopes *slopes, size_t row)
{
    slopes->normalizers[row] = softmax_normalizer(margins_of(&slopes->targets, row));
}

typedef struct Slope {
    double g;
    double h;
} Slope;

PORTABLE Slope slope_make(double g, double h)
{
    Slope slope = {g, h};
    return slope;
}

PORTABLE Slope slope_at(const Slopes *slopes, Loss loss, size_t row)
{
    const double least_h = 1e-16;
    double y = slopes->targets.labels[row];
    double margin = slopes->targets.margins[(size_t)slopes->output * slopes->targets.rows + row];
    double parameter = slopes->parameter;
    switch (loss) {
    case LOSS_SQUARED:
        return slope_make(margin - y, 1);
    case LOSS_ABSOLUTE:
        return slope_make((margin > y) - (margin < y), 1);
    case LOSS_QUANTILE:
        return slope_make(margin >= y ? 1 - parameter : -parameter, 1);
    case LOSS_LOGISTIC: {
        double p = sigmoid(margin);
        return slope_make(p - y, GREATER(p * (1 - p), least_h));
    }
    case LOSS_SOFTMAX: {
        double p = repeatable_exp(margin - slopes->normalizers[row]);
        return slope_make(p - (y == slopes->output), GREATER(2 * p * (1 - p), least_h));
    }
    case LOSS_POISSON: {
        double mean = repeatable_exp(margin);
        return slope_make(mean - y, mean * parameter);
    }
    case LOSS_GAMMA: {
        double ratio = y * repeatable_exp(-margin);
        return slope_make(1 - ratio, ratio);
    }
    case LOSS_TWEEDIE: {
        double pull = y * repeatable_exp((1 - parameter) * margin);
        double push = repeatable_exp((2 - parameter) * margin);
        return slope_make(push - pull, (2 - parameter) * push - (1 - parameter) * pull);
    }
    default: {
        double factor = slopes->group_factors[slopes->groups[row]];
        return slope_make(slopes->gradients[row].real.g * factor,
                          slopes->gradients[row].real.h * factor);
    }
    }
}

PORTABLE int32_t nearest_integer(double value)
{
    const double rounder = 0x1.8p52;
    return (int32_t)(value + rounder - rounder);
}

PORTABLE double influence_of(const Slopes *slopes, size_t row)
{
    if (slopes->draws_below <= UINT32_MAX &&
        random_bits(slopes->seed, row) >> 32 >= slopes->draws_below)
        return 0;
    double weight = weight_of(&slopes->targets, row);
    return slopes->class_weights
               ? weight * slopes->class_weights[nearest_integer(slopes->targets.labels[row])]
               : weight;
}

PORTABLE void take_slopes_of(const Slopes *slopes, Span span, Loss loss, bool all_count_once)
{
    uint32_t largest_g = 0;
    uint32_t largest_h = 0;
    FOR_EACH_IN_SPAN (row, span) {
        Slope slope = slope_at(slopes, loss, row);
        double influence = all_count_once ? 1 : influence_of(slopes, row);
        float g = slopes->gradients[row].real.g = (float)(slope.g * influence);
        float h = slopes->gradients[row].real.h = (float)(slope.h * influence);
        largest_g = GREATER(largest_g, bits_of_float(g) & INT32_MAX);
        largest_h = GREATER(largest_h, bits_of_float(h) & INT32_MAX);
    }
    atomic_raise_together(&slopes->tally->largest_g, largest_g);
    atomic_raise_together(&slopes->tally->largest_h, largest_h);
}

/* The commonest cases get loops of their own, which a CPU can vectorize. */
PORTABLE void take_slopes(const Slopes *slopes, Span span)
{
    bool all_count_once =
        !slopes->targets.weights && !slopes->class_weights && slopes->draws_below > UINT32_MAX;
    if (all_count_once && slopes->loss == LOSS_LOGISTIC)
        take_slopes_of(slopes, span, LOSS_LOGISTIC, true);
    else if (all_count_once && slopes->loss == LOSS_SQUARED)
        take_slopes_of(slopes, span, LOSS_SQUARED, true);
    else
        take_slopes_of(slopes, span, slopes->loss, false);
}

PORTABLE void fix_slopes(const Slopes *slopes, Span span)
{
    Sum total = {0, 0};
    int64_t g_magnitude = 0;
    FOR_EACH_IN_SPAN (row, span) {
        Gradient *gradient = &slopes->gradients[row];
        int32_t g = nearest_integer(gradient->real.g * slopes->g_scale);
        int32_t h = nearest_integer(gradient->real.h * slopes->h_scale);
        int32_t counts = (g != 0) | (gradient->real.h > 0);
        gradient->fixed.h = h = GREATER(h, counts);
        gradient->fixed.g = g;
        total.g += g;
        total.h += h;
        g_magnitude += g < 0 ? -g : g;
    }
    atomic_add_together(&slopes->tally->total.g, total.g);
    atomic_add_together(&slopes->tally->total.h, total.h);
    atomic_add_together(&slopes->tally->g_magnitude, g_magnitude);
}

typedef struct Harvest {
    const Gradient *gradients;
    const double *values; /* for each grown node */
    double *margins;
} Harvest;

/* Each row's leaf is known, so no tree is walked. */
PORTABLE void add_leaves(const Harvest *harvest, size_t row)
{
    harvest->margins[row] += harvest->values[harvest->gradients[row].leaf];
}

/* Finds a quantile of the residuals in each leaf. Their weights are the rows' Hessians. */
typedef struct Quantiles {
    Targets targets;
    const Gradient *gradients;
    const uint32_t *homes; /* for each grown node, the leaf that it is part of; NULL for one leaf */
    double share;
    double *residuals;
    uint32_t *leaves;
    const uint64_t *keys;
    const uint32_t *order;
    Sum *weight_before; /* for each place and the end */
    double *quantiles;
} Quantiles;

PORTABLE void take_residual(const Quantiles *quantiles, size_t row)
{
    quantiles->residuals[row] = quantiles->targets.labels[row] - quantiles->targets.margins[row];
    quantiles->leaves[row] =
        quantiles->homes ? quantiles->homes[quantiles->gradients[row].leaf] : 0;
}

PORTABLE void weigh_residual(const Quantiles *quantiles, size_t place)
{
    Sum weight = {0, place ? quantiles->gradients[quantiles->order[place - 1]].fixed.h : 0};
    quantiles->weight_before[place] = weight;
}

PORTABLE double residual_reaching(const Quantiles *quantiles, uint32_t low, uint32_t high,
                                  int64_t weight)
{
    while (low + 1 < high) {
        uint32_t middle = low + (high - low) / 2;
        if (quantiles->weight_before[middle].h < weight)
            low = middle;
        else
            high = middle;
    }
    return quantiles->residuals[quantiles->order[low]];
}

/* Where the share falls between two residuals, it takes their mean. */
PORTABLE void find_quantile(const Quantiles *quantiles, size_t leaf)
{
    uint32_t begin = first_key_not_below(quantiles->keys, quantiles->targets.rows, leaf);
    uint32_t end = first_key_not_below(quantiles->keys, quantiles->targets.rows, leaf + 1);
    int64_t before = quantiles->weight_before[begin].h;
    int64_t total = quantiles->weight_before[end].h - before;
    int64_t wanted = llrint(quantiles->share * (double)total);
    quantiles->quantiles[leaf] =
        total == 0
            ? 0
            : residual_reaching(quantiles, begin, end, before + GREATER(wanted, 1)) / 2 +
                  residual_reaching(quantiles, begin, end, before + LESSER(wanted + 1, total)) / 2;
}
