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
 *
 * This file sets the training up: the objective, the base margins, the rules for splits and the
 * grower. After that the input's rows are not needed, and are released.
 */
#include "gbdt/boosting/booster.h"

#include "gbdt/binning/order.h"

/* With a smaller share of its cells present, a table is sparse. */
#define DENSE_SHARE 0.25
#define MAX_BINS_AS_BYTES 4096
#define MIN_PROBABILITY 1e-6
#define MIN_GAIN 1e-6

static const char *next_name(const char **cursor)
{
    const char *name = *cursor;
    *cursor += strlen(name) + 1;
    return name;
}

static const MonotoneConstraint *given_constraints(const Booster *booster)
{
    return (const MonotoneConstraint *)booster->assignment->inputs[GBDT_PREAMBLE].value;
}

static const double *given_class_weights(const Booster *booster)
{
    return (const double *)(given_constraints(booster) + booster->asked->constraint_count);
}

static bool read_class_names(const Booster *booster, ClassNames *names)
{
    const TrainParameters *asked = booster->asked;
    const char *cursor = (const char *)(given_class_weights(booster) + asked->class_weight_count);
    uint32_t count = asked->class_weight_count + asked->class_order_count;
    const char **items = ALLOCATE(booster->host, const char *, count);
    names->positive = asked->has_positive_class ? next_name(&cursor) : NULL;
    for (uint32_t i = 0; items && i < count; i++)
        items[i] = next_name(&cursor);
    names->weighted = (Names){items, asked->class_weight_count};
    names->order = (Names){items + asked->class_weight_count, asked->class_order_count};
    return items != NULL;
}

/* Leaves NULL if all classes count alike. */
static bool weigh_classes_as_asked(Booster *booster, Names weighted, double **weights)
{
    const TrainParameters *asked = booster->asked;
    const Model *model = booster->model;
    const Dataset *training = &booster->training;
    *weights = NULL;
    if (!weighted.count && !asked->balances_classes && asked->scale_pos_weight == 1)
        return true;
    if (!model->classes.count || (asked->scale_pos_weight != 1 && model->output_count > 1))
        return monitor_refuse(
            booster->monitor, SQLSTATE_INVALID_VALUE,
            "class_weight needs classes, and scale_pos_weight two. Weigh rows with weight_column.",
            "these class weights do not suit objective \"%s\"", model->objective->name);
    double *each = *weights = ALLOCATE(booster->host, double, model->classes.count);
    for (uint32_t i = 0; each && i < model->classes.count; i++)
        each[i] = asked->balances_classes && training->class_weights[i] > 0
                      ? training->total_weight / model->classes.count / training->class_weights[i]
                      : 1;
    for (uint32_t i = 0; each && i < weighted.count; i++) {
        int number = class_named(booster->monitor, model, "class_weight", weighted.items[i]);
        if (number < 0)
            return false;
        each[number] = given_class_weights(booster)[i];
    }
    if (each)
        each[1] *= asked->scale_pos_weight;
    return each != NULL;
}

static void start_from_classes(Booster *booster, const double *weights)
{
    Model *model = booster->model;
    const double *totals = booster->training.class_weights;
    uint32_t count = model->classes.count;
    double total = DBL_MIN;
    for (uint32_t i = 0; i < count; i++)
        total += totals[i] * (weights ? weights[i] : 1);
    double logarithms[MAX_CLASSES] = {0};
    double mean = 0;
    for (uint32_t i = 0; i < count; i++) {
        logarithms[i] = repeatable_log(
            GREATER(totals[i] * (weights ? weights[i] : 1) / total, MIN_PROBABILITY));
        mean += logarithms[i] / count;
    }
    for (uint32_t i = 0; i < model->output_count; i++)
        model->base_margins[i] =
            model->output_count > 1 ? logarithms[i] - mean : logarithms[1] - logarithms[0];
    if (model->output_count == 1 && (totals[0] == 0 || totals[1] == 0)) {
        Error notice =
            error_make(SQLSTATE_SUCCESS, "the label \"%s\" has only one class", model->label);
        error_detail(&notice, "The model gives that class to every row.");
        assignment_add_notice(booster->assignment, &notice);
    }
}

