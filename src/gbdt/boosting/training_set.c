/*
 * Sets training up: the objective, the labels and weights, the features and the grower. After that
 * the input's rows are not needed, and are released.
 */
#include "gbdt/boosting/training_set.h"

#include "gbdt/binning/order.h"

/* With a smaller share of its cells present, a table is sparse. */
#define DENSE_SHARE 0.25
#define MAX_BINS_AS_BYTES 4096

/* Finer bins cost time and seldom harm, so tuning takes them unless the table is large. */
#define USUAL_BINS 256
#define FINE_BINS 1024
#define FINELY_BINNED_VALUES 1000000

static const char *next_name(const char **cursor)
{
    const char *name = *cursor;
    *cursor += strlen(name) + 1;
    return name;
}

static const MonotoneConstraint *given_constraints(const TrainingSet *set)
{
    return (const MonotoneConstraint *)set->assignment->inputs[GBDT_PREAMBLE].value;
}

static const double *given_class_weights(const TrainingSet *set)
{
    return (const double *)(given_constraints(set) + set->asked->constraint_count);
}

static bool read_class_names(const TrainingSet *set, ClassNames *names)
{
    const TrainParameters *asked = set->asked;
    const char *cursor = (const char *)(given_class_weights(set) + asked->class_weight_count);
    uint32_t count = asked->class_weight_count + asked->class_order_count;
    const char **items = ALLOCATE(set->host, const char *, count);
    names->positive = asked->has_positive_class ? next_name(&cursor) : NULL;
    for (uint32_t i = 0; items && i < count; i++)
        items[i] = next_name(&cursor);
    names->weighted = (Names){items, asked->class_weight_count};
    names->order = (Names){items + asked->class_weight_count, asked->class_order_count};
    return items != NULL;
}

static bool weigh_classes_as_asked(TrainingSet *set, Names weighted)
{
    const TrainParameters *asked = set->asked;
    const Model *model = set->model;
    const Dataset *training = &set->training;
    if (!weighted.count && !asked->balances_classes && asked->scale_pos_weight == 1)
        return true;
    if (!model->classes.count || (asked->scale_pos_weight != 1 && model->output_count > 1))
        return monitor_refuse(
            set->monitor, SQLSTATE_INVALID_VALUE,
            "class_weight needs classes, and scale_pos_weight two. Weigh rows with weight_column.",
            "these class weights do not suit objective \"%s\"", model->objective->name);
    double *each = set->class_weights = ALLOCATE(set->host, double, model->classes.count);
    for (uint32_t i = 0; each && i < model->classes.count; i++)
        each[i] = asked->balances_classes && training->class_weights[i] > 0
                      ? training->total_weight / model->classes.count / training->class_weights[i]
                      : 1;
    for (uint32_t i = 0; each && i < weighted.count; i++) {
        int number = class_named(set->monitor, model, "class_weight", weighted.items[i]);
        if (number < 0)
            return false;
        each[number] = given_class_weights(set)[i];
    }
    if (each)
        each[1] *= asked->scale_pos_weight;
    return each != NULL;
}

static bool choose_metrics(TrainingSet *set)
{
    const TrainParameters *asked = set->asked;
    const Objective *objective = set->model->objective;
    uint32_t count = set->metric_names.count = GREATER(asked->metric_count, 1);
    Spelling *names = ALLOCATE(set->host, Spelling, count);
    set->metric_names.items = ALLOCATE(set->host, const char *, count);
    if (!names || !set->metric_names.items)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        set->metrics[i] = asked->metric_count ? asked->metrics[i] : (Metric){objective->metric, 0};
        names[i] = metric_name(set->metrics[i]);
        set->metric_names.items[i] = names[i].text;
        if (!metric_suits(set->metrics[i].kind, objective)) {
            Error error =
                error_make(SQLSTATE_INVALID_VALUE, "metric \"%s\" does not suit objective \"%s\"",
                           names[i].text, objective->name);
            error_hint(&error, "Its usual metric is \"%s\".", metric_names[objective->metric]);
            return monitor_fail(set->monitor, &error);
        }
    }
    return true;
}

