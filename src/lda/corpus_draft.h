/* Shared by the files corpus*.c alone: documents on their way from rows to a corpus. */
#pragma once

#include "lda/corpus.h"
#include "lda/corpus_spellings.h"

/* Gives a word's number, always the same, or NO_WORD to drop it. Any thread may call it. */
typedef struct Numbering {
    uint32_t (*number)(const void *context, Word word);
    const void *context;
    bool splits_text; /* otherwise each blob is a list of words */
    bool folds_accents;
} Numbering;

/* Lists of numbered words, each in its own place: first one for each row, then for each document.
 */
typedef struct Draft {
    Workspace *scratch; /* has everything here */
    uint32_t count;
    uint32_t **words;
    uint32_t *lengths;
    uint64_t text_bytes;
    uint64_t tokens_seen; /* with those that were dropped */

    /* Task t takes the lists from task_starts[t] up to the next, with a fair share of the words. */
    size_t tasks;
    uint32_t *task_starts;
} Draft;

/* How many words of one list a pass takes before it checks whether the job still runs. */
#define WORDS_BETWEEN_CHECKS ((uint32_t)1 << 20)

bool refuse_token_count(Monitor *monitor);

/* Makes a list of each row's blob in this column. */
bool draft_rows(Draft *draft, const Input *input, int column, const Numbering *numbering);

/* Checks the counts, which comes before anything is allocated for them. */
bool check_counts(Workspace *scratch, const Input *input, DocumentColumns columns);

/* Gathers rows of id, word and count into documents, whose ids are allocated from `host`. */
bool draft_gather(Draft *draft, const Input *input, DocumentColumns columns, Workspace *host,
                  Corpus *corpus);

/* Deals the lists out to tasks, by their lengths. */
bool draft_deal(Draft *draft);

/*
 * Chooses the vocabulary among the spellings that the draft has numbered. Returns each of those
 * numbers' place in the vocabulary, or NO_WORD; or NULL if the job has failed.
 */
uint32_t *choose_vocabulary(Assignment *assignment, const Draft *draft, Spellings *spellings,
                            const TextRules *rules, Pruning pruning, Vocabulary *vocabulary);

/* All the spellings with one key. */
typedef struct Term {
    const char *spelling; /* the commonest; NULL for a number that is no key of any token */
    uint32_t spelling_frequency;
    uint32_t frequency;
    uint32_t documents;
} Term;

typedef struct Terms {
    Term *items;
    uint32_t count;
} Terms;

/* Sets the frequency of each term that is not kept to zero. Returns how many are; 0 is failure. */
uint32_t prune_terms(Assignment *assignment, const Draft *draft, const TextRules *rules,
                     Pruning pruning, Terms terms);
