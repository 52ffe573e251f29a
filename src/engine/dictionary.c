/*
 * Dictionary encoding: each string of an input is replaced with its rank among the distinct
 * strings, so that algorithms on either device see only integers. The ranks follow byte order, so
 * they do not depend on the order of the rows or on the number of threads.
 *
 * It works by sorting, since with no hash table to probe, no input can make it quadratic. First, a
 * small direct-mapped cache finds most of the repeats within each chunk, and marks them with the
 * row that they repeat. The other cells are sorted, by a copy of their first eight bytes where that
 * decides. One walk through the sorted list numbers them, and lists each distinct string once.
 * Last, each repeat takes the number of its row.
 */
#include "engine/dictionary.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"
#include "engine/long_loop.h"
#include "engine/sort.h"
#include "engine/threads.h"

#define CELLS_PER_CHUNK 16384
#define CACHE_BITS 12

typedef struct Occurrence {
    uint64_t prefix; /* the first bytes, which settle most comparisons without a cache miss */
    const char *word;
    Value *cell;
} Occurrence;

static int compare(const void *left, const void *right)
{
    const Occurrence *a = left;
    const Occurrence *b = right;
    bool ends_within_prefix = (uint8_t)a->prefix == 0;
    return COMPARE_OR(a->prefix, b->prefix, ends_within_prefix ? 0 : strcmp(a->word, b->word));
}

static Occurrence occurrence_in(Value *cell)
{
    uint64_t bytes = 0;
    memcpy(&bytes, cell->text, strnlen(cell->text, sizeof bytes));
    return (Occurrence){be64toh(bytes), cell->text, cell};
}

/* A repeat's cell holds the bitwise complement of an earlier row. That is negative, and a pointer
 * never is. */
typedef struct Repeats {
    const Input *input;
    const RowShape *shape;
    size_t *first_occurrence; /* of each chunk; until summed, the previous chunk's count */
    Occurrence *occurrences;
    size_t count; /* of the occurrences */
} Repeats;

static uint32_t cache_slot(const char *word)
{
    uint32_t hash = 0;
    for (; *word; word++)
        hash = (hash ^ (uint8_t)*word) * 0x9e3779b1U;
    return hash >> (32 - CACHE_BITS);
}

static size_t mark_repeats_in(const Chunk *chunk, int column)
{
    uint32_t seen[1 << CACHE_BITS] = {0}; /* a row, plus one */
    Value *cells = chunk_value(chunk, column, 0);
    size_t others = 0;
    for (uint32_t row = 0; row < chunk->rows; row++) {
        if (chunk_is_null(chunk, column, row))
            continue;
        uint32_t *earlier = &seen[cache_slot(cells[row].text)];
        if (*earlier && strcmp(cells[*earlier - 1].text, cells[row].text) == 0) {
            cells[row].integer = ~(int64_t)(*earlier - 1);
        } else {
            *earlier = row + 1;
            others++;
        }
    }
    return others;
}

static void mark_repeats(const void *context, size_t task)
{
    const Repeats *repeats = context;
    for (int column = 0; column < repeats->shape->columns; column++)
        if (is_text_column(repeats->shape, column))
            repeats->first_occurrence[task + 1] +=
                mark_repeats_in(&repeats->input->chunks[task], column);
}

/* Lists the cells that are not repeats; or, once those are numbered, numbers the repeats. */
static void visit_cells(const void *context, size_t task)
{
    const Repeats *repeats = context;
    const Chunk *chunk = &repeats->input->chunks[task];
    size_t next = repeats->first_occurrence[task];
    for (int column = 0; column < repeats->shape->columns; column++)
        for (uint32_t row = 0; is_text_column(repeats->shape, column) && row < chunk->rows; row++) {
            Value *cell = chunk_value(chunk, column, row);
            if (chunk_is_null(chunk, column, row))
                cell->integer = 0; /* a valid number, in case a reader ignores the null flag */
            else if (repeats->occurrences && cell->integer >= 0)
                repeats->occurrences[next++] = occurrence_in(cell);
            else if (!repeats->occurrences && cell->integer < 0)
                *cell = *chunk_value(chunk, column, ~cell->integer);
        }
}

