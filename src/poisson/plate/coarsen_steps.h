/* Makes the levels of the plate's multigrid (see cycle.c). */
#pragma once

#include <float.h>

#include "common/atomics.h"
#include "engine/pass.h"
#include "poisson/plate/level.h"

/* A fixed cell is a spring this many times as stiff as the plate, which is as good as rigid. */
#define RIGID 1000

/* The weights of the terms at a node. A twist or a pull reaches to the east and the south. */
typedef struct Stiffness {
    float bend_x;
    float bend_y;
    float twist;
    float pull_x;
    float pull_y;
} Stiffness;

/* What a level is made from. It is needed only until the next is made. */
typedef struct Material {
    PlateLevel level;
    Stiffness *stiffness;
    const Springs *springs; /* NULL on the finest level, unless the plate has some */
} Material;

typedef struct Coarsening {
    Plate plate;
    Material fine;
    Material made;
    Springs *made_springs;
    bool from_cells; /* `fine` is the finest level */
    uint32_t *strip_ends;
} Coarsening;

PORTABLE Stiffness stiffness_at(const Material *material, Node node)
{
    Stiffness none = {0, 0, 0, 0, 0};
    return level_has(&material->level, node)
               ? material->stiffness[node_number(&material->level, node)]
               : none;
}

/* Those of the square that has this node as that corner, or NULL. */
PORTABLE const Springs *springs_with_corner(const Material *material, Node node, int corner)
{
    Node square = node_moved(node, -(corner % 2), -(corner / 2));
    return material->springs && level_has(&material->level, square)
               ? &material->springs[node_number(&material->level, square)]
               : NULL;
}

/* The sum of the sizes of the entries that the plate's terms add to a node's row. */
PORTABLE float stiffness_bound(const Material *material, Node node)
{
    if (!level_has(&material->level, node))
        return 0;
    Stiffness own = stiffness_at(material, node);
    Stiffness west = stiffness_at(material, node_moved(node, -1, 0));
    Stiffness north = stiffness_at(material, node_moved(node, 0, -1));
    float beside = west.bend_x + stiffness_at(material, node_moved(node, 1, 0)).bend_x +
                   north.bend_y + stiffness_at(material, node_moved(node, 0, 1)).bend_y;
    float twists = own.twist + west.twist + north.twist +
                   stiffness_at(material, node_moved(node, -1, -1)).twist;
    return 8 * (own.bend_x + own.bend_y) + 4 * (beside + twists) +
           2 * (own.pull_x + west.pull_x + own.pull_y + north.pull_y);
}

PORTABLE bool is_free_beyond(Spot spot, int side)
{
    return is_free_cell(byte_at(spot_beyond(spot, side)));
}

/* A term whose cells are all fixed is left out, so the levels are empty far from any free cell. */
PORTABLE void weigh_plate_cell(const Coarsening *step, size_t cell)
{
    Spot spot = spot_at(&step->plate, NULL, cell);
    uint8_t own = byte_at(spot);
    bool moves[SIDES];
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        moves[side] = (own & OPEN(side)) && (is_free_cell(own) || is_free_beyond(spot, side));
    Stiffness found = {0, 0, 0, 0, 0};
    const PlateRow *row = spot.row;
    if (are_open(own, WEST, EAST) && (moves[WEST] || moves[EAST]))
        found.bend_x = (float)row->bend_x;
    if (are_open(own, NORTH, SOUTH) && (moves[NORTH] || moves[SOUTH]))
        found.bend_y = (float)row->bend_y;
    if ((own & HAS_TWIST) &&
        (moves[EAST] || moves[SOUTH] || is_free_beyond(spot_beyond(spot, SOUTH), EAST)))
        found.twist = (float)(row->twist * row->inverse_width * row[1].inverse_width);
    /* The levels know nothing of narrowing rows, whose effect is about that of this tension. */
    double narrowing = own & OPEN(SOUTH) ? widening_to(spot, SOUTH) * row->inverse_width : 0;
    double tension = narrowing * narrowing * row->bend_y / row->face_y;
    if (moves[EAST])
        found.pull_x = (float)(whole_pull_to(spot, EAST, 1) + tension * row->face_x);
    if (moves[SOUTH])
        found.pull_y = (float)(whole_pull_to(spot, SOUTH, 1) + tension * row->face_y);
    step->made.stiffness[cell] = found;
}

/*
 * Interpolation makes a fine second difference a quarter of the nearest coarse one, and a fine
 * first difference half the mean of the one or two nearest. These are what a fine term adds to the
 * weight of a coarse one, if the square of a mean is taken for the mean of the squares.
 */
