/* The threaded counterparts of CUB's scan, radix sort and unique. */
#include <string.h>

#include "engine/cpu.h"

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define SCAN_GRAIN ((size_t)1 << 17)
#define SORT_GRAIN ((size_t)1 << 17)

typedef struct Scan {
    uint32_t *numbers;
    size_t count;
    uint32_t *carries; /* each task's sum, then the sum of all tasks before it */
} Scan;

static void sum_part(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Scan *scan = context;
    Range range = task_range(task, SCAN_GRAIN, scan->count);
    uint32_t sum = 0;
    for (size_t i = range.begin; i < range.end; i++)
        sum += scan->numbers[i];
    scan->carries[task] = sum;
}

static void accumulate_part(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Scan *scan = context;
    Range range = task_range(task, SCAN_GRAIN, scan->count);
    uint32_t sum = scan->carries[task];
    for (size_t i = range.begin; i < range.end; i++)
        scan->numbers[i] = sum += scan->numbers[i];
}

static uint32_t exchange_for_sum(uint32_t *number, uint32_t sum)
{
    uint32_t next = sum + *number;
    *number = sum;
    return next;
}

bool cpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count)
{
    Monitor *monitor = workspace_monitor(workspace);
    size_t tasks = divide_up(count, SCAN_GRAIN);
    Scan scan = {numbers, count, ALLOCATE(workspace, uint32_t, tasks)};
    if (!scan.carries || !parallel_for(monitor, tasks, sum_part, &scan))
        return false;
    uint32_t sum = 0;
    for (size_t task = 0; task < tasks; task++)
        sum = exchange_for_sum(&scan.carries[task], sum);
    bool done = parallel_for(monitor, tasks, accumulate_part, &scan);
    workspace_release(workspace, scan.carries);
    return done;
}

typedef struct Sort {
    uint64_t *from;
    uint64_t *to;
    size_t count;
    int shift;
    uint32_t *places; /* for each task and digit: a count, then where those keys go */
} Sort;

static void count_digits(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort sort = *(const Sort *)context;
    uint32_t *counts = memset(sort.places + task * DIGITS, 0, DIGITS * sizeof *counts);
    Range range = task_range(task, SORT_GRAIN, sort.count);
    for (size_t i = range.begin; i < range.end; i++)
        counts[(sort.from[i] >> sort.shift) % DIGITS]++;
}

static void move_keys(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort sort = *(const Sort *)context;
    uint32_t *places = sort.places + task * DIGITS;
    Range range = task_range(task, SORT_GRAIN, sort.count);
    for (size_t i = range.begin; i < range.end; i++)
        sort.to[places[(sort.from[i] >> sort.shift) % DIGITS]++] = sort.from[i];
}

bool cpu_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits)
{
    Monitor *monitor = workspace_monitor(workspace);
    size_t tasks = divide_up(*count, SORT_GRAIN);
    uint64_t *spare = ALLOCATE(workspace, uint64_t, *count);
    Sort sort = {keys, spare, *count, 0, ALLOCATE(workspace, uint32_t, tasks * DIGITS)};
    if (!spare || !sort.places)
        return false;

    for (; sort.shift < bits; sort.shift += DIGIT_BITS) {
        if (!parallel_for(monitor, tasks, count_digits, &sort))
            return false;
        uint32_t sum = 0;
        for (size_t digit = 0; digit < DIGITS; digit++)
            for (size_t task = 0; task < tasks; task++)
                sum = exchange_for_sum(&sort.places[task * DIGITS + digit], sum);
        if (!parallel_for(monitor, tasks, move_keys, &sort))
            return false;
        uint64_t *sorted = sort.to;
        sort.to = sort.from;
        sort.from = sorted;
    }

    size_t kept = 0;
    for (size_t i = 0; i < sort.count; i++)
        if (kept == 0 || sort.from[i] != keys[kept - 1])
            keys[kept++] = sort.from[i];
    *count = kept;
    workspace_release(workspace, sort.places);
    workspace_release(workspace, spare);
    return true;
}
