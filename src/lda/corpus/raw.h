/* The raw corpus, which only this folder uses: documents with provisional word numbers. */
#pragma once

#include "common/random.h"
#include "lda/corpus/corpus.h"
#include "lda/text/lexicon.h"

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
    const TextRules *rules;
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

#define FOR_EACH_LIST_OF(list, raw, task)                                                          \
    for (uint32_t list = (raw)->task_starts[task]; list < (raw)->task_starts[(task) + 1]; list++)

/* How many words of one list a pass takes before it checks whether the job still runs. */
#define WORDS_BETWEEN_CHECKS ((uint32_t)1 << 20)

/* Chooses documents at random, by their places, so that `wanted` of `all` tokens are in. */
static inline bool is_sampled(uint32_t place, uint64_t wanted, uint64_t all)
{
    return all <= wanted || random_bits(0, place) % all < wanted;
}

/* The number of tokens, with no list counting for more than `most`. */
uint64_t raw_tokens(const RawCorpus *raw, uint32_t most);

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

/* A table on its way to a corpus. */
typedef struct TableReader {
    Assignment *assignment;
    TextRules *rules;
    Reading reading;
    bool splits;               /* the tokenizer does; otherwise the documents are lists of words */
    const TopicModel *earlier; /* for corpus_extend */
    RawCorpus raw;
    RawCorpus seeds; /* a list for each of the rules' seeds */
    Spellings *spellings;
    Names words;          /* the spellings, as of the last reader_list_words */
    uint32_t break_token; /* or NO_WORD */
    uint32_t *places;     /* of each document, in an order by content; see take_fingerprints */
    uint8_t *languages;   /* of each document; NULL unless the rules recognize them */
} TableReader;

/* Between these, a document's language is 1 more than its place among the rules' candidates. */
enum { NOT_SURVEYED = 0, NO_LANGUAGE = MAX_LANGUAGES + 1 };

static inline Monitor *reader_monitor(const TableReader *reader)
{
    return workspace_monitor(reader->raw.scratch);
}

bool reader_list_words(TableReader *reader);

/* Makes `names` a copy on the host of those it has, and then of `more`. */
bool keep_names(Workspace *host, Names *names, Names more);

/* Gives the corpus one for each document with tokens, in rising order, and the reader its `places`.
 */
bool take_fingerprints(TableReader *reader, DocumentForm form, Corpus *corpus);

/* Decides which of the rules' candidate languages the table has (languages.c). */
bool settle_languages(TableReader *reader);
bool drop_all_stop_words(TableReader *reader);

/* With `learns`, it first finds the phrases, and adds them to the rules (phrases.c). */
bool join_all_phrases(TableReader *reader, bool learns);

/* A term is all the spellings with one key (see text/spelling.h), and becomes one word. */
typedef struct Term {
    const char *spelling; /* the commonest; NULL if no token has this key */
    uint32_t spelling_frequency;
    uint32_t frequency;
    uint32_t documents;
    bool is_seed;
    bool is_common; /* too common to be kept */
} Term;

/* An earlier model's words are the first terms. */
typedef struct Terms {
    Term *items;
    uint32_t count;
    uint32_t earlier_count;
    uint32_t *of_spelling;
} Terms;

/* Finds each spelling's term, and counts the terms (terms.c). */
bool gather_terms(TableReader *reader, Terms *terms);

/* Marks function words, and the frequent words of no subject, as common (common.c). */
bool mark_common_words(const TableReader *reader, Terms terms);

/* Zeroes the frequency of each new term that is dropped (pruning.c). */
bool prune_terms(const TableReader *reader, Pruning pruning, Terms terms, uint32_t *kept);

/* Adds words to a notice's detail: those that its encoding can show, and as many as fit. */
void detail_words(const Assignment *assignment, Error *notice, const char *label, Names words,
                  uint32_t all);

/*
 * Chooses the vocabulary among the spellings. Returns the final number for each provisional one,
 * with NO_WORD for those that are dropped. Returns NULL if the job has failed.
 */
uint32_t *choose_vocabulary(TableReader *reader, Pruning pruning, Vocabulary *vocabulary);

/* Makes the reader's lists of the rules' seeds, and in the end the vocabulary's (seeds.c).
 */
bool read_seeds(TableReader *reader);
bool number_seeds(const TableReader *reader, const uint32_t *numbers, Vocabulary *vocabulary);
