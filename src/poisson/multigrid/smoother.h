/*
 * The smoother of multigrid: three Jacobi sweeps, damped so that together they are a Chebyshev
 * polynomial. As in hierarchical Jacobi, a tile is loaded once for all its sweeps. Here its halo is
 * wide enough for them all, so the result is exactly that of sweeping the whole level, whatever the
 * tiles' shape. Restriction to the coarser level, or interpolation from it, is done while the tile
 * is still loaded. So a V-cycle passes over each level only twice.
 *
 * On a GPU a block takes a tile, and keeps each cell's coefficients in the registers of the thread
 * that owns the cell. On the CPU, one thread owns every cell of a tile.
 */
#pragma once

#include "poisson/multigrid/level.h"

#define SMOOTHER_SWEEPS 3
#define SMOOTHER_HALO 4 /* even, so that a tile begins on a coarse cell */
#define SMOOTHER_THREADS 512

#ifdef __CUDACC__
#define SMOOTHER_COLUMNS 64
#define SMOOTHER_ROWS 32
#define OWN_CELLS (SMOOTHER_CELLS / SMOOTHER_THREADS)
#else
#define SMOOTHER_COLUMNS 136
#define SMOOTHER_ROWS 40
#define OWN_CELLS SMOOTHER_CELLS
#endif
#define SMOOTHER_CELLS (SMOOTHER_COLUMNS * SMOOTHER_ROWS)
#define SMOOTHER_MARGIN (SMOOTHER_COLUMNS + 8)

typedef enum CycleStage {
    PRESMOOTH,         /* smooths from 0, and restricts the residual to the coarser lattice */
    POSTSMOOTH,        /* adds that lattice's solution, and smooths the sum */
    BEFORE_AGGREGATES, /* smooths from 0, and stores the residual */
    AFTER_AGGREGATES,  /* smooths from 0, and adds the result to the correction */
} CycleStage;

typedef struct Smoothing {
    Stencil stencil;
    Level fine;
    Level coarse;
    const float *right_side;
    CycleStage stage;
    /* These are for the two stages around aggregates. */
    float *residual;
    double *correction;
} Smoothing;

/* What is constant in each compiled variant. In one dimension, a tile is one long row. */
typedef struct Variant {
    CycleStage stage;
    bool is_1d;
    bool is_finest;
    bool varies;
} Variant;

/* In a tile's own columns and rows. */
typedef struct Box {
    int left;
    int top;
    int right;
    int bottom;
} Box;

typedef struct Tile {
    uint32_t grid;
    int x; /* of its first column and row on the level */
    int y;
    int columns;
    Box loaded; /* what is inside the grid */
    Box kept;   /* the same, less the halo */
} Tile;

typedef struct OwnCells {
    float couplings[AROUND][OWN_CELLS];
    float diagonal[OWN_CELLS];
    float inverse[OWN_CELLS]; /* 0 for a cell that stays 0 */
    float right_side[OWN_CELLS];
    float value[OWN_CELLS];
} OwnCells;

typedef struct SharedCells {
    float planes[2][SMOOTHER_CELLS + 2 * SMOOTHER_MARGIN];
} SharedCells;

/*
 * Sets `column`, `row` and `own` for this thread's share of a box of `cells` in rows of `pitch`. In
 * two dimensions a GPU's thread owns a stretch of one column, so that its cells share neighbours.
 */
#ifdef __CUDA_ARCH__
#define FOR_EACH_CELL(box, pitch, cells)                                                           \
    UNROLLED                                                                                       \
    for (int own = 0; own < (cells) / SMOOTHER_THREADS; own++)                                     \
        if (int thread = threadIdx.x % SMOOTHER_THREADS, is_row = (pitch) == (cells),              \
            column = is_row ? thread + own * SMOOTHER_THREADS : thread % (pitch),                  \
            row = is_row ? 0 : thread / (pitch) * ((cells) / SMOOTHER_THREADS) + own;              \
            column >= (box).left && column < (box).right && row >= (box).top &&                    \
            row < (box).bottom)
#else
#define FOR_EACH_CELL(box, pitch, cells)                                                           \
    for (ptrdiff_t row = (box).top; row < (box).bottom; row++)                                     \
        INDEPENDENT                                                                                \
    for (ptrdiff_t column = (box).left, own = row * (pitch) + column; column < (box).right;        \
         column++, own++)
#endif
#define FOR_EACH_SHARED(i, count)                                                                  \
    for (int i = GPU_OR_CPU(threadIdx.x, 0); (i) < (count); (i) += GPU_OR_CPU(SMOOTHER_THREADS, 1))
