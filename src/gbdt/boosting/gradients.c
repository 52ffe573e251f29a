/* From margins to gradients in fixed point. */
#include "gbdt/binning/order.h"
#include "gbdt/boosting/booster.h"

/*
 * The largest gradient gets at most MOST_BITS, and a typical one of the last tree at least these,
 * which is a float32's precision. More would only make the GPU's 32-bit cells overflow more often.
 */
#define MOST_BITS 30
#define TYPICAL_G_BITS 24
#define TYPICAL_H_BITS 23

bool gradients_open(Booster *booster, const double *class_weights)
{
    Workspace *device = booster->device;
    const Model *model = booster->model;
    const Dataset *training = &booster->training;
    size_t rows = training->targets.rows;
    Loss loss = model->objective->loss;
    booster->g_bits = booster->h_bits = MOST_BITS;
    booster->slopes = (Slopes){
        .targets = training->targets,
        .loss = loss,
        .parameter = loss == LOSS_POISSON ? repeatable_exp(booster->asked->max_delta_step)
                                          : model->objective_parameter,
        .class_weights =
            class_weights ? UPLOAD(device, double, class_weights, model->classes.count) : NULL,
        .normalizers = loss == LOSS_SOFTMAX ? ALLOCATE(device, double, rows) : NULL,
        .groups = training->groups.of_row,
        .group_factors = ALLOCATE(device, double, training->groups.count),
        .gradients = ALLOCATE(device, Gradient, rows),
        .tally = ALLOCATE(device, GradientTally, 1)};
    return monitor_running(booster->monitor);
}

static bool sum_ranking_pairs(Booster *booster)
{
    Workspace *device = booster->device;
    const Dataset *training = &booster->training;
    Ranking ranking = {.top = booster->asked->paired_ranks,
                       .weighs_by_ndcg = booster->slopes.loss == LOSS_NDCG,
                       .gradients = booster->slopes.gradients,
                       .pulls = ALLOCATE(device, double, training->targets.rows),
                       .results = booster->slopes.group_factors};
    bool done = ranking.pulls && dataset_rank(training, &ranking) &&
                RUN_PASS(device, sum_pairs, &ranking, training->targets.rows) &&
                RUN_PASS(device, scale_groups, &ranking, training->groups.count);
    RELEASE(device, ranking.pulls, ranking.order);
    return done;
}

bool gradients_begin_round(Booster *booster)
{
    const Slopes *slopes = &booster->slopes;
    if (booster->model->objective->purpose == FOR_RANKING)
        return sum_ranking_pairs(booster);
    return !slopes->normalizers ||
           RUN_PASS(booster->device, take_normalizer, slopes, slopes->targets.rows);
}

/* A power of two, so that whole numbers and halves stay exact. */
static double scale_for(uint64_t largest_bits, int bits)
{
    return ldexp(1, bits - ((int)(largest_bits >> 23) - 126));
}

static int bits_for_next(int bits, int64_t magnitude, double rows, int typical_bits)
{
    int wanted = bits + typical_bits - bit_length((uint64_t)((double)magnitude / rows) + 1);
    return LESSER(GREATER(wanted, typical_bits), MOST_BITS);
}

bool gradients_take(Booster *booster, uint32_t output, double share, Rules *rules, Sum *total)
{
    Workspace *device = booster->device;
    Slopes *slopes = &booster->slopes;
    size_t rows = slopes->targets.rows;
    slopes->output = output;
    slopes->seed = ~rules->seed;
    slopes->draws_below = draws_for_share(share);
    GradientTally tally;
    if (!workspace_zero(device, slopes->tally, sizeof tally) ||
        !RUN_PASS(device, take_slopes, slopes, rows) ||
        !workspace_copy(device, &tally, slopes->tally, sizeof tally))
        return false;
    if (GREATER(tally.largest_g, tally.largest_h) >= bits_of_float(INFINITY))
        return monitor_refuse(
            booster->monitor, SQLSTATE_OUT_OF_RANGE,
            "Lower eta, raise lambda, set max_delta_step, or scale the labels and weights down.",
            "the gradients overflowed at tree %u", booster->model->tree_count + 1);
    slopes->g_scale = scale_for(tally.largest_g, booster->g_bits);
    slopes->h_scale = scale_for(tally.largest_h, booster->h_bits);
    if (!RUN_PASS(device, fix_slopes, slopes, rows) ||
        !workspace_copy(device, &tally, slopes->tally, sizeof tally))
        return false;
    booster->g_bits =
        bits_for_next(booster->g_bits, tally.g_magnitude, share * (double)rows, TYPICAL_G_BITS);
    booster->h_bits =
        bits_for_next(booster->h_bits, tally.total.h, share * (double)rows, TYPICAL_H_BITS);
    rules->g_unit = 1 / slopes->g_scale;
    rules->h_unit = 1 / slopes->h_scale;
    rules->key_scale = slopes->g_scale * slopes->g_scale * rules->h_unit;
    rules->least_h = (int64_t)LESSER(
        GREATER(ceil(booster->asked->min_child_weight * slopes->h_scale), 1), 0x1p62);
    *total = tally.total;
    return true;
}
