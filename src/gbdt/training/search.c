/*
 * Chooses the hyperparameters and the rounds that the user left open.
 *
 * A trial is a quick model, with a high learning rate and few members, of which only the score on
 * held-out rows is kept. All trials hold out the same rows, so their scores can be compared.
 *
 * 1. The depth matters most, since it bounds how many features can interact. Trials go down a
 * ladder of depths for as long as that helps, or else up it.
 * 2. To tune, each further trial changes a few hyperparameters of one of the best so far, at
 * random. That is an evolution strategy (Rechenberg, 1973).
 * 3. The model's members take the settings of the best trials in turn. Which of those is best is
 *    mostly chance, and their mean does better than any one. A model needs about as much of eta
 * times rounds at any learning rate, so each member's rate is set for all to finish together.
 *
 * The effort depends only on the table's size, never on time, so every device trains the same
 * model.
 */
#include "gbdt/training/search.h"

#include "gbdt/training/settings.h"

/* On fewer rows, held-out ones would say nothing, so plain boosting runs this many rounds. */
#define MIN_ROWS_TO_HOLD_OUT 30
#define PLAIN_ROUNDS 100

/* Members hold out a tenth each. On a table too large for several, a twentieth says enough. */
#define PARTS 10
#define PARTS_OF_LARGE_TABLE 20

/* By time, only the latest part can be held out. */
#define PARTS_BY_TIME 5

/* A table's size is in rows of one output and up to so many features. */
#define FEATURES_PER_SIZE 32

/* The members together take about this size, but are at least three until a table is large. */
#define ENSEMBLE_SIZE 80000
#define LEAST_MEMBERS 3
#define LARGE_SIZE 250000

/* Tuning may take this many times as long for the model itself. */
#define TUNING_EFFORT 4

/* So many held-out rows tell trials apart. */
#define TRIAL_ROWS 2500
#define TRIAL_ETA 0.3
#define TRIAL_ROUNDS 100

/* A lower rate gains little once a model has about this many rounds. */
#define USUAL_ROUNDS 200
#define LEAST_ETA 0.03
#define MOST_ROUNDS 1000

/* A model may need twice the rounds that a trial suggests. */
#define PLANNED_MODEL_BYTES (AMPLE_MODEL_BYTES >> 1)

/* Boosting goes on past its best round for this much of eta times rounds. */
#define PATIENCE 1.5
#define TOLERANCE 1e-7

/* A trial is as good as the best if its loss is within this share. */
#define NEARLY_BEST 0.01

typedef struct Trial {
    Hyperparameters settings;
    double score;
    uint32_t rounds;
    double round_bytes;
} Trial;

typedef struct Search {
    Trainer *trainer;
    const TrainParameters *asked;
    double row_weight;
    Plan plan; /* of the model */
    uint32_t trial_members;
    Trial best[MAX_SETTINGS]; /* the best first */
    uint32_t best_count;
    double progress[2]; /* as the trainer's was at first */
    uint32_t trials_run;
} Search;

static uint32_t patience_for(const TrainParameters *asked, double eta)
{
    return asked->early_stopping_rounds ? asked->early_stopping_rounds
                                        : (uint32_t)LESSER(GREATER(PATIENCE / eta, 10), MAX_ROUNDS);
}

/* The model itself counts as four trials, and the ladder as another four. */
static void begin_stage(Search *search, bool is_last)
{
    double whole = search->progress[1] - search->progress[0];
    double stages = search->asked->trials + 8;
    double *progress = search->trainer->progress;
    progress[0] = search->progress[0] + whole * search->trials_run / stages;
    progress[1] = is_last ? search->progress[1] : progress[0] + whole / stages;
}

static void keep_if_good(Search *search, Trial trial)
{
    uint32_t place = search->best_count;
    search->best_count += place < MAX_SETTINGS;
    for (; place > 0 && trial.score < search->best[place - 1].score; place--)
        if (place < MAX_SETTINGS)
            search->best[place] = search->best[place - 1];
    if (place < MAX_SETTINGS)
        search->best[place] = trial;
}

