/* How a model's documents become words. This folder is compiled into both programs. */
#pragma once

#include "common/arena.h"

#define MAX_WORD_BYTES 2047 /* the limit of a tsvector's lexeme */

/* What the training documents were. Stored models hold these numbers. */
typedef enum DocumentForm {
    FORM_TEXT,
    FORM_ARRAY,
    FORM_TSVECTOR,
    FORM_COUNTS, /* rows of id, word and count */
    DOCUMENT_FORMS
} DocumentForm;

/* Strings are in UTF-8. */
typedef struct TextRules {
    DocumentForm form;
    const char *config; /* a text search configuration, with its schema; "" for the tokenizer */
    Names stop_words;   /* the languages' and the user's, so that no file is read again */
    uint8_t min_length; /* of a word from the tokenizer, in characters */
    bool folds_accents;
} TextRules;

static inline bool rules_use_tokenizer(const TextRules *rules)
{
    return rules->form == FORM_TEXT && !*rules->config;
}
