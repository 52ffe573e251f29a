/* A topic model as bytes. docs/models.md describes the format. */
#pragma once

#include "common/model_stream.h"
#include "lda/model/topic_model.h"

#define TOPIC_FORMAT_VERSION 2

extern const ModelFormat lda_format;

/* Writes the latest format, and returns the length. With `bytes` NULL it only measures. */
size_t topic_model_encode(const TopicModel *model, char *bytes);

/*
 * The bytes may be anything. The model's strings point into them, and their encoding is not
 * checked.
 */
bool topic_model_decode(const char *bytes, size_t length, const Arena *arena, TopicModel *model,
                        Error *error);

/* Reads only as far as the rules, which come first and are a small part of a large model. */
bool topic_model_decode_rules(const char *bytes, size_t length, const Arena *arena,
                              TextRules *rules, Error *error);

/* Checks all that code using a model relies on. Returns what is wrong, or NULL. */
const char *topic_model_fault(const TopicModel *model, const Arena *arena);

/* The same for rules alone, with their seeds, which a backend sends to the engine for a job. */
size_t text_rules_encode(const TextRules *rules, char *bytes);
bool text_rules_decode(const char *bytes, size_t length, const Arena *arena, TextRules *rules,
                       Error *error);
