#include "lda/model/mixture.h"

#include "common/merge_sort.h"
#include "common/ordering.h"
#include "lda/model/top_words.h"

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

uint32_t bag_of_words(uint32_t *words, uint32_t count, BagItem *bag)
{
    merge_sort(words, bag, count, sizeof *words, compare_numbers);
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
