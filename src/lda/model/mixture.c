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
