/*
 * A small cache finds most of the repeats within a chunk, and a parallel merge sort numbers the
 * rest. With no hash table to probe, no input can make it quadratic.
 */
#include "engine/dictionary.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "engine/threads.h"

#define RUN_LENGTH 16384
#define CACHE_BITS 12
#define STEPS_BETWEEN_CHECKS 65536

typedef struct Occurrence {
    uint64_t prefix; /* the first bytes, which settle most comparisons without a cache miss */
    const char *word;
    Value *cell;
} Occurrence;

typedef struct Sort {
    Monitor *monitor;
    Occurrence *from;
    Occurrence *to;
    size_t count;
    size_t run_length;
} Sort;

static int compare(const void *left, const void *right)
{
    const Occurrence *a = left;
    const Occurrence *b = right;
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    bool ends_within_prefix = (uint8_t)a->prefix == 0;
    return ends_within_prefix ? 0 : strcmp(a->word, b->word);
}

static bool keep_going(Monitor *monitor, size_t step)
{
    return step % STEPS_BETWEEN_CHECKS != 0 || monitor_running(monitor);
}

static void sort_run(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort *sort = context;
    Range run = task_range(task, RUN_LENGTH, sort->count);
    for (Occurrence *item = sort->from + run.begin; item < sort->from + run.end; item++) {
        uint64_t bytes = 0;
        memcpy(&bytes, item->word, strnlen(item->word, sizeof bytes));
        item->prefix = be64toh(bytes);
    }
    qsort(sort->from + run.begin, run.end - run.begin, sizeof(Occurrence), compare);
}

static void merge_runs(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort *sort = context;
    Range both = task_range(task, 2 * sort->run_length, sort->count);
    size_t middle = LESSER(both.begin + sort->run_length, both.end);
    size_t left = both.begin;
    size_t right = middle;
    for (size_t next = both.begin; next < both.end && keep_going(sort->monitor, next); next++) {
        bool take_left = right == both.end ||
                         (left < middle && compare(&sort->from[left], &sort->from[right]) <= 0);
        sort->to[next] = sort->from[take_left ? left++ : right++];
    }
}

static bool sort_occurrences(Sort *sort)
{
    if (!parallel_for(sort->monitor, divide_up(sort->count, RUN_LENGTH), sort_run, sort))
        return false;
    for (sort->run_length = RUN_LENGTH; sort->run_length < sort->count; sort->run_length *= 2) {
        if (!parallel_for(sort->monitor, divide_up(sort->count, 2 * sort->run_length), merge_runs,
                          sort))
            return false;
        Occurrence *merged = sort->to;
        sort->to = sort->from;
        sort->from = merged;
    }
    return true;
}

