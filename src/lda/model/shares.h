/* A document's greatest topics, chosen from its masses (mixture.h) with a heap. */
#pragma once

#include "common/portable.h"

typedef struct TopicShare {
    double weight;
    uint32_t topic;
} TopicShare;

PORTABLE TopicShare topic_share(double weight, uint32_t topic)
{
    TopicShare share = {weight, topic};
    return share;
}

PORTABLE bool ranks_below(TopicShare a, TopicShare b)
{
    return a.weight < b.weight || (a.weight == b.weight && a.topic > b.topic);
}

/* Sifts a share down from an empty place of a heap, whose root is the lowest. */
PORTABLE void sift(TopicShare *heap, uint32_t size, uint32_t place, TopicShare share)
{
    for (uint32_t child; (child = 2 * place + 1) < size; place = child) {
        child += child + 1 < size && ranks_below(heap[child + 1], heap[child]);
        if (!ranks_below(heap[child], share))
            break;
        heap[place] = heap[child];
    }
    heap[place] = share;
}

/* Gives the `wanted` greatest of a document's masses, as shares of them all, best first. */
PORTABLE void best_shares(const double *masses, uint32_t topics, TopicShare *shares,
                          uint32_t wanted)
{
    for (uint32_t topic = wanted; topic-- > 0;)
        sift(shares, wanted, topic, topic_share(masses[topic], topic));
    double sum = 0;
    for (uint32_t topic = 0; topic < topics; topic++) {
        sum += masses[topic];
        if (topic >= wanted && masses[topic] > shares[0].weight)
            sift(shares, wanted, 0, topic_share(masses[topic], topic));
    }
    for (uint32_t size = wanted; size-- > 0;) {
        TopicShare lowest = shares[0];
        sift(shares, size, 0, shares[size]);
        shares[size] = topic_share(lowest.weight / sum, lowest.topic);
    }
}
