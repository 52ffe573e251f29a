/* The steps of snapping. snap.c explains them. */
#pragma once

#include "common/atomics.h"
#include "common/ordering.h"
#include "engine/pass.h"
#include "graph/places/shapes.h"

/* How far outside the box of all lines a point must lie to be suspected, in metres or their like.
 */
#define SWAPPED_FROM 2e4
#define DEGREES_FROM 1e4
#define PROJECTED_FROM 2e5

/* How many times nearer to that box it must come when its coordinates are swapped. */
#define GAIN_OF_SWAPPING 20

typedef struct Snapping {
    Shapes shapes;
    double max_gap;
    const uint8_t *is_eligible; /* NULL if all lines are */
    const uint64_t *closed;     /* lines, ascending */
    uint32_t closed_count;
    uint8_t *has_open_line; /* optional; for each box */
    const Point *points;
    Place *places;
    uint64_t *first_refused; /* the complement of its number, or 0 */
} Snapping;

typedef enum PointFault {
    POINT_SOUND,
    POINT_SWAPPED,
    POINT_NOT_IN_DEGREES,
    POINT_IN_DEGREES,
    POINT_IN_OTHER_PROJECTION,
    POINT_BEYOND_GAP
} PointFault;

PORTABLE bool line_is_open(const Snapping *snapping, uint32_t line)
{
    if (snapping->is_eligible && !snapping->is_eligible[line])
        return false;
    uint32_t at = first_key_not_below(snapping->closed, snapping->closed_count, line);
    return at == snapping->closed_count || snapping->closed[at] != line;
}

/* Whoever flags a box goes on to the root, so it does no harm to read a flag late. */
PORTABLE void flag_open_boxes(const Snapping *snapping, size_t leaf)
{
    const BoxTree *tree = &snapping->shapes.tree;
    uint32_t at = first_piece(tree, (uint32_t)leaf, tree->leaves);
    uint32_t end = first_piece(tree, (uint32_t)leaf + 1, tree->leaves);
    while (at < end && !line_is_open(snapping, tree->pieces[at].line))
        at++;
    for (size_t box = tree->leaves + leaf;
         at < end && box > 0 && !atomic_peek8(&snapping->has_open_line[box]); box /= 2)
        atomic_put8(&snapping->has_open_line[box], 1);
}

PORTABLE double distance_outside(double low, double high, double at)
{
    double nearest = GREATER(low, at);
    nearest = LESSER(nearest, high);
    return at - nearest;
}

/* `local` is in the tree's frame. */
PORTABLE double squared_distance_to_box(const Box *box, Vector local)
{
    Vector outside = vector_of(distance_outside(box->low[0], box->high[0], local.x),
                               distance_outside(box->low[1], box->high[1], local.y),
                               distance_outside(box->low[2], box->high[2], local.z));
    return vector_dot(outside, outside);
}

/* No open line in the box is nearer, by its squared distance. It is rounded well down. */
PORTABLE double bound_of_box(const Snapping *snapping, uint32_t box, Vector local)
{
    if (snapping->has_open_line && !snapping->has_open_line[box])
        return (double)INFINITY;
    return squared_distance_to_box(&snapping->shapes.tree.boxes[box], local) * (1 - 1e-14);
}

typedef struct Nearest {
    double squared_distance;
    Piece piece;
} Nearest;

PORTABLE Vector nearest_on_segment(const Shapes *shapes, uint32_t corner, Vector from)
{
    return nearest_between(shapes->is_on_earth, shapes->positions[corner],
                           shapes->positions[corner + 1], from);
}

/* Corners are in the order of their lines' ids, so the lesser one breaks a tie. */
PORTABLE void search_leaf(const Snapping *snapping, uint32_t leaf, Vector from, Nearest *best)
{
    const BoxTree *tree = &snapping->shapes.tree;
    uint32_t end = first_piece(tree, leaf + 1, tree->leaves);
    for (uint32_t at = first_piece(tree, leaf, tree->leaves); at < end; at++) {
        Piece piece = tree->pieces[at];
        double distance =
            squared_distance(nearest_on_segment(&snapping->shapes, piece.corner, from), from);
        bool is_nearer = distance < best->squared_distance ||
                         (distance == best->squared_distance && piece.corner < best->piece.corner);
        if (is_nearer && line_is_open(snapping, piece.line)) {
            best->squared_distance = distance;
            best->piece = piece;
        }
    }
}

/* `trail` has a bit for each level above the box, which is set while its sibling is still to come.
 */
