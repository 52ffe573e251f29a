/* An lda_model value: a model's bytes, and then their SHA-256. */
#pragma once

#include "lda/model/format.h"
#include "pg/models/model_value.h"

/* The model is a copy, in the current memory context. Its strings stay in UTF-8. */
TopicModel topic_model_of(Datum value);

/* The two steps of topic_model_of. */
Bytes topic_model_bytes(Datum value);
TopicModel topic_model_from_bytes(Bytes bytes);

/* For a model that the engine will decode, and check, in full. */
TextRules topic_rules_from_bytes(Bytes bytes);

/* One of a model's words in the database's encoding. It fails on what that cannot hold. */
const char *word_from_utf8(const char *word);
bool word_fits_encoding(const char *word);

/* Validates a model's bytes, and makes a value of them. */
Datum topic_model_value(Bytes bytes);
