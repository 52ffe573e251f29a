/* The threaded counterparts of CUB's scan, radix sort and unique. */
#include <string.h>

#include "engine/device/cpu_device.h"
#include "engine/threads.h"

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define SCAN_GRAIN ((size_t)1 << 17)
#define PAIR_GRAIN ((size_t)1 << 15)
#define SORT_GRAIN ((size_t)1 << 17)

typedef struct Scan {
    uint32_t *numbers;
    size_t count;
    uint32_t *carries; /* for each task, the sum of the one before it; later, of all before it */
} Scan;

static void sum_part(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Scan *scan = context;
    Range range = task_range(task, SCAN_GRAIN, scan->count);
    uint32_t sum = 0;
    for (size_t i = range.begin; i < range.end; i++)
        sum += scan->numbers[i];
    scan->carries[task + 1] = sum;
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

bool cpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count)
{
    Monitor *monitor = workspace_monitor(workspace);
    size_t tasks = GREATER(divide_up(count, SCAN_GRAIN), 1);
    Scan scan = {numbers, count, ALLOCATE_ZEROED(workspace, uint32_t, tasks)};
    if (!scan.carries || !parallel_for(monitor, tasks - 1, sum_part, &scan))
        return false;
    for (size_t task = 1; task < tasks; task++)
        scan.carries[task] += scan.carries[task - 1];
    bool done = parallel_for(monitor, tasks, accumulate_part, &scan);
    RELEASE(workspace, scan.carries);
    return done;
}

typedef int64_t Pair __attribute__((vector_size(16)));

typedef struct PairScan {
    Pair *pairs;
    size_t count;
    Pair *carries;
} PairScan;

static void sum_pairs(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const PairScan scan = *(const PairScan *)context;
    Range range = task_range(task, PAIR_GRAIN, scan.count);
    Pair sum = {0};
    for (size_t i = range.begin; i < range.end; i++)
        sum += scan.pairs[i];
    scan.carries[task + 1] = sum;
}

static void accumulate_pairs(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const PairScan scan = *(const PairScan *)context;
    Range range = task_range(task, PAIR_GRAIN, scan.count);
    Pair sum = scan.carries[task];
    for (size_t i = range.begin; i < range.end; i++)
        scan.pairs[i] = sum += scan.pairs[i];
}

bool cpu_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count)
{
    Monitor *monitor = workspace_monitor(workspace);
    size_t tasks = GREATER(divide_up(count, PAIR_GRAIN), 1);
    PairScan scan = {(Pair *)pairs, count, ALLOCATE_ZEROED(workspace, Pair, tasks)};
    if (!scan.carries || !parallel_for(monitor, tasks - 1, sum_pairs, &scan))
        return false;
    for (size_t task = 1; task < tasks; task++)
        scan.carries[task] += scan.carries[task - 1];
    bool done = parallel_for(monitor, tasks, accumulate_pairs, &scan);
    RELEASE(workspace, scan.carries);
    return done;
}

typedef struct Sort {
    uint64_t *from;
    uint64_t *to;
    uint32_t *values_from; /* NULL for keys alone */
    uint32_t *values_to;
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
    for (size_t i = range.begin; i < range.end; i++) {
        uint32_t place = places[(sort.from[i] >> sort.shift) % DIGITS]++;
        sort.to[place] = sort.from[i];
        if (sort.values_from)
            sort.values_to[place] = sort.values_from[i];
    }
}

static void copy_back(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Sort *sort = context;
    Range range = task_range(task, SORT_GRAIN, sort->count);
    size_t count = range.end - range.begin;
    memcpy(sort->to + range.begin, sort->from + range.begin, count * sizeof *sort->to);
    if (sort->values_from)
        memcpy(sort->values_to + range.begin, sort->values_from + range.begin,
               count * sizeof *sort->values_to);
}

/* Returns false if all keys have the same digit, and so need not move. */
static bool find_places(const Sort *sort, size_t tasks)
{
    uint32_t sum = 0;
    for (size_t digit = 0; digit < DIGITS; digit++) {
        uint32_t before = sum;
        for (size_t task = 0; task < tasks; task++) {
            uint32_t count = sort->places[task * DIGITS + digit];
            sort->places[task * DIGITS + digit] = sum;
            sum += count;
        }
        if (sum - before == sort->count)
            return false;
    }
    return true;
}

bool cpu_sort_pairs(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count, int bits)
{
    Monitor *monitor = workspace_monitor(workspace);
    size_t tasks = divide_up(count, SORT_GRAIN);
    uint64_t *spare = ALLOCATE(workspace, uint64_t, count);
    uint32_t *spare_values = ALLOCATE(workspace, uint32_t, values ? count : 0);
    Sort sort = {
        keys, spare, values, spare_values, count, 0, ALLOCATE(workspace, uint32_t, tasks * DIGITS)};
    if (!spare || !spare_values || !sort.places)
        return false;

    for (; sort.shift < bits; sort.shift += DIGIT_BITS) {
        if (!parallel_for(monitor, tasks, count_digits, &sort))
            return false;
        if (!find_places(&sort, tasks))
            continue;
        if (!parallel_for(monitor, tasks, move_keys, &sort))
            return false;
        sort =
            (Sort){sort.to,    sort.from,  values ? sort.values_to : NULL, sort.values_from, count,
                   sort.shift, sort.places};
    }
    bool done = sort.from == keys || parallel_for(monitor, tasks, copy_back, &sort);
    RELEASE(workspace, sort.places, spare_values, spare);
    return done;
}

bool cpu_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits)
{
    if (!cpu_sort_pairs(workspace, keys, NULL, *count, bits))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (kept == 0 || keys[i] != keys[kept - 1])
            keys[kept++] = keys[i];
    *count = kept;
    return true;
}