/* A repeat's cell holds the complement of the row that it repeats. No pointer is negative. */
typedef struct Repeats {
    const Input *input;
    const RowShape *shape;
    size_t *first_occurrence; /* of each chunk; at first, how many the one before it has */
    Occurrence *occurrences;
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

static void mark_repeats(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Repeats *repeats = context;
    for (int column = 0; column < repeats->shape->columns; column++)
        if (is_text_column(repeats->shape, column))
            repeats->first_occurrence[task + 1] +=
                mark_repeats_in(&repeats->input->chunks[task], column);
}

/* Lists the cells that are no repeats; or, once those are numbered, numbers the repeats. */
static void visit_cells(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Repeats *repeats = context;
    const Chunk *chunk = &repeats->input->chunks[task];
    size_t next = repeats->first_occurrence[task];
    for (int column = 0; column < repeats->shape->columns; column++)
        for (uint32_t row = 0; is_text_column(repeats->shape, column) && row < chunk->rows; row++) {
            Value *cell = chunk_value(chunk, column, row);
            if (chunk_is_null(chunk, column, row))
                cell->integer = 0; /* a word even so, in case a column should have had no NULL */
            else if (repeats->occurrences && cell->integer >= 0)
                repeats->occurrences[next++] = (Occurrence){0, cell->text, cell};
            else if (!repeats->occurrences && cell->integer < 0)
                *cell = *chunk_value(chunk, column, ~cell->integer);
        }
}

static bool gather(Repeats *repeats, Sort *sort)
{
    Workspace *scratch = repeats->input->workspace;
    size_t chunks = repeats->input->chunk_count;
    repeats->first_occurrence = ALLOCATE_ZEROED(scratch, size_t, chunks + 1);
    if (!repeats->first_occurrence || !parallel_for(sort->monitor, chunks, mark_repeats, repeats))
        return false;
    for (size_t i = 0; i < chunks; i++)
        repeats->first_occurrence[i + 1] += repeats->first_occurrence[i];
    sort->count = repeats->first_occurrence[chunks];
    sort->from = repeats->occurrences = ALLOCATE(scratch, Occurrence, sort->count);
    sort->to = ALLOCATE(scratch, Occurrence, sort->count);
    return sort->from && sort->to && parallel_for(sort->monitor, chunks, visit_cells, repeats);
}

/* Numbers the cells, and moves one occurrence of each word to the front. Returns their bytes. */
static size_t number_words(const Sort *sort, Dictionary *dictionary)
{
    size_t bytes = 0;
    for (size_t i = 0; i < sort->count && keep_going(sort->monitor, i); i++) {
        Occurrence item = sort->from[i];
        if (i == 0 || compare(&sort->from[dictionary->count - 1], &item) != 0) {
            size_t length = strlen(item.word);
            bytes += length + 1;
            dictionary->longest = GREATER(dictionary->longest, length);
            sort->from[dictionary->count++] = item;
        }
        item.cell->integer = (int64_t)dictionary->count - 1;
    }
    return bytes;
}

bool dictionary_encode(Input *input, const RowShape *shape, Workspace *home, Dictionary *dictionary)
{
    Workspace *scratch = input->workspace;
    Sort sort = {.monitor = workspace_monitor(scratch)};
    Repeats repeats = {.input = input, .shape = shape};
    if (!gather(&repeats, &sort) || !sort_occurrences(&sort))
        return false;
    workspace_release(scratch, sort.to);

    *dictionary = (Dictionary){0};
    char *next = workspace_allocate(home, number_words(&sort, dictionary));
    dictionary->words = ALLOCATE(home, const char *, GREATER(dictionary->count, 1));
    if (!next || !dictionary->words)
        return false;
    dictionary->words[0] = "";
    for (size_t i = 0; i < dictionary->count && keep_going(sort.monitor, i); i++) {
        dictionary->words[i] = next;
        next = stpcpy(next, sort.from[i].word) + 1;
    }
    workspace_release(scratch, sort.from);
    repeats.occurrences = NULL;
    bool done = parallel_for(sort.monitor, input->chunk_count, visit_cells, &repeats);
    workspace_release(scratch, repeats.first_occurrence);
    return done;
}

bool dictionary_encode_cells(Value *cells, size_t count, Workspace *scratch, Workspace *home,
                             Dictionary *dictionary)
{
    RowShape shape = {0};
    shape_add(&shape, CELL_TEXT);
    Input input = {.workspace = scratch, .chunk_count = divide_up(count, RUN_LENGTH)};
    input.chunks = ALLOCATE(scratch, Chunk, input.chunk_count);
    for (size_t i = 0; input.chunks && i < input.chunk_count; i++) {
        Range run = task_range(i, RUN_LENGTH, count);
        input.chunks[i] = (Chunk){.values = cells + run.begin, .rows = run.end - run.begin};
    }
    bool done = input.chunks && dictionary_encode(&input, &shape, home, dictionary);
    RELEASE(scratch, input.chunks);
    return done;
}

static int compare_with_entry(const void *word, const void *entry)
{
    return strcmp(word, *(const char *const *)entry);
}

int64_t dictionary_find(const Dictionary *dictionary, const char *word)
{
    const char **entry =
        bsearch(word, dictionary->words, dictionary->count, sizeof *entry, compare_with_entry);
    return entry ? entry - dictionary->words : -1;
}
