/* Each topic's likeliest or most relevant words. These functions fail only for lack of memory. */
#pragma once

#include "lda/model/topic_model.h"

/* Topic after topic, each with its best word first. Equals are in the vocabulary's order. */
typedef struct TopWords {
    uint32_t per_topic; /* as many as were wanted, or the whole vocabulary */
    uint32_t *words;
    uint32_t *counts; /* 0 at the end, where a topic has fewer words of its own */
} TopWords;

/* By count. Takes 24 bytes for each word of each topic. To need less, take a few at a time. */
bool top_words_of_topics(const TopicModel *model, uint32_t first_topic, uint32_t topics,
                         uint32_t wanted, const Arena *arena, TopWords *top);

/* A weight for each word, for a relevance from 0, which ranks by lift, to 1, by probability. */
double *relevance_weights(const TopicModel *model, double relevance, const Arena *arena);

/* As top_words_of_topics, but by the relevance that the weights were made for. */
bool relevant_words_of_topics(const TopicModel *model, const double *weights, uint32_t first_topic,
                              uint32_t topics, uint32_t wanted, const Arena *arena, TopWords *top);

/* The number of tokens that a word has, in all topics. */
uint64_t word_total(const TopicModel *model, uint32_t word);

/* The number of tokens that each topic has. */
uint64_t *topic_totals(const TopicModel *model, const Arena *arena);
