/* The threaded counterparts of CUB's scan, radix sort and unique. */
#include <string.h>

#include "engine/device/cpu_device.h"
#include "engine/threads.h"

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)
#define SCAN_GRAIN ((size_t)1 << 17)
#define PAIR_GRAIN ((size_t)1 << 15)

/* A sort's tasks are long enough to repay their counters, and short enough to notice a cancel. */
#define WANTED_SORT_TASKS 16
#define LEAST_SORT_GRAIN ((size_t)1 << 14)
#define MOST_SORT_GRAIN ((size_t)1 << 17)

typedef int64_t Pair __attribute__((vector_size(16)));

typedef struct Scan {
    void *items;
    size_t count;
    void *carries; /* for each task, the sum of the one before it; later, of all before it */
} Scan;

/* Prefix sums in two passes: each task's sum, and then its items' sums from those before it. */
#define DEFINE_SCAN(name, Given, Item, grain)                                                      \
    static void name##_sum(const void *context, size_t task)                                       \
    {                                                                                              \
        const Scan scan = *(const Scan *)context;                                                  \
        Range range = task_range(task, grain, scan.count);                                         \
        Item sum = {0};                                                                            \
        for (size_t i = range.begin; i < range.end; i++)                                           \
            sum += ((const Item *)scan.items)[i];                                                  \
        ((Item *)scan.carries)[task + 1] = sum;                                                    \
    }                                                                                              \
    static void name##_part(const void *context, size_t task)                                      \
    {                                                                                              \
        const Scan scan = *(const Scan *)context;                                                  \
        Range range = task_range(task, grain, scan.count);                                         \
        Item sum = ((const Item *)scan.carries)[task];                                             \
        for (size_t i = range.begin; i < range.end; i++)                                           \
            ((Item *)scan.items)[i] = sum += ((const Item *)scan.items)[i];                        \
    }                                                                                              \
    bool name(Workspace *workspace, Given items[], size_t count)                                   \
    {                                                                                              \
        Monitor *monitor = workspace_monitor(workspace);                                           \
        size_t tasks = GREATER(divide_up(count, grain), 1);                                        \
        Scan scan = {items, count, ALLOCATE_ZEROED(workspace, Item, tasks)};                       \
        if (!scan.carries || !parallel_for(monitor, tasks - 1, name##_sum, &scan))                 \
            return false;                                                                          \
        for (size_t task = 1; task < tasks; task++)                                                \
            ((Item *)scan.carries)[task] += ((Item *)scan.carries)[task - 1];                      \
        bool done = parallel_for(monitor, tasks, name##_part, &scan);                              \
        RELEASE(workspace, scan.carries);                                                          \
        return done;                                                                               \
    }

DEFINE_SCAN(cpu_accumulate, uint32_t, uint32_t, SCAN_GRAIN)
DEFINE_SCAN(cpu_accumulate_pairs, int64_t, Pair, PAIR_GRAIN)

typedef struct Sort {
    uint64_t *from;
    uint64_t *to;
    uint32_t *values_from; /* NULL for keys alone */
    uint32_t *values_to;
    size_t count;
    int shift;
    uint32_t *places; /* for each task and digit: a count, then where those keys go */
} Sort;

static size_t sort_grain(size_t count)
{
    return LESSER(GREATER(count / WANTED_SORT_TASKS + 1, LEAST_SORT_GRAIN), MOST_SORT_GRAIN);
}

static void count_digits(const void *context, size_t task)
{
    const Sort sort = *(const Sort *)context;
    uint32_t *counts = memset(sort.places + task * DIGITS, 0, DIGITS * sizeof *counts);
    Range range = task_range(task, sort_grain(sort.count), sort.count);
    for (size_t i = range.begin; i < range.end; i++)
        counts[(sort.from[i] >> sort.shift) % DIGITS]++;
}

static void move_keys(const void *context, size_t task)
{
    const Sort sort = *(const Sort *)context;
    uint32_t *places = sort.places + task * DIGITS;
    Range range = task_range(task, sort_grain(sort.count), sort.count);
    for (size_t i = range.begin; i < range.end; i++) {
        uint32_t place = places[(sort.from[i] >> sort.shift) % DIGITS]++;
        sort.to[place] = sort.from[i];
        if (sort.values_from)
            sort.values_to[place] = sort.values_from[i];
    }
}

static void copy_back(const void *context, size_t task)
{
    const Sort *sort = context;
    Range range = task_range(task, sort_grain(sort->count), sort->count);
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
    size_t tasks = divide_up(count, sort_grain(count));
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
