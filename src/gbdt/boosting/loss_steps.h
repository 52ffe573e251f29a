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

/* The arguments for adding the predictions of some trees to the margins. */
typedef struct Prediction {
    Values source;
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

#define LOW_GRADIENT_BITS 14

/* The squares are of the gradients without their low bits, so that their sum fits. */
enum { SUM_OF_G, SUM_OF_H, SUM_OF_MAGNITUDES, SUM_OF_SQUARES, GRADIENT_SUMS };

typedef struct GradientTotals {
    int64_t sums[GRADIENT_SUMS];
    uint64_t largest_g; /* the bits of a float */
    uint64_t largest_h;
} GradientTotals;

typedef struct GradientPass {
    Targets targets;
    Loss loss;
    double parameter; /* of the objective; for Poisson, the factor that damps its steps */
    uint32_t output;
    const double *class_weights; /* optional */
    double *normalizers;         /* of softmax, as the round began */
    const uint32_t *groups;      /* in ranking, where `gradients` has the sums over pairs */
    double *group_factors;
    Selection selection;
    uint64_t seed;
    uint64_t draws_below;
    int32_t count_mask; /* see has_enough_rows */
    double g_scale;
    double h_scale;
    Gradient *gradients;
    GradientTotals *totals;
} GradientPass;

PORTABLE void compute_normalizer(const GradientPass *pass, size_t row)
{
    pass->normalizers[row] = softmax_normalizer(margins_of(&pass->targets, row));
}

typedef struct GradientPair {
    double g;
    double h;
} GradientPair;

PORTABLE GradientPair gradient_pair(double g, double h)
{
    GradientPair pair = {g, h};
    return pair;
}

PORTABLE GradientPair loss_gradient(const GradientPass *pass, Loss loss, size_t row)
{
    const double least_h = 1e-16;
    double y = pass->targets.labels[row];
    double margin = pass->targets.margins[(size_t)pass->output * pass->targets.rows + row];
    double parameter = pass->parameter;
    switch (loss) {
    case LOSS_SQUARED:
        return gradient_pair(margin - y, 1);
    case LOSS_ABSOLUTE:
        return gradient_pair((margin > y) - (margin < y), 1);
    case LOSS_QUANTILE:
        /* A row that is fitted exactly must not look like one that is overshot. */
        return gradient_pair(margin > y ? 1 - parameter : margin < y ? -parameter : 0, 1);
    case LOSS_LOGISTIC: {
        double p = sigmoid(margin);
        return gradient_pair(p - y, GREATER(p * (1 - p), least_h));
    }
    case LOSS_SOFTMAX: {
        double p = repeatable_exp(margin - pass->normalizers[row]);
        return gradient_pair(p - (y == pass->output), GREATER(2 * p * (1 - p), least_h));
    }
    case LOSS_POISSON: {
        double mean = repeatable_exp(margin);
        return gradient_pair(mean - y, mean * parameter);
    }
    case LOSS_GAMMA: {
        double ratio = y * repeatable_exp(-margin);
        return gradient_pair(1 - ratio, ratio);
    }
    case LOSS_TWEEDIE: {
        double label_term = y * repeatable_exp((1 - parameter) * margin);
        double mean_term = repeatable_exp((2 - parameter) * margin);
        return gradient_pair(mean_term - label_term,
                             (2 - parameter) * mean_term - (1 - parameter) * label_term);
    }
    default: {
        double factor = pass->group_factors[pass->groups[row]];
        return gradient_pair(pass->gradients[row].real.g * factor,
                             pass->gradients[row].real.h * factor);
    }
    }
}

/* Adding 1.5 * 2^52 rounds the fraction away, in a form that a CPU can vectorize. */
PORTABLE int32_t nearest_integer(double value)
{
    const double rounder = 0x1.8p52;
    return (int32_t)(value + rounder - rounder);
}

/* No branch depends on the row, since a CPU could not predict it. */
PORTABLE double sampled_weight(const GradientPass *pass, size_t row)
{
    bool counts = is_selected(pass->selection, row) &
                  (random_bits(pass->seed, row) >> 32 < pass->draws_below);
    double weight = counts * weight_of(&pass->targets, row);
    return pass->class_weights
               ? weight * pass->class_weights[nearest_integer(pass->targets.labels[row])]
               : weight;
}

/* A CPU first weighs so many rows, since that keeps it from vectorizing the loss. */
#define WEIGHTS_AT_ONCE GPU_OR_CPU(1, 256)

PORTABLE void compute_gradients_of(const GradientPass *pass, Span span, Loss loss)
{
    bool all_count_once = !pass->targets.weights && !pass->class_weights &&
                          !pass->selection.parts && pass->draws_below > UINT32_MAX;
    uint32_t largest_g = 0;
    uint32_t largest_h = 0;
    for (size_t first = span.begin; first < span.end;
         first += GPU_OR_CPU(span.stride, WEIGHTS_AT_ONCE)) {
        size_t count = LESSER(span.end - first, WEIGHTS_AT_ONCE);
        double weights[WEIGHTS_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            weights[i] = all_count_once ? 1 : sampled_weight(pass, first + i);
        for (size_t i = 0; i < count; i++) {
            GradientPair pair = loss_gradient(pass, loss, first + i);
            float g = pass->gradients[first + i].real.g = (float)(pair.g * weights[i]);
            float h = pass->gradients[first + i].real.h = (float)(pair.h * weights[i]);
            largest_g = GREATER(largest_g, bits_of_float(g) & INT32_MAX);
            largest_h = GREATER(largest_h, bits_of_float(h) & INT32_MAX);
        }
    }
    atomic_raise_together(&pass->totals->largest_g, largest_g);
    atomic_raise_together(&pass->totals->largest_h, largest_h);
}

/* The commonest cases get loops of their own, which a CPU can vectorize. */
PORTABLE void compute_gradients(const GradientPass *pass, Span span)
{
    if (pass->loss == LOSS_LOGISTIC)
        compute_gradients_of(pass, span, LOSS_LOGISTIC);
    else if (pass->loss == LOSS_SQUARED)
        compute_gradients_of(pass, span, LOSS_SQUARED);
    else
        compute_gradients_of(pass, span, pass->loss);
}

/* `counts` is 1 if the row has any effect, or else 0. */
PORTABLE int32_t fixed_hessian(const GradientPass *pass, float real, int32_t counts)
{
    int32_t h = GREATER(nearest_integer(real * pass->h_scale), counts);
    return pass->count_mask ? ((h + pass->count_mask) & ~pass->count_mask) + counts : h;
}

PORTABLE void quantize_gradients(const GradientPass *pass, Span span)
{
    int64_t sums[GRADIENT_SUMS] = {0};
    FOR_EACH_IN_SPAN (row, span) {
        Gradient *gradient = &pass->gradients[row];
        int32_t g = nearest_integer(gradient->real.g * pass->g_scale);
        int32_t h = fixed_hessian(pass, gradient->real.h, (g != 0) | (gradient->real.h > 0));
        gradient->fixed.h = h;
        gradient->fixed.g = g;
        sums[SUM_OF_G] += g;
        sums[SUM_OF_H] += h;
        sums[SUM_OF_MAGNITUDES] += g < 0 ? -g : g;
        sums[SUM_OF_SQUARES] += (int64_t)(g >> LOW_GRADIENT_BITS) * (g >> LOW_GRADIENT_BITS);
    }
    atomic_add_each_together(pass->totals->sums, sums, GRADIENT_SUMS);
}

typedef struct MarginUpdate {
    const Gradient *gradients;
    const double *values; /* for each grown node */
    double *margins;
} MarginUpdate;

/* Each row's leaf is known, so no tree is walked. */
PORTABLE void add_leaf_values(const MarginUpdate *update, size_t row)
{
    update->margins[row] += update->values[update->gradients[row].leaf];
}

#define MAX_MEMBERS 20

/* The margins of an ensemble. Member m holds out the part `last_part - m`, if any do. */
typedef struct Blend {
    const double *members[MAX_MEMBERS];
    uint32_t member_count;
    bool holds_out;
    uint32_t last_part;
    size_t rows;
    const uint8_t *parts;
    double *mean;
    double *held_out; /* of the member that has not seen the row, or else the mean */
} Blend;

PORTABLE void blend_margins(const Blend *blend, size_t item)
{
    double sum = 0;
    for (uint32_t member = 0; member < blend->member_count; member++)
        sum += blend->members[member][item];
    blend->mean[item] = sum / blend->member_count;
    if (!blend->holds_out)
        return;
    uint32_t member =
        blend->last_part - blend->parts[item < blend->rows ? item : item % blend->rows];
    blend->held_out[item] =
        member < blend->member_count ? blend->members[member][item] : blend->mean[item];
}

/*
 * The absolute and quantile losses have no useful second derivative, so a leaf's value is instead a
 * quantile of its rows' residuals. The Hessians stand for the rows' weights.
 */
typedef struct Quantiles {
    Targets targets;
    const Gradient *gradients;
    const uint32_t *pruned_to; /* for each grown node, its leaf; NULL if there is one */
    double share;
    double *residuals;
    uint32_t *leaves;
    const uint64_t *keys;
    const uint32_t *order;
    Sum *weight_before; /* for each place and the end */
    double *quantiles;
} Quantiles;

PORTABLE void compute_residual(const Quantiles *quantiles, size_t row)
{
    quantiles->residuals[row] = quantiles->targets.labels[row] - quantiles->targets.margins[row];
    quantiles->leaves[row] =
        quantiles->pruned_to ? quantiles->pruned_to[quantiles->gradients[row].leaf] : 0;
}

PORTABLE void weigh_residual(const Quantiles *quantiles, size_t place)
{
    Sum weight = {0, place ? quantiles->gradients[quantiles->order[place - 1]].fixed.h : 0};
    quantiles->weight_before[place] = weight;
}

PORTABLE double residual_reaching(const Quantiles *quantiles, uint32_t low, uint32_t high,
                                  int64_t weight)
{
    BISECT(low, high - 1, middle, quantiles->weight_before[middle + 1].h < weight);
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
