/*
 * Boosts several members side by side, and takes their mean as the model.
 *
 * To choose the number of rounds, rows must be held out. On a small table that is costly: one
 * held-out part says little, and the model loses those rows. So there are several members, which
 * each hold out another part. After each round those rows have a prediction from a member that has
 * not seen them, and boosting stops when the metric of those stops improving. No second training on
 * all rows follows. The members' mean has seen every row, and it varies less than one model would,
 * as in bagging (Breiman, "Bagging Predictors", 1996).
 *
 * A mean of sums of trees is again a sum of trees, so the model is of the usual kind, with several
 * trees to a round. Plain boosting is the case of one member that holds nothing out.
 *
 * On the CPU the members grow their trees at the same time, since one tree of a small table has too
 * little work to share among threads. They share nothing that they write, so the order does not
 * show.
 */
#include "gbdt/training/ensemble.h"

#include <string.h>

typedef struct Ensemble {
    Trainer *trainer;
    const TrainingSet *set;
    const Plan *plan;
    Fit *fit;
    Blend blend;
    Dataset trained; /* with the model's margins */
    Dataset
        unseen; /* the rows that are held out, or else the validation rows; or without an input */
    Dataset weighted; /* the same with the classes' weights, if there are any */
    double first_loss;
    double best_loss;
    Table table;      /* the set's, with the new model */
    Tree *next_trees; /* of the round that is being grown */
    Scratch trees;
    Scratch history;
} Ensemble;

static size_t margin_count(const Dataset *dataset)
{
    return (size_t)dataset->targets.rows * dataset->targets.output_count;
}

bool trainer_open(Assignment *assignment, Trainer *trainer)
{
    *trainer = (Trainer){.progress = {0, 1}};
    TrainingSet *set = &trainer->set;
    if (!training_set_open(assignment, set))
        return false;
    workspace_lap_bytes(set->device);
    monitor_enter(set->monitor, PHASE_COMPUTE);
    const TrainParameters *asked = set->asked;
    trainer->units.set = set;
    return (asked->rounds && !asked->folds && !derived_count(&set->features)) ||
           units_open(set, &trainer->units);
}

static bool open_boosters(Trainer *trainer, uint32_t count)
{
    const TrainingSet *set = &trainer->set;
    for (uint32_t *opened = &trainer->booster_count; *opened < count; ++*opened)
        if (!booster_open(&trainer->boosters[*opened], set, *opened == 0))
            return false;
    for (int i = 0; count > 1 && i < 2; i++)
        if (!trainer->blends[i])
            trainer->blends[i] = ALLOCATE(set->device, double, margin_count(&set->training));
    return monitor_running(set->monitor);
}

static bool begin_members(Ensemble *ensemble, const Statistics *statistics)
{
    const TrainingSet *set = ensemble->set;
    const Plan *plan = ensemble->plan;
    Blend *blend = &ensemble->blend;
    for (uint32_t member = 0; member < blend->member_count; member++) {
        Booster *booster = &ensemble->trainer->boosters[member];
        uint8_t held_out = blend->holds_out ? blend->last_part - member : NONE_HELD_OUT;
        /* An update must not repeat the draws of the trees that it adds to. */
        uint64_t seed = set->asked->seed + set->model->tree_count;
        booster_begin(booster, &(BoosterTask){plan->settings[member % plan->setting_count],
                                              {blend->parts, held_out},
                                              member,
                                              blend->member_count,
                                              seed,
                                              set->model->derived_count,
                                              ensemble->fit->memory});
        blend->members[member] = booster->own.targets.margins;
        if (!statistics_write_levels(statistics, held_out, random_bits(~seed, member),
                                     booster->levels))
            return false;
    }
    return true;
}