/* Lists the cells that are not repeats, in the order of their words. */
static bool sort_occurrences(Repeats *repeats)
{
    Workspace *scratch = repeats->input->workspace;
    Monitor *monitor = workspace_monitor(scratch);
    size_t chunks = repeats->input->chunk_count;
    repeats->first_occurrence = ALLOCATE_ZEROED(scratch, size_t, chunks + 1);
    if (!repeats->first_occurrence || !parallel_for(monitor, chunks, mark_repeats, repeats))
        return false;
    for (size_t i = 0; i < chunks; i++)
        repeats->first_occurrence[i + 1] += repeats->first_occurrence[i];
    repeats->count = repeats->first_occurrence[chunks];
    repeats->occurrences = ALLOCATE(scratch, Occurrence, repeats->count);
    return repeats->occurrences && parallel_for(monitor, chunks, visit_cells, repeats) &&
           sort_items(scratch, repeats->occurrences, repeats->count, sizeof(Occurrence), compare);
}

/* Numbers the cells, and moves one occurrence of each word to the front. Returns their bytes. */
static size_t number_words(Workspace *scratch, const Repeats *repeats, Dictionary *dictionary)
{
    Occurrence *sorted = repeats->occurrences;
    size_t bytes = 0;
    for (size_t i = 0; i < repeats->count && goes_on(scratch, i); i++) {
        Occurrence item = sorted[i];
        if (i == 0 || compare(&sorted[dictionary->count - 1], &item) != 0) {
            size_t length = strlen(item.word);
            bytes += length + 1;
            dictionary->longest = GREATER(dictionary->longest, length);
            sorted[dictionary->count++] = item;
        }
        item.cell->integer = (int64_t)dictionary->count - 1;
    }
    return bytes;
}

bool dictionary_encode(Input *input, const RowShape *shape, Workspace *home, Dictionary *dictionary)
{
    Workspace *scratch = input->workspace;
    Monitor *monitor = workspace_monitor(scratch);
    Repeats repeats = {.input = input, .shape = shape};
    if (!sort_occurrences(&repeats))
        return false;

    *dictionary = (Dictionary){0};
    size_t bytes = number_words(scratch, &repeats, dictionary);
    char *next = workspace_allocate(home, bytes);
    dictionary->words = ALLOCATE(home, const char *, GREATER(dictionary->count, 1));
    if (!next || !dictionary->words)
        return false;
    dictionary->words[0] = "";
    dictionary->text = next;
    dictionary->text_bytes = bytes;
    for (size_t i = 0; i < dictionary->count && goes_on(scratch, i); i++) {
        dictionary->words[i] = next;
        next = stpcpy(next, repeats.occurrences[i].word) + 1;
    }
    workspace_release(scratch, repeats.occurrences);
    repeats.occurrences = NULL;
    bool done = parallel_for(monitor, input->chunk_count, visit_cells, &repeats);
    workspace_release(scratch, repeats.first_occurrence);
    return done;
}

bool dictionary_encode_cells(Value *cells, size_t count, Workspace *scratch, Workspace *home,
                             Dictionary *dictionary)
{
    RowShape shape = {0};
    shape_add(&shape, CELL_TEXT);
    Input input = {.workspace = scratch, .chunk_count = divide_up(count, CELLS_PER_CHUNK)};
    input.chunks = ALLOCATE(scratch, Chunk, input.chunk_count);
    for (size_t i = 0; input.chunks && i < input.chunk_count; i++) {
        Range run = task_range(i, CELLS_PER_CHUNK, count);
        input.chunks[i] = (Chunk){.values = cells + run.begin, .rows = run.end - run.begin};
    }
    bool done = input.chunks && dictionary_encode(&input, &shape, home, dictionary);
    RELEASE(scratch, input.chunks);
    return done;
}

