/*
 * Gives each distinct spelling a provisional number, in whatever order the threads meet them. A
 * lock for each shard of the table is enough, since the threads' own caches answer nearly every
 * lookup.
 */
#pragma once

#include "engine/workspace.h"
#include "lda/model/word_table.h"

typedef struct Spellings Spellings;

/* The table lasts until the workspace is closed. */
Spellings *spellings_create(Workspace *scratch);

/* The word must have 1 to MAX_WORD_BYTES bytes. Returns NO_WORD if the job has failed. */
uint32_t spellings_number(Spellings *spellings, Word word);

uint32_t spellings_count(const Spellings *spellings);

/* All the spellings so far, by number, as C strings. Returns NULL if the job has failed. */
const char **spellings_list(const Spellings *spellings);