PORTABLE Nearest search_tree(const Snapping *snapping, Vector from)
{
    const BoxTree *tree = &snapping->shapes.tree;
    Vector local = in_frame(&tree->frame, from);
    Nearest best = {1e300, {NO_LINE, 0}};
    uint32_t box = 1;
    uint32_t trail = 0;
    for (;;) {
        bool is_near = bound_of_box(snapping, box, local) <= best.squared_distance;
        while (is_near && box < tree->leaves) {
            double left = bound_of_box(snapping, 2 * box, local);
            double right = bound_of_box(snapping, 2 * box + 1, local);
            box = 2 * box + (right < left);
            trail = 2 * trail + (GREATER(left, right) <= best.squared_distance);
            is_near = LESSER(left, right) <= best.squared_distance;
        }
        if (is_near)
            search_leaf(snapping, box - tree->leaves, from, &best);
        if (trail == 0)
            return best;
        int levels = count_bits(~trail & (trail - 1));
        box = (box >> levels) ^ 1;
        trail = (trail >> levels) ^ 1;
    }
}

PORTABLE Place place_on(const Shapes *shapes, Nearest nearest, Vector from)
{
    uint32_t corner = nearest.piece.corner;
    bool is_on_earth = shapes->is_on_earth;
    Vector position = nearest_on_segment(shapes, corner, from);
    double past_start = squared_distance(position, shapes->positions[corner]);
    Point start = shapes->points[corner];
    Point end = shapes->points[corner + 1];
    Point point = start;
    if (squared_distance(position, shapes->positions[corner + 1]) == 0) {
        point = end;
    } else if (past_start > 0) {
        point = point_at(is_on_earth, position);
        point.x += is_on_earth && GREATER(start.x, end.x) > 180 && point.x < 0 ? 360 : 0;
    }
    double along = shapes->lengths[corner] + ground_distance(is_on_earth, past_start);
    double length = shapes->lengths[shapes->first_corner[nearest.piece.line + 1] - 1];
    Place place = {nearest.piece.line, length > 0 ? LESSER(along / length, 1.0) : 0, point.x,
                   point.y, ground_distance(is_on_earth, nearest.squared_distance)};
    return place;
}

/* Infinite for a point that cannot be in the lines' coordinates. */
PORTABLE double distance_from_network(const Shapes *shapes, Point point)
{
    if (!(shapes->is_on_earth ? may_be_degrees(point) : is_measurable(point)))
        return (double)INFINITY;
    Vector local = in_frame(&shapes->tree.frame, position_of(shapes->is_on_earth, point));
    return sqrt(squared_distance_to_box(&shapes->tree.boxes[1], local));
}

/* A caller whose max_gap reaches the point has said that it is meant. */
PORTABLE PointFault suspect_point(const Snapping *snapping, Point point)
{
    const Shapes *shapes = &snapping->shapes;
    double outside = distance_from_network(shapes, point);
    if (outside <= DEGREES_FROM || (outside <= snapping->max_gap && isfinite(snapping->max_gap)))
        return POINT_SOUND;
    Point swapped = {point.y, point.x};
    double if_swapped = distance_from_network(shapes, swapped);
    if (outside > SWAPPED_FROM && if_swapped < LESSER(outside / GAIN_OF_SWAPPING, PROJECTED_FROM))
        return POINT_SWAPPED;
    if (shapes->is_on_earth)
        return isfinite(outside) ? POINT_SOUND : POINT_NOT_IN_DEGREES;
    if (may_be_degrees(point) || may_be_degrees(swapped))
        return POINT_IN_DEGREES;
    const Box *all = &shapes->tree.boxes[1];
    double breadth = GREATER(all->high[0] - all->low[0], all->high[1] - all->low[1]);
    return outside > GREATER(PROJECTED_FROM, breadth) ? POINT_IN_OTHER_PROJECTION : POINT_SOUND;
}

PORTABLE PointFault place_point(const Snapping *snapping, Point point, Place *place)
{
    const Place none = {NO_LINE, 0, 0, 0, 0};
    *place = none;
    if (isnan(point.x) || snapping->shapes.tree.piece_count == 0)
        return POINT_SOUND;
    PointFault fault = suspect_point(snapping, point);
    if (fault != POINT_SOUND)
        return fault;
    Vector from = position_of(snapping->shapes.is_on_earth, point);
    Nearest nearest = search_tree(snapping, from);
    if (nearest.piece.line != NO_LINE)
        *place = place_on(&snapping->shapes, nearest, from);
    return place->gap > snapping->max_gap ? POINT_BEYOND_GAP : POINT_SOUND;
}

PORTABLE void place_points(const Snapping *snapping, Span span)
{
    FOR_EACH_IN_SPAN (i, span) {
        Place place;
        if (place_point(snapping, snapping->points[i], &place) != POINT_SOUND)
            atomic_raise64(snapping->first_refused, ~(uint64_t)i);
        snapping->places[i] = place;
    }
}

#define SNAP_PASSES(PASS)                                                                          \
    PASS(INDEX, flag_open_boxes, Snapping)                                                         \
    PASS(SPAN, place_points, Snapping, 128, 1)

SNAP_PASSES(DECLARE_PASS)
