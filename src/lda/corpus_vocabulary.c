/*
 * From numbered spellings to a vocabulary. Their numbers depend on the threads' timing, so every
 * choice here goes by counts and bytes alone.
 */
#include <string.h>

#include "engine/threads.h"
#include "lda/corpus_draft.h"
#include "lda/model/word_filter.h"

#define GRAIN 4096

/* What one thread has seen of a number: as a spelling, and as a key. */
typedef struct Tally {
    uint32_t tokens;
    uint32_t key; /* a copy, to be in the same cache line */
    uint32_t documents;
    uint32_t last_document; /* plus one */
} Tally;

typedef struct Census {
    const Draft *draft;
    Spellings *spellings; /* NULL if every word is its own key */
    bool folds_accents;
    const char **words;
    uint32_t word_count;
    uint32_t *keys;   /* the number of each word's key, which may be beyond the words' */
    uint32_t *tokens; /* of each word */
    Terms terms;      /* by the number of their key */
    unsigned lanes;
    Tally *tallies; /* terms.count for each lane */
} Census;

static void number_keys(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Census *census = context;
    Range range = task_range(task, GRAIN, census->word_count);
    for (size_t i = range.begin; i < range.end; i++) {
        census->keys[i] = i;
        if (!census->spellings)
            continue;
        char buffer[MAX_SPELLING_BYTES];
        Word word = {census->words[i], strlen(census->words[i])};
        Word key = key_of_spelling(word, census->folds_accents, buffer);
        if (key.length != word.length || memcmp(key.bytes, word.bytes, key.length) != 0)
            census->keys[i] = spellings_number(census->spellings, key);
    }
}

static void tally_documents(const void *context, size_t task, unsigned lane)
{
    const Census *census = context;
    const Draft *draft = census->draft;
    Monitor *monitor = workspace_monitor(draft->scratch);
    Tally *tallies = census->tallies + (size_t)lane * census->terms.count;
    for (uint32_t document = draft->task_starts[task]; document < draft->task_starts[task + 1];
         document++) {
        const uint32_t *words = draft->words[document];
        for (uint32_t i = 0, length = draft->lengths[document]; i < length; i++) {
            Tally *word = &tallies[words[i]];
            if (word->tokens++ == 0)
                word->key = census->keys[words[i]];
            Tally *key = &tallies[word->key];
            key->documents += key->last_document != document + 1;
            key->last_document = document + 1;
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                return;
        }
    }
}

static void add_up_tallies(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Census *census = context;
    Range range = task_range(task, GRAIN, census->terms.count);
    for (size_t other = 0; other < census->lanes; other++)
        for (size_t i = range.begin; i < range.end; i++) {
            const Tally *tally = &census->tallies[other * census->terms.count + i];
            census->tokens[i] += tally->tokens;
            census->terms.items[i].documents += tally->documents;
        }
}

static bool merge_spellings(const Census *census)
{
    Monitor *monitor = workspace_monitor(census->draft->scratch);
    for (uint32_t i = 0; i < census->word_count; i++) {
        Term *term = &census->terms.items[census->keys[i]];
        uint32_t tokens = census->tokens[i];
        term->frequency += tokens;
        if (tokens > term->spelling_frequency ||
            (tokens > 0 && tokens == term->spelling_frequency &&
             strcmp(census->words[i], term->spelling) < 0)) {
            term->spelling = census->words[i];
            term->spelling_frequency = tokens;
        }
        if (i % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
            return false;
    }
    return true;
}

static bool count_terms(Census *census)
{
    const Draft *draft = census->draft;
    Workspace *scratch = draft->scratch;
    Monitor *monitor = workspace_monitor(scratch);
    size_t count = census->terms.count;
    /* Where most words are rare, tallies for every thread would dwarf the documents. */
    uint64_t affordable = draft->tokens_seen / 2 / (count + 1);
    census->lanes = GREATER(LESSER(threads_limit(), affordable), 1);
    census->tallies = ALLOCATE_ZEROED(scratch, Tally, census->lanes * count);
    census->tokens = ALLOCATE_ZEROED(scratch, uint32_t, count);
    census->terms.items = ALLOCATE_ZEROED(scratch, Term, count);
    bool done = census->tallies && census->tokens && census->terms.items &&
                parallel_for_lanes(monitor, census->lanes, draft->tasks, tally_documents, census) &&
                parallel_for(monitor, divide_up(count, GRAIN), add_up_tallies, census) &&
                merge_spellings(census);
    RELEASE(scratch, census->tallies, census->tokens);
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

uint32_t *choose_vocabulary(Assignment *assignment, const Draft *draft, Spellings *spellings,
                            const TextRules *rules, Pruning pruning, Vocabulary *vocabulary)
{
    Workspace *scratch = draft->scratch;
    uint32_t count = spellings_count(spellings);
    Census census = {.draft = draft,
                     .spellings = rules_use_tokenizer(rules) ? spellings : NULL,
                     .folds_accents = rules->folds_accents,
                     .words = spellings_list(spellings),
                     .word_count = count,
                     .keys = ALLOCATE(scratch, uint32_t, count)};
    if (!census.words || !census.keys ||
        !parallel_for(workspace_monitor(scratch), divide_up(count, GRAIN), number_keys, &census))
        return NULL;
    census.terms.count = spellings_count(spellings);
    uint32_t kept =
        count_terms(&census) ? prune_terms(assignment, draft, rules, pruning, census.terms) : 0;
    const uint32_t *places =
        kept ? put_in_order(scratch, assignment->host, census.terms, kept, vocabulary) : NULL;
    if (!places)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        census.keys[i] = places[census.keys[i]];
    return census.keys;
}
