/*
 * The energy of a thin plate on a batch of grids, and the force that it puts on a cell.
 *
 * The energy is a weighted sum of squares: of the second differences along rows and along columns,
 * of the twist of each square of four cells, and, under tension, of the first differences. A term
 * counts only if all its cells exist. So edges and walls are free, and a plane costs nothing.
 * Forces are computed from differences, since in a void that is n cells wide they are n^4 times
 * smaller than the heights that cause them.
 *
 * On a sphere the rows narrow, and the second derivatives are the covariant ones. With a tension of
 * 1 / radius^2 added, the energy's minimum makes the square of the sphere's Laplacian 0. But a
 * slope then counts as a very slight bend. A loose part would tilt by thousands of times the data's
 * range, if that let it cancel a real bend. So a fill's edges have a tension that is as slight.
 */
#pragma once

#include "poisson/stencil.h"

/* Beside a cell's role and its open faces: it is the north-western one of a square of four. */
#define HAS_TWIST 64U

/* The weights of the terms at a row's cells. Those that span two rows reach to the south. */
typedef struct PlateRow {
    double bend_x;
    double bend_y;
    double twist;
    double face_x; /* of a first difference, under a tension of 1 */
    double face_y;
    double tension;
    double width; /* as a share of the widest row's */
    double inverse_width;
    double tilt;      /* how much a slope from row to row bends a narrowing row */
    double edge_pull; /* of a first difference along an edge or a wall, up to the next row */
} PlateRow;

/*
 * Springs that hold a square of four cells: a matrix, whose rows are those cells in reading order.
 * It is symmetric, so only its lower triangle is stored.
 */
#define CORNERS 4
typedef struct Springs {
    double of[CORNERS * (CORNERS + 1) / 2];
} Springs;

PORTABLE int spring_between(int one, int other)
{
    return GREATER(one, other) * (GREATER(one, other) + 1) / 2 + LESSER(one, other);
}

/* The share of a square's corner in the height at a place within it, or near it. */
PORTABLE double corner_share(int corner, double x, double y)
{
    return (corner % 2 ? x : 1 - x) * (corner / 2 ? y : 1 - y);
}

PORTABLE void add_spring(Springs *springs, double stiffness, double x, double y)
{
    UNROLLED
    for (int one = 0; one < CORNERS; one++) {
        UNROLLED
        for (int other = 0; other <= one; other++)
            springs->of[spring_between(one, other)] +=
                stiffness * corner_share(one, x, y) * corner_share(other, x, y);
    }
}

/* The slack of a cell is this over the square of its longer run between walls (see solver.c). */
#define SLACK 1e-3

/* All arrays are on the device. Lengths are in the shorter of a grid's two spacings. */
typedef struct Plate {
    uint32_t grids;
    uint32_t width;
    uint32_t height;
    const uint8_t *cells;
    const PlateRow *rows; /* for each row of each grid */
    bool is_curved;       /* the rows differ in width */
    bool is_polar;        /* by so much that whole rows must be swept */
    bool is_taut;         /* some row has tension */
    bool has_walls;
    bool is_flimsy; /* its cells are so oblong that, beside those walls, no cycle can be trusted */
    /* NULL if the plate surely has one minimum. Otherwise a weak tension for each cell. */
    const float *slack;
    const Springs *springs; /* NULL, or for the square at each cell */
    const double *load;     /* with springs: their force on each cell at a height of 0 */
} Plate;

PORTABLE size_t plate_cells(const Plate *plate)
{
    return (size_t)plate->grids * plate->width * plate->height;
}

/* Between rows that differ less than this in width, one shape of cell serves for all. */
static inline bool is_polar(double narrowest_row)
{
    return narrowest_row < 0.25;
}

static inline Weights plate_weights(Spacing spacing)
{
    double across = LESSER(spacing.dy / spacing.dx, 1);
    double down = LESSER(spacing.dx / spacing.dy, 1);
    Weights weights = {across * across, down * down};
    return weights;
}

