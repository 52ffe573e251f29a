/* A corpus: documents as arrays of word numbers, on the host (see corpus.c). */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "lda/corpus/parameters.h"

/* Document d has the tokens `words[starts[d]]` up to `starts[d + 1]`. It may have none. */
typedef struct Corpus {
    uint32_t documents;
    uint64_t *starts;
    uint32_t *words;
    Value *ids;             /* with an id column: integers, or numbers in the job's dictionary */
    uint8_t *id_is_null;    /* likewise */
    uint64_t text_bytes;    /* of the input */
    uint64_t *fingerprints; /* for training: see fingerprints.c */
    uint32_t fingerprint_count;
} Corpus;

static inline uint64_t corpus_length(const Corpus *corpus, size_t document)
{
    return corpus->starts[document + 1] - corpus->starts[document];
}

static inline uint64_t corpus_tokens(const Corpus *corpus)
{
    return corpus->starts[corpus->documents];
}

/* For an Algorithm that reads documents by a model. */
#define MODEL_INPUTS                                                                               \
    {                                                                                              \
        [LDA_DOCUMENTS] = {"documents", HOST_ROWS, .max_rows = MAX_DOCUMENT_ROWS},                 \
        [LDA_MODEL] = {"model", .form = ONE_VALUE}, [LDA_RULES] = {                                \
            "text rules",                                                                          \
            .form = ONE_VALUE,                                                                     \
            .is_optional = true                                                                    \
        }                                                                                          \
    }

/* A word's number is its place here. */
typedef struct Vocabulary {
    Names words;
    uint32_t *frequencies;
    SeedWord *seeds; /* by topic, with no repeats */
    uint32_t seed_count;
} Vocabulary;

/*
 * These are for an algorithm's `unpack`. They allocate each array separately from assignment->host.
 *
 * corpus_learn chooses a vocabulary from the documents, by falling frequency and then in byte
 * order. It completes the rules with what it has found, such as the languages and the phrases.
 */
bool corpus_learn(Assignment *assignment, const Input *input, DocumentColumns columns,
                  TextRules *rules, Pruning pruning, Corpus *corpus, Vocabulary *vocabulary);

/*
 * Reads by an earlier model's rules, in the form that its training had. Its words keep their
 * numbers, and have the frequencies of these documents, which may be 0. New words follow. The rules
 * for the new model do not depend on the words' numbers.
 */
bool corpus_extend(Assignment *assignment, const Input *input, DocumentColumns columns,
                   const TopicModel *earlier, Pruning pruning, Corpus *corpus,
                   Vocabulary *vocabulary, TextRules *rules);

/* Gives a model's words. It runs on a thread of its own while the documents are read. */
typedef struct WordLoader {
    bool (*load)(void *context, Names *words);
    void *context;
} WordLoader;

/* Takes a model's words, and drops all others. */
bool corpus_read(Assignment *assignment, const Input *input, DocumentColumns columns,
                 const TextRules *rules, WordLoader loader, Corpus *corpus);

/* The words that a backend has to stem for these documents, in no order. */
bool corpus_spellings(Assignment *assignment, const Input *input, DocumentColumns columns,
                      const TextRules *rules, Names *spellings);

/*
 * Replaces `rules` with those in the input LDA_RULES, if the job has that. corpus_extend and
 * corpus_read do so themselves, since a backend adds to a model's rules the stems of the table.
 */
bool take_text_rules(const Assignment *assignment, TextRules *rules);
