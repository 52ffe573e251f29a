/*
 * Topic coherence, as normalized pointwise mutual information (NPMI).
 *
 * A topic makes sense to a reader if its top words occur together. For two words, NPMI is log(P(a,
 * b) / (P(a) P(b))) / -log P(a, b), where P is the share of documents that have the words. It runs
 * from -1, never together, to 1, never apart. The result is the mean over all topics that have
 * tokens, and all pairs of their ten top words.
 *
 * For a block of documents at a time, each top word gets a bitmap of the documents that have it. A
 * pair's count is then the number of bits that two bitmaps share. Counts are integers and the mean
 * is summed in order, so the number of threads does not matter.
 */
#include "engine/cpu.h"
#include "lda/inference.h"
#include "lda/model/top_words.h"

#define TOP_WORDS 10
#define CELLS_PER_LINE 8
#define DOCUMENTS_PER_LINE (CELLS_PER_LINE * 64)
#define BLOCK_BYTES ((size_t)32 << 20)

typedef struct Coherence {
    const Corpus *corpus;
    TopWords top;
    uint32_t *bitmap_of; /* for each word; 0 is a bitmap for all the other words */
    size_t cells;        /* in a bitmap */
    uint64_t *bitmaps;
    Range block;
    uint32_t (*together)[TOP_WORDS][TOP_WORDS]; /* for each topic, the documents with both words */
} Coherence;

/*
 * A task takes the documents of one cache line of every bitmap, so that no two tasks share a line.
 */
static void mark_line(const Coherence *coherence, Span span)
{
    const uint64_t *starts = coherence->corpus->starts + coherence->block.begin;
    FOR_EACH_IN_SPAN (place, span)
        for (uint64_t token = starts[place]; token < starts[place + 1]; token++) {
            size_t bitmap = coherence->bitmap_of[coherence->corpus->words[token]];
            coherence->bitmaps[bitmap * coherence->cells + place / 64] |= (uint64_t)1 << place % 64;
        }
}
DEFINE_HOST_PASS(SPAN, mark_line, Coherence, DOCUMENTS_PER_LINE)

static const uint64_t *bitmap_at(const Coherence *coherence, size_t topic, uint32_t rank)
{
    uint32_t word = coherence->top.words[topic * coherence->top.per_topic + rank];
    return coherence->bitmaps + coherence->bitmap_of[word] * coherence->cells;
}

static void count_pairs(const Coherence *coherence, size_t topic)
{
    for (uint32_t i = 0; i < coherence->top.per_topic; i++)
        for (uint32_t j = 0; j <= i; j++) {
            const uint64_t *first = bitmap_at(coherence, topic, i);
            const uint64_t *second = bitmap_at(coherence, topic, j);
            uint32_t documents = 0;
            for (size_t cell = 0; cell < coherence->cells; cell++)
                documents += __builtin_popcountll(first[cell] & second[cell]);
            coherence->together[topic][i][j] += documents;
        }
}
DEFINE_HOST_PASS(TEAM, count_pairs, Coherence)

/* The formula has no value for a pair that is in no document or in all, so it gets its limits. */
static double pair_npmi(double first, double second, double both, double all)
{
    if (both == 0 || both == all)
        return both == 0 ? -1 : 1;
    return log(both * all / (first * second)) / log(all / both);
}

static double mean_npmi(const Coherence *coherence, uint32_t topics)
{
    uint32_t documents = 0;
    for (uint32_t document = 0; document < coherence->corpus->documents; document++)
        documents += corpus_length(coherence->corpus, document) > 0;
    double sum = 0;
    uint32_t pairs = 0;
    for (uint32_t topic = 0; topic < topics; topic++) {
        if (coherence->top.counts[(size_t)topic * coherence->top.per_topic] == 0)
            continue;
        uint32_t(*together)[TOP_WORDS] = coherence->together[topic];
        for (uint32_t i = 0; i < coherence->top.per_topic; i++)
            for (uint32_t j = 0; j < i; j++, pairs++)
                sum += pair_npmi(together[i][i], together[j][j], together[i][j], documents);
    }
    return documents && pairs ? sum / pairs : NAN;
}

bool measure_coherence(Workspace *host, const TopicModel *model, const Corpus *corpus, double *npmi)
{
    Arena arena = arena_over(host);
    Coherence coherence = {.corpus = corpus,
                           .bitmap_of = ALLOCATE_ZEROED(host, uint32_t, model->words.count),
                           .together = workspace_allocate_zeroed(
                               host, model->topic_count * sizeof *coherence.together)};
    if (!coherence.bitmap_of || !coherence.together ||
        !top_words_of_topics(model, 0, model->topic_count, TOP_WORDS, &arena, &coherence.top))
        return false;
    size_t bitmaps = 1;
    for (size_t i = 0; i < (size_t)model->topic_count * coherence.top.per_topic; i++)
        if (!coherence.bitmap_of[coherence.top.words[i]])
            coherence.bitmap_of[coherence.top.words[i]] = bitmaps++;
    size_t lines = LESSER(BLOCK_BYTES / bitmaps / (CELLS_PER_LINE * sizeof(uint64_t)),
                          corpus->documents / DOCUMENTS_PER_LINE) +
                   1;
    coherence.cells = lines * CELLS_PER_LINE;
    coherence.bitmaps = ALLOCATE(host, uint64_t, bitmaps * coherence.cells);

    bool done = coherence.bitmaps != NULL;
    for (size_t block = 0; done && coherence.block.end < corpus->documents; block++) {
        coherence.block = task_range(block, lines * DOCUMENTS_PER_LINE, corpus->documents);
        done =
            workspace_zero(host, coherence.bitmaps, bitmaps * coherence.cells * sizeof(uint64_t)) &&
            cpu_mark_line(host, &coherence, coherence.block.end - coherence.block.begin) &&
            cpu_count_pairs(host, &coherence, model->topic_count);
    }
    RELEASE(host, coherence.bitmaps);
    *npmi = mean_npmi(&coherence, model->topic_count);
    return done;
}
