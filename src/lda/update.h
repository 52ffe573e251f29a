/* Joins an earlier model to new documents (see update.c). */
#pragma once

#include "lda/fit.h"

/*
 * For the corpus and the vocabulary that corpus_extend gave. It renumbers their words, and sets the
 * fit's `earlier` and `keeps_earlier`, and all of its model but the rules and the counts.
 */
bool plan_update(Assignment *assignment, const TopicModel *earlier, Vocabulary *vocabulary,
                 Fit *fit);
