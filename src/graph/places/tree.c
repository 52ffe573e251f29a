/*
 * The index of the lines is a balanced tree of boxes. Each box's pieces are split into equal halves
 * across the axis on which they spread most, so the tree is as deep in a city as in a desert, and
 * needs no pointers. A grid, by contrast, has no cell size that suits both.
 *
 * The box of a long slanted segment, such as a ferry's, would cover much that it does not come
 * near, and so would all the boxes above it. So a segment that is over twice as long as the average
 * is cut into pieces, which adds at most half to their number. Pieces serve only to find a segment,
 * which is always measured whole, so the tree's shape cannot show in a result.
 */
#include <float.h>

#include "common/random.h"
#include "engine/cpu.h"
#include "graph/places/making.h"

#define MOST_PIECES_IN_LEAF 6

/* Of a coordinate's size: far more than rounding can move a position. */
#define SLACK 1e-14

typedef struct Item {
    float centre[3];
    uint32_t piece;
} Item;

typedef struct Growth {
    Shapes shapes;
    double piece_length;
    uint32_t *first_pieces; /* of each line */
    Piece *pieces;          /* these two are in the lines' order */
    Box *boxes;
    Item *items;
    uint32_t level_size; /* of the boxes that are being split */
} Growth;

static Frame frame_of(const Shapes *shapes)
{
    Vector sum = {0};
    for (uint32_t at = 0; at < shapes->corner_count; at++)
        sum = vector_plus(sum, shapes->positions[at]);
    Vector mean = vector_times(sum, 1.0 / GREATER(shapes->corner_count, 1));
    if (!shapes->is_on_earth)
        return (Frame){mean, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    Point centre = point_at(true, mean);
    Point around = unit_at(centre.x);
    Point up = unit_at(centre.y);
    return (Frame){mean,
                   {{-around.y, around.x, 0},
                    {-up.y * around.x, -up.y * around.y, up.x},
                    {up.x * around.x, up.x * around.y, up.y}}};
}

static uint32_t pieces_of_segment(const Growth *growth, uint32_t corner)
{
    double length = growth->shapes.lengths[corner + 1] - growth->shapes.lengths[corner];
    return length > growth->piece_length ? (uint32_t)ceil(length / growth->piece_length) : 1;
}

static uint32_t count_pieces(Growth *growth, uint32_t line_count)
{
    const Shapes *shapes = &growth->shapes;
    double total = 0;
    for (uint32_t line = 1; line <= line_count; line++)
        total += shapes->lengths[shapes->first_corner[line] - 1];
    growth->piece_length = fmax(2 * total / (shapes->corner_count - line_count), DBL_MIN);
    uint32_t count = 0;
    for (uint32_t line = 0; line < line_count; line++) {
        growth->first_pieces[line] = count;
        for (uint32_t at = shapes->first_corner[line]; at + 1 < shapes->first_corner[line + 1];
             at++)
            count += pieces_of_segment(growth, at);
    }
    return count;
}

/* On the Earth, a piece bulges out from its chord by less than the chord squared over 3 radii. */
static Box box_around(const Shapes *shapes, Vector from, Vector to, double slack)
{
    double margin =
        slack + (shapes->is_on_earth ? squared_distance(from, to) / (3 * MEAN_RADIUS) : 0);
    Vector a = in_frame(&shapes->tree.frame, from);
    Vector b = in_frame(&shapes->tree.frame, to);
    const double ends[3][2] = {{a.x, b.x}, {a.y, b.y}, {a.z, b.z}};
    Box box;
    for (int axis = 0; axis < 3; axis++) {
        double low = LESSER(ends[axis][0], ends[axis][1]) - margin;
        double high = GREATER(ends[axis][0], ends[axis][1]) + margin;
        box.low[axis] = (float)(low - fabs(low) * FLT_EPSILON - FLT_MIN);
        box.high[axis] = (float)(high + fabs(high) * FLT_EPSILON + FLT_MIN);
    }
    return box;
}

static void cut_line(const Growth *growth, size_t line)
{
    const Shapes *shapes = &growth->shapes;
    uint32_t piece = growth->first_pieces[line];
    for (uint32_t at = shapes->first_corner[line]; at + 1 < shapes->first_corner[line + 1]; at++) {
        Vector a = shapes->positions[at];
        Vector b = shapes->positions[at + 1];
        double slack = SLACK * sqrt(vector_dot(a, a) + vector_dot(b, b));
        uint32_t count = pieces_of_segment(growth, at);
        Vector from = a;
        for (uint32_t i = 1; i <= count; i++, piece++) {
            Vector to = position_between(shapes->is_on_earth, a, b, (double)i / count - 0.5);
            Box box = growth->boxes[piece] = box_around(shapes, from, to, slack);
            growth->pieces[piece] = (Piece){line, at};
            growth->items[piece].piece = piece;
            for (int axis = 0; axis < 3; axis++)
                growth->items[piece].centre[axis] = (box.low[axis] + box.high[axis]) / 2;
            from = to;
        }
    }
}

static Box box_of_both(Box a, Box b)
{
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = LESSER(a.low[axis], b.low[axis]);
        a.high[axis] = GREATER(a.high[axis], b.high[axis]);
    }
    return a;
}

