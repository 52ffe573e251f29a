/*
 * A model's rules for text, as tables. Once built, they are only read, by any number of threads.
 *
 * A document goes through these steps, in training and ever after:
 *
 * 1. Its markup is removed (markup.h), and it is split into tokens (tokenizer.h).
 * 2. Each token loses its contractions, or is dropped as too short (reading_word).
 * 3. Its languages are recognized, and their stop words dropped (reading_class, languages.h).
 * 4. Neighbours are joined into phrases (phrases.h).
 * 5. Spellings with one key are one word (reading_key, lexicon.h).
 */
#pragma once

#include "lda/text/languages.h"
#include "lda/text/word_filter.h"

/* Gives the stem of a word that the rules do not list: empty for a stop word. */
typedef struct Stemmer {
    Word (*stem)(const void *context, Word word, char buffer[MAX_SPELLING_BYTES]);
    const void *context;
} Stemmer;

typedef struct Reading {
    const TextRules *rules;
    WordFilter filter;
    WordFilter contractions; /* zeroed if the rules have no language */
    WordTable stop_lists;    /* gives a place in `stop_in` */
    LanguageSet *stop_in;
    WordTable false_friends;
    WordTable borrowed_words;
    WordTable kept_words;
    WordTable stems;      /* gives the stem's place in the rules */
    WordTable stop_stems; /* those of the rules' own stop words */
    Stemmer stemmer;      /* without one, a word that is not listed is its own stem */
} Reading;

/* Returns false for lack of memory. It keeps pointers to the rules and into their strings. */
bool reading_build(Reading *reading, const TextRules *rules, const Arena *arena);

/* The part of a token that may be a word. It is empty if there is none. */
Word reading_word(const Reading *reading, Word token);

/*
 * The same for a document that the tokenizer `splits`, or that came as a list of words. If training
 * had the other kind, the rules do not fit, and the token is left to the lexicon as it is.
 */
Word reading_token(const Reading *reading, Word token, bool splits);

/* Whether such a document has stop words that reading_token has left in it. */
bool reading_has_stop_lists(const Reading *reading, bool splits);

WordClass reading_class(const Reading *reading, Word word);

/* What the tokenizer's spellings of one word have in common. */
Word reading_key(const Reading *reading, Word word, char buffer[MAX_SPELLING_BYTES]);

/* Takes the first of the parts that underscores separate off `rest`. */
Word next_part(Word *rest);
