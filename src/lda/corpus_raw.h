/* The raw corpus, which only the files corpus*.c use: documents with provisional word numbers. */
#pragma once

#include "lda/corpus.h"
#include "lda/model/word_table.h"

/*
 * Gives each distinct spelling a provisional number, in whatever order the threads meet them. A
 * lock for each shard of the table is enough, since the threads' own caches answer nearly every
 * lookup.
 */
typedef struct Spellings Spellings;

/* The table lasts until the workspace is closed. */
Spellings *spellings_create(Workspace *scratch);

/* The word must have 1 to MAX_WORD_BYTES bytes. Returns NO_WORD if the job has failed. */
uint32_t spellings_number(Spellings *spellings, Word word);

uint32_t spellings_count(const Spellings *spellings);

/* All the spellings so far, by number, as C strings. Returns NULL if the job has failed. */
const char **spellings_list(const Spellings *spellings);

/*
 * `number` gives a word's number, the same each time, or NO_WORD to drop it. Any thread may call
 * it.
 */
typedef struct Numbering {
    uint32_t (*number)(const void *context, Word word);
    const void *context;
    bool splits_text; /* otherwise each blob is a list of words */
    bool folds_accents;
} Numbering;

/*
 * Lists of numbered words, which need not be contiguous: at first one for each row, and after
 * grouping one for each document.
 */
typedef struct RawCorpus {
    Workspace *scratch; /* owns all the arrays */
    uint32_t count;
    uint32_t **words;
    uint32_t *lengths;
    uint64_t text_bytes;
    uint64_t tokens_seen; /* including those that were dropped */

    /* Task t takes the lists from task_starts[t] up to the next, with a fair share of the words. */
    size_t tasks;
    uint32_t *task_starts;
} RawCorpus;

/* How many words of one list a pass takes before it checks whether the job still runs. */
#define WORDS_BETWEEN_CHECKS ((uint32_t)1 << 20)

bool refuse_token_count(Monitor *monitor);

/* Makes a list of each row's blob in this column. */
bool raw_read_rows(RawCorpus *raw, const Input *input, int column, const Numbering *numbering);

/* Checks the column of counts, before any memory is allocated for their tokens. */
bool check_counts(Workspace *scratch, const Input *input, DocumentColumns columns);

/* Groups rows of id, word and count into documents, whose ids are allocated from `host`. */
bool raw_group_by_id(RawCorpus *raw, const Input *input, DocumentColumns columns, Workspace *host,
                     Corpus *corpus);

/* Divides the lists among tasks, by their lengths. */
bool raw_plan_tasks(RawCorpus *raw);

/*
 * Chooses the vocabulary among the raw corpus's spellings. Returns the final number for each
 * provisional one, with NO_WORD for those that are dropped. Returns NULL if the job has failed.
 */
uint32_t *choose_vocabulary(Assignment *assignment, const RawCorpus *raw, Spellings *spellings,
                            const TextRules *rules, Pruning pruning, Vocabulary *vocabulary);

/* A term is all the spellings with one key (see model/spelling.h), and becomes one word. */
typedef struct Term {
    const char *spelling; /* the commonest; NULL if no token has this number as its key */
    uint32_t spelling_frequency;
    uint32_t frequency;
    uint32_t documents;
} Term;

typedef struct Terms {
    Term *items;
    uint32_t count;
} Terms;

/* Zeroes the frequency of each term that is dropped. Returns how many are kept, or 0 on failure. */
uint32_t prune_terms(Assignment *assignment, const RawCorpus *raw, const TextRules *rules,
                     Pruning pruning, Terms terms);
