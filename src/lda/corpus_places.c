/*
 * Puts the documents in an order that depends only on what they say.
 *
 * A table's rows have no order, so the samples that decide on its words must not go by row number.
 * They go by a document's place among the hashes of all documents. The hash alone would not do: a
 * sample would have all the copies of a text or none, and some tables are a few texts many times.
 */
#include "engine/cpu.h"
#include "lda/corpus_raw.h"

#define GRAIN 4096

typedef struct Hashing {
    const TableReader *reader;
    uint64_t *of_spelling;
    uint64_t *of_document;
    uint32_t *documents;
} Hashing;

/* A spelling's number depends on the threads' timing, and word_hash on a secret. */
static void hash_spellings(const Hashing *hashing, Span span)
{
    FOR_EACH_IN_SPAN (i, span) {
        uint64_t hash = 0;
        for (const char *next = hashing->reader->words.items[i]; *next; next++)
            hash = random_bits(hash, (uint8_t)*next);
        hashing->of_spelling[i] = hash;
    }
}
DEFINE_HOST_PASS(SPAN, hash_spellings, Hashing, GRAIN)

/* It is a sum, since the words of a document may come as rows too. */
static void hash_documents(const Hashing *hashing, size_t task)
{
    const RawCorpus *raw = &hashing->reader->raw;
    FOR_EACH_LIST_OF (document, raw, task) {
        uint64_t hash = 0;
        for (uint32_t i = 0; i < raw->lengths[document]; i++) {
            hash += hashing->of_spelling[raw->words[document][i]];
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 &&
                !monitor_running(reader_monitor(hashing->reader)))
                return;
        }
        hashing->of_document[document] = hash;
        hashing->documents[document] = document;
    }
}
DEFINE_HOST_PASS(TEAM, hash_documents, Hashing)

bool place_documents(TableReader *reader)
{
    /* No sample is taken of other documents. */
    if (reader->rules->form != FORM_TEXT && !reader->rules->recognizes_languages)
        return true;
    Workspace *scratch = reader->raw.scratch;
    uint32_t count = reader->raw.count;
    Hashing hashing = {reader, ALLOCATE(scratch, uint64_t, reader->words.count),
                       ALLOCATE(scratch, uint64_t, count), ALLOCATE(scratch, uint32_t, count)};
    reader->places = ALLOCATE(scratch, uint32_t, count);
    if (!cpu_hash_spellings(scratch, &hashing, reader->words.count) ||
        !cpu_hash_documents(scratch, &hashing, reader->raw.tasks) ||
        !workspace_sort_pairs(scratch, hashing.of_document, hashing.documents, count, 64))
        return false;
    for (uint32_t place = 0; place < count; place++)
        reader->places[hashing.documents[place]] = place;
    RELEASE(scratch, hashing.of_spelling, hashing.of_document, hashing.documents);
    return true;
}
