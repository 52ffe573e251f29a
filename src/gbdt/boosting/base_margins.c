/* The margins before any tree: the best constant for the rows, unless base_score gives one. */
#include "gbdt/boosting/booster.h"

#define MIN_PROBABILITY 1e-6

static void start_from_classes(const TrainingSet *set, const double *totals, double *margins)
{
    const Model *model = set->model;
    const double *weights = set->class_weights;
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
        margins[i] = model->output_count > 1 ? logarithms[i] - mean : logarithms[1] - logarithms[0];
}

static bool start_from_score(const TrainingSet *set, double score, double *margins)
{
    const Model *model = set->model;
    Link link = model->objective->link;
    if ((link == LINK_LOGIT && !(score > 0 && score < 1)) || (link == LINK_LOG && score < DBL_MIN))
        return monitor_refuse(set->monitor, SQLSTATE_INVALID_VALUE,
                              link == LINK_LOG ? "Use a number above 0."
                                               : "Use a number above 0 and below 1.",
                              "option \"base_score\" cannot be %s for objective \"%s\"",
                              spell_real(score).text, model->objective->name);
    for (uint32_t i = 0; i < model->output_count; i++)
        margins[i] = invert_link(link, score);
    return true;
}

bool choose_base_margins(Booster *booster, const Dataset *rows, double *margins)
{
    const TrainingSet *set = booster->set;
    const Model *model = set->model;
    if (!isnan(set->asked->base_score))
        return start_from_score(set, set->asked->base_score, margins);
    if (fits_quantiles(model)) {
        Rules unused = {0};
        Sum total;
        Selection own = booster->gradient_pass.selection;
        booster->gradient_pass.selection.but = NONE_HELD_OUT;
        bool done = workspace_zero(set->device, booster->own.targets.margins,
                                   rows->targets.rows * sizeof(double)) &&
                    gradients_take(booster, 0, 1, &unused, &total) &&
                    residual_quantiles(booster, NULL, 1, margins);
        booster->gradient_pass.selection = own;
        return done;
    }
    if (model->classes.count)
        start_from_classes(set, rows->class_weights, margins);
    if (model->objective->task != TASK_REGRESSION)
        return true;
    double mean = rows->mean;
    if (model->objective->link == LINK_LOGIT)
        mean = LESSER(GREATER(mean, MIN_PROBABILITY), 1 - MIN_PROBABILITY);
    return start_from_score(
        set, model->objective->link == LINK_LOG && mean < DBL_MIN ? MIN_PROBABILITY : mean,
        margins);
}
