/* Drops the tokens that should not be words: stop words, their contractions, and short ones. */
#pragma once

#include "lda/text/text_rules.h"
#include "lda/text/word_table.h"

typedef struct WordFilter {
    WordTable stop_words;
    bool takes_spellings; /* from the tokenizer; otherwise words as they were given */
    bool has_english_stop_words;
    uint8_t min_length;
} WordFilter;

/* Returns false for lack of memory. */
bool word_filter_build(WordFilter *filter, const TextRules *rules, const Arena *arena);

/* Returns the part of the token that is a word, which is empty if there is none. */
Word word_filter_apply(const WordFilter *filter, Word token);

/* Only takes off the stop words that an apostrophe ties to the word. */
Word without_contractions(const WordFilter *filter, Word word);

/* Format 1, which keeps no terms, reads "ß" as "ss" even where it keeps accents. */
static inline Folding rules_folding(const TextRules *rules)
{
    return rules_usually_fold(rules) ? FOLDS_ACCENTS
           : rules->keeps_terms      ? KEEPS_ACCENTS
                                     : FOLDS_SHARP_S;
}
