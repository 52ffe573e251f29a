/* Finds a model's words in a document. Once built, it is only read, by any number of threads. */
#pragma once

#include "lda/model/text_rules.h"
#include "lda/model/word_table.h"

typedef struct Lexicon Lexicon;

/* Returns NULL for lack of memory. It keeps pointers into the rules' strings and the words. */
Lexicon *lexicon_build(const TextRules *rules, Names words, const Arena *arena);

/*
 * Both give a word's number in the model, or NO_WORD. The first takes a spelling from the
 * tokenizer, and the second a word that came already split.
 */
uint32_t lexicon_find_token(const Lexicon *lexicon, Word spelling);
uint32_t lexicon_find_given(const Lexicon *lexicon, Word word);