/* The spacing is in metres. */
static inline double globe_tension(Spacing spacing)
{
    double angle = LESSER(spacing.dx, spacing.dy) / EARTH_RADIUS_METRES;
    return angle * angle;
}

/* The last row is its own next. */
PORTABLE PlateRow plate_row(Weights weights, double width, double next_width, double bending,
                            double tension)
{
    double between = (width + next_width) / 2;
    double along = weights.across / width;
    PlateRow row = {bending * along * along / width,
                    bending * weights.down * weights.down * width,
                    bending * 2 * weights.across * weights.down * between,
                    along,
                    weights.down * between,
                    tension,
                    width,
                    1 / width,
                    weights.down / along,
                    0};
    return row;
}

PORTABLE bool are_open(uint8_t cell, Side one, Side other)
{
    return (cell & OPEN(one)) && (cell & OPEN(other));
}

/* Where a force is found. `is_curved` is a constant at compile time. */
typedef struct Spot {
    const Plate *plate;
    const double *heights;
    size_t cell;
    const PlateRow *row;
    bool is_curved;
} Spot;

PORTABLE Spot spot_beyond(Spot spot, int side)
{
    int step = side == WEST || side == NORTH ? -1 : 1;
    spot.cell += side < NORTH ? step : step * (ptrdiff_t)spot.plate->width;
    spot.row += side < NORTH ? 0 : step;
    return spot;
}

PORTABLE uint8_t byte_at(Spot spot)
{
    return READ(spot.plate->cells[spot.cell]);
}

PORTABLE double rise_to(Spot spot, int side)
{
    return READ(spot.heights[spot_beyond(spot, side).cell]) - READ(spot.heights[spot.cell]);
}

PORTABLE double widening_to(Spot spot, int side)
{
    return READ(spot_beyond(spot, side).row->width) - READ(spot.row->width);
}

/* The slope from row to row is the mean over the faces that are open. */
PORTABLE double tilt_at(Spot spot)
{
    return READ(spot.row->tilt) * (are_open(byte_at(spot), NORTH, SOUTH) ? 0.5 : 1);
}

/* A moment is a term's difference times its weight. */
PORTABLE double moment_x(Spot spot)
{
    uint8_t cell = byte_at(spot);
    if (!are_open(cell, WEST, EAST))
        return 0;
    double bend = rise_to(spot, WEST) + rise_to(spot, EAST);
    UNROLLED
    for (int side = NORTH; side < SIDES; side++)
        if (spot.is_curved && (cell & OPEN(side)))
            bend += tilt_at(spot) * widening_to(spot, side) * rise_to(spot, side);
    return READ(spot.row->bend_x) * bend;
}

PORTABLE double moment_y(Spot spot)
{
    if (!are_open(byte_at(spot), NORTH, SOUTH))
        return 0;
    return READ(spot.row->bend_y) * (rise_to(spot, NORTH) + rise_to(spot, SOUTH));
}

PORTABLE double slope_x(Spot spot)
{
    return rise_to(spot, EAST) * (spot.is_curved ? READ(spot.row->inverse_width) : 1);
}

PORTABLE double moment_xy(Spot spot)
{
    if (!(byte_at(spot) & HAS_TWIST))
        return 0;
    return READ(spot.row->twist) * (slope_x(spot_beyond(spot, SOUTH)) - slope_x(spot));
}

PORTABLE double bending_force(Spot spot)
{
    uint8_t cell = byte_at(spot);
    double own[2] = {moment_x(spot), moment_y(spot)};
    double along[2] = {-2 * own[0], -2 * own[1]};
    double twist = moment_xy(spot);
    UNROLLED
    for (int side = 0; side < SIDES; side++) {
        if (!(cell & OPEN(side)))
            continue;
        Spot next = spot_beyond(spot, side);
        along[side / NORTH] += side < NORTH ? moment_x(next) : moment_y(next);
        if (side >= NORTH && spot.is_curved)
            along[1] -=
                widening_to(spot, side) * (tilt_at(spot) * own[0] + tilt_at(next) * moment_x(next));
        if (side == WEST || side == NORTH)
            twist -= moment_xy(next);
        if (side == NORTH && (byte_at(next) & OPEN(WEST)))
            twist += moment_xy(spot_beyond(next, WEST));
    }
    return along[0] + along[1] + twist * (spot.is_curved ? READ(spot.row->inverse_width) : 1);
}

