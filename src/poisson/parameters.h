/* What a backend asks of the jobs on grids, and what those ask of the solvers. */
#pragma once

#include <math.h>

#include "common/portable.h"

#define MAX_GRID_CELLS ((uint64_t)1 << 30)
#define MAX_TILE_1D 1024
#define MAX_TILE_2D 64
#define MAX_SUB_ITERATIONS 1024
#define LEAST_TOLERANCE 1e-15

typedef enum PoissonMethod {
    POISSON_MULTIGRID,
    POISSON_HIERARCHICAL,
    POISSON_JACOBI,
    POISSON_METHODS
} PoissonMethod;

/* The range that a solution without a source is held to: its own void's rim's, or its grid's. */
typedef enum Clamp { CLAMP_NONE, CLAMP_RIM, CLAMP_DATA, CLAMPS } Clamp;

typedef struct SolverOptions {
    uint32_t method;
    bool biharmonic; /* only for multigrid, with no source and even conductivity */
    double tolerance;
    double initial;
    uint64_t max_iterations; /* 0 leaves it to the method */
    uint32_t tile;           /* at least 2 */
    uint32_t overlap;        /* even, and less than the tile */
    uint32_t sub_iterations; /* 0 leaves it to the number of dimensions */
    uint32_t clamp;
    bool is_taut; /* the biharmonic plate is under tension, which makes the fill "spline" */
} SolverOptions;

#define GPU_PAYS_FROM_CELLS 2000

/* The square of a spacing, and the ratio of two, must be far from overflowing. */
#define LEAST_SPACING 1e-60
#define MOST_SPACING 1e60
#define MOST_INITIAL 1e100

/* In the order of PoissonMethod. */
#define POISSON_METHOD_NAMES "multigrid", "hierarchical", "jacobi"

typedef struct NoData {
    bool is_given;
    double exact;
    double narrowed; /* what a float4 makes of it */
} NoData;

PORTABLE bool is_nodata(NoData nodata, double value)
{
    return nodata.is_given && (value == nodata.exact || value == nodata.narrowed ||
                               (isnan(value) && isnan(nodata.exact)));
}

typedef struct GridOptions {
    SolverOptions solver;
    double dx; /* 0 unless it is given */
    double dy;
    NoData nodata;
    bool trusts_values; /* none is a mark for missing data, whatever it looks like */
} GridOptions;

typedef enum Absence { ABSENT_ERROR, ABSENT_WALL, ABSENT_SOLVE } Absence;

/* In the order of the arguments that name them. */
typedef enum GridColumn {
    GRID_X,
    GRID_Y,
    GRID_VALUE,
    GRID_SOURCE,
    GRID_CONDUCTIVITY,
    GRID_KEY,
    GRID_COLUMNS
} GridColumn;

enum { AXES = GRID_Y + 1 };
enum { SOLVED_GRID, SOLVED_X, SOLVED_Y, SOLVED_VALUE, SOLVED_FLAG, SOLVED_COLUMNS };

typedef struct TableParameters {
    GridOptions options;
    uint32_t absent;
    int32_t columns[GRID_COLUMNS]; /* the place of each in the input, or NO_COLUMN */
    bool is_float4[AXES];
    bool is_on_globe; /* x is a longitude and y a latitude, in degrees */
} TableParameters;

/* A surface's points and its cells both have an x, a y and a value. */
enum { SURFACE_COLUMNS = GRID_VALUE + 1 };

typedef struct SurfaceParameters {
    double cell;
    double tension; /* from 0, a thin plate, to 1, a membrane */
    double tolerance;
    uint64_t max_iterations;
    NoData nodata;
    bool trusts_values;
    bool is_on_globe;
    int32_t columns[SURFACE_COLUMNS];
} SurfaceParameters;

typedef enum GridArray { ARRAY_VALUE, ARRAY_SOURCE, ARRAY_CONDUCTIVITY, GRID_ARRAYS } GridArray;

/*
 * An array travels as PostgreSQL stores it, in words of 8 bytes: a bitmap of the elements that are
 * not NULL, unless all are, and then those elements. One that is not given has no words.
 */
typedef struct ArrayLayout {
    uint32_t bitmap_words;
    uint32_t elements;
} ArrayLayout;

#define CELLS_PER_WORD 64

static inline bool is_given(ArrayLayout array)
{
    return array.bitmap_words > 0 || array.elements > 0;
}

/* The input is one column with the words of each array in turn. */
typedef struct ArrayParameters {
    GridOptions options;
    uint32_t dimensions;
    uint32_t width;
    uint32_t height;
    int32_t first_x; /* the lower bounds */
    int32_t first_y;
    ArrayLayout layouts[GRID_ARRAYS];
    double max_distance; /* from data, for the cells that it does not enclose; infinite for all */
} ArrayParameters;

/* libpng writes no longer side. */
#define MAX_HEAT_MAP_SIDE 1000000
