/*
 * Numbers the words that threads meet, in whatever order that happens. The table is split into
 * shards with a lock each, since the threads' own caches answer nearly every question.
 */
#pragma once

#include "engine/workspace.h"
#include "lda/model/word_table.h"

typedef struct Spellings Spellings;

/* They last until the workspace is closed. */
Spellings *spellings_create(Workspace *scratch);

/* For a word that is not empty, of at most MAX_WORD_BYTES. NO_WORD if the job has failed. */
uint32_t spellings_number(Spellings *spellings, Word word);

uint32_t spellings_count(const Spellings *spellings);

/* All so far, by number, and terminated. NULL if the job has failed. */
const char **spellings_list(const Spellings *spellings);
