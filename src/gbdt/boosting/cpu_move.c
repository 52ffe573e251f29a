/* Moving a level's rows to its children, on the CPU. */
#include "gbdt/boosting/cpu_level.h"

#define LEAST_TILE_ROWS 4096
#define CACHED_TILE_ROWS 32768
#define FEW_TILES 64
#define MOST_TILES 256

Tiles tiles_of_level(const Growth *growth, const LevelRoom *room, uint32_t depth)
{
    size_t rows = growth->bins.rows;
    size_t wanted = LESSER(GREATER(rows / CACHED_TILE_ROWS, FEW_TILES), MOST_TILES);
    size_t tile_rows = round_up(divide_up(rows, wanted), LEAST_TILE_ROWS);
    const uint32_t *first = growth->level_first + depth;
    return (Tiles){divide_up(rows, tile_rows), tile_rows, first[0], first[1] - first[0],
                   depth ? room->pieces[depth % 2].memory : NULL};
}

typedef struct Moving {
    const Growth *growth;
    Tiles tiles;
    Tiles next;
} Moving;

/* A node's split, in a form that no store can alias. */
typedef struct Fork {
    const uint8_t *bins;
    const uint32_t *set; /* NULL for numbers */
    uint8_t turn;        /* makes a missing value the greatest, if those go right */
    int last_left;
} Fork;

static Fork fork_of(const Growth *growth, const Split *split)
{
    bool is_category =
        growth->rules.traits[growth->bins.columns[split->column].feature].is_category;
    return (Fork){column_bytes(&growth->bins, split->column).first, is_category ? split->set : NULL,
                  split->missing_right, (int)split->position - split->missing_right};
}

PORTABLE bool goes_right(Fork fork, uint32_t row)
{
    uint8_t bin = fork.bins[row];
    return fork.set ? fork.set[bin / 32] >> bin % 32 & 1
                    : (uint8_t)(bin - fork.turn) > fork.last_left;
}

/* Fills the piece from both ends, and returns where they meet. */
static uint32_t part_rows(Fork fork, const uint32_t *order, Piece piece, uint32_t *next)
{
    size_t rights = 0;
#pragma GCC unroll 4
    for (size_t place = piece.begin; place < piece.end; place++) {
        uint32_t row = order ? order[place] : place;
        next[place - rights] = next[piece.end - 1 - rights] = row;
        rights += goes_right(fork, row);
    }
    return piece.end - rights;
}

static void note_leaves(Fork fork, const uint32_t *order, Piece piece, uint32_t left,
                        Gradient *gradients)
{
    for (size_t place = piece.begin; place < piece.end; place++) {
        uint32_t row = order ? order[place] : place;
        gradients[row].leaf = left + goes_right(fork, row);
    }
}

static void move_tile(const void *context, size_t tile, unsigned lane)
{
    (void)lane;
    const Moving *moving = context;
    const Growth *growth = moving->growth;
    const Tiles *next = &moving->next;
    for (uint32_t number = moving->tiles.first_node; number < next->first_node; number++) {
        const GrownNode *node = &growth->nodes[number];
        Piece piece = piece_of(growth, &moving->tiles, tile, number);
        if (!node->left) {
            for (size_t place = piece.begin; place < piece.end; place++)
                growth->gradients[growth->order ? growth->order[place] : place].leaf = number;
            continue;
        }
        Fork fork = fork_of(growth, &node->split);
        if (growth->is_last) {
            note_leaves(fork, growth->order, piece, node->left, growth->gradients);
            continue;
        }
        uint32_t middle = part_rows(fork, growth->order, piece, growth->next_order);
        Piece *children = next->pieces + tile * next->node_count + node->left - next->first_node;
        children[0] = (Piece){piece.begin, middle};
        children[1] = (Piece){middle, piece.end};
    }
}

/* Tells each node how many of its rows went left. */
static void count_lefts(const Moving *moving)
{
    const Growth *growth = moving->growth;
    const Tiles *next = &moving->next;
    for (size_t tile = 0; tile < next->count; tile++)
        for (uint32_t left = next->first_node; left < next->first_node + next->node_count;
             left += 2) {
            Piece piece = piece_of(growth, next, tile, left);
            growth->nodes[growth->nodes[left].parent].front += piece.end - piece.begin;
        }
}

bool cpu_move_rows(Workspace *workspace, const Growth *growth, LevelRoom *room)
{
    uint32_t depth = growth->depth;
    Moving moving = {growth, tiles_of_level(growth, room, depth),
                     tiles_of_level(growth, room, depth + 1)};
    Tiles *next = &moving.next;
    if (growth->is_last)
        next->node_count = 0;
    next->pieces = SCRATCH(workspace, &room->pieces[(depth + 1) % 2], Piece,
                           (size_t)next->count * next->node_count);
    if (!next->pieces ||
        !parallel_for(workspace_monitor(workspace), next->count, move_tile, &moving))
        return false;
    count_lefts(&moving);
    return true;
}