/* A model that is being updated gives the margins that training starts from. */
static bool start_margins(TrainingSet *set, Dataset *dataset)
{
    const Model *model = set->model;
    dataset->targets.rows = dataset->input->rows;
    dataset->targets.output_count = model->output_count;
    return !set->asked->updates ||
           (dataset_reset_margins(dataset, model) &&
            dataset_add_trees(dataset, set->host, set->table, model->trees, model->tree_count));
}

static void notice_single_class(TrainingSet *set)
{
    const Model *model = set->model;
    const double *totals = set->training.class_weights;
    if (set->asked->updates || !model->classes.count || model->output_count > 1 ||
        (totals[0] > 0 && totals[1] > 0))
        return;
    Error notice =
        error_make(SQLSTATE_SUCCESS, "the label \"%s\" has only one class", model->label);
    error_detail(&notice, "The model gives that class to every row.");
    assignment_add_notice(set->assignment, &notice);
}

static bool load_training(TrainingSet *set)
{
    Assignment *assignment = set->assignment;
    const TrainParameters *asked = set->asked;
    Model *model = set->model;
    Dataset *training = &set->training;
    ClassNames names;
    Value *labels = dataset_read_column(assignment, training, asked->roles.label);
    if (!asked->updates)
        model->objective_parameter = asked->objective_parameter;
    if (!labels || !read_class_names(set, &names) ||
        (!asked->updates &&
         !choose_classes(assignment, &names, labels, training->input->rows, model)) ||
        !choose_metrics(set) ||
        !dataset_load_targets(assignment, training, model, asked->roles, labels))
        return false;
    notice_single_class(set);
    return weigh_classes_as_asked(set, names.weighted) && start_margins(set, training) &&
           (asked->fold_column == NO_COLUMN ||
            (set->fold_keys = dataset_read_column(assignment, training, asked->fold_column)));
}

