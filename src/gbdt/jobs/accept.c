#include "gbdt/jobs/accept.h"

#include <float.h>
#include <math.h>

#include "engine/algorithm/accept.h"

static bool are_valid_roles(const RowShape *input, RoleColumns roles, bool needs_label)
{
    return (needs_label ? has_column(input, roles.label, KEY_CELLS) : roles.label == NO_COLUMN) &&
           may_have_column(input, roles.weight, NUMBER_CELLS) &&
           may_have_column(input, roles.group, KEY_CELLS) &&
           may_have_column(input, roles.id, KEY_CELLS);
}

static bool is_valid_objective(const TrainParameters *asked)
{
    bool has_groups = asked->roles.group != NO_COLUMN;
    if (asked->objective == CHOSEN_BY_LABEL)
        return !has_groups;
    const Objective *objective = objectives;
    for (uint32_t place = 0; objective->name && place < asked->objective; place++)
        objective++;
    return objective->loss != LOSS_NONE && has_groups == (objective->task == TASK_RANKING) &&
           (asked->label_kind != FIELD_CATEGORY || objective->task == TASK_CLASSIFICATION) &&
           is_between(asked->objective_parameter, 0, objective->loss == LOSS_QUANTILE ? 1 : 2);
}

static bool are_valid_hyperparameters(const Hyperparameters *given)
{
    static const Hyperparameters most = {{10,
                                          MAX_TREE_DEPTH,
                                          MAX_LEAVES,
                                          MAX_DATA_IN_LEAF,
                                          DBL_MAX,
                                          DBL_MAX,
                                          DBL_MAX,
                                          DBL_MAX,
                                          DBL_MAX,
                                          1,
                                          {1, 1, 1}}};
    bool valid = given->eta != 0 && !(given->max_depth < 1);
    for (int i = 0; i < HYPERPARAMETER_COUNT; i++)
        valid &= isnan(given->all[i]) || is_between(given->all[i], 0, most.all[i]);
    return valid;
}

static bool are_valid_settings(const TrainParameters *asked)
{
    bool valid = asked->metric_count <= MAX_METRICS && asked->rounds <= MAX_ROUNDS &&
                 asked->early_stopping_rounds <= MAX_ROUNDS && asked->trials <= MAX_TRIALS &&
                 (asked->trials == 0 || asked->rounds == 0) && asked->max_bin != 1 &&
                 asked->max_bin <= MAX_BINS && asked->max_cat_to_onehot > 0 &&
                 asked->max_cat_threshold > 0 && asked->method <= TREE_HIST &&
                 asked->compression <= COMPRESS_NEVER &&
                 is_between(asked->scale_pos_weight, 0, DBL_MAX);
    for (uint32_t i = 0; valid && i < asked->metric_count; i++)
        valid = asked->metrics[i].kind < METRIC_KINDS;
    return valid && are_valid_hyperparameters(&asked->given);
}

static bool can_train(const JobOrder *order, const TrainParameters *asked)
{
    const RowShape *rows = input_shape(order, GBDT_ROWS);
    return is_flag(&asked->has_positive_class) && is_flag(&asked->features_are_named) &&
           is_flag(&asked->balances_classes) && is_flag(&asked->folds_by_time) &&
           is_flag(&asked->grows_by_depth) && is_flag(&asked->updates) &&
           is_flag(&asked->label_has_spellings) && are_valid_roles(rows, asked->roles, true) &&
           (asked->folds_by_time ? has_column(rows, asked->fold_column, NUMBER_CELLS)
                                 : may_have_column(rows, asked->fold_column, KEY_CELLS)) &&
           is_valid_objective(asked) && are_valid_settings(asked);
}

bool accepts_training(const JobOrder *order)
{
    TrainParameters asked;
    READ_PARAMETERS(asked, order);
    bool validates = order->inputs[GBDT_VALIDATION].kind != NO_INPUT;
    return can_train(order, &asked) && asked.folds == 0 &&
           (validates ? are_valid_roles(input_shape(order, GBDT_VALIDATION), asked.roles, true)
                      : !(asked.rounds && asked.early_stopping_rounds)) &&
           is_result_shape(&order->output, 1, 0);
}

bool accepts_cross_validating(const JobOrder *order)
{
    TrainParameters asked;
    READ_PARAMETERS(asked, order);
    return can_train(order, &asked) && is_between(asked.folds, 2, MAX_FOLDS) &&
           order->inputs[GBDT_VALIDATION].kind == NO_INPUT && !asked.updates &&
           !(asked.rounds && asked.early_stopping_rounds) && is_result_shape(&order->output, 1, 0);
}