static bool run_trial(Search *search, Hyperparameters settings, uint32_t rounds)
{
    Plan plan = {search->plan.partition,
                 search->trial_members,
                 {settings},
                 1,
                 rounds,
                 patience_for(search->asked, settings.eta),
                 TOLERANCE,
                 .is_trial = true};
    plan.settings[0] = with_bounded_steps(search->trainer->set.model, settings);
    begin_stage(search, false);
    search->trials_run++;
    Fit fit = {0};
    bool done = ensemble_fit(search->trainer, &plan, &fit);
    workspace_close(fit.memory);
    if (done)
        keep_if_good(search, (Trial){settings, fit.score, fit.rounds, fit.round_bytes});
    return done;
}

static bool try_depths(Search *search)
{
    static const double ladder[] = {2, 3, 4, 6, 8, 10};
    const int first_rung = 3;
    const Hyperparameters *given = &search->asked->given;
    Hyperparameters settings =
        searched_settings(search->trainer->set.model, given, search->row_weight);
    settings.eta = TRIAL_ETA;
    if (!isnan(given->max_depth) || given->max_leaves > 0)
        return run_trial(search, settings, TRIAL_ROUNDS);
    for (int rung = first_rung, step = -1; rung >= 0 && rung < (int)COUNT_OF(ladder);
         rung += step) {
        settings.max_depth = ladder[rung];
        if (!run_trial(search, settings, TRIAL_ROUNDS))
            return false;
        if (search->best->settings.max_depth == settings.max_depth)
            continue;
        if (rung != first_rung - 1)
            break;
        rung = first_rung;
        step = 1;
    }
    return true;
}

/* The rate at which the trial's work would take so many rounds. */
static double eta_for(const Trial *trial, double rounds)
{
    return trial->settings.eta * trial->rounds / rounds;
}

static double usual_eta(const Trial *trial)
{
    return GREATER(eta_for(trial, USUAL_ROUNDS), LEAST_ETA);
}

/* Its trials run at a rate nearer the model's, and so are not compared with the ladder's. */
static bool tune(Search *search)
{
    const TrainParameters *asked = search->asked;
    Hyperparameters settings = search->best->settings;
    settings.eta = LESSER(3 * usual_eta(search->best), TRIAL_ETA);
    search->best_count = 0;
    for (uint32_t trial = 0; trial < asked->trials; trial++) {
        uint64_t draw = random_bits(~asked->seed, trial);
        if (trial > 0)
            settings =
                varied_settings(search->best[draw % divide_up(search->best_count, 2)].settings,
                                &asked->given, search->row_weight, draw);
        if (!run_trial(search, settings, 4 * TRIAL_ROUNDS))
            return false;
    }
    return true;
}

static void plan_model(Search *search)
{
    const TrainParameters *asked = search->asked;
    const Trial *best = search->best;
    Plan *plan = &search->plan;
    double eta =
        isnan(asked->given.eta) ? usual_eta(best) / (asked->trials ? 2 : 1) : asked->given.eta;
    /* Large trees first get a higher rate and then fewer members, so that boosting can finish. */
    double affordable = (double)PLANNED_MODEL_BYTES / best->round_bytes;
    if (isnan(asked->given.eta))
        eta = GREATER(eta, LESSER(eta_for(best, affordable / plan->members), usual_eta(best)));
    double rounds = best->settings.eta * best->rounds / eta;
    plan->members = (uint32_t)LESSER(GREATER(affordable / rounds + 0.5, 1), plan->members);
    double worst = best->score + NEARLY_BEST * fabs(best->score);
    for (const Trial *trial = best;
         trial < best + LESSER(search->best_count, plan->members) && trial->score <= worst;
         trial++) {
        Hyperparameters settings = trial->settings;
        settings.eta = isnan(asked->given.eta) ? LESSER(eta_for(trial, rounds), TRIAL_ETA) : eta;
        plan->settings[plan->setting_count++] =
            with_bounded_steps(search->trainer->set.model, settings);
    }
    /* A low rate that the user asked for gets the rounds that it needs. */
    plan->rounds =
        (uint32_t)LESSER(GREATER(MOST_ROUNDS * (asked->trials ? 2 : 1), 2 * rounds), MAX_ROUNDS);
    plan->patience = patience_for(asked, eta);
    plan->tolerance = TOLERANCE;
}

