#include "lda/inference.h"

#include "engine/cpu.h"
#include "lda/model/format.h"

_Static_assert(sizeof(LdaApplyParameters) <= MAX_PARAMETER_BYTES, "must fit in a JobOrder");

/*
 * A GPU needs a large batch, since each round of each batch waits for its longest document.
 * On the CPU, a small one gives a query with a LIMIT its rows sooner.
 */
#define GPU_BATCH_BYTES ((uint64_t)512 << 20)
#define CPU_BATCH_BYTES ((uint64_t)16 << 20)
#define BYTES_PER_MASS (3 * sizeof(double))
#define MAX_BATCH_DOCUMENTS 32768
#define TOKENS_PER_DOCUMENT 256 /* a batch has room for at least so many, on average */
#define BAGS_PER_TASK 64

static bool load_model(void *context, Names *words)
{
    Inference *inference = context;
    Workspace *host = inference->assignment->host;
    const Input *given = &inference->assignment->inputs[LDA_MODEL];
    Arena arena = arena_over(host);
    Error error;
    if (!topic_model_decode(given->value, given->value_bytes, &arena, &inference->model, &error))
        return monitor_fail(workspace_monitor(host), &error);
    *words = inference->model.words;
    return frozen_model_build(&inference->model, &arena, &inference->frozen);
}

bool inference_unpack(Assignment *assignment, uint64_t *tokens)
{
    Input *input = &assignment->inputs[LDA_DOCUMENTS];
    const Input *given = &assignment->inputs[LDA_MODEL];
    const LdaApplyParameters *asked = assignment->parameters;
    Inference *inference = assignment->unpacked = ALLOCATE_ZEROED(assignment->host, Inference, 1);
    if (!inference)
        return false;
    inference->assignment = assignment;
    TextRules rules;
    Arena arena = arena_over(assignment->host);
    Error error;
    if (!topic_model_decode_rules(given->value, given->value_bytes, &arena, &rules, &error))
        return monitor_fail(workspace_monitor(assignment->host), &error);
    if (!corpus_read(assignment, input, asked->columns, &rules, (WordLoader){load_model, inference},
                     &inference->corpus))
        return false;
    input_release(input);
    *tokens = corpus_tokens(&inference->corpus) + inference->corpus.documents;
    return true;
}

bool frozen_model_upload(Workspace *device, const TopicModel *model, FrozenModel *frozen)
{
    frozen->alpha = UPLOAD(device, double, frozen->alpha, model->topic_count);
    frozen->inverse = UPLOAD(device, double, frozen->inverse, model->topic_count);
    frozen->row_starts = UPLOAD(device, uint32_t, model->row_starts, model->words.count + 1);
    frozen->counts =
        UPLOAD(device, TopicCount, model->counts, model->row_starts[model->words.count]);
    return frozen->alpha && frozen->inverse && frozen->row_starts && frozen->counts;
}

bool inference_start(Inference *inference)
{
    Assignment *assignment = inference->assignment;
    const Corpus *corpus = &inference->corpus;
    const Device *device = workspace_device(assignment->device);
    bool on_gpu = device->status.kind == DEVICE_GPU;
    MixtureBatch *mixtures = &inference->mixtures;
    assignment_set_method(assignment, "fixed point");
    assignment_set_detail(assignment, "documents", corpus->documents);
    assignment_set_detail(assignment, "tokens", corpus_tokens(corpus));
    mixtures->frozen = inference->frozen;
    if (on_gpu && !frozen_model_upload(assignment->device, &inference->model, &mixtures->frozen))
        return false;

    uint64_t room = LESSER(device_room(device) / 2, on_gpu ? GPU_BATCH_BYTES : CPU_BATCH_BYTES);
    size_t documents = room / (inference->model.topic_count * BYTES_PER_MASS +
                               TOKENS_PER_DOCUMENT * sizeof(BagItem));
    documents = LESSER(documents, LESSER(corpus->documents, MAX_BATCH_DOCUMENTS)) + 1;
    inference->batch_documents = documents;
    size_t masses = documents * inference->model.topic_count;
    uint64_t left = room - LESSER(room, masses * BYTES_PER_MASS);
    inference->batch_tokens = GREATER(left / sizeof(BagItem), documents * TOKENS_PER_DOCUMENT);
    mixtures->bags = ALLOCATE(assignment->host, BagOfWords, documents);
    mixtures->masses = ALLOCATE(assignment->device, double, masses);
    return mixtures->bags && mixtures->masses;
}

static void fill_bags(const Inference *inference, Span span)
{
    const MixtureBatch *mixtures = &inference->mixtures;
    const uint64_t *starts = inference->corpus.starts + inference->batch.begin;
    FOR_EACH_IN_SPAN (place, span) {
        uint32_t first = starts[place] - starts[0];
        uint32_t length = starts[place + 1] - starts[place];
        mixtures->bags[place] =
            (BagOfWords){first, bag_of_words(inference->corpus.words + starts[place], length,
                                             mixtures->items + first)};
    }
}
DEFINE_HOST_PASS(SPAN, fill_bags, Inference, BAGS_PER_TASK)

bool inference_next_batch(Inference *inference)
{
    Assignment *assignment = inference->assignment;
    Monitor *monitor = workspace_monitor(assignment->host);
    const Corpus *corpus = &inference->corpus;
    size_t first = inference->batch.end;
    size_t last_end = LESSER(first + inference->batch_documents, corpus->documents);
    size_t end = first + 1;
    while (end < last_end &&
           corpus->starts[end + 1] - corpus->starts[first] <= inference->batch_tokens)
        end++;
    inference->batch = (Range){first, end};

    monitor_enter(monitor, PHASE_COMPUTE);
    monitor_advance(monitor, (double)first, corpus->documents);
    MixtureBatch *mixtures = &inference->mixtures;
    mixtures->documents = end - first;
    mixtures->item_capacity = corpus->starts[end] - corpus->starts[first];
    mixtures->items =
        SCRATCH(assignment->host, &inference->items, BagItem, mixtures->item_capacity);
    return mixtures->items && cpu_fill_bags(assignment->host, inference, mixtures->documents);
}

bool inference_mix(Inference *inference)
{
    Workspace *device = inference->assignment->device;
    return RUN_PASS(device, mix_documents, &inference->mixtures, &inference->scratch);
}