static const Box no_box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static int widest_axis(const Item *items, uint32_t count)
{
    Box spread = no_box;
    for (const Item *item = items; item < items + count; item++) {
        const float *at = item->centre;
        spread = box_of_both(spread, (Box){{at[0], at[1], at[2]}, {at[0], at[1], at[2]}});
    }
    int widest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (spread.high[axis] - spread.low[axis] > spread.high[widest] - spread.low[widest])
            widest = axis;
    return widest;
}

/* Moves the items that are below the bound to the front, without a branch. Returns where they end.
 */
static Item *move_below(Item *begin, const Item *end, int axis, float bound)
{
    Item *rest = begin;
    for (Item *item = begin; item < end; item++) {
        Item moved = *item;
        *item = *rest;
        *rest = moved;
        rest += moved.centre[axis] < bound;
    }
    return rest;
}

/* Quickselect: afterwards no item before `middle` is above any from there on. */
static void split_at(Item *begin, const Item *middle, Item *end, int axis)
{
    for (uint64_t round = 0; begin < middle && middle < end; round++) {
        float pivot = begin[random_bits(end - begin, round) % (end - begin)].centre[axis];
        Item *rest = move_below(begin, end, axis, pivot);
        /* If none is below the pivot, those that equal it are split off, or the loop would stall.
         */
        if (rest == begin &&
            (rest = move_below(begin, end, axis, nextafterf(pivot, INFINITY))) >= middle)
            return;
        if (rest <= middle)
            begin = rest;
        else
            end = rest;
    }
}

static void split_box(const Growth *growth, size_t share)
{
    const BoxTree *tree = &growth->shapes.tree;
    Item *begin = growth->items + first_piece(tree, share, growth->level_size);
    Item *middle = growth->items + first_piece(tree, 2 * share + 1, 2 * growth->level_size);
    Item *end = growth->items + first_piece(tree, share + 1, growth->level_size);
    split_at(begin, middle, end, widest_axis(begin, end - begin));
}

static void fill_leaf(const Growth *growth, size_t leaf)
{
    const BoxTree *tree = &growth->shapes.tree;
    Box box = no_box;
    uint32_t end = first_piece(tree, leaf + 1, tree->leaves);
    for (uint32_t at = first_piece(tree, leaf, tree->leaves); at < end; at++) {
        tree->pieces[at] = growth->pieces[growth->items[at].piece];
        box = box_of_both(box, growth->boxes[growth->items[at].piece]);
    }
    tree->boxes[tree->leaves + leaf] = box;
}

DEFINE_HOST_PASS(INDEX, cut_line, Growth)
DEFINE_HOST_PASS(INDEX, fill_leaf, Growth)
static INDEX_SIGNATURE(cpu_split_box, Growth);
DEFINE_CPU_GRAIN_PASS(split_box, Growth,
                      divide_up(count *CPU_GRAIN, arguments->shapes.tree.piece_count))

bool build_box_tree(Workspace *host, Lines *lines)
{
    Growth growth = {lines->shapes, .first_pieces = ALLOCATE(host, uint32_t, lines->count)};
    if (!growth.first_pieces)
        return false;
    BoxTree *tree = &growth.shapes.tree;
    *tree = (BoxTree){frame_of(&growth.shapes), 1,
                      .piece_count = lines->count ? count_pieces(&growth, lines->count) : 0};
    while (tree->piece_count > (uint64_t)tree->leaves * MOST_PIECES_IN_LEAF)
        tree->leaves *= 2;
    tree->boxes = ALLOCATE_ZEROED(host, Box, 2 * tree->leaves);
    tree->pieces = ALLOCATE(host, Piece, tree->piece_count);
    growth.pieces = ALLOCATE(host, Piece, tree->piece_count);
    growth.boxes = ALLOCATE(host, Box, tree->piece_count);
    growth.items = ALLOCATE(host, Item, tree->piece_count);
    if (!tree->boxes || !tree->pieces || !growth.pieces || !growth.boxes || !growth.items ||
        !cpu_cut_line(host, &growth, lines->count))
        return false;
    for (growth.level_size = 1; growth.level_size < tree->leaves; growth.level_size *= 2)
        if (!cpu_split_box(host, &growth, growth.level_size))
            return false;
    if (!cpu_fill_leaf(host, &growth, tree->leaves))
        return false;
    for (size_t box = tree->leaves - 1; box > 0; box--)
        tree->boxes[box] = box_of_both(tree->boxes[2 * box], tree->boxes[2 * box + 1]);
    RELEASE(host, growth.first_pieces, growth.pieces, growth.boxes, growth.items);
    lines->shapes.tree = *tree;
    return true;
}