static bool choose_datasets(Ensemble *ensemble)
{
    const TrainingSet *set = ensemble->set;
    const Partition *partition = &ensemble->plan->partition;
    const Blend *blend = &ensemble->blend;
    bool is_alone = blend->member_count == 1;
    Dataset *trained = &ensemble->trained;
    Dataset *unseen = &ensemble->unseen;
    Scratch *staging = &ensemble->trainer->staging;
    *trained = set->training;
    trained->targets.margins =
        is_alone ? ensemble->trainer->boosters->own.targets.margins : blend->mean;
    *unseen = partition->holds_out ? *trained : set->validation;
    uint32_t last_trained = blend->last_part - (partition->holds_out && is_alone);
    if (partition->parts &&
        !dataset_restrict(set->assignment, set->model,
                          (Restriction){partition->parts, .last = last_trained}, staging, trained))
        return false;
    if (partition->holds_out) {
        unseen->name = "held-out rows";
        unseen->targets.margins = is_alone ? trained->targets.margins : blend->held_out;
        Restriction held_out = {partition->parts, partition->part_count - blend->member_count,
                                .last = blend->last_part};
        if (!dataset_restrict(set->assignment, set->model, held_out, staging, unseen))
            return false;
    } else if (!unseen->input ||
               !(unseen->targets.margins = ALLOCATE(set->device, double, margin_count(unseen)))) {
        return !unseen->input;
    }
    if (!set->class_weights || !ensemble->plan->patience || set->asked->early_stopping_rounds)
        return true;
    ensemble->weighted = *unseen;
    return dataset_restrict(set->assignment, set->model,
                            (Restriction){.class_weights = set->class_weights}, staging,
                            &ensemble->weighted);
}

static void release_datasets(const Ensemble *ensemble)
{
    const TrainingSet *set = ensemble->set;
    const Partition *partition = &ensemble->plan->partition;
    if (partition->parts)
        dataset_release_restricted(set->assignment, &ensemble->trained);
    else
        RELEASE(set->device, ensemble->trained.partials.memory);
    dataset_release_restricted(set->assignment, &ensemble->weighted);
    if (partition->holds_out)
        dataset_release_restricted(set->assignment, &ensemble->unseen);
    else
        RELEASE(set->device, ensemble->unseen.targets.margins, ensemble->unseen.partials.memory);
    RELEASE(set->device, ensemble->blend.parts);
}

/* `origin` is the same rows, with the margins of the model that is being updated. */
static bool start_margins(const Ensemble *ensemble, const Dataset *dataset, const Dataset *origin)
{
    const TrainingSet *set = ensemble->set;
    return set->asked->updates
               ? workspace_copy(set->device, dataset->targets.margins, origin->targets.margins,
                                margin_count(dataset) * sizeof(double))
               : margins_fill(set->device, &dataset->targets, ensemble->fit->model.base_margins);
}

static bool start_model(Ensemble *ensemble, const Statistics *statistics)
{
    const TrainingSet *set = ensemble->set;
    Workspace *memory = ensemble->fit->memory;
    const Model *old = set->model;
    Model *model = &ensemble->fit->model;
    Booster *boosters = ensemble->trainer->boosters;
    *model = *old;
    model->history = (History){.metrics = set->metric_names};
    model->rows += set->training.targets.rows;
    model->derived_count += set->features.places;
    model->derived = ALLOCATE(memory, Derived, model->derived_count);
    model->trees = EXTEND(memory, &ensemble->trees, Tree, 0, old->tree_count + 1);
    if (!model->derived || !model->trees)
        return false;
    for (uint32_t i = 0; i < model->derived_count; i++)
        model->derived[i] =
            i < old->derived_count ? old->derived[i] : statistics->derived[i - old->derived_count];
    for (uint32_t i = 0; i < old->tree_count; i++)
        model->trees[i] = old->trees[i];
    bool done = set->asked->updates ||
                ((model->base_margins = ALLOCATE_ZEROED(memory, double, model->output_count)) &&
                 choose_base_margins(boosters, &ensemble->trained, model->base_margins));
    for (uint32_t member = 0; done && member < ensemble->blend.member_count; member++)
        done = start_margins(ensemble, &boosters[member].own, &set->training);
    ensemble->table = *set->table;
    ensemble->table.model = *model;
    return done && (ensemble->plan->partition.holds_out || !ensemble->unseen.input ||
                    start_margins(ensemble, &ensemble->unseen, &set->validation));
}

