/* Reads one document by itself, as a backend does. lda/corpus takes the same steps for a table. */
#pragma once

#include "lda/text/lexicon.h"
#include "lda/text/phrases.h"

typedef struct DocumentReader {
    Reading reading;
    const Lexicon *lexicon;
    Phrases phrases[PHRASE_ROUNDS];
} DocumentReader;

/* Returns false for lack of memory. */
bool document_reader_build(DocumentReader *reader, const TextRules *rules, Names words,
                           const Arena *arena);

/*
 * Returns the numbers of the model's words in a text, or with `splits` false in a list of words.
 * The arena must be one that raises an error rather than fail.
 */
uint32_t *document_words(const DocumentReader *reader, Word document, bool splits, Stemmer stemmer,
                         const Arena *arena, uint32_t *count);
