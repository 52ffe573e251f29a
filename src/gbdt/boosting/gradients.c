/*
 * Computes the gradients and Hessians for one tree, and samples its rows.
 *
 * Floating-point sums depend on their order, which threads do not keep. So one pass computes each
 * row's pair as float32 and finds the largest, and a second scales them by a power of two and
 * rounds them to 32-bit integers. Their 64-bit sums are then exact in any order, and a histogram
 * can be subtracted from another without error. The scale is chosen anew for each tree, because
 * gradients shrink as the model improves.
 *
 * Row sampling is that of stochastic gradient boosting (Friedman, 2002). A row is kept if a hash of
 * its number and the tree's seed is below a bound. The others get a gradient and a Hessian of zero,
 * so they add nothing to any sum, but they still follow the splits and have their margins updated.
 * Features are sampled in split.h.
 */
#include "gbdt/binning/order.h"
#include "gbdt/boosting/booster.h"

/*
 * The largest gradient gets at most MAX_BITS. Within that, the scale aims to give a typical
 * gradient, judged by the last tree, the precision of a float32. More bits would only make the
 * GPU's 32-bit cells overflow more often.
 */
#define MAX_BITS 30
#define TYPICAL_G_BITS 24
#define TYPICAL_H_BITS 23

bool gradients_open(Booster *booster)
{
    const double *class_weights = booster->set->class_weights;
    Workspace *device = booster->set->device;
    const Model *model = booster->set->model;
    const Dataset *training = &booster->own;
    size_t rows = training->targets.rows;
    Loss loss = model->objective->loss;
    booster->gradient_pass = (GradientPass){
        .targets = training->targets,
        .loss = loss,
        .class_weights =
            class_weights ? UPLOAD(device, double, class_weights, model->classes.count) : NULL,
        .normalizers = loss == LOSS_SOFTMAX ? ALLOCATE(device, double, rows) : NULL,
        .groups = training->groups.of_row,
        .group_factors = ALLOCATE(device, double, training->groups.count),
        .gradients = ALLOCATE(device, Gradient, rows),
        .totals = ALLOCATE(device, GradientTotals, 1)};
    return monitor_running(booster->set->monitor);
}

/* A count of rows has this many bits to spare, so that it seldom overflows to a small number. */
#define SPARE_COUNT_BITS 3

void gradients_begin_task(Booster *booster)
{
    const Model *model = booster->set->model;
    const Hyperparameters *settings = &booster->task.settings;
    GradientPass *pass = &booster->gradient_pass;
    booster->g_bits = booster->h_bits = MAX_BITS;
    pass->selection = booster->task.rows;
    pass->parameter = pass->loss == LOSS_POISSON ? repeatable_exp(settings->max_delta_step)
                                                 : model->objective_parameter;
    /* Equal Hessians tell the number of rows as they are. */
    bool are_equal =
        (pass->loss == LOSS_SQUARED || fits_quantiles(model)) && !pass->targets.weights;
    uint32_t least_rows = (uint32_t)settings->min_data_in_leaf;
    pass->count_mask =
        least_rows > 1 && !are_equal ? (1 << (bit_length(least_rows) + SPARE_COUNT_BITS)) - 1 : 0;
}

static bool sum_ranking_pairs(Booster *booster)
{
    Workspace *device = booster->set->device;
    const Dataset *training = &booster->own;
    Ranking ranking = {.top = booster->set->asked->paired_ranks,
                       .weighs_by_ndcg = booster->gradient_pass.loss == LOSS_NDCG,
                       .gradients = booster->gradient_pass.gradients,
                       .lambda_sums = ALLOCATE(device, double, training->targets.rows),
                       .results = booster->gradient_pass.group_factors};
    bool done = ranking.lambda_sums && dataset_rank(training, &ranking) &&
                RUN_PASS(device, sum_pairs, &ranking, training->targets.rows) &&
                RUN_PASS(device, scale_groups, &ranking, training->groups.count);
    RELEASE(device, ranking.lambda_sums, ranking.order);
    return done;
}