static void grow_member(const void *context, size_t member)
{
    const Ensemble *ensemble = context;
    booster_run_round(&ensemble->trainer->boosters[member],
                      ensemble->next_trees + member * ensemble->set->model->output_count);
}

static bool grow_round(Ensemble *ensemble)
{
    const TrainingSet *set = ensemble->set;
    const Blend *blend = &ensemble->blend;
    Model *model = &ensemble->fit->model;
    uint32_t count = blend->member_count * model->output_count;
    model->trees = EXTEND(ensemble->fit->memory, &ensemble->trees, Tree, model->tree_count,
                          model->tree_count + count);
    if (!model->trees)
        return false;
    ensemble->next_trees = model->trees + model->tree_count;
    unsigned lanes = workspace_is_gpu(set->device) ? 1 : threads_limit();
    if (!parallel_for_lanes(set->monitor, lanes, blend->member_count, grow_member, ensemble))
        return false;
    model->tree_count += count;
    ensemble->trainer->tree_count += count;
    bool validates = ensemble->unseen.input && !blend->holds_out;
    return (blend->member_count == 1 ||
            RUN_PASS(set->device, blend_margins, blend, margin_count(&ensemble->trained))) &&
           (!validates || dataset_add_trees(&ensemble->unseen, set->host, &ensemble->table,
                                            ensemble->next_trees, count));
}

static bool log_metrics(Ensemble *ensemble)
{
    const TrainingSet *set = ensemble->set;
    History *history = &ensemble->fit->model.history;
    uint32_t count = history->metrics.count;
    size_t logged = 2 * (size_t)count * history->rounds;
    history->values =
        EXTEND(ensemble->fit->memory, &ensemble->history, double, logged, logged + 2 * count);
    bool done = history->values != NULL;
    for (uint32_t i = 0; done && i < count; i++) {
        double *values = history_at(history, history->rounds, i);
        values[1] = NAN;
        done = dataset_measure(&ensemble->trained, set->model, set->metrics[i], &values[0]) &&
               (!ensemble->unseen.input ||
                dataset_measure(&ensemble->unseen, set->model, set->metrics[i], &values[1]));
    }
    history->rounds++;
    return done;
}

static size_t tree_bytes(const Ensemble *ensemble)
{
    size_t bytes = 0;
    for (uint32_t member = 0; member < ensemble->blend.member_count; member++)
        bytes += ensemble->trainer->boosters[member].model_bytes;
    return bytes;
}

/* Lower is better. A metric that this round has logged is not measured again. */
static bool measure_loss(Ensemble *ensemble, Dataset *rows, Metric metric, double *loss)
{
    const TrainingSet *set = ensemble->set;
    const History *history = &ensemble->fit->model.history;
    uint32_t last = set->metric_names.count - 1;
    if (history->rounds && rows == &ensemble->unseen &&
        memcmp(&metric, &set->metrics[last], sizeof metric) == 0)
        *loss = history_at(history, history->rounds - 1, last)[1];
    else if (!dataset_measure(rows, set->model, metric, loss))
        return false;
    *loss = metric_is_better_high(metric.kind) ? 1 - *loss : *loss;
    return !isnan(*loss) ||
           monitor_refuse(set->monitor, SQLSTATE_INVALID_VALUE,
                          "Validate on rows on which it is, or name another eval_metric last.",
                          "metric \"%s\" is not defined on the %s", metric_name(metric).text,
                          rows->name);
}

/*
 * A metric such as accuracy or AUC can reach its best at once, long before the probabilities are
 * right. So unless the user asks to stop by it, rounds are judged by the loss that training lowers.
 */
static bool judge_round(Ensemble *ensemble, uint32_t rounds)
{
    const TrainingSet *set = ensemble->set;
    const TrainParameters *asked = set->asked;
    const Objective *objective = set->model->objective;
    Fit *fit = ensemble->fit;
    Metric last = set->metrics[set->metric_names.count - 1];
    bool by_last = asked->early_stopping_rounds || objective->task == TASK_RANKING;
    double loss;
    if (!measure_loss(ensemble, ensemble->weighted.input ? &ensemble->weighted : &ensemble->unseen,
                      by_last ? last : (Metric){objective->metric, 0}, &loss))
        return false;
    if (rounds == 1)
        ensemble->first_loss = loss;
    else if (!(loss < ensemble->best_loss -
                          ensemble->plan->tolerance * (ensemble->first_loss - ensemble->best_loss)))
        return true;
    fit->rounds = rounds;
    fit->score = ensemble->best_loss = loss;
    return !asked->trials || !asked->metric_count ||
           measure_loss(ensemble, &ensemble->unseen, last, &fit->score);
}

