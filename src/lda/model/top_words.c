/*
 * Each topic has a heap with its worst word on top. The heaps start as the vocabulary's first
 * words, which also win every tie at a count of zero, and one pass over the other rows does the
 * rest. Words come by falling frequency, so few of those entries beat the top of their heap.
 */
#include "lda/model/top_words.h"

#include "common/cancel.h"
#include "common/ordering.h"

/*
 * A word's count in one topic, above its inverted number, so that the greater value ranks higher.
 */
typedef uint64_t RankedWord;

typedef struct Heaps {
    RankedWord *entries;
    uint32_t first_topic;
    uint32_t topics;
    uint32_t size; /* of each */
} Heaps;

static RankedWord ranked_word(uint32_t word, uint32_t count)
{
    return (uint64_t)count << 32 | ~word;
}

static RankedWord *heap_of(const Heaps *heaps, uint32_t topic)
{
    return heaps->entries + (size_t)(topic - heaps->first_topic) * heaps->size;
}

static void sift_down(RankedWord *heap, uint32_t size, uint32_t place, RankedWord ranked)
{
    for (uint32_t child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && heap[child + 1] < heap[child];
        if (ranked <= heap[child])
            break;
        heap[place] = heap[child];
    }
    heap[place] = ranked;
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
        RankedWord *heap = heap_of(&heaps, at->topic);
        RankedWord ranked = ranked_word(word, at->count);
        if (word < heaps.size)
            heap[word] = ranked;
        else if (ranked > heap[0])
            sift_down(heap, heaps.size, 0, ranked);
    }
}

static void start_heaps(const TopicModel *model, Heaps heaps)
{
    for (uint32_t i = 0; i < heaps.topics; i++)
        for (uint32_t word = 0; word < heaps.size; word++)
            heap_of(&heaps, heaps.first_topic + i)[word] = ranked_word(word, 0);
    for (uint32_t word = 0; word < heaps.size; word++)
        enter_word(model, word, heaps);
    for (uint32_t i = 0; i < heaps.topics; i++) {
        RankedWord *heap = heap_of(&heaps, heaps.first_topic + i);
        for (uint32_t place = heaps.size / 2; place--;) {
            allow_cancel();
            sift_down(heap, heaps.size, place, heap[place]);
        }
    }
}

static void empty_heap(RankedWord *heap, uint32_t size, uint32_t *words, uint32_t *counts)
{
    while (size--) {
        allow_cancel();
        words[size] = ~(uint32_t)heap[0];
        counts[size] = (uint32_t)(heap[0] >> 32);
        sift_down(heap, size, 0, heap[size]);
    }
}

bool top_words_of_topics(const TopicModel *model, uint32_t first_topic, uint32_t topics,
                         uint32_t wanted, const Arena *arena, TopWords *top)
{
    uint32_t size = LESSER(wanted, model->words.count);
    size_t cells = (size_t)topics * size;
    *top = (TopWords){.per_topic = size};
    if (cells == 0)
        return true;
    Heaps heaps = {ARENA_ARRAY(arena, RankedWord, cells), first_topic, topics, size};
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

uint64_t *topic_totals(const TopicModel *model, const Arena *arena)
{
    uint64_t *totals = ARENA_ARRAY(arena, uint64_t, model->topic_count);
    for (uint32_t i = 0; totals && i < model->row_starts[model->words.count]; i++) {
        allow_cancel();
        totals[model->counts[i].topic] += model->counts[i].count;
    }
    return totals;
}
