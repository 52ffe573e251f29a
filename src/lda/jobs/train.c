/* Training as the engine sees it: documents in, and a model's bytes out. */
#include "common/model_stream.h"
#include "engine/algorithm/accept.h"
#include "lda/first_topics.h"
#include "lda/model/format.h"
#include "lda/topic_number.h"

typedef struct Training {
    const LdaTrainParameters *asked;
    Corpus corpus;
    Vocabulary vocabulary;
    TopicModel model;
} Training;

static bool read_values(const Assignment *assignment, Training *training)
{
    const LdaTrainParameters *asked = training->asked;
    TopicModel *model = &training->model;
    model->beta = asked->beta;
    model->options = assignment->inputs[LDA_OPTIONS].value;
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
    const LdaTrainParameters *asked = training->asked;
    Fit fit = {asked, asked->sweeps, &training->corpus, &training->vocabulary, .model = &training->model};
    uint32_t least = GREATER(seeded_topics(fit.vocabulary), 1);
    uint32_t topics = asked->topics ? asked->topics : choose_topic_number(assignment, &fit, least);
    if (!topics ||
        !model_set_topics(assignment->host, fit.model, topics, &assignment->inputs[LDA_ALPHA]) ||
        !fit_topics(assignment, assignment->host, &fit))
        return NULL;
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
    uint64_t alphas = order->inputs[LDA_ALPHA].bytes;
    return asked.topics <= MAX_TOPICS && asked.sweeps <= MAX_SWEEPS &&
           is_between(asked.beta, MIN_BETA, MAX_BETA) &&
           (alphas == 0 || alphas == sizeof(double) || alphas == asked.topics * sizeof(double)) &&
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