static uint32_t members_for(const TrainingSet *set, uint32_t rows, uint32_t effort)
{
    double size = (double)rows * set->model->output_count *
                  GREATER(set->row_values / FEATURES_PER_SIZE, 1) / effort;
    return size > LARGE_SIZE ? 1
                             : (uint32_t)LESSER(GREATER(ENSEMBLE_SIZE / size, LEAST_MEMBERS),
                                                LESSER(PARTS * effort, MAX_MEMBERS));
}

static void release_parts(const Search *search)
{
    if (search->plan.partition.holds_out)
        RELEASE(search->trainer->set.host, search->plan.partition.parts);
}

/* Chooses how many members the model has, and which rows they hold out. */
static bool plan_rows(Search *search, Subset subset, SubsetSize size, uint32_t effort)
{
    const TrainingSet *set = &search->trainer->set;
    const TrainParameters *asked = set->asked;
    Plan *plan = &search->plan;
    plan->members = members_for(set, size.rows, effort);
    search->trial_members = 1;
    if (set->validation.input) {
        plan->members = LESSER(plan->members, LEAST_MEMBERS);
        return true;
    }
    uint32_t parts = asked->folds_by_time     ? PARTS_BY_TIME
                     : size.rows > LARGE_SIZE ? PARTS_OF_LARGE_TABLE
                                              : GREATER(plan->members, PARTS);
    parts = LESSER(parts, size.units);
    plan->members = asked->folds_by_time ? 1 : LESSER(plan->members, parts);
    uint64_t trial_rows = TRIAL_ROWS * (asked->trials ? TUNING_EFFORT : 1);
    search->trial_members = LESSER(divide_up(trial_rows * parts, size.rows), plan->members);
    release_parts(search);
    plan->partition = (Partition){
        deal_parts(&search->trainer->units, subset, parts, plan->members < parts, asked->seed),
        parts, true};
    return plan->partition.parts != NULL;
}

/* The latest rows matter most, so once they have chosen the rounds, it trains on them too. */
static bool refit_on_all_rows(Search *search, Fit *fit)
{
    Plan plan = search->plan;
    plan.partition.holds_out = false;
    /* If the earlier rows had nothing to learn, as before a class first appears, they told nothing.
     */
    plan.rounds = fit->has_split ? fit->rounds : USUAL_ROUNDS;
    plan.patience = 0;
    Fit chosen = *fit;
    bool done = ensemble_fit(search->trainer, &plan, fit);
    const History *history = &fit->model.history;
    fit->fell_back = !chosen.has_split;
    for (size_t i = 0;
         done && chosen.has_split && i < (size_t)history->rounds * history->metrics.count; i++)
        history->values[2 * i + 1] = chosen.model.history.values[2 * i + 1];
    workspace_close(chosen.memory);
    return done;
}

bool fit_as_asked(Trainer *trainer, Subset subset, Fit *fit, Hyperparameters *chosen)
{
    const TrainingSet *set = &trainer->set;
    const TrainParameters *asked = set->asked;
    Search search = {trainer, asked, .plan = {{subset, .part_count = 1}, .members = 1},
                     .progress = {trainer->progress[0], trainer->progress[1]}};
    Plan *plan = &search.plan;
    SubsetSize size = asked->rounds ? (SubsetSize){1, 1, 1} : subset_size(&trainer->units, subset);
    search.row_weight = size.weight / size.rows;
    if (asked->rounds ||
        (!set->validation.input && (size.rows < MIN_ROWS_TO_HOLD_OUT || size.units < 2))) {
        *chosen = plan->settings[plan->setting_count++] =
            plain_settings(set->model, &asked->given, search.row_weight);
        plan->rounds = asked->rounds ? asked->rounds : PLAIN_ROUNDS;
        plan->patience = set->validation.input ? asked->early_stopping_rounds : 0;
        bool done = ensemble_fit(trainer, plan, fit);
        fit->fell_back = !asked->rounds;
        return done;
    }
    if (!plan_rows(&search, subset, size, 1) || !try_depths(&search) ||
        (asked->trials && !(tune(&search) && plan_rows(&search, subset, size, TUNING_EFFORT))))
        return false;
    plan_model(&search);
    *chosen = plan->settings[0];
    begin_stage(&search, true);
    bool refits = plan->partition.holds_out && asked->folds_by_time;
    bool done = ensemble_fit(trainer, plan, fit) && (!refits || refit_on_all_rows(&search, fit));
    release_parts(&search);
    return done;
}