/* How many of the dictionary's words come before this one. */
static size_t rank_of(const Dictionary *dictionary, const char *word)
{
    uint32_t rank = 0;
    BISECT(rank, dictionary->count, middle, strcmp(dictionary->words[middle], word) < 0);
    return rank;
}

static const char *start_of_word(const Dictionary *dictionary, size_t number)
{
    return number < dictionary->count ? dictionary->words[number]
                                      : dictionary->text + dictionary->text_bytes;
}

/* `ranks` has each of `own`'s words' rank in `old`, and gets its number in `merged`. */
static void merge_words(const Dictionary *old, const Dictionary *own, int64_t *ranks,
                        uint32_t *new_words, Dictionary *merged)
{
    char *next = (char *)merged->text;
    for (size_t i = 0, first = 0; i <= own->count; i++) {
        size_t end = i < own->count ? (size_t)ranks[i] : old->count;
        const char *run = start_of_word(old, first);
        size_t run_bytes = start_of_word(old, end) - run;
        for (; first < end; first++) {
            new_words[first] = (uint32_t)merged->count;
            merged->words[merged->count++] = next + (old->words[first] - run);
        }
        next = mempcpy(next, run, run_bytes);
        if (i == own->count)
            break;
        ranks[i] = (int64_t)merged->count;
        if (end == old->count || strcmp(old->words[end], own->words[i]) != 0) {
            merged->words[merged->count++] = next;
            next = stpcpy(next, own->words[i]) + 1;
        }
    }
}

static void renumber_cells(const Input *input, const int64_t *numbers)
{
    for (const Chunk *chunk = input->chunks; chunk < input->chunks + input->chunk_count; chunk++)
        for (int column = 0; column < input->columns; column++)
            for (uint32_t row = 0; is_text_column(input->shape, column) && row < chunk->rows;
                 row++) {
                Value *cell = chunk_value(chunk, column, row);
                cell->integer = chunk_is_null(chunk, column, row) ? 0 : numbers[cell->integer];
            }
}

bool dictionary_extend(Input *input, const Dictionary *old, Block *holding, Workspace *home,
                       const uint32_t **new_words)
{
    const Dictionary *own = input->dictionary;
    Dictionary *merged = UPLOAD(home, Dictionary, old, 1);
    int64_t *ranks = ALLOCATE(home, int64_t, own->count);
    if (!merged || !ranks)
        return false;
    size_t added = 0;
    for (size_t i = 0; i < own->count; i++) {
        if (!goes_on(home, i))
            return false;
        size_t rank = rank_of(old, own->words[i]);
        bool is_new = rank == old->count || strcmp(old->words[rank], own->words[i]) != 0;
        ranks[i] = (int64_t)rank;
        added += is_new;
        merged->text_bytes += is_new ? strlen(own->words[i]) + 1 : 0;
    }
    if (added > 0) {
        uint32_t *numbers = ALLOCATE(home, uint32_t, old->count);
        *merged = (Dictionary){ALLOCATE(home, const char *, old->count + added), 0,
                               GREATER(old->longest, own->longest),
                               workspace_allocate(home, merged->text_bytes), merged->text_bytes};
        if (!numbers || !merged->words || !merged->text)
            return false;
        merge_words(old, own, ranks, numbers, merged);
        *new_words = numbers;
    } else if (!workspace_share(home, holding, old->words) ||
               !workspace_share(home, holding, old->text)) {
        return false;
    }
    renumber_cells(input, ranks);
    RELEASE(home, ranks, own->words, own->text, own);
    input->dictionary = merged;
    return true;
}

int64_t dictionary_find(const Dictionary *dictionary, const char *word)
{
    size_t rank = rank_of(dictionary, word);
    bool is_there = rank < dictionary->count && strcmp(dictionary->words[rank], word) == 0;
    return is_there ? (int64_t)rank : -1;
}
