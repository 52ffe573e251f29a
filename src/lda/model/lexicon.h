/* Finds a model's words in a document. Once built, it is only read, by any number of threads. */
#pragma once

#include "lda/model/text_rules.h"

#define NO_WORD UINT32_MAX

typedef struct Lexicon Lexicon;

/* Returns NULL for lack of memory. It keeps pointers into the rules' strings and the words. */
Lexicon *lexicon_build(const TextRules *rules, Names words, const Arena *arena);
