/* Training and updating as the engine sees them: documents in, and a model's bytes out. */
#include "common/model_stream.h"
#include "engine/algorithm/accept.h"
#include "lda/model/format.h"
#include "lda/topic_number.h"
#include "lda/update.h"

#define GPU_TRAINS_FROM_TOKENS 500

typedef struct Training {
    Corpus corpus;
    Vocabulary vocabulary;
    TopicModel model;
    Fit fit; /* of those three */
} Training;

static Training *begin(Assignment *assignment)
{
    Training *training = assignment->unpacked = ALLOCATE_ZEROED(assignment->host, Training, 1);
    const LdaTrainParameters *asked = assignment->parameters;
    if (training)
        training->fit = (Fit){asked, asked->sweeps, &training->corpus, &training->vocabulary,
                              .model = &training->model};
    return training;
}

static bool unpack_training(Assignment *assignment, uint64_t *tokens)
{
    Input *input = &assignment->inputs[LDA_DOCUMENTS];
    const LdaTrainParameters *asked = assignment->parameters;
    Training *training = begin(assignment);
    if (!training)
        return false;
    TopicModel *model = &training->model;
    *model = (TopicModel){
        .rules.config = "", .options = assignment->inputs[LDA_OPTIONS].value, .beta = asked->beta};
    if (!take_text_rules(assignment, &model->rules))
        return false;
    if (asked->topics && model->rules.seeds.topic_count > asked->topics)
        return monitor_fail_protocol(workspace_monitor(assignment->host), "seed words");
    if (!corpus_learn(assignment, input, asked->columns, &model->rules, asked->pruning,
                      &training->corpus, &training->vocabulary))
        return false;
    input_release(input);
    model->documents = training->corpus.documents;
    model->words = training->vocabulary.words;
    model->seeds = training->vocabulary.seeds;
    model->seed_count = training->vocabulary.seed_count;
    model->fingerprints = training->corpus.fingerprints;
    model->fingerprint_count = LESSER(training->corpus.fingerprint_count, MAX_FINGERPRINTS);
    *tokens = corpus_tokens(&training->corpus);
    return true;
}

static bool unpack_update(Assignment *assignment, uint64_t *tokens)
{
    Input *input = &assignment->inputs[LDA_DOCUMENTS];
    const Input *given = &assignment->inputs[LDA_MODEL];
    const LdaTrainParameters *asked = assignment->parameters;
    Training *training = begin(assignment);
    if (!training)
        return false;
    Arena arena = arena_over(assignment->host);
    TopicModel earlier;
    Error error;
    if (!topic_model_decode(given->value, given->value_bytes, &arena, &earlier, &error))
        return monitor_fail(workspace_monitor(assignment->host), &error);
    *tokens = 0;
    if (input->rows == 0)
        return true;
    if (!corpus_extend(assignment, input, asked->columns, &earlier, asked->pruning,
                       &training->corpus, &training->vocabulary, &training->model.rules))
        return false;
    input_release(input);
    *tokens = corpus_tokens(&training->corpus);
    return *tokens == 0 || plan_update(assignment, &earlier, &training->vocabulary, &training->fit);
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

static JobResult *fit_and_write(Assignment *assignment)
{
    const Training *training = assignment->unpacked;
    assignment_set_method(assignment, "gibbs");
    assignment_set_detail(assignment, "documents", training->corpus.documents);
    assignment_set_detail(assignment, "text_bytes", training->corpus.text_bytes);
    assignment_set_detail(assignment, "tokens", corpus_tokens(&training->corpus));
    assignment_set_detail(assignment, "words", training->vocabulary.words.count);
    return fit_topics(assignment, assignment->host, &training->fit)
               ? write_model(assignment->host, &training->model)
               : NULL;
}

static JobResult *train(Assignment *assignment)
{
    Training *training = assignment->unpacked;
    uint32_t topics = training->fit.asked->topics;
    if (!topics)
        topics = choose_topic_number(assignment, &training->fit,
                                     GREATER(training->model.rules.seeds.topic_count, 1));
    return topics && model_set_topics(assignment->host, &training->model, topics,
                                      &assignment->inputs[LDA_ALPHA])
               ? fit_and_write(assignment)
               : NULL;
}

/* A month with no documents must not stop a scheduled job. */
static JobResult *update(Assignment *assignment)
{
    const Training *training = assignment->unpacked;
    assignment_set_detail(assignment, "earlier_kept",
                          !training->fit.earlier || training->fit.keeps_earlier);
    if (training->fit.earlier)
        return fit_and_write(assignment);
    Error notice = error_make(
        SQLSTATE_SUCCESS, "the documents have no words to learn from, so the model is unchanged");
    assignment_add_notice(assignment, &notice);
    const Input *given = &assignment->inputs[LDA_MODEL];
    JobResult *result = result_of_bytes(assignment->host, given->value_bytes);
    if (result)
        memcpy(result_bytes(result), given->value, given->value_bytes);
    return result;
}

static bool is_valid_frequency(const DocumentFrequency *frequency)
{
    return is_flag(&frequency->is_share) && is_flag(&frequency->is_given) && frequency->value >= 0;
}

static bool accepts_sampling(const JobOrder *order, const LdaTrainParameters *asked)
{
    const SamplerTuning *tuning = &asked->tuning;
    return is_between(asked->sweeps, 1, MAX_SWEEPS) && is_valid_frequency(&asked->pruning.least) &&
           is_valid_frequency(&asked->pruning.most) && is_flag(&tuning->skips) &&
           is_flag(&tuning->is_hybrid) && is_flag(&tuning->balances) &&
           tuning->chunk_tokens <= MAX_CHUNK_TOKENS && is_flag(&asked->cools_alpha) &&
           is_flag(&asked->optimizes_alpha) && is_result_shape(&order->output, 1, 0);
}

static bool accepts_topic_training(const JobOrder *order)
{
    LdaTrainParameters asked;
    READ_PARAMETERS(asked, order);
    uint64_t alphas = order->inputs[LDA_ALPHA].bytes;
    return accepts_sampling(order, &asked) && asked.topics <= MAX_TOPICS &&
           is_between(asked.beta, MIN_BETA, MAX_BETA) &&
           (alphas == 0 || alphas == sizeof(double) || alphas == asked.topics * sizeof(double));
}

static bool accepts_topic_update(const JobOrder *order)
{
    LdaTrainParameters asked;
    READ_PARAMETERS(asked, order);
    return accepts_sampling(order, &asked) && !asked.cools_alpha && !asked.optimizes_alpha;
}

const Algorithm lda_train = {
    .inputs = {[LDA_DOCUMENTS] = {"documents", HOST_ROWS, .max_rows = MAX_DOCUMENT_ROWS},
               [LDA_ALPHA] = {"alpha", .form = ONE_VALUE},
               [LDA_OPTIONS] = {"options", .form = ONE_VALUE},
               [LDA_RULES] = {"text rules", .form = ONE_VALUE}},
    .accepts = accepts_topic_training,
    .estimate = unpack_training,
    .run = train,
    .gpu_pays_from = GPU_TRAINS_FROM_TOKENS,
};

const Algorithm lda_update = {
    .inputs = MODEL_INPUTS,
    .accepts = accepts_topic_update,
    .estimate = unpack_update,
    .run = update,
    .gpu_pays_from = GPU_TRAINS_FROM_TOKENS,
};