PORTABLE float bend_share(int child, bool halves)
{
    return !halves ? (float)(child == 0) : child == -1 || child == 0 ? 0.0625F : 0;
}

PORTABLE float face_share(int child, bool halves)
{
    return !halves ? (float)(child == 0) : child == 0 ? 0.25F : child == FIRST_CHILD ? 0 : 0.125F;
}

PORTABLE void coarsen_stiffness(const Coarsening *step, size_t number)
{
    const PlateLevel *level = &step->made.level;
    Node node = node_numbered(level, number);
    Stiffness sum = {0, 0, 0, 0, 0};
    float gain = (float)level_gain(level);
    UNROLLED
    for (int south = FIRST_CHILD; south <= LAST_CHILD; south++) {
        float node_y = gain * (float)child_share(south, level->halves_y);
        float bend_y = gain * bend_share(south, level->halves_y);
        float face_y = gain * face_share(south, level->halves_y);
        UNROLLED
        for (int east = FIRST_CHILD; east <= LAST_CHILD; east++) {
            Stiffness fine = stiffness_at(&step->fine, child_node(level, node, east, south));
            float node_x = (float)child_share(east, level->halves_x);
            float face_x = face_share(east, level->halves_x);
            sum.bend_x += fine.bend_x * bend_share(east, level->halves_x) * node_y;
            sum.bend_y += fine.bend_y * node_x * bend_y;
            sum.twist += fine.twist * face_x * face_y;
            sum.pull_x += fine.pull_x * face_x * node_y;
            sum.pull_y += fine.pull_y * node_x * face_y;
        }
    }
    step->made.stiffness[number] = sum;
}

/* Where a child lies along an axis, from 0 at its coarse square's first corner to 1 at the next. */
PORTABLE double child_place(int child, bool halves)
{
    return halves ? 0.25 + 0.5 * child : child;
}

PORTABLE void add_fixed_cells(const Coarsening *step, Node node, Springs *sum)
{
    const PlateLevel *level = &step->made.level;
    for (int corner = 0; corner < CORNERS; corner++) {
        Node child = child_node(level, node, corner % 2, corner / 2);
        if (!level_has(&step->fine.level, child) ||
            (step->plate.cells[node_number(&step->fine.level, child)] & ROLE_BITS) != ROLE_FIXED)
            continue;
        float bound = stiffness_bound(&step->fine, child);
        if (bound > 0)
            add_spring(sum, RIGID * bound, child_place(corner % 2, level->halves_x),
                       child_place(corner / 2, level->halves_y));
    }
}

/* Adds a fine square's springs to a coarse one's. One that straddles two coarse ones gives half to
 * each. */
PORTABLE void add_child_springs(Springs *sum, const Springs *child, const PlateLevel *level,
                                int east, int south)
{
    Springs fine = *child;
    double shares[CORNERS][CORNERS];
    double trace = 0;
    UNROLLED
    for (int i = 0; i < CORNERS; i++)
        trace += fine.of[spring_between(i, i)];
    if (trace == 0)
        return;
    UNROLLED
    for (int i = 0; i < CORNERS * CORNERS; i++)
        shares[i / CORNERS][i % CORNERS] =
            corner_share(i % CORNERS, child_place(east + i / CORNERS % 2, level->halves_x),
                         child_place(south + i / CORNERS / 2, level->halves_y));
    UNROLLED
    for (int one = 0; one < CORNERS; one++) {
        UNROLLED
        for (int i = 0; i < CORNERS; i++) {
            double force = 0;
            UNROLLED
            for (int j = 0; j < CORNERS; j++)
                force += fine.of[spring_between(i, j)] * shares[j][one];
            force *= (east ? 0.5 : 1) * (south ? 0.5 : 1);
            UNROLLED
            for (int other = 0; other <= one; other++)
                sum->of[spring_between(one, other)] += shares[i][other] * force;
        }
    }
}

/* Puts one more spring between a corner and the others' hold on it. What was free stays free. */
PORTABLE void soften_corner(Springs *springs, int corner, double limit)
{
    double row[CORNERS];
    UNROLLED
    for (int i = 0; i < CORNERS; i++)
        row[i] = springs->of[spring_between(corner, i)];
    double inverse = row[corner] > 0 ? 1 / (row[corner] + limit) : 0;
    UNROLLED
    for (int one = 0; one < CORNERS; one++) {
        UNROLLED
        for (int other = 0; other <= one; other++) {
            double *entry = &springs->of[spring_between(one, other)];
            *entry = one == corner || other == corner ? *entry * limit * inverse
                                                      : *entry - row[one] * row[other] * inverse;
        }
    }
}

