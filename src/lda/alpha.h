/* Learns each topic's alpha from the rows of D, by Minka's fixed-point iteration. */
#pragma once

#include "lda/corpus.h"
#include "lda/sweep.h"

void count_lengths(const Corpus *corpus, uint32_t lengths[COUNT_BUCKETS]);

/* `histogram` is a sweep's. */
void improve_alpha(double *alpha, uint32_t topics, const uint32_t *histogram,
                   const uint32_t lengths[COUNT_BUCKETS]);