static bool run_round(Ensemble *ensemble, uint32_t rounds)
{
    const Plan *plan = ensemble->plan;
    Fit *fit = ensemble->fit;
    if (!plan->patience)
        fit->rounds = rounds;
    if (!grow_round(ensemble) || (!plan->is_trial && !log_metrics(ensemble)) ||
        (plan->patience && !judge_round(ensemble, rounds)))
        return false;
    bool may_be_last = fit->rounds == rounds && (plan->patience || rounds == plan->rounds);
    return !fit->margins || !may_be_last ||
           workspace_copy(ensemble->set->device, fit->margins, ensemble->trained.targets.margins,
                          margin_count(&ensemble->trained) * sizeof(double));
}

static bool boost(Ensemble *ensemble)
{
    const TrainingSet *set = ensemble->set;
    const Plan *plan = ensemble->plan;
    const double *progress = ensemble->trainer->progress;
    Fit *fit = ensemble->fit;
    for (uint32_t round = 0;
         round < plan->rounds && (!plan->patience || round < fit->rounds + plan->patience);
         round++) {
        double share = progress[0] + (progress[1] - progress[0]) * round / plan->rounds;
        monitor_set_share(set->monitor, share, share);
        if (!run_round(ensemble, round + 1))
            return false;
        size_t bytes = tree_bytes(ensemble);
        fit->round_bytes = (double)bytes / (round + 1) / plan->members;
        if (bytes > MAX_MODEL_BYTES)
            return monitor_refuse(set->monitor, SQLSTATE_LIMIT_EXCEEDED,
                                  "Use fewer or shallower trees.",
                                  "the model outgrew %s at tree %u",
                                  spell_bytes(MAX_MODEL_BYTES).text, fit->model.tree_count);
        if (plan->tolerance && bytes > AMPLE_MODEL_BYTES)
            break;
    }
    const Model *old = set->model;
    Model *model = &fit->model;
    model->trees_per_round = ensemble->blend.member_count * model->output_count;
    model->tree_count = old->tree_count + fit->rounds * model->trees_per_round;
    for (uint32_t i = old->tree_count; i < model->tree_count; i++)
        fit->has_split |= model->trees[i].node_count > 1;
    if (old->tree_count && (old->uneven_rounds || old->trees_per_round != model->trees_per_round)) {
        model->uneven_rounds = model_rounds(old) + fit->rounds;
        model->trees_per_round = model->output_count;
    }
    return true;
}

bool ensemble_fit(Trainer *trainer, const Plan *plan, Fit *fit)
{
    const TrainingSet *set = &trainer->set;
    const Partition *partition = &plan->partition;
    size_t rows = set->training.targets.rows;
    uint32_t members = plan->members;
    *fit =
        (Fit){workspace_open(workspace_device(set->host), set->monitor), .margins = fit->margins};
    Statistics statistics;
    if (!fit->memory || !open_boosters(trainer, members) ||
        !statistics_open(&trainer->units, partition->parts, fit->memory, &statistics))
        return false;
    Ensemble ensemble = {
        trainer, set, plan, fit,
        .blend = {.member_count = members,
                  .holds_out = partition->holds_out,
                  .last_part = partition->part_count - 1,
                  .rows = rows,
                  .parts = partition->parts ? UPLOAD(set->device, uint8_t, partition->parts, rows)
                                            : NULL,
                  .mean = trainer->blends[0],
                  .held_out = trainer->blends[1]}};
    if (!monitor_running(set->monitor) || !begin_members(&ensemble, &statistics) ||
        !choose_datasets(&ensemble) || !start_model(&ensemble, &statistics) || !boost(&ensemble))
        return false;
    release_datasets(&ensemble);
    return true;
}
