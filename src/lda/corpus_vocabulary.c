/*
 * Chooses the vocabulary.
 *
 * Spellings with one key, such as "café" and "cafe", are one term, which is shown in its commonest
 * spelling. Each thread counts tokens and documents in a table of its own, and the tables are
 * summed. Terms that are in too few or too many documents are dropped (corpus_pruning.c). The rest
 * are sorted by falling frequency, so that the sampler finds the words with dense rows at the
 * beginning.
 *
 * The provisional numbers depend on the threads' timing, so every choice and tie here goes by
 * counts and bytes alone.
 */
#include <string.h>

#include "engine/cpu.h"
#include "lda/corpus_raw.h"

#define GRAIN 4096

/*
 * One thread's counts for a number: the tokens that it spells, and the documents that it is a key
 * in.
 */
typedef struct WordStats {
    uint32_t tokens;
    uint32_t key; /* a copy, to be in the same cache line */
    uint32_t documents;
    uint32_t last_document; /* plus one */
} WordStats;

typedef struct TermCounter {
    const RawCorpus *raw;
    Spellings *spellings; /* NULL if every word is its own key */
    bool folds_accents;
    const char **words;
    uint32_t word_count;
    uint32_t *keys;   /* the number of each word's key, which may be a new spelling */
    uint32_t *tokens; /* of each word */
    Terms terms;      /* by the number of their key */
    unsigned lanes;
    WordStats *stats; /* terms.count for each lane */
} TermCounter;

static void number_keys(const TermCounter *counter, Span span)
{
    FOR_EACH_IN_SPAN (i, span) {
        counter->keys[i] = i;
        if (!counter->spellings)
            continue;
        char buffer[MAX_SPELLING_BYTES];
        Word word = {counter->words[i], strlen(counter->words[i])};
        Word key = key_of_spelling(word, counter->folds_accents, buffer);
        if (key.length != word.length || memcmp(key.bytes, word.bytes, key.length) != 0)
            counter->keys[i] = spellings_number(counter->spellings, key);
    }
}
DEFINE_HOST_PASS(SPAN, number_keys, TermCounter, GRAIN)

static void count_in_documents(const void *context, size_t task)
{
    const TermCounter *counter = context;
    const RawCorpus *raw = counter->raw;
    Monitor *monitor = workspace_monitor(raw->scratch);
    WordStats *stats = counter->stats + (size_t)task_lane() * counter->terms.count;
    for (uint32_t document = raw->task_starts[task]; document < raw->task_starts[task + 1];
         document++) {
        const uint32_t *words = raw->words[document];
        for (uint32_t i = 0, length = raw->lengths[document]; i < length; i++) {
            WordStats *word = &stats[words[i]];
            if (word->tokens++ == 0)
                word->key = counter->keys[words[i]];
            WordStats *key = &stats[word->key];
            key->documents += key->last_document != document + 1;
            key->last_document = document + 1;
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                return;
        }
    }
}

static void sum_stats(const TermCounter *counter, Span span)
{
    for (size_t other = 0; other < counter->lanes; other++)
        FOR_EACH_IN_SPAN (i, span) {
            const WordStats *own = &counter->stats[other * counter->terms.count + i];
            counter->tokens[i] += own->tokens;
            counter->terms.items[i].documents += own->documents;
        }
}
DEFINE_HOST_PASS(SPAN, sum_stats, TermCounter, GRAIN)

