/*
 * Perplexity, by document completion.
 *
 * Perplexity is exp(-mean log-probability of a token). Inferring a document's mixture from the very
 * tokens that it then predicts would flatter the model. So each document's tokens are split at
 * random into two halves. One gives the mixture, and the other is held out and predicted.
 *
 * The split is seeded by the document's own words, and the documents' log-likelihoods are summed in
 * order, so the result depends on neither the device nor the number of threads.
 */
#include "engine/cpu.h"
#include "lda/draw.h"
#include "lda/inference.h"

#define DOCUMENTS_PER_TASK 16
#define ITEMS_PER_HEARTBEAT 256
#define MASSES_PER_PAGE 512 /* of the smallest size */
#define PAGES_PER_TASK 512  /* a huge page */

typedef struct HeldOut {
    uint32_t items;
    uint32_t tokens;
    double log_likelihood;
} HeldOut;

typedef struct Completion {
    const Inference *inference;
    double *masses;     /* the batch's, on the host */
    double *scaled;     /* for each lane, a scaled mass for each topic */
    HeldOut *documents; /* of the batch */
    BagItem *items;     /* the held-out words, laid out as the batch's items are */
} Completion;

/*
 * Holds out half of each bag's tokens, by selection sampling. The halves depend only on the words
 * that the document has, and not on their order or its place in the table.
 */
static void halve_bags(const Completion *completion, Span span)
{
    const MixtureBatch *mixtures = &completion->inference->mixtures;
    FOR_EACH_IN_SPAN (place, span) {
        BagOfWords *bag = &mixtures->bags[place];
        BagItem *items = mixtures->items + bag->first;
        uint64_t seed = 0;
        uint32_t left = 0;
        for (uint32_t i = 0; i < bag->items; i++) {
            seed = random_bits(seed, (uint64_t)items[i].word << 32 | items[i].count);
            left += items[i].count;
        }
        HeldOut held = {.tokens = left - left / 2};
        uint32_t wanted = held.tokens;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < bag->items; i++) {
            BagItem item = items[i];
            uint32_t taken = 0;
            for (uint32_t token = 0; token < item.count; token++, left--)
                taken += point_within(random_bits(seed, left), left) < wanted - taken;
            wanted -= taken;
            if (taken > 0)
                completion->items[bag->first + held.items++] = (BagItem){item.word, taken};
            if (taken < item.count)
                items[kept++] = (BagItem){item.word, item.count - taken};
        }
        bag->items = kept;
        completion->documents[place] = held;
    }
}
DEFINE_HOST_PASS(SPAN, halve_bags, Completion, DOCUMENTS_PER_TASK)

/*
 * The system clears a page when it is first written. Left to the copy from a GPU, which one thread
 * may have to make, that would take several times as long as the copying.
 */
static void touch_masses(const Completion *completion, Span pages)
{
    FOR_EACH_IN_SPAN (page, pages)
        completion->masses[page * MASSES_PER_PAGE] = 0;
}
DEFINE_HOST_PASS(SPAN, touch_masses, Completion, PAGES_PER_TASK)

static void complete_document(const void *context, size_t place)
{
    const Completion *completion = context;
    const Inference *inference = completion->inference;
    const FrozenModel *frozen = &inference->frozen;
    const double *masses = completion->masses + place * frozen->topic_count;
    double *scaled = completion->scaled + (size_t)task_lane() * frozen->topic_count;
    double scaled_sum = scale_masses(frozen, masses, scaled);
    double mass = 0;
    for (uint32_t topic = 0; topic < frozen->topic_count; topic++)
        mass += masses[topic];

    Monitor *monitor = workspace_monitor(inference->assignment->host);
    const BagItem *items = completion->items + inference->mixtures.bags[place].first;
    HeldOut *held = &completion->documents[place];
    for (uint32_t i = 0;
         i < held->items && ((i + 1) % ITEMS_PER_HEARTBEAT || monitor_running(monitor)); i++)
        held->log_likelihood +=
            items[i].count *
            log(word_probability(frozen, items[i].word, scaled, scaled_sum) / mass);
}

bool measure_perplexity(Inference *inference, double *perplexity)
{
    Workspace *host = inference->assignment->host;
    Monitor *monitor = workspace_monitor(host);
    const MixtureBatch *mixtures = &inference->mixtures;
    unsigned lanes = threads_limit();
    size_t topics = inference->model.topic_count;
    size_t masses = inference->batch_documents * topics;
    Completion completion = {inference, ALLOCATE(host, double, masses),
                             ALLOCATE(host, double, lanes *topics),
                             ALLOCATE(host, HeldOut, inference->batch_documents), NULL};
    if (!monitor_running(monitor) ||
        !cpu_touch_masses(host, &completion, divide_up(masses, MASSES_PER_PAGE)))
        return false;

    Scratch items = {0};
    double sum = 0;
    uint64_t tokens = 0;
    while (inference->batch.end < inference->corpus.documents) {
        completion.items = inference_next_batch(inference)
                               ? SCRATCH(host, &items, BagItem, mixtures->item_capacity)
                               : NULL;
        if (!completion.items || !cpu_halve_bags(host, &completion, mixtures->documents) ||
            !inference_mix(inference) ||
            !workspace_copy(inference->assignment->device, completion.masses, mixtures->masses,
                            mixtures->documents * topics * sizeof(double)) ||
            !parallel_for_lanes(monitor, lanes, mixtures->documents, complete_document,
                                &completion))
            return false;
        for (size_t place = 0; place < mixtures->documents; place++) {
            sum += completion.documents[place].log_likelihood;
            tokens += completion.documents[place].tokens;
        }
    }
    *perplexity = tokens ? exp(-sum / (double)tokens) : NAN;
    return true;
}
