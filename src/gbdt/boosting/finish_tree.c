/* Turns a grown tree into one of the model: prunes it, and gives its leaves their values. */
#include "gbdt/binning/order.h"
#include "gbdt/boosting/booster.h"

/*
 * Removes the splits that gain less than gamma, from the leaves up. Returns how many nodes stay.
 * `pruned_to` gets each node's own number if it stays, or else that of the leaf that replaces it.
 */
static uint32_t prune(GrownTree grown, double gamma, uint32_t *pruned_to)
{
    GrownNode *nodes = grown.nodes;
    uint32_t count = 1;
    for (GrownNode *node = nodes + grown.count; node-- != nodes;) {
        if (node->left && !nodes[node->left].left && !nodes[node->left + 1].left &&
            node->split.gain < gamma)
            node->left = 0;
        count += node->left ? 2 : 0;
    }
    for (uint32_t i = 0; i < grown.count; i++)
        pruned_to[i] = i == 0 || nodes[nodes[i].parent].left ? i : pruned_to[nodes[i].parent];
    return count;
}

bool residual_quantiles(Booster *booster, const uint32_t *pruned_to, uint32_t node_count,
                        double *quantiles)
{
    Workspace *device = booster->set->device;
    const Model *model = booster->set->model;
    size_t rows = booster->own.targets.rows;
    Quantiles work = {
        .targets = booster->own.targets,
        .gradients = booster->gradient_pass.gradients,
        .pruned_to = pruned_to ? UPLOAD(device, uint32_t, pruned_to, node_count) : NULL,
        .share = model->objective->loss == LOSS_QUANTILE ? model->objective_parameter : 0.5,
        .residuals = ALLOCATE(device, double, rows),
        .leaves = ALLOCATE(device, uint32_t, rows),
        .weight_before = ALLOCATE(device, Sum, rows + 1),
        .quantiles = ALLOCATE(device, double, node_count)};
    Ordering ordering = {work.residuals, 1, work.leaves, .group_count = node_count};
    if (!monitor_running(booster->set->monitor) ||
        !RUN_PASS(device, compute_residual, &work, rows) || !order_items(device, &ordering, rows))
        return false;
    work.keys = ordering.keys;
    work.order = ordering.order;
    bool done = RUN_PASS(device, weigh_residual, &work, rows + 1) &&
                workspace_accumulate_pairs(device, &work.weight_before->g, rows + 1) &&
                RUN_PASS(device, find_quantile, &work, node_count) &&
                workspace_copy(device, quantiles, work.quantiles, node_count * sizeof *quantiles);
    RELEASE(device, work.pruned_to, work.residuals, work.leaves, work.weight_before, work.quantiles,
            work.keys, work.order);
    return done;
}

static double clamped(const GrownNode *node, double weight)
{
    return LESSER(GREATER(weight, node->lower), node->upper);
}

/*
 * Enforces the monotone constraints on leaves that are quantiles. Those are on another scale than
 * the weights that the tree was grown with, so the bounds are worked out again.
 */
static void keep_monotone(GrownTree grown, double *weights)
{
    GrownNode *nodes = grown.nodes;
    nodes->lower = -INFINITY;
    nodes->upper = INFINITY;
    for (uint32_t i = grown.count; i--;)
        if (nodes[i].left) {
            double share = (double)nodes[nodes[i].left].sum.h / (double)nodes[i].sum.h;
            weights[i] = share * weights[nodes[i].left] + (1 - share) * weights[nodes[i].left + 1];
        }
    for (uint32_t i = 0; i < grown.count; i++) {
        const GrownNode *node = &nodes[i];
        weights[i] = clamped(node, weights[i]);
        for (uint32_t side = 0; node->left && side < 2; side++) {
            double middle =
                (clamped(node, weights[node->left]) + clamped(node, weights[node->left + 1])) / 2;
            int sign = side ? node->split.direction : -node->split.direction;
            nodes[node->left + side].lower = sign > 0 ? middle : node->lower;
            nodes[node->left + side].upper = sign < 0 ? middle : node->upper;
        }
    }
}

