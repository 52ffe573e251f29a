/*
 * A fingerprint tells an update whether a model has seen a document (see update.c). It is a hash of
 * the document's tokens, before any is left out, so neither markup nor the vocabulary changes it.
 * Copies of one document get different fingerprints, by their number. Stored models hold these, so
 * the hash must stay as docs/models.md gives it.
 *
 * A table's rows have no order, so the samples that decide on its words must not go by row number.
 * They go by a document's place among these hashes. The hash alone would not do: a sample would
 * have all the copies of a text or none, and some tables are a few texts many times.
 */
#include "engine/cpu.h"
#include "lda/corpus/raw.h"

typedef struct Fingerprinting {
    const TableReader *reader;
    bool is_ordered; /* rows of words are not */
    uint64_t *of_words;
    uint64_t *of_documents;
    uint32_t *documents;
} Fingerprinting;

static void hash_spelling(const Fingerprinting *work, size_t word)
{
    uint64_t hash = 0;
    for (const char *byte = work->reader->words.items[word]; *byte; byte++)
        hash = random_bits(hash, (uint8_t)*byte);
    work->of_words[word] = hash;
}
DEFINE_HOST_PASS(INDEX, hash_spelling, Fingerprinting)

static void hash_documents(const Fingerprinting *work, size_t task)
{
    const RawCorpus *raw = &work->reader->raw;
    const uint64_t factor = work->is_ordered ? 3 : 1;
    FOR_EACH_LIST_OF (document, raw, task) {
        uint64_t hash = 0;
        for (uint32_t i = 0; i < raw->lengths[document]; i++) {
            hash = hash * factor + work->of_words[raw->words[document][i]];
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 &&
                !monitor_running(reader_monitor(work->reader)))
                return;
        }
        work->of_documents[document] = hash;
        work->documents[document] = document;
    }
}
DEFINE_HOST_PASS(TEAM, hash_documents, Fingerprinting)

bool take_fingerprints(TableReader *reader, DocumentForm form, Corpus *corpus)
{
    Workspace *scratch = reader->raw.scratch;
    const uint32_t count = reader->raw.count;
    uint64_t *prints = corpus->fingerprints = ALLOCATE(reader->assignment->host, uint64_t, count);
    Fingerprinting work = {reader, form != FORM_COUNTS,
                           ALLOCATE(scratch, uint64_t, reader->words.count), prints,
                           ALLOCATE(scratch, uint32_t, count)};
    /* A failed allocation stops the job, and so fails all that follow it. */
    reader->places = ALLOCATE(scratch, uint32_t, count);
    if (!prints || !reader->places || !cpu_hash_spelling(scratch, &work, reader->words.count) ||
        !cpu_hash_documents(scratch, &work, reader->raw.tasks) ||
        !workspace_sort_pairs(scratch, prints, work.documents, count, 64))
        return false;
    for (uint32_t first = 0, end = 0; first < count; first = end)
        for (uint64_t hash = prints[first]; end < count && prints[end] == hash; end++) {
            /* A document with no tokens says nothing of which table this is, so it sorts last. */
            bool is_empty = reader->raw.lengths[work.documents[end]] == 0;
            prints[end] = is_empty ? UINT64_MAX : random_bits(hash, end - first);
            corpus->fingerprint_count += !is_empty;
            reader->places[work.documents[end]] = end;
        }
    bool done = workspace_sort_pairs(scratch, prints, work.documents, count, 64);
    RELEASE(scratch, work.of_words, work.documents);
    return done;
}
