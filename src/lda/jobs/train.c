/* Training as the engine sees it: documents in, and a model's bytes out. */
#include "common/model_stream.h"
#include "common/repeatable_math.h"
#include "engine/algorithm/accept.h"
#include "engine/device/devices.h"
#include "lda/model/format.h"
#include "lda/sampler.h"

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
 * Tokens that are drawn at once miss each other's moves, which keeps the likelihood below a serial
 * sampler's however long it runs. A few last sweeps, made in parts, close most of that gap.
 */
#define SETTLING_SHARE 20
#define SETTLING_PARTS 8

typedef struct Training {
    const LdaTrainParameters *asked;
    Corpus corpus;
    Vocabulary vocabulary;
    TopicModel model;
    uint32_t lengths[COUNT_BUCKETS];
} Training;

static bool read_values(const Assignment *assignment, Training *training)
{
    const LdaTrainParameters *asked = training->asked;
    TopicModel *model = &training->model;
    const Input *alpha = &assignment->inputs[LDA_ALPHA];
    model->topic_count = asked->topics;
    model->beta = asked->beta;
    model->options = assignment->inputs[LDA_OPTIONS].value;
    model->alpha = workspace_upload(assignment->host, alpha->value, alpha->value_bytes);
    model->checkpoints =
        ALLOCATE(assignment->host, Checkpoint, asked->sweeps / SWEEPS_PER_CHECKPOINT + 1);
    if (!model->alpha || !model->checkpoints)
        return false;
    for (uint32_t topic = 0; topic < asked->topics; topic++)
        if (!(model->alpha[topic] >= MIN_ALPHA && model->alpha[topic] <= MAX_ALPHA))
            return monitor_fail_protocol(workspace_monitor(assignment->host), "alpha");
    model->rules = (TextRules){.config = ""};
    return take_text_rules(assignment, &model->rules);
}

static bool unpack(Assignment *assignment, uint64_t *tokens)
{
    Input *input = &assignment->inputs[LDA_DOCUMENTS];
    Training *training = assignment->unpacked = ALLOCATE_ZEROED(assignment->host, Training, 1);
    if (!training)
        return false;
    const LdaTrainParameters *asked = training->asked = assignment->parameters;
    if (!read_values(assignment, training) ||
        !corpus_learn(assignment, input, asked->columns, &training->model.rules, asked->pruning,
                      &training->corpus, &training->vocabulary))
        return false;
    input_release(input);
    training->model.documents = training->corpus.documents;
    training->model.words = training->vocabulary.words;
    *tokens = corpus_tokens(&training->corpus);
    return true;
}

/* Idle inputs make way for the corpus, since streaming it costs more than reading them again. */
static uint64_t make_room(Monitor *monitor, Device *gpu, uint64_t wanted)
{
    while (device_room(gpu) < wanted && memory_evict(monitor, gpu, wanted))
        continue;
    return device_limit(gpu) - LESSER(device_used(gpu), device_limit(gpu));
}

/* The job's own GPU comes first. The plan's workspaces after that one are the caller's to close. */
static bool enlist_gpus(Workspace *own, SamplerPlan *plan)
{
    Device *listed[MAX_GPUS];
    size_t count = devices_listed_gpus(listed);
    bool passed_own = false;
    for (size_t i = 0; i < count && plan->device_count < MAX_GPUS; i++) {
        if (!passed_own && listed[i] == workspace_device(own)) {
            passed_own = true;
            continue;
        }
        Workspace *other = workspace_open(listed[i], workspace_monitor(own));
        if (!other)
            return false;
        plan->devices[plan->device_count++].workspace = other;
    }
    SamplerDevice *end = plan->devices + plan->device_count;
    for (SamplerDevice *device = plan->devices; device < end; device++) {
        Device *gpu = workspace_device(device->workspace);
        uint32_t sharers = 1;
        for (const SamplerDevice *other = plan->devices; other < end; other++)
            sharers += other != device && workspace_device(other->workspace) == gpu;
        device->room = make_room(workspace_monitor(own), gpu, sampler_bytes(plan)) / sharers;
    }
    return true;
}

static void cool_alpha(TopicModel *model, double cold, double progress)
{
    double warm = GREATER(LESSER(WARM_ALPHA, WARM_ALPHA_SUM / model->topic_count), cold);
    double alpha = cold * repeatable_exp((1 - progress) * repeatable_log(warm / cold));
    for (uint32_t topic = 0; topic < model->topic_count; topic++)
        model->alpha[topic] = progress < 1 ? alpha : cold;
}

static bool run_sweeps(Training *training, Sampler *sampler)
{
    const uint32_t sweeps = training->asked->sweeps;
    const uint32_t burn_in = GREATER(sweeps / BURN_IN_SHARE, LEAST_BURN_IN);
    const uint32_t settling = sweeps - divide_up(sweeps, SETTLING_SHARE);
    TopicModel *model = &training->model;
    const uint32_t cooling = training->asked->cools_alpha ? (uint32_t)(sweeps * COOLING_SHARE) : 0;
    const double cold_alpha = model->alpha[0];
    for (uint32_t done = 0; done <= sweeps; done++) {
        if (cooling > 0 && done <= cooling)
            cool_alpha(model, cold_alpha, (double)done / cooling);
        bool is_last = done == sweeps;
        bool measures = is_last || (done > 0 && done % SWEEPS_PER_CHECKPOINT == 0);
        uint32_t parts = done < settling ? 1 : SETTLING_PARTS;
        Checkpoint checkpoint = {.iteration = done};
        if (!sampler_sweep(sampler, is_last ? 0 : parts,
                           measures ? &checkpoint.log_likelihood : NULL))
            return false;
        monitor_advance(workspace_monitor(sampler->host), done + 1, sweeps + 1);
        if (!measures)
            continue;
        for (uint32_t topic = 0; topic < model->topic_count; topic++)
            checkpoint.alpha_sum += model->alpha[topic];
        model->checkpoints[model->checkpoint_count++] = checkpoint;
        if (training->asked->optimizes_alpha && done >= burn_in && !is_last)
            improve_alpha(model->alpha, model->topic_count, sampler->shape.histogram,
                          training->lengths);
    }
    return true;
}

