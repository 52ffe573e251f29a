/* Each topic's likeliest words. These functions fail only for lack of memory. */
#pragma once

#include "lda/model/topic_model.h"

/* Topic after topic, each by falling count. Equal counts are in the vocabulary's order. */
typedef struct TopWords {
    uint32_t per_topic; /* as many as were wanted, or the whole vocabulary */
    uint32_t *words;
    uint32_t *counts; /* 0 where a topic has fewer words of its own */
} TopWords;

/* Takes 16 bytes for each word of each topic. To need less, take a few topics at a time. */
bool top_words_of_topics(const TopicModel *model, uint32_t first_topic, uint32_t topics,
                         uint32_t wanted, const Arena *arena, TopWords *top);

/* The number of tokens that each topic has. */
uint64_t *topic_totals(const TopicModel *model, const Arena *arena);
