#include "engine/sort.h"

#include <stdlib.h>
#include <string.h>

#include "engine/threads.h"

#define RUN_LENGTH 16384
#define STEPS_BETWEEN_CHECKS 65536

typedef struct Sort {
    Monitor *monitor;
    Comparison compare;
    char *from;
    char *to;
    size_t count;
    size_t size;
    size_t run_length;
} Sort;

static void sort_run(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort *sort = context;
    Range run = task_range(task, RUN_LENGTH, sort->count);
    qsort(sort->from + run.begin * sort->size, run.end - run.begin, sort->size, sort->compare);
}

static void merge_runs(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort sort = *(const Sort *)context;
    Range both = task_range(task, 2 * sort.run_length, sort.count);
    const char *left = sort.from + both.begin * sort.size;
    const char *middle = sort.from + LESSER(both.begin + sort.run_length, both.end) * sort.size;
    const char *right = middle;
    const char *end = sort.from + both.end * sort.size;
    for (size_t next = both.begin; next < both.end; next++) {
        if (next % STEPS_BETWEEN_CHECKS == 0 && !monitor_running(sort.monitor))
            return;
        bool takes_left = right == end || (left < middle && sort.compare(left, right) <= 0);
        const char **taken = takes_left ? &left : &right;
        memcpy(sort.to + next * sort.size, *taken, sort.size);
        *taken += sort.size;
    }
}

bool sort_items(Workspace *host, void *items, size_t count, size_t size, Comparison compare)
{
    if (count <= RUN_LENGTH) {
        if (count > 1)
            qsort(items, count, size, compare);
        return true;
    }
    char *spare = workspace_allocate(host, count * size);
    Sort sort = {workspace_monitor(host), compare, items, spare, count, size, RUN_LENGTH};
    bool done = spare && parallel_for(sort.monitor, divide_up(count, RUN_LENGTH), sort_run, &sort);
    for (; done && sort.run_length < count; sort.run_length *= 2) {
        done = parallel_for(sort.monitor, divide_up(count, 2 * sort.run_length), merge_runs, &sort);
        char *merged = sort.to;
        sort.to = sort.from;
        sort.from = merged;
    }
    if (done && sort.from != items)
        memcpy(items, sort.from, count * size);
    RELEASE(host, spare);
    return done;
}