static bool sample(Assignment *assignment, Training *training, Workspace *host,
                   const SamplerPlan *plan)
{
    Sampler *sampler = sampler_open(host, plan);
    if (!sampler)
        return false;
    count_lengths(&training->corpus, training->lengths);
    RELEASE(assignment->host, training->corpus.words, training->corpus.starts);
    monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
    if (!run_sweeps(training, sampler))
        return false;
    assignment_set_detail(assignment, "dense_words", sampler->shape.dense_words);
    assignment_set_detail(assignment, "chunks", sampler->chunk_count);
    assignment_set_detail(assignment, "streamed_chunks", sampler->streamed_chunks);
    assignment_set_detail(assignment, "devices", sampler->worker_count);
    assignment_set_detail(assignment, "skipped_draws", sampler->skipped_tokens);
    monitor_enter(workspace_monitor(host), PHASE_RETURN);
    return sampler_export(sampler, assignment->host, &training->model);
}

static bool sample_on_devices(Assignment *assignment, Training *training)
{
    const LdaTrainParameters *asked = training->asked;
    Workspace *own = assignment->device;
    SamplerPlan plan = {&training->corpus,   &training->vocabulary,
                        asked->topics,       training->model.alpha,
                        asked->beta,         asked->seed,
                        asked->tuning,       asked->optimizes_alpha,
                        {{own, UINT64_MAX}}, 1};
    if (workspace_device(own)->status.kind == DEVICE_CPU)
        return sample(assignment, training, own, &plan);

    Workspace *host = workspace_open(devices_cpu(), workspace_monitor(own));
    bool done = host && enlist_gpus(own, &plan) && sample(assignment, training, host, &plan);
    for (uint32_t i = 1; i < plan.device_count; i++)
        workspace_close(plan.devices[i].workspace);
    workspace_close(host);
    return done;
}

static JobResult *write_model(Workspace *host, const TopicModel *model)
{
    size_t length = topic_model_encode(model, NULL);
    if (length > MAX_MODEL_BYTES) {
        monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED,
                       "Use fewer topics, or a higher min_df.",
                       "the model takes %s, and may take %s", spell_bytes(length).text,
                       spell_bytes(MAX_MODEL_BYTES).text);
        return NULL;
    }
    JobResult *result = result_of_bytes(host, length);
    if (!result)
        return NULL;
    topic_model_encode(model, result_bytes(result));
    RELEASE(host, model->counts);
    return result;
}

static JobResult *train(Assignment *assignment)
{
    Training *training = assignment->unpacked;
    assignment_set_method(assignment, "gibbs");
    assignment_set_detail(assignment, "documents", training->corpus.documents);
    assignment_set_detail(assignment, "text_bytes", training->corpus.text_bytes);
    assignment_set_detail(assignment, "tokens", corpus_tokens(&training->corpus));
    assignment_set_detail(assignment, "words", training->vocabulary.words.count);
    if (!sample_on_devices(assignment, training))
        return NULL;
    workspace_release_all(assignment->device);
    return write_model(assignment->host, &training->model);
}

static bool is_valid_frequency(const DocumentFrequency *frequency)
{
    return is_flag(&frequency->is_share) && is_flag(&frequency->is_given) && frequency->value >= 0;
}

static bool accepts_topic_training(const JobOrder *order)
{
    LdaTrainParameters asked;
    READ_PARAMETERS(asked, order);
    const SamplerTuning *tuning = &asked.tuning;
    return is_between(asked.topics, 1, MAX_TOPICS) && asked.sweeps <= MAX_SWEEPS &&
           is_between(asked.beta, MIN_BETA, MAX_BETA) &&
           asked.topics * sizeof(double) == order->inputs[LDA_ALPHA].bytes &&
           is_valid_frequency(&asked.pruning.least) && is_valid_frequency(&asked.pruning.most) &&
           is_flag(&tuning->skips) && is_flag(&tuning->is_hybrid) && is_flag(&tuning->balances) &&
           tuning->chunk_tokens <= MAX_CHUNK_TOKENS && is_flag(&asked.cools_alpha) &&
           is_flag(&asked.optimizes_alpha) && is_result_shape(&order->output, 1, 0);
}

const Algorithm lda_train = {
    .inputs = {[LDA_DOCUMENTS] = {"documents", HOST_ROWS, .max_rows = MAX_DOCUMENT_ROWS},
               [LDA_ALPHA] = {"alpha", .form = ONE_VALUE},
               [LDA_OPTIONS] = {"options", .form = ONE_VALUE},
               [LDA_RULES] = {"text rules", .form = ONE_VALUE}},
    .accepts = accepts_topic_training,
    .estimate = unpack,
    .run = train,
    .gpu_pays_from = 500, /* tokens */
};