bool gradients_begin_round(Booster *booster)
{
    const GradientPass *gradient_pass = &booster->gradient_pass;
    if (booster->set->model->objective->task == TASK_RANKING)
        return sum_ranking_pairs(booster);
    return !gradient_pass->normalizers || RUN_PASS(booster->set->device, compute_normalizer,
                                                   gradient_pass, gradient_pass->targets.rows);
}

/* A power of two, so that whole numbers and halves stay exact. */
static double scale_for(uint64_t largest_bits, int bits)
{
    return ldexp(1, bits - ((int)(largest_bits >> 23) - 126));
}

static int bits_for_next(int bits, int64_t magnitude, double rows, int typical_bits)
{
    int wanted = bits + typical_bits - bit_length((uint64_t)((double)magnitude / rows) + 1);
    return LESSER(GREATER(wanted, typical_bits), MAX_BITS);
}

bool gradients_take(Booster *booster, uint32_t output, double share, Rules *rules, Sum *total)
{
    Workspace *device = booster->set->device;
    GradientPass *gradient_pass = &booster->gradient_pass;
    size_t rows = gradient_pass->targets.rows;
    gradient_pass->output = output;
    gradient_pass->seed = ~rules->seed;
    gradient_pass->draws_below = draws_for_share(share);
    GradientTotals totals;
    if (!workspace_zero(device, gradient_pass->totals, sizeof totals) ||
        !RUN_PASS(device, compute_gradients, gradient_pass, rows) ||
        !workspace_copy(device, &totals, gradient_pass->totals, sizeof totals))
        return false;
    if (GREATER(totals.largest_g, totals.largest_h) >= bits_of_float(INFINITY))
        return monitor_refuse(
            booster->set->monitor, SQLSTATE_OUT_OF_RANGE,
            "Lower eta, raise lambda, set max_delta_step, or scale the labels and weights down.",
            "the gradients overflowed in round %u", booster->round + 1);
    gradient_pass->g_scale = scale_for(totals.largest_g, booster->g_bits);
    gradient_pass->h_scale = scale_for(totals.largest_h, booster->h_bits);
    if (!RUN_PASS(device, quantize_gradients, gradient_pass, rows) ||
        !workspace_copy(device, &totals, gradient_pass->totals, sizeof totals))
        return false;
    *total = (Sum){totals.sums[SUM_OF_G], totals.sums[SUM_OF_H]};
    booster->g_bits = bits_for_next(booster->g_bits, totals.sums[SUM_OF_MAGNITUDES],
                                    share * (double)rows, TYPICAL_G_BITS);
    booster->h_bits =
        gradient_pass->count_mask
            ? MAX_BITS
            : bits_for_next(booster->h_bits, total->h, share * (double)rows, TYPICAL_H_BITS);
    rules->g_unit = 1 / gradient_pass->g_scale;
    rules->h_unit = 1 / gradient_pass->h_scale;
    rules->key_scale = gradient_pass->g_scale * gradient_pass->g_scale * rules->h_unit;
    rules->least_h = (int64_t)LESSER(
        GREATER(ceil(booster->task.settings.min_child_weight * gradient_pass->h_scale), 1), 0x1p62);
    /* What a split at random gains on average is the gradients' squares over the Hessians. XGBoost
     * has no such cost. */
    double squares = ldexp((double)totals.sums[SUM_OF_SQUARES], 2 * LOW_GRADIENT_BITS);
    if (booster->set->asked->rounds == 0)
        rules->category_cost = squares / (double)GREATER(total->h, 1) / rules->key_scale;
    rules->count_mask = gradient_pass->count_mask;
    int32_t largest_h = fixed_hessian(gradient_pass, float_of_bits(totals.largest_h), 1);
    rules->ample_h = rules->least_rows > 1 ? (int64_t)rules->least_rows * largest_h : 0;
    return true;
}