static bool describe_split(Booster *booster, const Split *split, uint32_t output, TreeNode *node)
{
    const Features *features = &booster->set->features;
    SplitCondition condition = {.threshold.kind = NODE_CATEGORY};
    booster->grower->describe(booster->grower, split, &condition);
    node->kind = condition.threshold.kind;
    node->value = condition.threshold.value;
    node->feature =
        booster->set->table->features.features[features->info[condition.feature].source];
    node->missing_right = split->missing_right && node->kind != NODE_LEVEL;
    if (node->kind == NODE_LEVEL)
        node->derived = booster->task.first_derived +
                        derived_place(features, condition.feature - features->own_count, output);
    node->gain = split->gain;
    if (node->kind != NODE_CATEGORY)
        return true;
    for (node->set_words = MAX_SET_WORDS; node->set_words && !condition.set[node->set_words - 1];)
        node->set_words--;
    booster->model_bytes += node->set_words * sizeof(uint32_t);
    return (node->set = UPLOAD(booster->task.tree_memory, uint32_t, condition.set,
                               node->set_words)) != NULL;
}

static bool write_nodes(Booster *booster, const Rules *rules, GrownTree grown,
                        const uint32_t *pruned_to, const double *values, Tree *tree)
{
    TreeNode *node = tree->nodes =
        ALLOCATE_ZEROED(booster->task.tree_memory, TreeNode, tree->node_count);
    for (uint32_t i = 0, next_child = 1; node && i < grown.count; i++) {
        if (pruned_to[i] != i)
            continue;
        *node = (TreeNode){.value = values[i] / booster->task.members,
                           .cover = (double)grown.nodes[i].sum.h * rules->h_unit};
        if (grown.nodes[i].left) {
            node->left = next_child;
            next_child += 2;
            if (!describe_split(booster, &grown.nodes[i].split, tree->output, node))
                return false;
        }
        node++;
    }
    return node != NULL;
}

/*
 * Newton's step for the gamma loss is far too long where the labels are well below the prediction,
 * since the Hessian is then nearly 0. The best step is known, so none may go beyond that.
 */
static double step_of(const Booster *booster, double weight)
{
    double step = booster->task.settings.eta * weight;
    return booster->gradient_pass.loss == LOSS_GAMMA && weight < 0
               ? GREATER(step, -repeatable_log(1 - weight))
               : step;
}

bool finish_tree(Booster *booster, const Rules *rules, GrownTree grown, Tree *tree)
{
    Workspace *device = booster->set->device;
    double *values = workspace_scratch(booster->set->host, &booster->pruning,
                                       grown.count * (sizeof(double) + sizeof(uint32_t)));
    if (!values || (has_too_many_leaves(rules, grown.count) &&
                    !cut_to_max_leaves(booster->set->host, rules, grown)))
        return false;
    uint32_t *pruned_to = (uint32_t *)(values + grown.count);
    tree->node_count = prune(grown, booster->task.settings.gamma, pruned_to);
    if (fits_quantiles(booster->set->model)) {
        if (!residual_quantiles(booster, pruned_to, grown.count, values))
            return false;
        keep_monotone(grown, values);
    }
    for (uint32_t i = 0; i < grown.count; i++) {
        const GrownNode *node = &grown.nodes[i];
        double weight =
            fits_quantiles(booster->set->model) ? values[i] : leaf_weight(rules, node, node->sum);
        values[i] = pruned_to[i] == i ? step_of(booster, weight) + 0.0 : values[pruned_to[i]];
    }
    const Targets *targets = &booster->own.targets;
    double *uploaded = SCRATCH(device, &booster->leaf_values, double, grown.count);
    MarginUpdate update = {booster->gradient_pass.gradients, uploaded,
                           targets->margins + (size_t)tree->output * targets->rows};
    return uploaded && workspace_copy(device, uploaded, values, grown.count * sizeof *values) &&
           RUN_PASS(device, add_leaf_values, &update, targets->rows) &&
           write_nodes(booster, rules, grown, pruned_to, values, tree);
}
