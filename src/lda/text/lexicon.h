/* Finds a model's words in a document. Once built, it is only read, by any number of threads. */
#pragma once

#include "lda/text/reading.h"

typedef struct Lexicon Lexicon;

/*
 * Returns NULL for lack of memory. It keeps pointers into the words. With `only_tokens` it is built
 * sooner, and must not be asked for words that came already split.
 */
Lexicon *lexicon_build(const Reading *reading, Names words, bool only_tokens, const Arena *arena);

/*
 * Gives a word's number in the model, or NO_WORD. With `is_token`, the word is what reading_word
 * leaves of a token. Otherwise it came already split.
 */
uint32_t lexicon_find(const Lexicon *lexicon, const Reading *reading, Word word, bool is_token);