/* Whether a cell's faces that cross this side's are both open. */
PORTABLE bool is_open_across(uint8_t cell, int side)
{
    return side < NORTH ? are_open(cell, NORTH, SOUTH) : are_open(cell, WEST, EAST);
}

/* A line of cells has no bend across it to cancel, so it is left alone. */
PORTABLE double edge_pull_to(Spot spot, int side)
{
    Spot next = spot_beyond(spot, side);
    uint8_t either = byte_at(spot) | byte_at(next);
    unsigned across = side < NORTH ? OPEN(NORTH) | OPEN(SOUTH) : OPEN(WEST) | OPEN(EAST);
    if (!(either & across) || is_open_across(byte_at(spot) & byte_at(next), side))
        return 0;
    bool is_of_row_above = side == NORTH || (side < NORTH && !(either & OPEN(SOUTH)));
    return READ(spot.row[-(int)is_of_row_above].edge_pull);
}

/* The weight of the first difference over an open face, with this share of the slack. */
PORTABLE double pull_to(Spot spot, int side, double slack_share)
{
    Spot next = spot_beyond(spot, side);
    const float *slack = spot.plate->slack;
    double tension = READ(spot.row->tension);
    /* A face along an edge has half, so that a rectangle is levelled alike along both axes. */
    if (slack)
        tension += (is_open_across(byte_at(spot) & byte_at(next), side) ? 1 : 0.5) * slack_share *
                   GREATER(READ(slack[spot.cell]), READ(slack[next.cell]));
    return tension * (side < NORTH ? READ(spot.row->face_x)
                                   : READ((side == NORTH ? next : spot).row->face_y));
}

PORTABLE double whole_pull_to(Spot spot, int side, double slack_share)
{
    return pull_to(spot, side, slack_share) +
           (spot.plate->is_curved ? edge_pull_to(spot, side) : 0);
}

PORTABLE double edge_force(Spot spot)
{
    double force = 0;
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        if (byte_at(spot) & OPEN(side))
            force -= edge_pull_to(spot, side) * rise_to(spot, side);
    return force;
}

/* A plate with springs has no walls, and at least two rows and two columns. */
PORTABLE double spring_force(Spot spot)
{
    uint8_t cell = byte_at(spot);
    size_t width = spot.plate->width;
    double force = 0;
    UNROLLED
    for (int own = 0; own < CORNERS; own++) {
        if (!are_open(cell, own % 2 ? WEST : EAST, own / 2 ? NORTH : SOUTH))
            continue;
        size_t square = spot.cell - own % 2 - own / 2 * width;
        UNROLLED
        for (int other = 0; other < CORNERS; other++)
            force += READ(spot.plate->springs[square].of[spring_between(own, other)]) *
                     READ(spot.heights[square + other % 2 + other / 2 * width]);
    }
    return force;
}

PORTABLE Spot spot_at(const Plate *plate, const double *heights, size_t cell)
{
    Spot spot = {plate, heights, cell, &plate->rows[(uint32_t)cell / plate->width], false};
    return spot;
}

/* The plate's matrix times `heights`, at one cell. */
PORTABLE double plate_force(const Plate *plate, const double *heights, size_t cell,
                            double slack_share)
{
    Spot spot = spot_at(plate, heights, cell);
    Spot curved = spot;
    curved.is_curved = true;
    double force =
        plate->is_curved ? bending_force(curved) + edge_force(curved) : bending_force(spot);
    UNROLLED
    for (int side = 0; side < SIDES; side++)
        if ((plate->is_taut || plate->slack) && (byte_at(spot) & OPEN(side)))
            force -= pull_to(spot, side, slack_share) * rise_to(spot, side);
    return plate->springs ? force + spring_force(spot) : force;
}
