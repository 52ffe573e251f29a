#include "lda/model/mixture.h"

#include "lda/model/top_words.h"

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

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

static void sort_by_digit(const uint32_t *from, uint32_t *to, uint32_t count, int shift)
{
    uint32_t starts[DIGITS + 1] = {0};
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        starts[(from[i] >> shift) % DIGITS + 1]++;
    }
    for (int digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (uint32_t i = 0; i < count; i++) {
        allow_cancel();
        to[starts[(from[i] >> shift) % DIGITS]++] = from[i];
    }
}

/*
 * A mixture takes only a few rounds, so sorting is a large part of its cost. With cancellable_sort,
 * a document of 200 words takes 30 to 50% longer, and one of 2,000 about twice as long. The
 * engine's radix sort needs a workspace, which a backend lacks.
 */
uint32_t bag_of_words(uint32_t *words, uint32_t count, BagItem *bag)
{
    _Static_assert(MAX_VOCABULARY <= 1 << 3 * DIGIT_BITS, "three passes must sort a word");
    uint32_t *spare = (uint32_t *)bag;
    sort_by_digit(words, spare, count, 0);
    sort_by_digit(spare, spare + count, count, DIGIT_BITS);
    sort_by_digit(spare + count, words, count, 2 * DIGIT_BITS);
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