#define WAIT_FOR_TILE() GPU_OR_CPU(__syncthreads(), (void)0)
#define MULTIPLY_ADD(a, b, c) GPU_OR_CPU(fmaf(a, b, c), ((a) * (b) + (c)))
/* A GPU does not wait for an atomic addition whose result is not used, as it would for a load. */
#define ADD_TO(place, a) GPU_OR_CPU(atomicAdd(&(place), (double)(a)), (place) += (a))
#define RECIPROCAL(a) GPU_OR_CPU(__fdividef(1, a), (1 / (a)))

PORTABLE uint32_t tiles_across(const Level *level)
{
    uint32_t kept = (level->height == 1 ? SMOOTHER_CELLS : SMOOTHER_COLUMNS) - 2 * SMOOTHER_HALO;
    return (level->width + kept - 1) / kept;
}

PORTABLE uint32_t tiles_down(const Level *level)
{
    uint32_t kept = SMOOTHER_ROWS - 2 * SMOOTHER_HALO;
    return (level->height + kept - 1) / kept;
}

PORTABLE size_t smoother_tiles(const Smoothing *pass)
{
    return (size_t)pass->stencil.grids * tiles_across(&pass->fine) * tiles_down(&pass->fine);
}

PORTABLE Tile tile_at(const Level *level, uint32_t number, bool is_1d)
{
    const int columns = is_1d ? SMOOTHER_CELLS : SMOOTHER_COLUMNS;
    const int rows = is_1d ? 1 : SMOOTHER_ROWS;
    const int halo_rows = is_1d ? 0 : SMOOTHER_HALO;
    uint32_t band = number / tiles_across(level);
    uint32_t grid = band / tiles_down(level);
    int x =
        (int)(number - band * tiles_across(level)) * (columns - 2 * SMOOTHER_HALO) - SMOOTHER_HALO;
    int y = (int)(band - grid * tiles_down(level)) * (rows - 2 * halo_rows) - halo_rows;
    int right = (int)level->width - x;
    int bottom = (int)level->height - y;
    Tile tile = {grid,
                 x,
                 y,
                 columns,
                 {GREATER(-x, 0), GREATER(-y, 0), LESSER(right, columns), LESSER(bottom, rows)},
                 {SMOOTHER_HALO, halo_rows, LESSER(right, columns - SMOOTHER_HALO),
                  LESSER(bottom, rows - halo_rows)}};
    return tile;
}

PORTABLE Box coarse_box(Box box, Halving halving)
{
    const int x = STRIDE_X(halving);
    const int y = STRIDE_Y(halving);
    Box coarse = {box.left / x, box.top / y, (box.right + x - 1) / x, (box.bottom + y - 1) / y};
    return coarse;
}

PORTABLE void load_tile(const Smoothing *pass, const Tile *tile, Variant variant, bool guarded,
                        OwnCells *cells)
{
    const ptrdiff_t origin = level_cell(&pass->fine, tile->grid, tile->x, tile->y);
    Place place = {tile->grid, 0, pass->stencil.weights[tile->grid], guarded, variant.varies};
    FOR_EACH_CELL (tile->loaded, tile->columns, SMOOTHER_CELLS) {
        ptrdiff_t cell = origin + row * (ptrdiff_t)pass->fine.width + column;
        place.cell = cell;
        uint8_t faces = variant.is_finest ? READ(pass->stencil.cells[cell]) : 0;
        float diagonal = variant.is_finest ? 0 : READ(pass->fine.row_sum[cell]);
        float negative_sum = 0;
        UNROLLED
        for (int k = 0; k < AROUND; k++) {
            if (!is_neighbour(k, variant.is_1d, variant.is_finest))
                continue;
            float coupling = variant.is_finest
                                 ? fine_coupling(&pass->stencil, place, faces, side_of(k))
                                 : coarse_coupling(&pass->fine, cell, k);
            cells->couplings[k][own] = coupling;
            diagonal += coupling;
            negative_sum += variant.is_finest ? 0 : LESSER(coupling, 0);
        }
        /*
         * A coarse level may have negative couplings. Adding their size to the divisor keeps the
         * eigenvalues of a sweep within the range that the five-point stencil has.
         */
        bool moves = variant.is_finest ? is_free_cell(faces) : diagonal > 0;
        float inverse = RECIPROCAL(diagonal - negative_sum);
        cells->diagonal[own] = diagonal;
        cells->inverse[own] = moves ? inverse : 0;
        cells->right_side[own] = READ(pass->right_side[cell]);
        cells->value[own] = variant.stage == POSTSMOOTH ? READ(pass->fine.smoothed[cell]) : 0;
    }
}

PORTABLE float residual_at(const OwnCells *cells, ptrdiff_t own, const float *at, int pitch,
                           Variant variant)
{
    float residual = MULTIPLY_ADD(-cells->diagonal[own], cells->value[own], cells->right_side[own]);
    UNROLLED
    for (int k = 0; k < AROUND; k++)
        if (is_neighbour(k, variant.is_1d, variant.is_finest))
            residual = MULTIPLY_ADD(cells->couplings[k][own], at[offset_of(k, pitch)], residual);
    return residual;
}

