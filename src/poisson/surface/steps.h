/* Pins a plate to scattered points (see surface.c). */
#pragma once

#include "common/atomics.h"
#include "engine/sum.h"
#include "poisson/plate/energy.h"
#include "poisson/surface/ground.h"
#include "poisson/surface/points.h"

/* Nearer than this, points are as good as in one cell, even if a cell's edge runs between them. */
#define NEAR_CELLS 0.5

/* Of the points that are nearest to one centre. The sums are integers, so order cannot show. */
typedef struct PointSums {
    int64_t count;
    int64_t offsets[AXES];
    int64_t height;
} PointSums;

/* The mean of those points. */
typedef struct Pin {
    double offsets[AXES]; /* from the centre, in cells */
    double height;
    double target; /* of its spring */
} Pin;

typedef struct Pinning {
    Plate plate;
    const SurfacePoint *points;
    double datum;     /* a height is the value less this, */
    double unit;      /* over this */
    double scale;     /* of the integers */
    double stiffness; /* of a pin, as a multiple of the plate's own */
    double least;     /* the bounds on the result */
    double greatest;
    Ground ground;
    Plane trend; /* the plate's heights are measured from it */
    PointSums *sums;
    Pin *pins; /* for each cell; one without points has a height of NaN */
    uint8_t *cells;
    Springs *springs;
    double *load;
    double *heights;
} Pinning;

PORTABLE uint32_t lines_along(const Plate *plate, int axis)
{
    return axis == GRID_X ? plate->width : plate->height;
}

PORTABLE void sum_surface_point(const Pinning *step, size_t number)
{
    SurfacePoint point = step->points[number];
    double lines[AXES];
    for (int axis = 0; axis < AXES; axis++)
        lines[axis] =
            fmin(fmax(floor(point.at[axis] + 0.5), 0.0), lines_along(&step->plate, axis) - 1.0);
    PointSums *sums =
        &step->sums[(size_t)lines[GRID_Y] * step->plate.width + (size_t)lines[GRID_X]];
    atomic_add64(&sums->count, 1);
    for (int axis = 0; axis < AXES; axis++)
        atomic_add64(&sums->offsets[axis], llrint((point.at[axis] - lines[axis]) * step->scale));
    atomic_add64(&sums->height, llrint((point.value - step->datum) / step->unit * step->scale));
}

/* The sums must have a point. */
PORTABLE Pin mean_of(const Pinning *step, PointSums sums)
{
    double share = 1 / (step->scale * (double)sums.count);
    Pin pin = {{(double)sums.offsets[GRID_X] * share, (double)sums.offsets[GRID_Y] * share},
               (double)sums.height * share,
               0};
    return pin;
}

/* The mean of a cell's points, and of those in any neighbour whose own mean is near. */
PORTABLE Pin pin_at(const Pinning *step, uint32_t x, uint32_t y)
{
    const Plate *plate = &step->plate;
    Pin own = mean_of(step, step->sums[(size_t)y * plate->width + x]);
    Pin sum = {{0, 0}, 0, 0};
    double count = 0;
    for (int i = 0; i < 9; i++) {
        int east = i % 3 - 1;
        int south = i / 3 - 1;
        if (x + east >= plate->width || y + south >= plate->height)
            continue;
        PointSums sums = step->sums[(size_t)(y + south) * plate->width + (x + east)];
        if (sums.count == 0)
            continue;
        Pin other = mean_of(step, sums);
        double across = other.offsets[GRID_X] + east - own.offsets[GRID_X];
        double down = other.offsets[GRID_Y] + south - own.offsets[GRID_Y];
        double weight =
            across * across + down * down < NEAR_CELLS * NEAR_CELLS ? (double)sums.count : 0;
        sum.offsets[GRID_X] += weight * across;
        sum.offsets[GRID_Y] += weight * down;
        sum.height += weight * other.height;
        count += weight;
    }
    for (int axis = 0; axis < AXES; axis++)
        own.offsets[axis] += sum.offsets[axis] / count;
    own.target = own.height = sum.height / count;
    return own;
}

PORTABLE SumTerms make_surface_pin(const Pinning *step, size_t cell)
{
    uint32_t x = (uint32_t)cell % step->plate.width;
    uint32_t y = (uint32_t)cell / step->plate.width;
    bool has_points = step->sums[cell].count > 0;
    Pin none = {{0, 0}, NAN, 0};
    step->pins[cell] = has_points ? pin_at(step, x, y) : none;
    unsigned byte = ROLE_FREE | (x > 0 ? OPEN(WEST) : 0) | (y > 0 ? OPEN(NORTH) : 0) |
                    (x + 1 < step->plate.width ? OPEN(EAST) : 0) |
                    (y + 1 < step->plate.height ? OPEN(SOUTH) : 0);
    step->cells[cell] = (uint8_t)(byte | (are_open((uint8_t)byte, EAST, SOUTH) ? HAS_TWIST : 0));
    SumTerms terms = {{(double)has_points}};
    return terms;
}
DECLARE_TERMS(make_surface_pin, Pinning, 1, 1)

/* The square of four centres around a pin, or the nearest, and the pin's place in it. */
typedef struct Seat {
    size_t square;
    double x;
    double y;
} Seat;

