/* A corpus: documents as arrays of word numbers, on the host (see corpus.c). */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "lda/parameters.h"

/* Document d has the tokens `words[starts[d]]` up to `starts[d + 1]`. It may have none. */
typedef struct Corpus {
    uint32_t documents;
    uint64_t *starts;
    uint32_t *words;
    Value *ids;          /* with an id column: integers, or numbers in the job's dictionary */
    uint8_t *id_is_null; /* likewise */
    uint64_t text_bytes; /* of the input */
} Corpus;

static inline uint64_t corpus_length(const Corpus *corpus, size_t document)
{
    return corpus->starts[document + 1] - corpus->starts[document];
}

static inline uint64_t corpus_tokens(const Corpus *corpus)
{
    return corpus->starts[corpus->documents];
}

/* The words, by falling frequency and then in byte order. A word's number is its place here. */
typedef struct Vocabulary {
    Names words;
    uint32_t *frequencies;
} Vocabulary;

/*
 * Both are for an algorithm's `unpack`, and allocate each array separately from assignment->host.
 * corpus_learn chooses a vocabulary from the documents. corpus_read takes a model's `words`, and
 * drops all others.
 */
bool corpus_learn(Assignment *assignment, const Input *input, DocumentColumns columns,
                  const TextRules *rules, Pruning pruning, Corpus *corpus, Vocabulary *vocabulary);
bool corpus_read(Assignment *assignment, const Input *input, DocumentColumns columns,
                 const TextRules *rules, Names words, Corpus *corpus);
