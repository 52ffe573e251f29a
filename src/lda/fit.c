/*
 * The course of a run of the sampler.
 *
 * A new model starts from random topics under a high alpha, which then cools. Once the topics have
 * formed, splits and merges mend what sampling cannot, and alpha is learnt. The last sweeps settle.
 * An update starts from an earlier model's topics and keeps its alpha, so it only sweeps and
 * settles, and no topic changes its number.
 */
#include "lda/fit.h"

#include "common/repeatable_math.h"
#include "engine/device/devices.h"
#include "lda/first_topics.h"
#include "lda/seed_company.h"
#include "lda/split_merge.h"

#define DEFAULT_ALPHA 0.1
#define MAX_DEFAULT_ALPHA_SUM 50.0

#define SWEEPS_PER_CHECKPOINT 10

/* Topics that are still random would teach alpha that every document has them all. */
#define BURN_IN_SHARE 2
#define LEAST_BURN_IN 30

/*
 * An alpha that was not given starts high, and falls in the first sweeps. Topics then form slowly,
 * and far fewer chains end with two of them merged.
 */
#define WARM_ALPHA 3.0
#define WARM_ALPHA_SUM 30.0 /* at most */
#define COOLING_SHARE 0.4

/*
 * Rounds of moves follow the cooling, with time for the topics to recover after each. They end when
 * this many in a row have found nothing: one may miss a split from its random start.
 */
#define MOVE_ROUNDS 8
#define MOVING_SHARE 0.4
#define IDLE_ROUNDS 2

/*
 * Tokens that are drawn at once miss each other's moves, which keeps the likelihood below a serial
 * sampler's however long it runs. A few last sweeps, made in parts, close most of that gap.
 */
#define SETTLING_SHARE 20
#define SETTLING_PARTS 8

typedef struct Run {
    const Fit *fit;
    Sampler *sampler;
    uint32_t lengths[COUNT_BUCKETS];
    Excerpt excerpt;
    SeedCompany company;
    uint32_t move_rounds;
    uint32_t idle_rounds;
    uint32_t moves;
} Run;

bool model_set_topics(Workspace *host, TopicModel *model, uint32_t topics, const Input *alpha)
{
    size_t given = alpha->value_bytes / sizeof(double);
    model->topic_count = topics;
    model->alpha = ALLOCATE(host, double, topics);
    for (uint32_t topic = 0; model->alpha && topic < topics; topic++) {
        double *own = &model->alpha[topic];
        *own = LESSER(DEFAULT_ALPHA, MAX_DEFAULT_ALPHA_SUM / topics);
        if (given > 0)
            memcpy(own, (const char *)alpha->value + topic % given * sizeof *own, sizeof *own);
        if (!(*own >= MIN_ALPHA && *own <= MAX_ALPHA))
            return monitor_fail_protocol(workspace_monitor(host), "alpha");
    }
    return model->alpha != NULL;
}

static void cool_alpha(TopicModel *model, double cold, double progress)
{
    double warm = GREATER(LESSER(WARM_ALPHA, WARM_ALPHA_SUM / model->topic_count), cold);
    double alpha = cold * repeatable_exp((1 - progress) * repeatable_log(warm / cold));
    for (uint32_t topic = 0; topic < model->topic_count; topic++)
        model->alpha[topic] = progress < 1 ? alpha : cold;
}

/* Each round needs a sweep or more to recover from. */
static bool makes_moves(const Fit *fit)
{
    return !fit->earlier && fit->sweeps * MOVING_SHARE >= MOVE_ROUNDS &&
           split_merge_suits(fit->model->topic_count, corpus_tokens(fit->corpus));
}

static bool move_when_due(Run *run, uint32_t done, double *learnt_alpha)
{
    const Fit *fit = run->fit;
    bool seeds_are_due = done == (uint32_t)(fit->sweeps * COOLING_SHARE) ||
                         done == (uint32_t)(fit->sweeps * (COOLING_SHARE + MOVING_SHARE));
    if (seeds_are_due && run->company.places &&
        !seed_company_follow(run->sampler, &run->company, learnt_alpha))
        return false;
    double due = fit->sweeps * (COOLING_SHARE + MOVING_SHARE * run->move_rounds / MOVE_ROUNDS);
    if (!run->excerpt.places || done < due || run->move_rounds == MOVE_ROUNDS ||
        run->idle_rounds == IDLE_ROUNDS)
        return true;
    uint32_t moves;
    Moving moving = {&run->excerpt, seeded_topics(fit->vocabulary), learnt_alpha,
                     run->move_rounds / (MOVE_ROUNDS - 1.0)};
    if (!split_and_merge(run->sampler, &moving, &moves))
        return false;
    run->move_rounds++;
    run->idle_rounds = moves ? 0 : run->idle_rounds + 1;
    run->moves += moves;
    return true;
}

