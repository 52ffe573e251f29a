/* Each document's greatest topics, as rows. */
#include "engine/algorithm/accept.h"
#include "lda/inference.h"

typedef struct Transform {
    JobResult result;
    Inference *inference;
    uint32_t top;
    TopicRanking ranking; /* of the batch, on the device */
    Range ranked;         /* the documents that have their shares */
    TopicShare *shares;
    bool keeps_all; /* or else just the batch's */
    uint64_t given; /* rows */
} Transform;

static void write_row(const Transform *transform, const Chunk *batch, uint32_t row)
{
    const Corpus *corpus = &transform->inference->corpus;
    size_t document = transform->given / transform->top;
    TopicShare share =
        transform->shares[transform->given - transform->ranked.begin * transform->top];
    int64_t rank = (int64_t)(transform->given % transform->top) + 1;
    int64_t tokens = (int64_t)corpus_length(corpus, document);
    chunk_put(batch, MIXTURE_ID, row, corpus->ids ? corpus->ids[document] : (Value){0},
              !corpus->ids || corpus->id_is_null[document]);
    chunk_put(batch, MIXTURE_RANK, row, (Value){.integer = rank}, false);
    chunk_put(batch, MIXTURE_TOPIC, row, (Value){.integer = share.item + 1}, false);
    chunk_put(batch, MIXTURE_WEIGHT, row, (Value){.real = share.score}, false);
    chunk_put(batch, MIXTURE_TOKENS, row, (Value){.integer = tokens}, false);
}

static bool rank_next_batch(Transform *transform)
{
    Inference *inference = transform->inference;
    if (!inference_next_batch(inference) || !inference_mix(inference))
        return false;
    transform->ranked =
        (Range){transform->keeps_all ? 0 : inference->batch.begin, inference->batch.end};
    Workspace *device = inference->assignment->device;
    size_t first = (inference->batch.begin - transform->ranked.begin) * transform->top;
    size_t documents = inference->mixtures.documents;
    return RUN_PASS(device, rank_topics, &transform->ranking, documents) &&
           workspace_copy(device, transform->shares + first, transform->ranking.shares,
                          documents * transform->top * sizeof(TopicShare));
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Transform *transform = result;
    uint64_t all = (uint64_t)transform->inference->corpus.documents * transform->top;
    bool needs_more =
        transform->given < all && transform->given == transform->ranked.end * transform->top;
    if (!transform->shares || (needs_more && !rank_next_batch(transform)))
        return false;
    batch->rows = LESSER(batch->rows, transform->ranked.end * transform->top - transform->given);
    for (uint32_t row = 0; row < batch->rows; row++, transform->given++)
        write_row(transform, batch, row);
    *is_last = transform->given == all;
    return true;
}

/* What is read twice is often read many times, as in a nested loop, so it is kept if it fits. */
static void rewind_rows(void *result)
{
    Transform *transform = result;
    Inference *inference = transform->inference;
    transform->given = 0;
    if (transform->keeps_all)
        return;
    transform->ranked = inference->batch = (Range){0, 0};
    Workspace *host = inference->assignment->host;
    size_t bytes = (size_t)inference->corpus.documents * transform->top * sizeof(TopicShare);
    transform->keeps_all = bytes < device_room(workspace_device(host)) / 2;
    if (transform->keeps_all) {
        RELEASE(host, transform->shares);
        transform->shares = workspace_allocate(host, bytes);
    }
}

static JobResult *run(Assignment *assignment)
{
    const LdaApplyParameters *asked = assignment->parameters;
    Inference *inference = assignment->unpacked;
    Transform *transform = ALLOCATE(assignment->host, Transform, 1);
    if (!transform || !inference_start(inference))
        return NULL;
    uint32_t top = LESSER(GREATER(asked->top, 1), inference->model.topic_count);
    size_t shares = (size_t)inference->batch_documents * top;
    *transform = (Transform){
        {.next_rows = next_rows, .rewind = rewind_rows, .key_column = asked->columns.id},
        inference,
        top,
        {inference->mixtures.masses, inference->model.topic_count, top,
         ALLOCATE(assignment->device, TopicShare, shares)},
        .shares = ALLOCATE(assignment->host, TopicShare, shares)};
    return transform->ranking.shares && transform->shares ? &transform->result : NULL;
}

static bool accepts_mixing(const JobOrder *order)
{
    return is_result_shape(&order->output, MIXTURE_COLUMNS, 1 << MIXTURE_ID);
}

const Algorithm lda_transform = {APPLYING_TOPICS, .accepts = accepts_mixing, .run = run};
