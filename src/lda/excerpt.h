/*
 * A part of a corpus that is small enough to study on the host, however large the corpus is. It has
 * some of the documents, chosen at random, and evenly spaced tokens of those that are long.
 */
#pragma once

#include "lda/corpus/corpus.h"

typedef struct Excerpt {
    Corpus corpus;    /* with the whole's numbers for words, and no empty document */
    uint32_t *places; /* of its tokens in the whole, rising */
} Excerpt;

/* It has about so many tokens, or all that it can have. */
bool excerpt_take(Workspace *host, const Corpus *whole, uint64_t tokens, uint64_t seed,
                  Excerpt *excerpt);

/*
 * Renumbers a corpus's words by falling frequency, which the sampler needs, and drops those with
 * none. Ties keep their order. Returns each old word's number or NO_WORD, or NULL on failure. The
 * vocabulary gets new arrays, and may have no spellings.
 */
uint32_t *corpus_rank_words(Workspace *host, Corpus *corpus, Vocabulary *vocabulary);
