/*
 * K-fold cross-validation. The rows are dealt into folds, and each fold is predicted by a model
 * that was trained on the others. By time, there is one part more than there are folds, and each
 * but the first is predicted by a model of the parts before it.
 *
 * The table is read and binned once. A fold's rows stay in it with no weight, so they follow every
 * split and have their margins when the last tree is grown. All that depends on labels is done anew
 * for each fold, without its rows: the base margins, the statistics of categories, and the choice
 * of depth and rounds. Only the cuts between bins and the classes' weights come from all the rows.
 */
#include "gbdt/training/cross_validation.h"

#include "gbdt/training/search.h"

static bool measure_fold(Trainer *trainer, const uint8_t *parts, uint32_t part, const Fit *fit,
                         uint32_t fold, FoldMetrics *metrics)
{
    const TrainingSet *set = &trainer->set;
    Dataset rows = set->training;
    rows.targets.margins = fit->margins;
    if (!dataset_restrict(set->assignment, set->model, (Restriction){parts, part, .last = part},
                          &trainer->staging, &rows))
        return false;
    metrics->list = reported_metrics(&fit->model);
    bool done = true;
    for (uint32_t i = 0; done && i < metrics->list.count; i++)
        done =
            dataset_measure(&rows, set->model, metrics->list.items[i], &metrics->values[i][fold]);
    dataset_release_restricted(set->assignment, &rows);
    return done;
}

static bool refuse_folds(const TrainingSet *set, uint32_t units, uint32_t part_count)
{
    const char *what = set->asked->folds_by_time                      ? "distinct times"
                       : set->fold_keys || set->training.groups.count ? "groups"
                                                                      : "rows";
    Error error =
        error_make(SQLSTATE_INVALID_VALUE, "%u folds take at least %u %s, and the table has %u",
                   set->asked->folds, part_count, what, units);
    error_hint(&error, "Ask for fewer folds, or pass more %s.", what);
    return monitor_fail(set->monitor, &error);
}

bool cross_validate(Trainer *trainer, FoldMetrics *metrics, Fit *last)
{
    const TrainingSet *set = &trainer->set;
    const TrainParameters *asked = set->asked;
    const Targets *targets = &set->training.targets;
    uint32_t part_count = asked->folds + asked->folds_by_time;
    uint32_t units = subset_size(&trainer->units, NULL).units;
    if (units < part_count)
        return refuse_folds(set, units, part_count);
    /* Another seed than that which the folds' own training deals with. */
    uint8_t *parts = deal_parts(&trainer->units, NULL, part_count, false, ~asked->seed);
    uint8_t *subset = ALLOCATE(set->host, uint8_t, targets->rows);
    last->margins = ALLOCATE(set->device, double, (size_t)targets->rows * targets->output_count);
    bool done = parts && subset && last->margins;
    for (uint32_t fold = 0; done && fold < asked->folds; fold++) {
        uint32_t part = fold + asked->folds_by_time;
        for (uint32_t row = 0; row < targets->rows; row++) {
            bool is_later = asked->folds_by_time && parts[row] > part;
            subset[row] = parts[row] == part || parts[row] == LEFT_OUT || is_later ? LEFT_OUT : 0;
        }
        trainer->progress[0] = (double)fold / asked->folds;
        trainer->progress[1] = (fold + 1.0) / asked->folds;
        workspace_close(last->memory);
        last->memory = NULL;
        Hyperparameters chosen;
        done = fit_as_asked(trainer, subset, last, &chosen) &&
               measure_fold(trainer, parts, part, last, fold, metrics);
    }
    return done;
}
