/* Which of a model's topics are alike. */
#pragma once

#include "lda/model/topic_model.h"

/* Some of a model's topics. A topic's place is where it is in this list. */
typedef struct TopicList {
    uint32_t *topics;
    uint32_t count;
} TopicList;

/*
 * A square matrix by place, from 0, for no common word, to 1. Its diagonal is 0, so that no topic
 * is its own neighbour. Each topic must have tokens.
 */
double *topic_similarities(const TopicModel *model, TopicList list);

/* The places, in an order that has similar topics together. It takes cubic time. */
uint32_t *order_by_similarity(const double *similarities, uint32_t count);