bool accepts_scoring(const JobOrder *order)
{
    ApplyParameters asked;
    READ_PARAMETERS(asked, order);
    return are_valid_roles(input_shape(order, GBDT_ROWS), asked.roles, false) &&
           is_result_shape(&order->output, SCORE_COLUMNS, 1 << SCORE_ID | 1 << SCORE_CLASS);
}

bool accepts_evaluating(const JobOrder *order)
{
    ApplyParameters asked;
    READ_PARAMETERS(asked, order);
    return are_valid_roles(input_shape(order, GBDT_ROWS), asked.roles, true) &&
           is_result_shape(&order->output, METRIC_COLUMNS, 1 << METRIC_NAME);
}

bool accepts_explaining(const JobOrder *order)
{
    ExplainParameters asked;
    READ_PARAMETERS(asked, order);
    return are_valid_roles(input_shape(order, GBDT_ROWS), asked.apply.roles, false) &&
           is_result_shape(&order->output, EXPLAINED_COLUMNS,
                           1 << EXPLAINED_ID | 1 << EXPLAINED_FEATURE);
}

/* Categories are recoded in place, so no role may share a field's column. */
static bool fits_input(const Model *model, const RowShape *input, RoleColumns roles,
                       FieldKind label_kind)
{
    int column = 0;
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        CellKind kind = field_is_list(field->kind)     ? CELL_LIST
                        : field_has_names(field->kind) ? CELL_TEXT
                                                       : CELL_NUMBER;
        for (int parts = field->kind == FIELD_SPARSE ? 2 : 1; parts > 0; parts--)
            if (!has_column(input, column++, KIND_BIT(kind)))
                return false;
    }
    const int places[] = {roles.label, roles.weight, roles.group, roles.id};
    int lists = input->counts[CELL_LIST] + input->counts[CELL_BLOB];
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (places[i] != NO_COLUMN && places[i] < column)
            return false;
    while (column-- > 0)
        lists -= input->kinds[column] == CELL_LIST;
    return lists == 0 &&
           may_have_column(input, roles.label,
                           KIND_BIT(label_kind == FIELD_CATEGORY ? CELL_TEXT : CELL_NUMBER));
}

static bool is_bare(const Model *draft)
{
    int sparse_fields = 0;
    for (const Field *field = draft->fields; field < draft->fields + draft->field_count; field++) {
        if ((field->kind > FIELD_SPARSE && !field_is_quantity(field->kind)) || field->width != 1 ||
            field->categories.count > 0)
            return false;
        sparse_fields += field->kind == FIELD_SPARSE;
    }
    return sparse_fields <= 1 && draft->tree_count == 0 && draft->classes.count == 0 &&
           draft->history.rounds == 0;
}

static bool can_be_updated(const Model *model, const TrainParameters *asked)
{
    bool suits =
        asked->objective == model->objective - objectives && asked->label_kind == model->label_kind;
    for (uint32_t i = 0; i + 1 < model->field_count; i++)
        suits &= model->fields[i].kind != FIELD_SPARSE;
    return suits;
}

static bool holds_preamble(const Input *preamble, const TrainParameters *asked)
{
    size_t at = asked->constraint_count * sizeof(MonotoneConstraint) +
                asked->class_weight_count * sizeof(double);
    uint64_t names =
        (uint64_t)asked->has_positive_class + asked->class_weight_count + asked->class_order_count;
    for (; names > 0 && at < preamble->value_bytes; names--)
        at += strlen(preamble->value + at) + 1;
    return names == 0 && at <= preamble->value_bytes;
}

bool accept_draft(const Assignment *assignment, const Model *draft)
{
    const TrainParameters *asked = assignment->parameters;
    const Input *inputs = assignment->inputs;
    const RowShape *validation = inputs[GBDT_VALIDATION].shape;
    return ((asked->updates ? can_be_updated(draft, asked) : is_bare(draft)) &&
            (asked->fold_column == NO_COLUMN || asked->fold_column > asked->roles.label) &&
            holds_preamble(&inputs[GBDT_PREAMBLE], asked) &&
            fits_input(draft, inputs[GBDT_ROWS].shape, asked->roles, asked->label_kind) &&
            (!validation || fits_input(draft, validation, asked->roles, asked->label_kind))) ||
           monitor_fail_protocol(workspace_monitor(assignment->host), "model for its job");
}

bool accept_model(const Assignment *assignment, const Model *model)
{
    RoleColumns roles = ((const ApplyParameters *)assignment->parameters)->roles;
    bool needs_groups = roles.label != NO_COLUMN && model->objective->task == TASK_RANKING;
    return (needs_groups == (roles.group != NO_COLUMN) &&
            fits_input(model, assignment->inputs[GBDT_ROWS].shape, roles, model->label_kind)) ||
           monitor_fail_protocol(workspace_monitor(assignment->host), "model for its job");
}
