/* How the CPU's threads share out a batch's histograms and their search. */
#include "gbdt/boosting/cpu_level.h"

#define LEAST_SHARE_ROWS 2048
#define AMPLE_SHARE_ROWS 8192
#define TASKS_PER_THREAD 4
#define ROWS_BETWEEN_CHECKS 262144
#define MOST_COLUMNS_PER_SEARCH 16

/*
 * The rows to count are dealt out in equal shares. A share that begins within a node counts those
 * rows in a spare histogram, so no two threads write to one place.
 */
typedef struct Counting {
    const Growth *growth;
    Monitor *monitor;
    NodeRange batch;
    Tiles tiles;
    size_t total;
    size_t share_rows;
    size_t share_count;
    Sum *spares; /* for each share but the first */
    size_t columns_per_search;
} Counting;

static Sum *histogram_of(const Counting *counting, uint32_t number)
{
    const Growth *growth = counting->growth;
    return growth->histograms + (number - counting->batch.first) * growth->bins.slot_count;
}

static void count_share(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Counting *counting = context;
    const Growth *growth = counting->growth;
    size_t share = task % counting->share_count;
    Range columns =
        task_range(task / counting->share_count, COLUMNS_PER_BLOCK, growth->bins.column_count);
    const BinColumn *last = &growth->bins.columns[columns.end - 1];
    Range slots = {growth->bins.columns[columns.begin].first_slot,
                   last->first_slot + last->bin_count + 1};
    Range items = task_range(share, counting->share_rows, counting->total);
    uint32_t number =
        node_with_item(growth->nodes, counting->batch.first, counting->batch.end, items.begin);
    for (; items.begin < items.end; number++) {
        const GrownNode *node = &growth->nodes[number];
        size_t count = LESSER(node->work_end, items.end) - items.begin;
        size_t begin = node->end - node->begin - (node->work_end - items.begin);
        if (count == 0)
            continue;
        Sum *histogram = begin == 0 ? histogram_of(counting, number)
                                    : counting->spares + (share - 1) * growth->bins.slot_count;
        memset(histogram + slots.begin, 0, (slots.end - slots.begin) * sizeof(Sum));
        for (size_t done = 0; done < count && (done == 0 || monitor_running(counting->monitor));
             done += ROWS_BETWEEN_CHECKS)
            count_rows(growth, &counting->tiles, number,
                       (Range){begin + done, begin + LESSER(done + ROWS_BETWEEN_CHECKS, count)},
                       columns, histogram);
        items.begin += count;
    }
}

static VECTORIZED void add_spares(const Counting *counting, uint32_t number,
                                  const BinColumn *column)
{
    const GrownNode *node = &counting->growth->nodes[number];
    Sum *own = histogram_of(counting, number) + column->first_slot;
    size_t first_item = node->work_end - (node->end - node->begin);
    for (size_t share = first_item / counting->share_rows + 1;
         share * counting->share_rows < node->work_end; share++) {
        const Sum *spare =
            counting->spares + (share - 1) * counting->growth->bins.slot_count + column->first_slot;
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
static void search_siblings(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Counting *counting = context;
    const Growth *growth = counting->growth;
    size_t parts = divide_up(growth->bins.column_count, counting->columns_per_search);
    Range columns =
        task_range(task % parts, counting->columns_per_search, growth->bins.column_count);
    uint32_t counted = counting->batch.first + 2 * (task / parts);
    counted += is_subtracted(growth, counted);
    for (size_t column = columns.begin; column < columns.end; column++) {
        const BinColumn *bins = &growth->bins.columns[column];
        add_spares(counting, counted, bins);
        search_column(growth, counted, counted - counting->batch.first, column);
        if (counted == 0)
            continue;
        uint32_t sibling = sibling_of(counted);
        if (growth->parents) {
            subtract(histogram_of(counting, sibling) + bins->first_slot,
                     parent_histogram(growth, sibling) + bins->first_slot,
                     histogram_of(counting, counted) + bins->first_slot, bins->bin_count + 1);
        } else {
            add_spares(counting, sibling, bins);
        }
        search_column(growth, sibling, sibling - counting->batch.first, column);
    }
}

/* More shares than threads even out their time, but each costs a spare histogram. */
static size_t rows_per_share(size_t total, size_t blocks)
{
    size_t threads = threads_limit();
    size_t turns = threads == 1 ? 1 : total * blocks / threads / AMPLE_SHARE_ROWS;
    size_t shares = divide_up(threads * LESSER(GREATER(turns, 1), TASKS_PER_THREAD), blocks);
    return GREATER(divide_up(total, shares), LEAST_SHARE_ROWS);
}

bool cpu_split_batch(Workspace *workspace, const Growth *growth, LevelRoom *room)
{
    Counting counting = {growth, workspace_monitor(workspace), batch_nodes(growth),
                         .tiles = tiles_of_level(growth, room, growth->depth)};
    NodeRange batch = counting.batch;
    for (uint32_t number = batch.first; number < batch.end; number++)
        growth->nodes[number].work_end = counting.total += place_node(growth, number);

    size_t blocks = divide_up(growth->bins.column_count, COLUMNS_PER_BLOCK);
    counting.share_rows = rows_per_share(counting.total, blocks);
    counting.share_count = GREATER(divide_up(counting.total, counting.share_rows), 1);
    counting.spares = SCRATCH(workspace, &room->spares, Sum,
                              (counting.share_count - 1) * growth->bins.slot_count);
    size_t pairs = divide_up(batch.end - batch.first, 2);
    size_t even = pairs * growth->bins.column_count / TASKS_PER_THREAD / threads_limit();
    counting.columns_per_search = LESSER(GREATER(even, 1), MOST_COLUMNS_PER_SEARCH);
    size_t searches = pairs * divide_up(growth->bins.column_count, counting.columns_per_search);
    if (!counting.spares ||
        !parallel_for(counting.monitor, counting.share_count * blocks, count_share, &counting) ||
        !parallel_for(counting.monitor, searches, search_siblings, &counting))
        return false;

    uint32_t *next_child = &growth->level_first[growth->depth + 2];
    if (growth->batch_first == 0)
        *next_child = next_child[-1];
    for (uint32_t number = batch.first; number < batch.end; number++)
        if (growth->nodes[number].best) {
            adopt_candidate(growth, number, number - batch.first, *next_child);
            *next_child += 2;
        }
    return true;
}