/*
 * The reciprocals of the roots of Chebyshev's polynomial over the high eigenvalues, whose error a
 * coarser level cannot represent.
 */
PORTABLE float damping_of(int sweep)
{
    return sweep == 0 ? 0.8511F : sweep == 1 ? 2.1716F : 0.5292F;
}

/* Each coarse cell fills in the cell under it, and those between it and the next coarse ones. */
PORTABLE void interpolate(const Smoothing *pass, const Tile *tile, float *plane, Halving halving)
{
    const Level *coarse = &pass->coarse;
    const int across = STRIDE_X(halving);
    const int down = STRIDE_Y(halving);
    const ptrdiff_t origin = level_cell(coarse, tile->grid, tile->x / across, tile->y / down);
    const Box box = coarse_box(tile->loaded, halving);
    FOR_EACH_CELL (box, tile->columns / across, SMOOTHER_CELLS / (across * down)) {
        ptrdiff_t cell = origin + row * (ptrdiff_t)coarse->width + column;
        float quad[2][2] = {{0}};
        UNROLLED
        for (int corner = 0; corner < across * down; corner++) {
            const int x = corner % across;
            const int y = corner / across;
            ptrdiff_t from = cell + y * (ptrdiff_t)coarse->width + x;
            float value = READ(coarse->solution[from]);
            UNROLLED
            for (int to = 0; to < across * down; to++) {
                int k = CENTRE + 3 * (to / across - 2 * y) + (to % across - 2 * x);
                if (to % across >= x && to / across >= y)
                    quad[to / across][to % across] +=
                        k == CENTRE ? value : value * READ(coarse->interpolation[k][from]);
            }
        }
        UNROLLED
        for (int to = 0; to < across * down; to++)
            plane[(down * row + to / across) * tile->columns + across * column + to % across] =
                quad[to / across][to % across];
    }
}

PORTABLE void restrict_residual(const Smoothing *pass, const Tile *tile, const float *plane,
                                Halving halving)
{
    const Level *coarse = &pass->coarse;
    const int across = STRIDE_X(halving);
    const int down = STRIDE_Y(halving);
    const ptrdiff_t origin = level_cell(coarse, tile->grid, tile->x / across, tile->y / down);
    const Box box = coarse_box(tile->kept, halving);
    FOR_EACH_CELL (box, tile->columns / across, SMOOTHER_CELLS / (across * down)) {
        ptrdiff_t cell = origin + row * (ptrdiff_t)coarse->width + column;
        const float *at = plane + down * row * tile->columns + across * column;
        float sum = *at;
        UNROLLED
        for (int k = 0; k < AROUND; k++)
            if (is_interpolated(k, halving))
                sum = MULTIPLY_ADD(READ(coarse->interpolation[k][cell]),
                                   at[offset_of(k, tile->columns)], sum);
        coarse->right_side[cell] = sum;
    }
}

PORTABLE void store_tile(const Smoothing *pass, const Tile *tile, Variant variant,
                         const OwnCells *cells, const float *residuals)
{
    const ptrdiff_t origin = level_cell(&pass->fine, tile->grid, tile->x, tile->y);
    FOR_EACH_CELL (tile->kept, tile->columns, SMOOTHER_CELLS) {
        ptrdiff_t cell = origin + row * (ptrdiff_t)pass->fine.width + column;
        float value = cells->value[own];
        if (variant.stage == PRESMOOTH) {
            pass->fine.smoothed[cell] = value;
        } else if (variant.stage == POSTSMOOTH) {
            pass->fine.solution[cell] = value;
        } else if (variant.stage == BEFORE_AGGREGATES) {
            pass->correction[cell] = value;
            pass->residual[cell] = residuals[row * tile->columns + column];
        } else {
            ADD_TO(pass->correction[cell], value);
        }
    }
}

