/* Estimates each topic's alpha from the document-topic counts (see alpha.c). */
#pragma once

#include "lda/corpus.h"
#include "lda/sweep.h"

/* The histogram of the documents' lengths. */
void count_lengths(const Corpus *corpus, uint32_t lengths[COUNT_BUCKETS]);

/* Moves alpha towards its estimate, given the histogram of D that a sweep has measured. */
void improve_alpha(double *alpha, uint32_t topics, const uint32_t *histogram,
                   const uint32_t lengths[COUNT_BUCKETS]);
