/*
 * Gradient boosting of decision trees, with the second-order objective of Chen and Guestrin,
 * "XGBoost: A Scalable Tree Boosting System" (2016).
 *
 * A row's margin is the model's raw prediction for it: a base margin, plus one leaf value from each
 * tree. The objective's link turns that into a value or a probability. Each round adds a tree for
 * each output:
 *
 * 1. gradients.c computes the gradient and the Hessian of each row's loss at its margin.
 * 2. A grower builds a tree level by level, giving each node the split with the greatest gain
 *    (split.h). It works from histograms (grow_histograms.c) or sorted lists (grow_lists.c).
 * 3. finish_tree.c prunes the tree, shrinks its leaf values by eta, and adds them to the margins.
 *
 * Gradients are rounded to integers before they are summed, ties have fixed rules, and random
 * choices are hashes of the seed. So the model has the same bytes on every device and with any
 * number of threads.
 */
#include "gbdt/boosting/booster.h"

#define MIN_GAIN 1e-6
#define BYTES_PER_NODE 23 /* halfway between a leaf's and a split's */

static size_t levels_per_output(const TrainingSet *set)
{
    return (size_t)derived_count(&set->features) * set->training.targets.rows;
}

bool booster_open(Booster *booster, const TrainingSet *set, bool is_first)
{
    const Targets *targets = &set->training.targets;
    *booster =
        (Booster){set, is_first ? set->grower : set->grower->fork(set->grower), set->training,
                  .levels = ALLOCATE(set->device, uint8_t,
                                     levels_per_output(set) * set->features.level_outputs)};
    booster->own.targets.margins =
        ALLOCATE(set->device, double, (size_t)targets->rows * targets->output_count);
    return gradients_open(booster);
}

void booster_begin(Booster *booster, const BoosterTask *task)
{
    const TrainingSet *set = booster->set;
    const Dataset *training = &set->training;
    const Hyperparameters *settings = &task->settings;
    booster->task = *task;
    booster->round = booster->model_bytes = 0;
    gradients_begin_task(booster);

    /*
     * XGBoost ignores gains below 1e-6, and so learns nothing from very small labels or weights.
     * Here that limit shrinks with their scale.
     */
    double scale = training->total_weight / training->targets.rows *
                   (set->model->objective->loss == LOSS_SQUARED ? training->variance : 1);
    Rules *rules = &booster->rules;
    *rules = set->rules;
    rules->least_gain = MIN_GAIN * LESSER(100 * scale, 1);
    /* As in XGBoost, `exact` grows past a poor split and prunes afterwards, and `hist` stops. */
    if (set->cuts.first)
        rules->least_gain = GREATER(rules->least_gain, settings->gamma);
    rules->lambda = settings->lambda;
    rules->alpha = settings->alpha;
    rules->is_bounded |= settings->max_delta_step > 0;
    rules->max_depth = (uint32_t)settings->max_depth;
    rules->max_leaves = (uint32_t)settings->max_leaves;
    rules->least_rows = (uint32_t)settings->min_data_in_leaf;
    for (uint32_t stage = 0, count = rules->feature_count; stage < SAMPLING_STAGES; stage++)
        rules->sampled[stage] = count =
            GREATER((uint32_t)(settings->column_shares[stage] * count + 1e-9), 1);
}

static bool load_levels(Booster *booster, uint32_t output)
{
    const TrainingSet *set = booster->set;
    bool is_loaded = set->features.level_outputs == 1 && (booster->round > 0 || output > 0);
    return is_loaded || derived_count(&set->features) == 0 ||
           booster->grower->set_levels(booster->grower,
                                       booster->levels + output * levels_per_output(set));
}

static bool grow_tree(Booster *booster, uint32_t output, Tree *tree)
{
    const BoosterTask *task = &booster->task;
    const Hyperparameters *settings = &task->settings;
    Rules rules = booster->rules;
    uint64_t turn = (uint64_t)booster->round * task->members + task->member;
    rules.seed = random_bits(task->seed, turn * booster->set->model->output_count + output);
    Sum total;
    if (!load_levels(booster, output) ||
        !gradients_take(booster, output, settings->subsample, &rules, &total))
        return false;
    double bound = settings->max_delta_step > 0 ? settings->max_delta_step : INFINITY;
    GrownNode root = node_make(&rules, total, -bound, bound, 0);
    GrownTree grown;
    tree->output = output;
    if (!booster->grower->grow(booster->grower, &rules, booster->gradient_pass.gradients, &root,
                               &grown) ||
        !finish_tree(booster, &rules, grown, tree))
        return false;
    booster->model_bytes += (size_t)tree->node_count * BYTES_PER_NODE;
    return true;
}

bool booster_run_round(Booster *booster, Tree *trees)
{
    bool done = gradients_begin_round(booster);
    for (uint32_t output = 0; done && output < booster->set->model->output_count; output++)
        done = grow_tree(booster, output, &trees[output]);
    booster->round++;
    return done;
}
