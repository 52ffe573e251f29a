/*
 * Ranks each topic's words, by count or by relevance.
 *
 * A topic's likeliest words are often likely everywhere. Relevance (Sievert and Shirley, 2014) is
 * r log(probability) + (1 - r) log(lift), where lift is the word's probability in the topic over
 * its share of the corpus. Within a topic, that orders words as count / frequency^(1 - r) does.
 *
 * A word that is seen once has the greatest lift there is, by chance. So a count is first lowered
 * to what the evidence makes sure of. The square root of a Poisson count has a standard deviation
 * near 1/2 whatever its mean, and the root of 2, almost three of those, is taken from it. That
 * leaves 74 of 100 tokens, 3 of 10, and nothing of one or two, whose words therefore come last. A
 * greater count stays greater, so a relevance of 1 gives the order of the counts.
 *
 * Each topic has a heap with its worst word on top. The heaps start as the vocabulary's first
 * words, which also win every tie at a count of zero, and one pass over the other rows does the
 * rest. Words come by falling frequency, so few of those entries beat the top of their heap.
 */
#include "lda/model/top_words.h"

#include <math.h>

#include "common/cancel.h"
#include "common/ordering.h"
#include "lda/model/ranking.h"

/* So many of a word's tokens in a topic say nothing about its lift. */
#define CHANCE_TOKENS 2.0

typedef struct Heaps {
    Ranked *entries;
    const double *weights; /* NULL ranks by count */
    uint32_t first_topic;
    uint32_t topics;
    uint32_t size; /* of each */
} Heaps;

static Ranked ranked_word(const Heaps *heaps, uint32_t word, uint32_t count)
{
    double score = count - CHANCE_TOKENS;
    if (heaps->weights && score > 0) {
        double sure_root = sqrt(count) - sqrt(CHANCE_TOKENS);
        score = sure_root * sure_root * heaps->weights[word];
    }
    return (Ranked){score, word, count};
}

static Ranked *heap_of(const Heaps *heaps, uint32_t topic)
{
    return heaps->entries + (size_t)(topic - heaps->first_topic) * heaps->size;
}

/* The first entry of a word's row whose topic is at least this one, or the row's end. */
static const TopicCount *entry_from(const TopicModel *model, uint32_t word, uint32_t topic)
{
    uint32_t low = model->row_starts[word];
    BISECT(low, model->row_starts[word + 1], middle, model->counts[middle].topic < topic);
    return model->counts + low;
}

/*
 * One of the first words fills its own place in each heap. Any other replaces the top if it is
 * better.
 */
static void enter_word(const TopicModel *model, uint32_t word, Heaps heaps)
{
    allow_cancel();
    const TopicCount *end = entry_from(model, word, heaps.first_topic + heaps.topics);
    for (const TopicCount *at = entry_from(model, word, heaps.first_topic); at < end; at++) {
        Ranked *heap = heap_of(&heaps, at->topic);
        Ranked ranked = ranked_word(&heaps, word, at->count);
        if (word < heaps.size)
            heap[word] = ranked;
        else if (ranks_below(heap[0], ranked))
            sift_down(heap, heaps.size, 0, ranked);
    }
}

static void start_heaps(const TopicModel *model, Heaps heaps)
{
    for (uint32_t i = 0; i < heaps.topics; i++)
        for (uint32_t word = 0; word < heaps.size; word++)
            heap_of(&heaps, heaps.first_topic + i)[word] = ranked_word(&heaps, word, 0);
    for (uint32_t word = 0; word < heaps.size; word++)
        enter_word(model, word, heaps);
    for (uint32_t i = 0; i < heaps.topics; i++) {
        Ranked *heap = heap_of(&heaps, heaps.first_topic + i);
        for (uint32_t place = heaps.size / 2; place--;) {
            allow_cancel();
            sift_down(heap, heaps.size, place, heap[place]);
        }
    }
}

static void empty_heap(Ranked *heap, uint32_t size, uint32_t *words, uint32_t *counts)
{
    while (size--) {
        allow_cancel();
        words[size] = heap[0].item;
        counts[size] = heap[0].count;
        sift_down(heap, size, 0, heap[size]);
    }
}

bool relevant_words_of_topics(const TopicModel *model, const double *weights, uint32_t first_topic,
                              uint32_t topics, uint32_t wanted, const Arena *arena, TopWords *top)
{
    uint32_t size = LESSER(wanted, model->words.count);
    size_t cells = (size_t)topics * size;
    *top = (TopWords){.per_topic = size};
    if (cells == 0)
        return true;
    Heaps heaps = {ARENA_ARRAY(arena, Ranked, cells), weights, first_topic, topics, size};
    top->words = ARENA_ARRAY(arena, uint32_t, cells);
    top->counts = ARENA_ARRAY(arena, uint32_t, cells);
    if (!heaps.entries || !top->words || !top->counts)
        return false;
    start_heaps(model, heaps);
    for (uint32_t word = size; word < model->words.count; word++)
        enter_word(model, word, heaps);
    for (size_t at = 0; at < cells; at += size)
        empty_heap(heaps.entries + at, size, top->words + at, top->counts + at);
    return true;
}

bool top_words_of_topics(const TopicModel *model, uint32_t first_topic, uint32_t topics,
                         uint32_t wanted, const Arena *arena, TopWords *top)
{
    return relevant_words_of_topics(model, NULL, first_topic, topics, wanted, arena, top);
}

double *relevance_weights(const TopicModel *model, double relevance, const Arena *arena)
{
    double *weights = ARENA_ARRAY(arena, double, model->words.count);
    for (uint32_t word = 0; weights && word < model->words.count; word++) {
        allow_cancel();
        double frequency = (double)word_total(model, word);
        weights[word] = repeatable_exp((relevance - 1) * repeatable_log(frequency));
    }
    return weights;
}

uint64_t word_total(const TopicModel *model, uint32_t word)
{
    uint64_t total = 0;
    for (uint32_t i = model->row_starts[word]; i < model->row_starts[word + 1]; i++)
        total += model->counts[i].count;
    return total;
}

uint64_t *topic_totals(const TopicModel *model, const Arena *arena)
{
    uint64_t *totals = ARENA_ARRAY(arena, uint64_t, model->topic_count);
    for (uint32_t i = 0; totals && i < model->row_starts[model->words.count]; i++) {
        allow_cancel();
        totals[model->counts[i].topic] += model->counts[i].count;
    }
    return totals;
}