static bool run_sweeps(Run *run)
{
    const LdaTrainParameters *asked = run->fit->asked;
    Sampler *sampler = run->sampler;
    TopicModel *model = run->fit->model;
    const uint32_t sweeps = run->fit->sweeps;
    const uint32_t burn_in = GREATER(sweeps / BURN_IN_SHARE, LEAST_BURN_IN);
    const uint32_t settling = sweeps - divide_up(sweeps, SETTLING_SHARE);
    const uint32_t cooling = asked->cools_alpha ? (uint32_t)(sweeps * COOLING_SHARE) : 0;
    const uint32_t before = model_iterations(model);
    const double cold_alpha = model->alpha[0];
    bool alpha_is_learnt = false;
    for (uint32_t done = 0; done <= sweeps; done++) {
        if (cooling > 0 && done <= cooling)
            cool_alpha(model, cold_alpha, (double)done / cooling);
        bool is_last = done == sweeps;
        bool measures = is_last || (done > 0 && done % SWEEPS_PER_CHECKPOINT == 0);
        uint32_t parts = done < settling ? 1 : SETTLING_PARTS;
        Checkpoint checkpoint = {.iteration = before + done};
        if (!sampler_sweep(sampler, is_last ? 0 : parts,
                           measures ? &checkpoint.log_likelihood : NULL))
            return false;
        monitor_advance(workspace_monitor(sampler->host), done + 1, sweeps + 1);
        if (measures) {
            for (uint32_t topic = 0; topic < model->topic_count; topic++)
                checkpoint.alpha_sum += model->alpha[topic];
            model->checkpoints[model->checkpoint_count++] = checkpoint;
        }
        if (measures && asked->optimizes_alpha && done >= burn_in && !is_last) {
            improve_alpha(model->alpha, model->topic_count, sampler->shape.histogram, run->lengths);
            alpha_is_learnt = true;
        }
        if (!move_when_due(run, done, alpha_is_learnt ? model->alpha : NULL))
            return false;
    }
    return true;
}

static bool make_room_for_history(Workspace *lasting, const Fit *fit)
{
    TopicModel *model = fit->model;
    Checkpoint *all = ALLOCATE(lasting, Checkpoint,
                               model->checkpoint_count + fit->sweeps / SWEEPS_PER_CHECKPOINT + 1);
    for (uint32_t i = 0; all && i < model->checkpoint_count; i++)
        all[i] = model->checkpoints[i];
    model->checkpoints = all;
    return all != NULL;
}

static bool read_all_topics(const Sampler *sampler, uint16_t *topics)
{
    uint32_t *places = ALLOCATE(sampler->host, uint32_t, sampler->tokens);
    for (uint32_t token = 0; places && token < sampler->tokens; token++)
        places[token] = token;
    return places && sampler_read_topics(sampler, places, sampler->tokens, topics);
}

static void describe(Assignment *assignment, const Run *run)
{
    const Sampler *sampler = run->sampler;
    assignment_set_detail(assignment, "dense_words", sampler->shape.dense_words);
    assignment_set_detail(assignment, "chunks", sampler->chunk_count);
    assignment_set_detail(assignment, "streamed_chunks", sampler->streamed_chunks);
    assignment_set_detail(assignment, "devices", sampler->worker_count);
    assignment_set_detail(assignment, "skipped_draws", sampler->skipped_tokens);
    assignment_set_detail(assignment, "moves", run->moves);
}

static bool sample(Assignment *assignment, Workspace *lasting, const Fit *fit, Workspace *host,
                   SamplerPlan *plan)
{
    Monitor *monitor = workspace_monitor(host);
    Run run = {.fit = fit};
    if (!plan_seeds(host, plan) || !(run.sampler = sampler_open(host, plan)) ||
        (plan->pins && !fit->earlier && !seed_company_take(host, plan, &run.company)) ||
        (fit->earlier && !start_from_model(run.sampler, fit->earlier)) ||
        (makes_moves(fit) && !excerpt_take(host, fit->corpus, split_merge_tokens(plan->topics),
                                           plan->seed, &run.excerpt)))
        return false;
    count_lengths(fit->corpus, run.lengths);
    if (!fit->topics)
        RELEASE(assignment->host, fit->corpus->words, fit->corpus->starts);
    monitor_enter(monitor, PHASE_COMPUTE);
    if (!make_room_for_history(lasting, fit) || !run_sweeps(&run) ||
        (fit->topics && !read_all_topics(run.sampler, fit->topics)))
        return false;
    if (!fit->topics) {
        describe(assignment, &run);
        monitor_enter(monitor, PHASE_RETURN);
    }
    return sampler_export(run.sampler, lasting, fit->model);
}

/* Pins, and the most that an update's start, a round of moves or a trial's reading takes. */
static uint64_t visiting_bytes(const Fit *fit)
{
    const uint32_t words = fit->vocabulary->words.count;
    uint64_t rules = corpus_tokens(fit->corpus);
    if (fit->earlier)
        rules = fit->earlier->row_starts[words];
    else if (!fit->topics)
        rules = LESSER(rules, split_merge_tokens(fit->model->topic_count));
    return (rules + 2 * (uint64_t)fit->vocabulary->seed_count + words + fit->model->topic_count) *
           sizeof(uint64_t);
}

bool fit_topics(Assignment *assignment, Workspace *lasting, const Fit *fit)
{
    const LdaTrainParameters *asked = fit->asked;
    Workspace *own = assignment->device;
    SamplerPlan plan = {.corpus = fit->corpus,
                        .vocabulary = fit->vocabulary,
                        .topics = fit->model->topic_count,
                        .alpha = fit->model->alpha,
                        .beta = fit->model->beta,
                        .seed = asked->seed,
                        .tuning = asked->tuning,
                        .keeps_histogram = asked->optimizes_alpha,
                        .devices = {{own, UINT64_MAX}},
                        .device_count = 1,
                        .visiting_bytes = visiting_bytes(fit),
                        .earlier = fit->keeps_earlier ? fit->earlier : NULL};
    bool on_gpu = workspace_is_gpu(own);
    Workspace *host = on_gpu ? workspace_open(devices_cpu(), workspace_monitor(own)) : own;
    bool done = host && (!on_gpu || sampler_enlist_gpus(&plan)) &&
                sample(assignment, lasting, fit, host, &plan);
    for (uint32_t i = 1; i < plan.device_count; i++)
        workspace_close(plan.devices[i].workspace);
    if (on_gpu)
        workspace_close(host);
    workspace_release_all(own);
    return done;
}