PORTABLE void sweep_tile(const Smoothing *pass, const Tile *tile, Variant variant, bool at_edge,
                         OwnCells *cells, SharedCells *shared)
{
    float *const planes[2] = {shared->planes[0] + SMOOTHER_MARGIN,
                              shared->planes[1] + SMOOTHER_MARGIN};
    const Halving halving = variant.is_1d ? HALVES_WIDTH : pass->coarse.halving;
    if (variant.varies && at_edge)
        load_tile(pass, tile, variant, true, cells);
    else
        load_tile(pass, tile, variant, false, cells);
    /*
     * Values outside the grid or the tile are multiplied by 0 or reach only the halo, but they must
     * be finite.
     */
    FOR_EACH_SHARED (i, at_edge ? SMOOTHER_CELLS + 2 * SMOOTHER_MARGIN : 2 * SMOOTHER_MARGIN) {
        int place = at_edge || i < SMOOTHER_MARGIN ? i : i + SMOOTHER_CELLS;
        shared->planes[0][place] = shared->planes[1][place] = 0;
    }
    if (at_edge)
        WAIT_FOR_TILE();
    if (variant.stage == POSTSMOOTH) {
        WITH_HALVING(halving, interpolate, pass, tile, planes[0]);
        WAIT_FOR_TILE();
    }
    FOR_EACH_CELL (tile->loaded, tile->columns, SMOOTHER_CELLS) {
        ptrdiff_t at = row * tile->columns + column;
        planes[0][at] = cells->value[own] =
            variant.stage == POSTSMOOTH
                ? cells->value[own] + planes[0][at]
                : damping_of(0) * cells->inverse[own] * cells->right_side[own];
    }
    const bool finds_residual = variant.stage == PRESMOOTH || variant.stage == BEFORE_AGGREGATES;
    const int first = variant.stage == POSTSMOOTH ? 0 : 1;
    UNROLLED
    for (int sweep = first; sweep < SMOOTHER_SWEEPS + finds_residual; sweep++) {
        const float *from = planes[(sweep - first) % 2];
        float *to = planes[(sweep - first + 1) % 2];
        WAIT_FOR_TILE();
        FOR_EACH_CELL (tile->loaded, tile->columns, SMOOTHER_CELLS) {
            ptrdiff_t at = row * tile->columns + column;
            float residual = residual_at(cells, own, from + at, tile->columns, variant);
            if (sweep == SMOOTHER_SWEEPS)
                to[at] = cells->inverse[own] > 0 ? residual : 0;
            else
                to[at] = cells->value[own] = MULTIPLY_ADD(damping_of(sweep) * cells->inverse[own],
                                                          residual, cells->value[own]);
        }
    }
    const float *residuals = planes[SMOOTHER_SWEEPS % 2];
    store_tile(pass, tile, variant, cells, residuals);
    if (variant.stage == PRESMOOTH) {
        WAIT_FOR_TILE();
        WITH_HALVING(halving, restrict_residual, pass, tile, residuals);
    }
}

PORTABLE void smooth_tile(const Smoothing *pass, uint32_t number, Variant variant, OwnCells *cells,
                          SharedCells *shared)
{
    Tile tile = tile_at(&pass->fine, number, variant.is_1d);
    bool at_edge =
        tile.x <= 0 || tile.x + tile.columns >= (int)pass->fine.width ||
        (!variant.is_1d && (tile.y <= 0 || tile.y + SMOOTHER_ROWS >= (int)pass->fine.height));
    if (GPU_OR_CPU(at_edge, true)) {
        sweep_tile(pass, &tile, variant, at_edge, cells, shared);
        return;
    }
    /* With a constant box no cell needs a test, so all of a GPU thread's loads overlap. */
    const Box whole = {0, 0, tile.columns, SMOOTHER_CELLS / tile.columns};
    tile.loaded = whole;
    sweep_tile(pass, &tile, variant, false, cells, shared);
}

/* Calls `apply(stage, is_1d, is_finest, varies)` for each variant that can be asked for. */
#define FOR_EACH_SHAPE(apply, stage, is_finest, varies)                                            \
    apply(stage, 0, is_finest, varies) apply(stage, 1, is_finest, varies)
#define FOR_EACH_FINEST(apply, stage)                                                              \
    FOR_EACH_SHAPE(apply, stage, 1, 0) FOR_EACH_SHAPE(apply, stage, 1, 1)
#define FOR_EACH_VARIANT(apply)                                                                    \
    FOR_EACH_FINEST(apply, PRESMOOTH)                                                              \
    FOR_EACH_FINEST(apply, POSTSMOOTH)                                                             \
    FOR_EACH_FINEST(apply, BEFORE_AGGREGATES)                                                      \
    FOR_EACH_FINEST(apply, AFTER_AGGREGATES)                                                       \
    FOR_EACH_SHAPE(apply, PRESMOOTH, 0, 0) FOR_EACH_SHAPE(apply, POSTSMOOTH, 0, 0)

#define VARIANT_NUMBER(stage, is_1d, is_finest, varies)                                            \
    ((stage)*8 + (is_1d)*4 + (is_finest)*2 + (varies))

PORTABLE int variant_number(const Smoothing *pass)
{
    bool is_finest = pass->fine.halving == HALVES_NONE;
    return VARIANT_NUMBER((int)pass->stage, pass->fine.height == 1, is_finest,
                          is_finest && pass->stencil.resistivity);
}

BEGIN_C_LINKAGE
bool cpu_smooth(Workspace *workspace, const Smoothing *pass);
bool gpu_smooth(Workspace *workspace, const Smoothing *pass);
END_C_LINKAGE
