/* Moving a level's rows to its children, on the CPU. */
#include "gbdt/boosting/cpu_level.h"

#define MIN_TILE_ROWS 4096
#define CACHED_TILE_ROWS 32768
#define FEW_TILES 64
#define MAX_TILES 256

Tiles tiles_of_level(const HistogramLevel *level, const LevelScratch *scratch, uint32_t depth)
{
    size_t rows = level->bins.rows;
    size_t wanted = LESSER(GREATER(rows / CACHED_TILE_ROWS, FEW_TILES), MAX_TILES);
    size_t tile_rows = round_up(divide_up(rows, wanted), MIN_TILE_ROWS);
    const uint32_t *first = level->level_first + depth;
    return (Tiles){divide_up(rows, tile_rows), tile_rows, first[0], first[1] - first[0],
                   depth ? scratch->pieces[depth % 2].memory : NULL};
}

typedef struct Partition {
    const HistogramLevel *level;
    Tiles tiles;
    Tiles next;
} Partition;

/* A copy of a node's split, which can stay in registers because no store can alias it. */
typedef struct SplitTest {
    const uint8_t *bins;
    const uint32_t *set; /* NULL for numbers */
    uint8_t shift;       /* makes a missing value the greatest, if those go right */
    int last_left;
} SplitTest;

static SplitTest split_test_of(const HistogramLevel *level, const Split *split)
{
    bool is_category =
        level->rules.feature_info[level->bins.columns[split->column].feature].is_category;
    return (SplitTest){column_bytes(&level->bins, split->column).first,
                       is_category ? split->set : NULL, split->missing_right,
                       (int)split->position - split->missing_right};
}

PORTABLE bool goes_right(SplitTest test, uint32_t row)
{
    uint8_t bin = test.bins[row];
    return test.set ? test.set[bin / 32] >> bin % 32 & 1
                    : (uint8_t)(bin - test.shift) > test.last_left;
}

/* Writes left rows from the front and right rows from the back, and returns where they meet. */
static uint32_t partition_rows(SplitTest test, const uint32_t *order, ListRange piece,
                               uint32_t *next)
{
    size_t rights = 0;
#pragma GCC unroll 4
    for (size_t place = piece.begin; place < piece.end; place++) {
        uint32_t row = order ? order[place] : place;
        next[place - rights] = next[piece.end - 1 - rights] = row;
        rights += goes_right(test, row);
    }
    return piece.end - rights;
}

static void note_leaves(SplitTest test, const uint32_t *order, ListRange piece, uint32_t left,
                        Gradient *gradients)
{
    for (size_t place = piece.begin; place < piece.end; place++) {
        uint32_t row = order ? order[place] : place;
        gradients[row].leaf = left + goes_right(test, row);
    }
}

static void move_tile(const void *context, size_t tile)
{
    const Partition *partition = context;
    const HistogramLevel *level = partition->level;
    const Tiles *next = &partition->next;
    for (uint32_t number = partition->tiles.first_node; number < next->first_node; number++) {
        const GrownNode *node = &level->nodes[number];
        ListRange piece = piece_of(level, &partition->tiles, tile, number);
        if (!node->left) {
            for (size_t place = piece.begin; place < piece.end; place++)
                level->gradients[level->order ? level->order[place] : place].leaf = number;
            continue;
        }
        SplitTest test = split_test_of(level, &node->split);
        if (level->is_last) {
            note_leaves(test, level->order, piece, node->left, level->gradients);
            continue;
        }
        uint32_t middle = partition_rows(test, level->order, piece, level->next_order);
        ListRange *children =
            next->pieces + tile * next->node_count + node->left - next->first_node;
        children[0] = (ListRange){piece.begin, middle};
        children[1] = (ListRange){middle, piece.end};
    }
}

/* Tells each node how many of its rows went left. */
static void count_lefts(const Partition *partition)
{
    const HistogramLevel *level = partition->level;
    const Tiles *next = &partition->next;
    for (size_t tile = 0; tile < next->count; tile++)
        for (uint32_t left = next->first_node; left < next->first_node + next->node_count;
             left += 2) {
            ListRange piece = piece_of(level, next, tile, left);
            level->nodes[level->nodes[left].parent].front += piece.end - piece.begin;
        }
}

bool cpu_move_rows(Workspace *workspace, const HistogramLevel *level, LevelScratch *scratch)
{
    uint32_t depth = level->depth;
    Partition partition = {level, tiles_of_level(level, scratch, depth),
                           tiles_of_level(level, scratch, depth + 1)};
    Tiles *next = &partition.next;
    if (level->is_last)
        next->node_count = 0;
    next->pieces = SCRATCH(workspace, &scratch->pieces[(depth + 1) % 2], ListRange,
                           (size_t)next->count * next->node_count);
    if (!next->pieces ||
        !parallel_for(workspace_monitor(workspace), next->count, move_tile, &partition))
        return false;
    count_lefts(&partition);
    return true;
}
