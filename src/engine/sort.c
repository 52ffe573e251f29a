/*
 * Spreads the merge sort of common/merge_sort.h over threads. They sort short runs, and then merge
 * pairs of runs, level by level, between the list and a spare copy.
 *
 * The last levels have only a few long merges. So that all threads can still work on them, a task
 * writes one short stretch of a merge's output, and finds where that begins in the two runs by a
 * binary search (the "merge path"). Short tasks also let a cancel be seen soon. The runs do not
 * depend on the number of threads, and the left run wins a tie, so neither does the result.
 */
#include "engine/sort.h"

#include "common/ordering.h"
#include "engine/threads.h"

#define RUN_LENGTH 16384

typedef struct Sort {
    Comparison compare;
    const char *items;
    char *from;
    char *to;
    size_t count;
    size_t size;
    size_t run_length;
} Sort;

static void sort_run(const void *context, size_t task)
{
    const Sort *sort = context;
    Range run = task_range(task, RUN_LENGTH, sort->count);
    size_t offset = run.begin * sort->size;
    if (sort->from != sort->items)
        memcpy(sort->from + offset, sort->items + offset, (run.end - run.begin) * sort->size);
    merge_sort(sort->from + offset, sort->to + offset, run.end - run.begin, sort->size,
               sort->compare);
}

static void merge_stretch(const void *context, size_t task)
{
    const Sort sort = *(const Sort *)context;
    const size_t size = sort.size;
    Range out = task_range(task, RUN_LENGTH, sort.count);
    Range both = task_range(out.begin / (2 * sort.run_length), 2 * sort.run_length, sort.count);
    size_t middle = LESSER(both.begin + sort.run_length, both.end);

    /* Where the stretch begins, the places in the left and the right run add up to this. */
    size_t places = middle + out.begin;
    size_t low = GREATER(both.begin + both.end, places) - both.end;
    for (size_t high = LESSER(middle, out.begin); low < high;) {
        size_t probe = low + (high - low) / 2;
        if (sort.compare(sort.from + probe * size, sort.from + (places - probe - 1) * size) <= 0)
            low = probe + 1;
        else
            high = probe;
    }
    SortedRun left = {sort.from + low * size, sort.from + middle * size};
    SortedRun right = {sort.from + (places - low) * size, sort.from + both.end * size};
    merge_runs(sort.to + out.begin * size, out.end - out.begin, size, sort.compare, left, right);
}

bool sort_items(Workspace *host, void *items, size_t count, size_t size, Comparison compare)
{
    if (count < 2)
        return true;
    Monitor *monitor = workspace_monitor(host);
    size_t tasks = divide_up(count, RUN_LENGTH);
    char *spare = workspace_allocate(host, count * size);
    /* Each level changes sides, and the last must end in `items`. */
    bool is_odd = tasks > 1 && bit_length(tasks - 1) % 2;
    Sort sort = {compare, items,     is_odd ? spare : items, is_odd ? items : spare, count,
                 size,    RUN_LENGTH};
    bool done = spare && parallel_for(monitor, tasks, sort_run, &sort);
    for (; done && sort.run_length < count; sort.run_length *= 2) {
        done = parallel_for(monitor, tasks, merge_stretch, &sort);
        char *merged = sort.to;
        sort.to = sort.from;
        sort.from = merged;
    }
    RELEASE(host, spare);
    return done;
}

static int compare_integers(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

bool sort_integers(Workspace *host, int64_t *integers, size_t count)
{
    return sort_items(host, integers, count, sizeof *integers, compare_integers);
}

bool sort_distinct_integers(Workspace *host, int64_t *integers, uint32_t *count)
{
    if (!sort_integers(host, integers, *count))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < *count; i++)
        if (kept == 0 || integers[i] != integers[kept - 1])
            integers[kept++] = integers[i];
    *count = kept;
    return true;
}