static bool merge_spellings(const TermCounter *counter)
{
    Monitor *monitor = workspace_monitor(counter->raw->scratch);
    for (uint32_t i = 0; i < counter->word_count; i++) {
        Term *term = &counter->terms.items[counter->keys[i]];
        uint32_t tokens = counter->tokens[i];
        term->frequency += tokens;
        if (tokens > term->spelling_frequency ||
            (tokens > 0 && tokens == term->spelling_frequency &&
             strcmp(counter->words[i], term->spelling) < 0)) {
            term->spelling = counter->words[i];
            term->spelling_frequency = tokens;
        }
        if (i % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
            return false;
    }
    return true;
}

static bool count_terms(TermCounter *counter)
{
    const RawCorpus *raw = counter->raw;
    Workspace *scratch = raw->scratch;
    Monitor *monitor = workspace_monitor(scratch);
    size_t count = counter->terms.count;
    /*
     * Where most words are rare, a table for every thread would take more memory than the
     * documents.
     */
    uint64_t affordable = raw->tokens_seen / 2 / (count + 1);
    counter->lanes = GREATER(LESSER(threads_limit(), affordable), 1);
    counter->stats = ALLOCATE_ZEROED(scratch, WordStats, counter->lanes * count);
    counter->tokens = ALLOCATE_ZEROED(scratch, uint32_t, count);
    counter->terms.items = ALLOCATE_ZEROED(scratch, Term, count);
    bool done =
        counter->stats && counter->tokens && counter->terms.items &&
        parallel_for_lanes(monitor, counter->lanes, raw->tasks, count_in_documents, counter) &&
        cpu_sum_stats(scratch, counter, count) && merge_spellings(counter);
    RELEASE(scratch, counter->stats, counter->tokens);
    return done;
}

/* Returns each term's place in the vocabulary. */
static uint32_t *put_in_order(Workspace *scratch, Workspace *host, Terms terms, uint32_t kept,
                              Vocabulary *vocabulary)
{
    Value *cells = ALLOCATE(scratch, Value, kept);
    uint64_t *ranks = ALLOCATE(scratch, uint64_t, kept);
    uint32_t *order = ALLOCATE(scratch, uint32_t, kept);
    uint32_t *places = ALLOCATE(scratch, uint32_t, terms.count);
    *vocabulary =
        (Vocabulary){{ALLOCATE(host, const char *, kept), kept}, ALLOCATE(host, uint32_t, kept)};
    if (!cells || !ranks || !order || !places || !vocabulary->words.items ||
        !vocabulary->frequencies)
        return NULL;
    for (uint32_t i = 0, next = 0; i < terms.count; i++) {
        places[i] = NO_WORD;
        if (terms.items[i].frequency > 0) {
            cells[next].text = terms.items[i].spelling;
            order[next++] = i;
        }
    }
    Dictionary alphabet;
    if (!dictionary_encode_cells(cells, kept, scratch, host, &alphabet))
        return NULL;
    for (uint32_t i = 0; i < kept; i++)
        ranks[i] = (uint64_t)~terms.items[order[i]].frequency << 32 | (uint64_t)cells[i].integer;
    if (!workspace_sort_pairs(scratch, ranks, order, kept, 64))
        return NULL;
    for (uint32_t place = 0; place < kept; place++) {
        vocabulary->words.items[place] = alphabet.words[(uint32_t)ranks[place]];
        vocabulary->frequencies[place] = ~(uint32_t)(ranks[place] >> 32);
        places[order[place]] = place;
    }
    RELEASE(host, alphabet.words);
    return places;
}

uint32_t *choose_vocabulary(Assignment *assignment, const RawCorpus *raw, Spellings *spellings,
                            const TextRules *rules, Pruning pruning, Vocabulary *vocabulary)
{
    Workspace *scratch = raw->scratch;
    uint32_t count = spellings_count(spellings);
    TermCounter counter = {.raw = raw,
                           .spellings = rules_use_tokenizer(rules) ? spellings : NULL,
                           .folds_accents = rules->folds_accents,
                           .words = spellings_list(spellings),
                           .word_count = count,
                           .keys = ALLOCATE(scratch, uint32_t, count)};
    if (!counter.words || !counter.keys || !cpu_number_keys(scratch, &counter, count))
        return NULL;
    counter.terms.count = spellings_count(spellings);
    uint32_t kept =
        count_terms(&counter) ? prune_terms(assignment, raw, rules, pruning, counter.terms) : 0;
    const uint32_t *places =
        kept ? put_in_order(scratch, assignment->host, counter.terms, kept, vocabulary) : NULL;
    if (!places)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        counter.keys[i] = places[counter.keys[i]];
    return counter.keys;
}