static bool start_from_score(Booster *booster, double score)
{
    Model *model = booster->model;
    Link link = model->objective->link;
    if ((link == LINK_LOGIT && !(score > 0 && score < 1)) || (link == LINK_LOG && score < DBL_MIN))
        return monitor_refuse(booster->monitor, SQLSTATE_INVALID_VALUE,
                              link == LINK_LOG ? "Use a number above 0."
                                               : "Use a number above 0 and below 1.",
                              "option \"base_score\" cannot be %s for objective \"%s\"",
                              spell_real(score).text, model->objective->name);
    for (uint32_t i = 0; i < model->output_count; i++)
        model->base_margins[i] = invert_link(link, score);
    return true;
}

/* The margins are all 0 so far. */
static bool choose_base_margins(Booster *booster, const double *class_weights)
{
    Model *model = booster->model;
    if (!isnan(booster->asked->base_score))
        return start_from_score(booster, booster->asked->base_score);
    if (fits_quantiles(model)) {
        Rules unused = {0};
        Sum total;
        return gradients_take(booster, 0, 1, &unused, &total) &&
               residual_quantiles(booster, NULL, 1, model->base_margins);
    }
    if (model->classes.count)
        start_from_classes(booster, class_weights);
    if (model->objective->task != TASK_REGRESSION)
        return true;
    double mean = booster->training.mean;
    if (model->objective->link == LINK_LOGIT)
        mean = LESSER(GREATER(mean, MIN_PROBABILITY), 1 - MIN_PROBABILITY);
    return start_from_score(
        booster, model->objective->link == LINK_LOG && mean < DBL_MIN ? MIN_PROBABILITY : mean);
}

static bool choose_metrics(Booster *booster)
{
    const TrainParameters *asked = booster->asked;
    const Objective *objective = booster->model->objective;
    History *history = &booster->model->history;
    uint32_t count = history->metrics.count = GREATER(asked->metric_count, 1);
    Spelling *names = ALLOCATE(booster->host, Spelling, count);
    history->metrics.items = ALLOCATE(booster->host, const char *, count);
    history->values = ALLOCATE(booster->host, double, 2 * (size_t)count * asked->rounds);
    if (!names || !history->metrics.items || !history->values)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        booster->metrics[i] =
            asked->metric_count ? asked->metrics[i] : (Metric){objective->metric, 0};
        names[i] = metric_name(booster->metrics[i]);
        history->metrics.items[i] = names[i].text;
        if (!metric_suits(booster->metrics[i].kind, objective)) {
            Error error =
                error_make(SQLSTATE_INVALID_VALUE, "metric \"%s\" does not suit objective \"%s\"",
                           names[i].text, objective->name);
            error_hint(&error, "Its usual metric is \"%s\".", metric_names[objective->metric]);
            return monitor_fail(booster->monitor, &error);
        }
    }
    return true;
}

static bool load_training(Booster *booster)
{
    Assignment *assignment = booster->assignment;
    Model *model = booster->model;
    Dataset *training = &booster->training;
    ClassNames names;
    double *class_weights;
    Value *labels = dataset_read_column(assignment, training, booster->asked->roles.label);
    model->rows = training->input->rows;
    model->objective_parameter = booster->asked->objective_parameter;
    return labels && read_class_names(booster, &names) &&
           choose_classes(assignment, &names, labels, model->rows, model) &&
           choose_metrics(booster) &&
           dataset_load_targets(assignment, training, model, booster->asked->roles, labels) &&
           weigh_classes_as_asked(booster, names.weighted, &class_weights) &&
           (model->base_margins = ALLOCATE_ZEROED(booster->host, double, model->output_count)) &&
           dataset_reset_margins(training, model) && gradients_open(booster, class_weights) &&
           choose_base_margins(booster, class_weights) && dataset_reset_margins(training, model);
}

