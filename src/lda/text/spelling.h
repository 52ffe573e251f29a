/*
 * A word has two forms. Its spelling is in lower case and composed, and is what people are shown.
 * Its key is what makes spellings one word: "café" and "cafe", or "straße" and "strasse".
 */
#pragma once

#include <string.h>

#include "common/unicode.h"

#define MAX_TOKEN_CHARACTERS 64
#define MAX_SPELLING_BYTES (MAX_TOKEN_CHARACTERS * MAX_UTF8_BYTES)

typedef struct Word {
    const char *bytes; /* not terminated */
    size_t length;
} Word;

static inline Word word_of(const char *text)
{
    return (Word){text, strlen(text)};
}

static inline bool words_are_equal(Word a, Word b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

/* The spelling of folded code points. It is empty if it would be too long. */
Word spelling_of_codes(const uint32_t *codes, size_t count, bool needs_composing,
                       char buffer[MAX_SPELLING_BYTES]);

/*
 * The spelling of a word that is not to be split. It is empty if the word is too long or not UTF-8.
 */
Word spelling_of_word(Word word, bool folds_accents, char buffer[MAX_SPELLING_BYTES]);

/* The tokenizer leaves acronyms in capitals. A spelling without any is returned as it is. */
Word without_capitals(Word spelling, char buffer[MAX_SPELLING_BYTES]);

/* Each folds what the one before it does, and more. */
typedef enum Folding { KEEPS_ACCENTS, FOLDS_SHARP_S, FOLDS_ACCENTS } Folding;

/* A key is never longer than its spelling. */
Word key_of_spelling(Word spelling, Folding folding, char *buffer);

static inline Word without_possessive(Word word)
{
    bool has_one = word.length > 2 && word.bytes[word.length - 2] == '\'' &&
                   word.bytes[word.length - 1] == 's';
    return (Word){word.bytes, has_one ? word.length - 2 : word.length};
}