static bool load_validation(TrainingSet *set)
{
    Dataset *validation = &set->validation;
    *validation =
        (Dataset){.name = "validation rows", .input = &set->assignment->inputs[GBDT_VALIDATION]};
    Value *labels = dataset_read_column(set->assignment, validation, set->asked->roles.label);
    return labels &&
           dataset_load_targets(set->assignment, validation, set->model, set->asked->roles,
                                labels) &&
           table_upload(set->assignment, set->table, GBDT_VALIDATION, &validation->values) &&
           start_margins(set, validation);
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

static bool constrain(TrainingSet *set, const MonotoneConstraint *constraint)
{
    const Field *field = constrained_field(set->table, constraint);
    if (!field && constraint->column == BY_POSITION)
        return monitor_refuse(set->monitor, SQLSTATE_INVALID_VALUE,
                              "Give them by name, as in {\"rooms\": 1}.",
                              "there are more monotone constraints than the %u features",
                              model_feature_count(set->model));
    if (!field || constraint->direction == 0)
        return true;
    if (field_is_categorical(field->kind))
        return monitor_refuse(set->monitor, SQLSTATE_INVALID_VALUE,
                              "Cast it to a number in a view, or give it no constraint.",
                              "\"%s\" is a category, which cannot be monotone", field->name);
    bool is_whole = constraint->element == WHOLE_FIELD;
    uint32_t element =
        is_whole ? 0 : constraint->element - (constraint->column == BY_POSITION ? field->first : 0);
    if (element >= field->width && field->kind != FIELD_SPARSE)
        return monitor_refuse(set->monitor, SQLSTATE_INVALID_VALUE,
                              "Check option \"monotone_constraints\".", "\"%s\" has no element %u",
                              field->name, element + 1);
    const UsedFeatures *used = &set->table->features;
    uint32_t end = field->first + (is_whole ? field->width : element + 1);
    for (uint32_t feature = first_not_below(used->features, used->count, field->first + element);
         feature < used->count && used->features[feature] < end; feature++)
        set->features.info[feature].direction = (int8_t)constraint->direction;
    set->rules.is_bounded = true;
    return true;
}

static bool choose_features(TrainingSet *set)
{
    const TrainParameters *asked = set->asked;
    if (!features_open(set->host, set->table, &set->features))
        return false;
    for (uint32_t i = 0; i < asked->constraint_count; i++)
        if (!constrain(set, given_constraints(set) + i))
            return false;
    if (!features_derive(set->assignment, set->table, &set->training, asked->rounds == 0,
                         &set->features))
        return false;
    set->rules = (Rules){.is_bounded = set->rules.is_bounded,
                         .grows_by_depth = asked->grows_by_depth,
                         .feature_info = set->features.on_device,
                         .feature_count = set->features.own_count,
                         .max_cat_to_onehot = asked->max_cat_to_onehot,
                         .max_cat_threshold = asked->max_cat_threshold};
    return true;
}

static bool make_grower(TrainingSet *set, uint64_t present)
{
    const TrainParameters *asked = set->asked;
    const Dataset *training = &set->training;
    uint32_t features = set->table->features.count;
    assignment_set_detail(set->assignment, "values", present);
    uint32_t max_bin = asked->max_bin                                     ? asked->max_bin
                       : asked->trials && present <= FINELY_BINNED_VALUES ? FINE_BINS
                                                                          : USUAL_BINS;
    set->row_values = (double)present / training->targets.rows;
    double dense_from = DENSE_SHARE * features * training->targets.rows;
    bool is_exact =
        asked->method == TREE_EXACT || (asked->method == TREE_AUTO && (double)present < dense_from);
    /* Plain columns already take memory for their NULLs, so they count as dense here. */
    bool has_bytes = !is_exact && max_bin <= MAX_BINS_AS_BYTES &&
                     (double)(present + (uint64_t)training->values.scalar_count *
                                            training->targets.rows) >= dense_from;
    assignment_set_method(set->assignment, set->model->method = is_exact ? "exact" : "hist");
    if (!has_bytes &&
        present + (uint64_t)derived_count(&set->features) * training->targets.rows > MAX_ENTRIES)
        return monitor_refuse(
            set->monitor, SQLSTATE_LIMIT_EXCEEDED,
            "Use tree_method \"hist\" with a max_bin of at most 4096, or part of the table.",
            "sorted lists cannot hold more than %d values", MAX_ENTRIES);
    /* A multiple of 256 would need one more column of bytes for its last few bins. */
    uint32_t bins = max_bin % 256 ? max_bin : max_bin / 256 * COLUMN_CUTS + 1;
    if (!is_exact &&
        !cuts_find(set->host, training, set->features.info, features, present, bins, &set->cuts))
        return false;
    GrowerSetup setup = {set->assignment, &set->features, training, is_exact ? NULL : &set->cuts};
    BinnedMatrix binned;
    if (has_bytes && !bin_dataset(set->host, &set->features, training, &set->cuts, &binned))
        return false;
    set->grower =
        has_bytes ? histogram_grower(&setup, &binned) : list_grower(&setup, asked->compression);
    return set->grower != NULL;
}

bool training_set_open(Assignment *assignment, TrainingSet *set)
{
    Input *input = &assignment->inputs[GBDT_ROWS];
    Table *table = assignment->unpacked;
    *set = (TrainingSet){assignment,
                         assignment->parameters,
                         assignment->device,
                         assignment->host,
                         workspace_monitor(assignment->device),
                         table,
                         &table->model,
                         .training = {.name = "training rows",
                                      .input = input,
                                      .needs_every_row = table->is_updated}};
    Values *values = &set->training.values;
    uint64_t present;
    if (!table_upload(assignment, table, GBDT_ROWS, values) ||
        !count_present(input, values, &present) || !load_training(set) ||
        (assignment->inputs[GBDT_VALIDATION].shape && !load_validation(set)) ||
        !choose_features(set) || !make_grower(set, present))
        return false;
    assignment_set_detail(assignment, "rows", input->rows);
    assignment_set_detail(assignment, "features", table->features.count);
    values_release(set->device, values);
    input_release(input);
    return workspace_finish(set->device);
}