static bool load_validation(Booster *booster)
{
    Dataset *validation = &booster->validation;
    *validation = (Dataset){.name = "validation rows",
                            .input = &booster->assignment->inputs[GBDT_VALIDATION]};
    Value *labels =
        dataset_read_column(booster->assignment, validation, booster->asked->roles.label);
    return labels &&
           dataset_load_targets(booster->assignment, validation, booster->model,
                                booster->asked->roles, labels) &&
           dataset_reset_margins(validation, booster->model) &&
           table_upload(booster->assignment, booster->table, GBDT_VALIDATION, &validation->values);
}

/* Returns NULL for a column that was left out, or a position beyond the last. */
static const Field *constrained_field(const Table *table, const MonotoneConstraint *constraint)
{
    const Model *model = &table->model;
    if (constraint->column == BY_POSITION)
        return constraint->element < model_feature_count(model)
                   ? model_field_of(model, constraint->element)
                   : NULL;
    for (uint32_t i = 0; i < model->field_count; i++)
        if (table->field_columns[i] == (int)constraint->column)
            return &model->fields[i];
    return NULL;
}

static bool constrain(Booster *booster, const MonotoneConstraint *constraint,
                      FeatureInfo *feature_info)
{
    const Field *field = constrained_field(booster->table, constraint);
    if (!field && constraint->column == BY_POSITION)
        return monitor_refuse(booster->monitor, SQLSTATE_INVALID_VALUE,
                              "Give them by name, as in {\"rooms\": 1}.",
                              "there are more monotone constraints than the %u features",
                              model_feature_count(booster->model));
    if (!field || constraint->direction == 0)
        return true;
    if (field_is_categorical(field->kind))
        return monitor_refuse(booster->monitor, SQLSTATE_INVALID_VALUE,
                              "Cast it to a number in a view, or give it no constraint.",
                              "\"%s\" is a category, which cannot be monotone", field->name);
    bool is_whole = constraint->element == WHOLE_FIELD;
    uint32_t element =
        is_whole ? 0 : constraint->element - (constraint->column == BY_POSITION ? field->first : 0);
    if (element >= field->width && field->kind != FIELD_SPARSE)
        return monitor_refuse(booster->monitor, SQLSTATE_INVALID_VALUE,
                              "Check option \"monotone_constraints\".", "\"%s\" has no element %u",
                              field->name, element + 1);
    const UsedFeatures *used = &booster->table->features;
    uint32_t end = field->first + (is_whole ? field->width : element + 1);
    for (uint32_t feature = first_not_below(used->features, used->count, field->first + element);
         feature < used->count && used->features[feature] < end; feature++)
        feature_info[feature].direction = (int8_t)constraint->direction;
    booster->rules.is_bounded = true;
    return true;
}

static bool make_rules(Booster *booster, FeatureInfo *feature_info)
{
    const TrainParameters *asked = booster->asked;
    const Dataset *training = &booster->training;
    const UsedFeatures *used = &booster->table->features;
    for (uint32_t feature = 0; feature < used->count; feature++) {
        const Field *field = table_field(booster->table, feature);
        feature_info[feature] =
            (FeatureInfo){0, field_is_categorical(field->kind), field->categories.count};
    }
    for (uint32_t i = 0; i < asked->constraint_count; i++)
        if (!constrain(booster, given_constraints(booster) + i, feature_info))
            return false;

    /*
     * XGBoost ignores gains below 1e-6, and so learns nothing from very small labels or weights.
     * Here that limit shrinks with their scale.
     */
    double scale = training->total_weight / training->targets.rows *
                   (booster->model->objective->loss == LOSS_SQUARED ? training->variance : 1);
    Rules *rules = &booster->rules;
    *rules =
        (Rules){.lambda = asked->lambda,
                .alpha = asked->alpha,
                .least_gain = MIN_GAIN * LESSER(100 * scale, 1),
                .is_bounded = rules->is_bounded || asked->max_delta_step > 0,
                .feature_info = UPLOAD(booster->device, FeatureInfo, feature_info, used->count),
                .feature_count = used->count,
                .max_cat_to_onehot = asked->max_cat_to_onehot,
                .max_cat_threshold = asked->max_cat_threshold};
    for (uint32_t stage = 0, count = used->count; stage < SAMPLING_STAGES; stage++)
        rules->sampled[stage] = count =
            GREATER((uint32_t)(asked->column_shares[stage] * count + 1e-9), 1);
    return rules->feature_info != NULL;
}

