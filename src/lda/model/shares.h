/* A document's greatest topics, chosen from its masses (mixture.h) with a heap. */
#pragma once

#include "lda/model/ranking.h"

/* Its item is the topic, and its score the weight. */
typedef Ranked TopicShare;

PORTABLE TopicShare topic_share(double weight, uint32_t topic)
{
    TopicShare share = {weight, topic, 0};
    return share;
}

/* Gives the `wanted` greatest of a document's masses, as shares of them all, best first. */
PORTABLE void best_shares(const double *masses, uint32_t topics, TopicShare *shares,
                          uint32_t wanted)
{
    for (uint32_t topic = wanted; topic-- > 0;)
        sift_down(shares, wanted, topic, topic_share(masses[topic], topic));
    double sum = 0;
    for (uint32_t topic = 0; topic < topics; topic++) {
        sum += masses[topic];
        if (topic >= wanted && masses[topic] > shares[0].score)
            sift_down(shares, wanted, 0, topic_share(masses[topic], topic));
    }
    for (uint32_t size = wanted; size-- > 0;) {
        TopicShare lowest = shares[0];
        sift_down(shares, size, 0, shares[size]);
        shares[size] = topic_share(lowest.score / sum, lowest.item);
    }
}