PORTABLE Seat seat_of(const Pinning *step, size_t cell)
{
    const Pin *pin = &step->pins[cell];
    uint8_t byte = step->cells[cell];
    bool is_west = !(byte & OPEN(EAST)) || (pin->offsets[GRID_X] < 0 && (byte & OPEN(WEST)));
    bool is_north = !(byte & OPEN(SOUTH)) || (pin->offsets[GRID_Y] < 0 && (byte & OPEN(NORTH)));
    Seat seat = {cell - is_west - (is_north ? step->plate.width : 0),
                 pin->offsets[GRID_X] + is_west, pin->offsets[GRID_Y] + is_north};
    return seat;
}

PORTABLE double pin_stiffness(const Pinning *step, size_t cell)
{
    const PlateRow *row = &step->plate.rows[(uint32_t)cell / step->plate.width];
    /* The plate's stiffness at a square cell of the same area. */
    double bound =
        64 * sqrt(row->bend_x * row->bend_y) + 8 * row->tension * sqrt(row->face_x * row->face_y);
    return step->stiffness * bound;
}

PORTABLE size_t corner_cell(const Plate *plate, size_t square, int corner)
{
    return square + corner % 2 + (corner / 2 ? plate->width : 0);
}

PORTABLE bool has_pin(const Pinning *step, size_t cell)
{
    return !isnan(step->pins[cell].height);
}

PORTABLE Position centre_position(const Pinning *step, size_t cell)
{
    uint32_t row = (uint32_t)cell / step->plate.width;
    return position_of(&step->ground, (uint32_t)cell % step->plate.width, row);
}

/* It is interpolated as heights are, so a trend that is taken from a pin comes back exactly. */
PORTABLE Position pin_position(const Pinning *step, size_t cell)
{
    Seat seat = seat_of(step, cell);
    Position sum = {0, 0};
    for (int corner = 0; corner < CORNERS; corner++) {
        Position at = centre_position(step, corner_cell(&step->plate, seat.square, corner));
        sum.east += corner_share(corner, seat.x, seat.y) * at.east;
        sum.north += corner_share(corner, seat.x, seat.y) * at.north;
    }
    return sum;
}

PORTABLE void detrend_surface_pin(const Pinning *step, size_t cell)
{
    if (has_pin(step, cell))
        step->pins[cell].target = step->pins[cell].height -=
            height_on(&step->trend, pin_position(step, cell));
}

PORTABLE void spring_surface_square(const Pinning *step, size_t square)
{
    Springs springs = {{0}};
    for (int corner = 0; corner < CORNERS && (step->cells[square] & HAS_TWIST); corner++) {
        size_t cell = corner_cell(&step->plate, square, corner);
        if (!has_pin(step, cell))
            continue;
        Seat seat = seat_of(step, cell);
        if (seat.square == square)
            add_spring(&springs, pin_stiffness(step, cell), seat.x, seat.y);
    }
    step->springs[square] = springs;
}

PORTABLE void load_surface_cell(const Pinning *step, size_t cell)
{
    double load = 0;
    for (int own = 0; own < CORNERS; own++) {
        if (!are_open(step->cells[cell], own % 2 ? WEST : EAST, own / 2 ? NORTH : SOUTH))
            continue;
        size_t square = cell - corner_cell(&step->plate, 0, own);
        for (int corner = 0; corner < CORNERS; corner++) {
            size_t pinned = corner_cell(&step->plate, square, corner);
            if (!has_pin(step, pinned))
                continue;
            Seat seat = seat_of(step, pinned);
            if (seat.square == square)
                load += pin_stiffness(step, pinned) * corner_share(own, seat.x, seat.y) *
                        step->pins[pinned].target;
        }
    }
    step->load[cell] = load;
}

/* Moves a pin's target by as much as the plate misses the pin. */
PORTABLE void tighten_surface_pin(const Pinning *step, size_t cell)
{
    if (!has_pin(step, cell))
        return;
    Seat seat = seat_of(step, cell);
    double miss = step->pins[cell].height;
    for (int corner = 0; corner < CORNERS; corner++)
        miss -= corner_share(corner, seat.x, seat.y) *
                step->heights[corner_cell(&step->plate, seat.square, corner)];
    step->pins[cell].target += miss;
}

PORTABLE void value_surface_cell(const Pinning *step, size_t cell)
{
    double height = step->heights[cell] + height_on(&step->trend, centre_position(step, cell));
    double value = step->datum + height * step->unit;
    step->heights[cell] = fmin(fmax(value, step->least), step->greatest);
}

#define SURFACE_PASSES(PASS)                                                                       \
    PASS(INDEX, sum_surface_point, Pinning)                                                        \
    PASS(SUM, make_surface_pin, Pinning)                                                           \
    PASS(INDEX, detrend_surface_pin, Pinning)                                                      \
    PASS(INDEX, spring_surface_square, Pinning)                                                    \
    PASS(INDEX, load_surface_cell, Pinning)                                                        \
    PASS(INDEX, tighten_surface_pin, Pinning)                                                      \
    PASS(INDEX, value_surface_cell, Pinning)
SURFACE_PASSES(DECLARE_PASS)
