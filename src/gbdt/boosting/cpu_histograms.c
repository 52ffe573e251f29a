/* How the CPU's threads share out a batch's histograms and their search. */
#include "gbdt/boosting/cpu_level.h"

#define MIN_SHARE_ROWS 2048
#define AMPLE_SHARE_ROWS 8192
#define TASKS_PER_THREAD 4
#define ROWS_BETWEEN_CHECKS 262144
#define MAX_COLUMNS_PER_SEARCH 16

/*
 * The rows to count are dealt out in equal shares. A share that begins within a node counts those
 * rows in a spare histogram, so no two threads write to one place.
 */
typedef struct HistogramTasks {
    const HistogramLevel *level;
    Monitor *monitor;
    NodeRange batch;
    Tiles tiles;
    size_t total;
    size_t share_rows;
    size_t share_count;
    Sum *spares; /* for each share but the first */
    size_t columns_per_search;
} HistogramTasks;

static Sum *histogram_of(const HistogramTasks *tasks, uint32_t number)
{
    const HistogramLevel *level = tasks->level;
    return level->histograms + (number - tasks->batch.first) * level->bins.slot_count;
}

static void count_share(const void *context, size_t task)
{
    const HistogramTasks *tasks = context;
    const HistogramLevel *level = tasks->level;
    size_t share = task % tasks->share_count;
    Range columns =
        task_range(task / tasks->share_count, COLUMNS_PER_BLOCK, level->bins.column_count);
    const BinColumn *last = &level->bins.columns[columns.end - 1];
    Range slots = {level->bins.columns[columns.begin].first_slot,
                   last->first_slot + last->bin_count + 1};
    Range items = task_range(share, tasks->share_rows, tasks->total);
    uint32_t number =
        node_with_item(level->nodes, tasks->batch.first, tasks->batch.end, items.begin);
    for (; items.begin < items.end; number++) {
        const GrownNode *node = &level->nodes[number];
        size_t count = LESSER(node->work_end, items.end) - items.begin;
        size_t begin = node->end - node->begin - (node->work_end - items.begin);
        if (count == 0)
            continue;
        Sum *histogram = begin == 0 ? histogram_of(tasks, number)
                                    : tasks->spares + (share - 1) * level->bins.slot_count;
        memset(histogram + slots.begin, 0, (slots.end - slots.begin) * sizeof(Sum));
        for (size_t done = 0; done < count && (done == 0 || monitor_running(tasks->monitor));
             done += ROWS_BETWEEN_CHECKS)
            count_rows(level, &tasks->tiles, number,
                       (Range){begin + done, begin + LESSER(done + ROWS_BETWEEN_CHECKS, count)},
                       columns, histogram);
        items.begin += count;
    }
}

static VECTORIZED void add_spares(const HistogramTasks *tasks, uint32_t number,
                                  const BinColumn *column)
{
    const GrownNode *node = &tasks->level->nodes[number];
    Sum *own = histogram_of(tasks, number) + column->first_slot;
    size_t first_item = node->work_end - (node->end - node->begin);
    for (size_t share = first_item / tasks->share_rows + 1;
         share * tasks->share_rows < node->work_end; share++) {
        const Sum *spare =
            tasks->spares + (share - 1) * tasks->level->bins.slot_count + column->first_slot;
        for (size_t bin = 0, count = column->bin_count + 1; bin < count; bin++)
            own[bin] = sum_plus(own[bin], spare[bin]);
    }
}

static VECTORIZED void subtract(Sum *own, const Sum *parent, const Sum *other, size_t count)
{
    for (size_t bin = 0; bin < count; bin++)
        own[bin] = sum_minus(parent[bin], other[bin]);
}

/* A task is a few columns of two siblings, or of the root. */
static void search_siblings(const void *context, size_t task)
{
    const HistogramTasks *tasks = context;
    const HistogramLevel *level = tasks->level;
    size_t parts = divide_up(level->bins.column_count, tasks->columns_per_search);
    Range columns = task_range(task % parts, tasks->columns_per_search, level->bins.column_count);
    uint32_t counted = tasks->batch.first + 2 * (task / parts);
    counted += is_subtracted(level, counted);
    for (size_t column = columns.begin; column < columns.end; column++) {
        const BinColumn *bins = &level->bins.columns[column];
        add_spares(tasks, counted, bins);
        search_column(level, counted, counted - tasks->batch.first, column);
        if (counted == 0)
            continue;
        uint32_t sibling = sibling_of(counted);
        if (level->parents) {
            subtract(histogram_of(tasks, sibling) + bins->first_slot,
                     parent_histogram(level, sibling) + bins->first_slot,
                     histogram_of(tasks, counted) + bins->first_slot, bins->bin_count + 1);
        } else {
            add_spares(tasks, sibling, bins);
        }
        search_column(level, sibling, sibling - tasks->batch.first, column);
    }
}

/* More shares than threads even out their time, but each costs a spare histogram. */
static size_t rows_per_share(size_t total, size_t blocks)
{
    size_t threads = threads_limit();
    size_t turns = threads == 1 ? 1 : total * blocks / threads / AMPLE_SHARE_ROWS;
    size_t shares = divide_up(threads * LESSER(GREATER(turns, 1), TASKS_PER_THREAD), blocks);
    return GREATER(divide_up(total, shares), MIN_SHARE_ROWS);
}

bool cpu_split_batch(Workspace *workspace, const HistogramLevel *level, LevelScratch *scratch)
{
    HistogramTasks tasks = {level, workspace_monitor(workspace), batch_nodes(level),
                            .tiles = tiles_of_level(level, scratch, level->depth)};
    NodeRange batch = tasks.batch;
    for (uint32_t number = batch.first; number < batch.end; number++)
        level->nodes[number].work_end = tasks.total += place_node(level, number);

    size_t blocks = divide_up(level->bins.column_count, COLUMNS_PER_BLOCK);
    tasks.share_rows = rows_per_share(tasks.total, blocks);
    tasks.share_count = GREATER(divide_up(tasks.total, tasks.share_rows), 1);
    tasks.spares =
        SCRATCH(workspace, &scratch->spares, Sum, (tasks.share_count - 1) * level->bins.slot_count);
    size_t pairs = divide_up(batch.end - batch.first, 2);
    size_t even = pairs * level->bins.column_count / TASKS_PER_THREAD / threads_limit();
    tasks.columns_per_search = LESSER(GREATER(even, 1), MAX_COLUMNS_PER_SEARCH);
    size_t searches = pairs * divide_up(level->bins.column_count, tasks.columns_per_search);
    if (!tasks.spares ||
        !parallel_for(tasks.monitor, tasks.share_count * blocks, count_share, &tasks) ||
        !parallel_for(tasks.monitor, searches, search_siblings, &tasks))
        return false;

    uint32_t *next_child = &level->level_first[level->depth + 2];
    if (level->batch_first == 0)
        *next_child = next_child[-1];
    for (uint32_t number = batch.first; number < batch.end; number++)
        if (level->nodes[number].best) {
            apply_best_split(level, number, number - batch.first, *next_child);
            *next_child += 2;
        }
    return true;
}
