/* Recognizes a document's languages by its stop words (see languages.c). */
#pragma once

#include "lda/text/text_rules.h"

/* So many of a document's tokens are looked at. They have some thirty different stop words. */
#define EXAMINED_TOKENS 128

/* Fewer different stop words than this may be chance. */
#define LEAST_SIGNS 3

/* What a word is to the stop lists. It takes 8 bytes, since every token looks one up. */
typedef struct WordClass {
    LanguageSet stop_in : MAX_LANGUAGES;
    uint8_t print;       /* a hash of its spelling, to tell one stop word from another */
    bool is_sign : 1;    /* it is a stop word that shows a language */
    bool is_dropped : 1; /* in every language */
    bool is_break : 1;   /* it stands for punctuation, which no phrase spans */
} WordClass;

typedef struct DocumentLanguages {
    LanguageSet set;
    bool is_recognized; /* otherwise the set is of the usual ones */
} DocumentLanguages;

/* Each token is a place in `classes`. */
DocumentLanguages languages_of_document(const TextRules *rules, const WordClass *classes,
                                        const uint32_t *tokens, size_t count);

/*
 * Removes the stop words of these languages, and returns how many tokens are left. With a
 * `break_token` other than NO_WORD, it puts that in their place instead.
 */
size_t drop_stop_words(LanguageSet languages, const WordClass *classes, uint32_t break_token,
                       uint32_t *tokens, size_t count);