PORTABLE void soften_springs(Springs *springs, const PlateLevel *level,
                             const double limits[CORNERS])
{
    UNROLLED
    for (size_t i = 0; i < COUNT_OF(springs->of); i++)
        springs->of[i] *= level_gain(level);
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++)
        soften_corner(springs, corner, limits[corner]);
}

PORTABLE void coarsen_springs(const Coarsening *step, size_t number)
{
    Node node = node_numbered(&step->made.level, number);
    Springs sum = {{0}};
    double limits[CORNERS];
    bool is_plate = false;
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++) {
        limits[corner] = stiffness_bound(&step->made, node_moved(node, corner % 2, corner / 2));
        is_plate |= limits[corner] > 0;
    }
    if (is_plate && step->from_cells)
        add_fixed_cells(step, node, &sum);
    const PlateLevel *level = &step->made.level;
    for (int south = -level->halves_y; south <= level->halves_y; south++)
        for (int east = -level->halves_x; east <= level->halves_x; east++) {
            const Springs *fine =
                springs_with_corner(&step->fine, child_node(level, node, east, south), 0);
            if (is_plate && fine)
                add_child_springs(&sum, fine, level, east, south);
        }
    soften_springs(&sum, level, limits);
    step->made_springs[number] = sum;
}

PORTABLE void tie_plate_node(const Coarsening *step, size_t number)
{
    const Material *made = &step->made;
    const PlateLevel *level = &made->level;
    Node node = node_numbered(level, number);
    double bound = stiffness_bound(made, node);
    if (bound < FLT_MIN)
        return;
    Stiffness own = stiffness_at(made, node);
    double west_twist = stiffness_at(made, node_moved(node, -1, 0)).twist;
    double north_twist = stiffness_at(made, node_moved(node, 0, -1)).twist;
    double ties[TIES];
    ties[TIE_EE] = stiffness_at(made, node_moved(node, 1, 0)).bend_x;
    ties[TIE_SS] = stiffness_at(made, node_moved(node, 0, 1)).bend_y;
    ties[TIE_E] = -2 * (own.bend_x + ties[TIE_EE]) - own.twist - north_twist - own.pull_x;
    ties[TIE_S] = -2 * (own.bend_y + ties[TIE_SS]) - own.twist - west_twist - own.pull_y;
    ties[TIE_SW] = west_twist;
    ties[TIE_SE] = own.twist;
    double anchor = 0;
    UNROLLED
    for (int corner = 0; corner < CORNERS; corner++) {
        const Springs *springs = springs_with_corner(made, node, corner);
        if (!springs)
            continue;
        UNROLLED
        for (int other = 0; other < CORNERS; other++) {
            double entry = springs->of[spring_between(corner, other)];
            anchor += entry;
            bound += fabs(entry);
            if (other > corner)
                ties[other / 2 == corner / 2 ? TIE_E : TIE_S + other % 2 - corner % 2] += entry;
        }
    }
    UNROLLED
    for (int tie = 0; tie < TIES; tie++)
        level->ties[tie][number] = (float)ties[tie];
    level->anchor[number] = (float)anchor;
    /* Only the finest level has fixed nodes. */
    if (step->fine.stiffness || is_free_cell(step->plate.cells[number])) {
        level->compliance[number] = (float)(1 / bound);
        atomic_raise_flag(&step->strip_ends[number / STRIP_NODES]);
    }
}

/* `strip_ends` has become the running count of the strips that were flagged. */
PORTABLE void list_plate_strip(const Coarsening *step, size_t strip)
{
    uint32_t before = strip > 0 ? step->strip_ends[strip - 1] : 0;
    if (step->strip_ends[strip] > before)
        step->made.level.strips[before] = (uint32_t)strip;
}

#define PLATE_COARSENING_PASSES(PASS)                                                              \
    PASS(INDEX, weigh_plate_cell, Coarsening)                                                      \
    PASS(INDEX, coarsen_stiffness, Coarsening)                                                     \
    PASS(INDEX, coarsen_springs, Coarsening)                                                       \
    PASS(INDEX, tie_plate_node, Coarsening)                                                        \
    PASS(INDEX, list_plate_strip, Coarsening)
PLATE_COARSENING_PASSES(DECLARE_PASS)
