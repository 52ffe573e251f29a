#include "lda/model/mixture.h"

#include "lda/model/top_words.h"

/* The counters of such a digit stay in the nearest cache. */
#define MAX_DIGIT_BITS 11

bool frozen_model_build(const TopicModel *model, const Arena *arena, FrozenModel *frozen)
{
    const uint64_t *totals = topic_totals(model, arena);
    double *inverse = ARENA_ARRAY(arena, double, model->topic_count);
    if (!totals || !inverse)
        return false;
    for (uint32_t topic = 0; topic < model->topic_count; topic++)
        inverse[topic] = 1 / ((double)totals[topic] + model->words.count * model->beta);
    *frozen = (FrozenModel){model->topic_count, model->beta,  model->alpha, inverse,
                            model->row_starts,  model->counts};
    return true;
}

static void sort_by_digit(const uint32_t *from, uint32_t *to, uint32_t count, int shift, int bits)
{
    uint32_t mask = (1U << bits) - 1;
    uint32_t places[(1 << MAX_DIGIT_BITS) + 1];
    memset(places, 0, (mask + 2) * sizeof *places);
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        places[(from[i] >> shift & mask) + 1]++;
    }
    for (uint32_t digit = 1; digit <= mask; digit++)
        places[digit] += places[digit - 1];
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        to[places[from[i] >> shift & mask]++] = from[i];
    }
}

/*
 * A radix sort, since a document's words come in no order, and half of any comparisons would be
 * mispredicted. A digit has about as many values as there are words, so a short text is quick too.
 */
static void sort_words(uint32_t *words, uint32_t *spare, uint32_t count)
{
    if (count < 2)
        return;
    uint32_t used = 1;
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        used |= words[i];
    }
    int bits = LESSER(bit_length(count), MAX_DIGIT_BITS);
    uint32_t *from = words;
    for (int shift = 0; shift < bit_length(used); shift += bits) {
        uint32_t *to = from == words ? spare : words;
        sort_by_digit(from, to, count, shift, bits);
        from = to;
    }
    if (from != words)
        cancellable_copy(words, from, count * sizeof *words);
}

uint32_t bag_of_words(uint32_t *words, uint32_t count, BagItem *bag)
{
    sort_words(words, (uint32_t *)bag, count);
    uint32_t items = 0;
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        if (i > 0 && words[i] == words[i - 1])
            bag[items - 1].count++;
        else
            bag[items++] = (BagItem){words[i], 1};
    }
    return items;
}

static bool ranks_below(TopicShare a, TopicShare b)
{
    return a.weight < b.weight || (a.weight == b.weight && a.topic > b.topic);
}

/* Sifts a share down from an empty place of a heap, whose root is the lowest. */
static void sift(TopicShare *heap, uint32_t size, uint32_t place, TopicShare share)
{
    for (uint32_t child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && ranks_below(heap[child + 1], heap[child]);
        if (!ranks_below(heap[child], share))
            break;
        heap[place] = heap[child];
    }
    heap[place] = share;
}

void best_shares(const double *masses, uint32_t topics, TopicShare *shares, uint32_t wanted)
{
    for (uint32_t topic = wanted; topic-- > 0;)
        sift(shares, wanted, topic, (TopicShare){masses[topic], topic});
    double sum = 0;
    for (uint32_t topic = 0; topic < topics; topic++) {
        sum += masses[topic];
        if (topic >= wanted && masses[topic] > shares[0].weight)
            sift(shares, wanted, 0, (TopicShare){masses[topic], topic});
    }
    for (uint32_t size = wanted; size-- > 0;) {
        TopicShare lowest = shares[0];
        sift(shares, size, 0, shares[size]);
        shares[size] = (TopicShare){lowest.weight / sum, lowest.topic};
    }
}
