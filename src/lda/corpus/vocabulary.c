/*
 * Chooses the vocabulary.
 *
 * Of the terms (terms.c), those in too few or too many documents are dropped
 * (pruning.c). The rest are sorted by falling frequency, so that the sampler finds the words
 * with dense rows at the beginning. The rules then take what later documents will need: the words
 * that were too common, and the stems of those that stay.
 *
 * The provisional numbers depend on the threads' timing, so every choice and tie here goes by
 * counts and bytes alone.
 */
#include <stdlib.h>

#include "lda/corpus/raw.h"

/* Returns each term's place in the vocabulary. `kept` of the new ones have one. */
static uint32_t *put_in_order(const TableReader *reader, Terms terms, uint32_t kept,
                              Vocabulary *vocabulary)
{
    Workspace *scratch = reader->raw.scratch;
    Workspace *host = reader->assignment->host;
    uint32_t first = terms.earlier_count;
    Value *cells = ALLOCATE(scratch, Value, kept);
    uint64_t *ranks = ALLOCATE(scratch, uint64_t, kept);
    uint32_t *order = ALLOCATE(scratch, uint32_t, kept);
    uint32_t *places = ALLOCATE(scratch, uint32_t, terms.count);
    *vocabulary = (Vocabulary){{ALLOCATE(host, const char *, first + kept), first + kept},
                               .frequencies = ALLOCATE(host, uint32_t, first + kept)};
    if (!cells || !ranks || !order || !places || !vocabulary->words.items ||
        !vocabulary->frequencies)
        return NULL;
    for (uint32_t i = 0; i < first; i++) {
        vocabulary->words.items[i] = reader->earlier->words.items[i];
        vocabulary->frequencies[i] = terms.items[i].frequency;
        places[i] = i;
    }
    for (uint32_t i = first, next = 0; i < terms.count; i++) {
        places[i] = NO_WORD;
        if (terms.items[i].frequency > 0) {
            cells[next].text = terms.items[i].spelling;
            order[next++] = i;
        }
    }
    if (kept == 0)
        return places;
    Dictionary alphabet;
    if (!dictionary_encode_cells(cells, kept, scratch, host, &alphabet))
        return NULL;
    for (uint32_t i = 0; i < kept; i++)
        ranks[i] = (uint64_t)~terms.items[order[i]].frequency << 32 | (uint64_t)cells[i].integer;
    if (!workspace_sort_pairs(scratch, ranks, order, kept, 64))
        return NULL;
    for (uint32_t i = 0; i < kept; i++) {
        vocabulary->words.items[first + i] = alphabet.words[(uint32_t)ranks[i]];
        vocabulary->frequencies[first + i] = ~(uint32_t)(ranks[i] >> 32);
        places[order[i]] = first + i;
    }
    RELEASE(host, alphabet.words);
    return places;
}

static int by_bytes(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Those that the rules had already are terms without a spelling. */
static bool remember_common_words(const TableReader *reader, Terms terms)
{
    Names common = {ALLOCATE(reader->raw.scratch, const char *, terms.count), 0};
    if (!common.items)
        return false;
    for (uint32_t i = terms.earlier_count; i < terms.count; i++)
        if (terms.items[i].is_common && terms.items[i].spelling)
            common.items[common.count++] = terms.items[i].spelling;
    qsort(common.items, common.count, sizeof *common.items, by_bytes);
    return keep_names(reader->assignment->host, &reader->rules->common_words, common);
}

/* A backend has sent the stem of every spelling in the table. A model needs only a few of them. */
static bool keep_needed_stems(const TableReader *reader, Names words)
{
    TextRules *rules = reader->rules;
    Names kept = {ALLOCATE(reader->assignment->host, const char *, rules->stems.count), 0};
    bool *is_kept = ALLOCATE_ZEROED(reader->raw.scratch, bool, rules->stems.count);
    const Names lists[] = {words, rules->common_words, rules->stop_words};
    for (const Names *list = lists; list < lists + COUNT_OF(lists); list++)
        for (uint32_t i = 0; i < list->count && monitor_running(reader_monitor(reader)); i++) {
            char buffer[MAX_SPELLING_BYTES];
            for (Word rest = without_capitals(word_of(list->items[i]), buffer); rest.length > 0;) {
                uint32_t place = word_table_find(&reader->reading.stems, next_part(&rest));
                if (place == NO_WORD || is_kept[place])
                    continue;
                is_kept[place] = true;
                kept.items[kept.count++] = rules->stems.items[place - 1];
                kept.items[kept.count++] = rules->stems.items[place];
            }
        }
    rules->stems = kept;
    return monitor_running(reader_monitor(reader));
}

uint32_t *choose_vocabulary(TableReader *reader, Pruning pruning, Vocabulary *vocabulary)
{
    Terms terms;
    uint32_t kept;
    if (!gather_terms(reader, &terms) || !prune_terms(reader, pruning, terms, &kept))
        return NULL;
    const uint32_t *places = put_in_order(reader, terms, kept, vocabulary);
    if (!places || !remember_common_words(reader, terms) ||
        !keep_needed_stems(reader, vocabulary->words))
        return NULL;
    for (uint32_t i = 0; i < reader->words.count; i++)
        terms.of_spelling[i] = places[terms.of_spelling[i]];
    return terms.of_spelling;
}
