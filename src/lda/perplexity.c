#include <stdlib.h>

#include "common/random.h"
#include "lda/draw.h"
#include "lda/metrics.h"

#define DOCUMENTS_A_TASK 16

typedef struct Completion {
    const Inference *inference;
    double *scaled;          /* for each lane, each topic's */
    double *log_likelihoods; /* for each document of the batch */
} Completion;

static int compare_words(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* The halves depend on which words a document has, and not on their order or on its own place. */
static void shuffle_documents(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Corpus *corpus = context;
    Range documents = task_range(task, DOCUMENTS_A_TASK, corpus->documents);
    for (size_t document = documents.begin; document < documents.end; document++) {
        uint32_t *words = corpus->words + corpus->starts[document];
        uint64_t length = corpus_length(corpus, document);
        qsort(words, length, sizeof *words, compare_words);
        uint64_t seed = 0;
        for (uint64_t i = 0; i < length; i++)
            seed = random_bits(seed, words[i]);
        for (uint64_t i = 0; i < length / 2; i++) {
            uint32_t *chosen = &words[i + point_within(random_bits(seed, i), length - i)];
            uint32_t word = *chosen;
            *chosen = words[i];
            words[i] = word;
        }
    }
}

static void complete_document(const void *context, size_t place, unsigned lane)
{
    const Completion *completion = context;
    const Inference *inference = completion->inference;
    const Mixer *mixer = &inference->mixer;
    const double *masses = inference_masses(inference, place);
    double *scaled = completion->scaled + (size_t)lane * mixer->topic_count;
    double scaled_sum = scale_masses(mixer, masses, scaled);
    double mass = 0;
    for (uint32_t topic = 0; topic < mixer->topic_count; topic++)
        mass += masses[topic];

    const uint64_t *start = inference->corpus.starts + inference->batch.begin + place;
    double sum = 0;
    for (uint64_t token = (start[0] + start[1]) / 2; token < start[1]; token++)
        sum += log(word_chance(mixer, inference->corpus.words[token], scaled, scaled_sum) / mass);
    completion->log_likelihoods[place] = sum;
}

bool measure_perplexity(Inference *inference, double *perplexity)
{
    Workspace *host = inference->assignment->host;
    Monitor *monitor = workspace_monitor(host);
    const Corpus *corpus = &inference->corpus;
    unsigned lanes = threads_limit();
    Completion completion = {inference,
                             ALLOCATE(host, double, lanes * inference->model.topic_count),
                             ALLOCATE(host, double, inference->batch_documents)};
    if (!completion.scaled || !completion.log_likelihoods ||
        !parallel_for(monitor, divide_up(corpus->documents, DOCUMENTS_A_TASK), shuffle_documents,
                      corpus))
        return false;

    inference->reads_first_halves = true;
    double sum = 0;
    uint64_t tokens = 0;
    while (inference->batch.end < corpus->documents) {
        if (!inference_next_batch(inference) ||
            !parallel_for_lanes(monitor, lanes, inference->mixing.documents, complete_document,
                                &completion))
            return false;
        for (size_t place = 0; place < inference->mixing.documents; place++) {
            sum += completion.log_likelihoods[place];
            tokens += divide_up(corpus_length(corpus, inference->batch.begin + place), 2);
        }
    }
    *perplexity = tokens ? exp(-sum / (double)tokens) : NAN;
    return true;
}
