/*
 * A fingerprint tells an update whether a model has seen a document (see update.c). It is a hash of
 * the document's tokens, before any is left out, so neither markup nor the vocabulary changes it.
 * Copies of one document get different fingerprints, by their number. Stored models hold these, so
 * the hash must stay as docs/models.md gives it.
 */
#include "common/ordering.h"
#include "engine/cpu.h"
#include "engine/sort.h"
#include "lda/corpus_raw.h"

typedef struct Fingerprinting {
    const TableReader *reader;
    bool is_ordered; /* rows of words are not */
    uint64_t *of_words;
    uint64_t *of_documents;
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
    }
}
DEFINE_HOST_PASS(TEAM, hash_documents, Fingerprinting)

bool take_fingerprints(const TableReader *reader, DocumentForm form, Corpus *corpus)
{
    Workspace *host = reader->assignment->host;
    const uint32_t count = reader->raw.count;
    uint64_t *prints = corpus->fingerprints = ALLOCATE(host, uint64_t, count);
    Fingerprinting work = {reader, form != FORM_COUNTS,
                           ALLOCATE(reader->raw.scratch, uint64_t, reader->words.count), prints};
    if (!prints || !work.of_words || !cpu_hash_spelling(host, &work, reader->words.count) ||
        !cpu_hash_documents(host, &work, reader->raw.tasks) ||
        !sort_items(host, prints, count, sizeof *prints, compare_keys))
        return false;
    for (uint32_t first = 0, end = 0; first < count; first = end)
        for (uint64_t hash = prints[first]; end < count && prints[end] == hash; end++)
            prints[end] = random_bits(hash, end - first);
    return sort_items(host, prints, count, sizeof *prints, compare_keys);
}
