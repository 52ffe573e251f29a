/* A parallel merge sort of every occurrence: no hash table, so no input can make it quadratic. */
#include "engine/dictionary.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "engine/threads.h"

#define RUN_LENGTH 16384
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

static size_t gather(const Input *input, RowShape shape, Occurrence *occurrences)
{
    size_t count = 0;
    Monitor *monitor = workspace_monitor(input->workspace);
    for (size_t i = 0; i < input->chunk_count && monitor_running(monitor); i++) {
        const Chunk *chunk = &input->chunks[i];
        for (int column = 0; column < shape.columns; column++)
            for (uint32_t row = 0; is_text_column(shape, column) && row < chunk->rows; row++) {
                Value *cell = chunk_value(chunk, column, row);
                if (!chunk_is_null(chunk, column, row))
                    occurrences[count++] = (Occurrence){0, cell->text, cell};
            }
    }
    return count;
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

bool dictionary_encode(Input *input, RowShape shape, Workspace *home, Dictionary *dictionary)
{
    Workspace *scratch = input->workspace;
    size_t capacity = input->rows * __builtin_popcountll(shape.text_columns);
    Sort sort = {.monitor = workspace_monitor(scratch),
                 .from = ALLOCATE(scratch, Occurrence, capacity),
                 .to = ALLOCATE(scratch, Occurrence, capacity)};
    if (!sort.from || !sort.to)
        return false;
    sort.count = gather(input, shape, sort.from);
    if (!sort_occurrences(&sort))
        return false;
    workspace_release(scratch, sort.to);

    *dictionary = (Dictionary){0};
    char *next = workspace_allocate(home, number_words(&sort, dictionary));
    dictionary->words = ALLOCATE(home, const char *, dictionary->count);
    if (!next || !dictionary->words)
        return false;
    for (size_t i = 0; i < dictionary->count && keep_going(sort.monitor, i); i++) {
        dictionary->words[i] = next;
        next = stpcpy(next, sort.from[i].word) + 1;
    }
    workspace_release(scratch, sort.from);
    return monitor_running(sort.monitor);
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