static bool make_grower(Booster *booster, const FeatureInfo *feature_info, uint64_t present)
{
    const TrainParameters *asked = booster->asked;
    const Dataset *training = &booster->training;
    uint32_t features = booster->table->features.count;
    assignment_set_detail(booster->assignment, "values", present);
    double dense_from = DENSE_SHARE * features * training->targets.rows;
    bool is_exact =
        asked->method == TREE_EXACT || (asked->method == TREE_AUTO && (double)present < dense_from);
    /* Plain columns already take memory for their NULLs, so they count as dense here. */
    bool has_bytes = !is_exact && asked->max_bin <= MAX_BINS_AS_BYTES &&
                     (double)(present + (uint64_t)training->values.scalar_count *
                                            training->targets.rows) >= dense_from;
    assignment_set_method(booster->assignment,
                          booster->model->method = is_exact ? "exact" : "hist");
    if (!has_bytes && present > MAX_ENTRIES)
        return monitor_refuse(
            booster->monitor, SQLSTATE_LIMIT_EXCEEDED,
            "Use tree_method \"hist\" with a max_bin of at most 4096, or part of the table.",
            "sorted lists cannot hold more than %d values", MAX_ENTRIES);
    /* A multiple of 256 would need one more column of bytes for its last few bins. */
    uint32_t bins = asked->max_bin % 256 ? asked->max_bin : asked->max_bin / 256 * COLUMN_CUTS + 1;
    if (!is_exact &&
        !cuts_find(booster->host, training, feature_info, features, present, bins, &booster->cuts))
        return false;
    /* As in XGBoost, `exact` grows past a poor split and prunes afterwards, and `hist` stops. */
    if (!is_exact)
        booster->rules.least_gain = GREATER(booster->rules.least_gain, asked->gamma);
    GrowerSetup setup = {booster->assignment,
                         booster->table,
                         training,
                         booster->rules.feature_info,
                         is_exact ? NULL : &booster->cuts,
                         booster->gradient_pass.gradients,
                         asked->max_depth};
    BinnedMatrix binned;
    if (has_bytes && !bin_dataset(booster->host, booster->table, training, &booster->cuts,
                                  booster->rules.feature_info, &binned))
        return false;
    booster->grower =
        has_bytes ? histogram_grower(&setup, &binned) : list_grower(&setup, asked->compression);
    return booster->grower != NULL;
}

bool booster_open(Booster *booster)
{
    Input *input = &booster->assignment->inputs[GBDT_ROWS];
    booster->training = (Dataset){.name = "training rows", .input = input};
    FeatureInfo *feature_info =
        ALLOCATE_ZEROED(booster->host, FeatureInfo, booster->table->features.count);
    Values *values = &booster->training.values;
    uint64_t present;
    if (!feature_info || !table_upload(booster->assignment, booster->table, GBDT_ROWS, values) ||
        !count_present(input, values, &present) || !load_training(booster) ||
        (booster->assignment->inputs[GBDT_VALIDATION].shape && !load_validation(booster)) ||
        !make_rules(booster, feature_info) || !make_grower(booster, feature_info, present))
        return false;
    values_release(booster->device, values);
    input_release(input);
    return workspace_finish(booster->device);
}
