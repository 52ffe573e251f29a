/* The steps that make a coarser lattice, its interpolation and its operator, and solve the last. */
#pragma once

#include "poisson/multigrid/level.h"

/* The coarsest level is solved directly. */
#define COARSEST_CELLS 9

typedef struct Coarsening {
    Stencil stencil;
    Level fine;
    Level coarse;
} Coarsening;

/* A row of the operator among the free cells. A coupling to a fixed cell adds to the row's sum. */
typedef struct Row {
    float couplings[AROUND];
    float row_sum;
} Row;

/* Where a level's rows come from. Each pass knows this when it is compiled. */
typedef enum RowSource { EVEN_CELLS, UNEVEN_CELLS, COARSE_LEVEL } RowSource;

typedef struct LevelPoint {
    uint32_t grid;
    int x;
    int y;
} LevelPoint;

PORTABLE LevelPoint point_of(const Level *level, size_t cell)
{
    uint32_t row = (uint32_t)cell / level->width;
    uint32_t grid = row / level->height;
    LevelPoint point = {grid, (int)((uint32_t)cell - row * level->width),
                        (int)(row - grid * level->height)};
    return point;
}

/*
 * A place outside the level has an empty row. It loads the nearest cell's all the same, since a GPU
 * overlaps the loads of several rows only if no branch lies between them.
 */
PORTABLE Row row_at(const Stencil *stencil, const Level *level, RowSource source, uint32_t grid,
                    int x, int y)
{
    Row row = {{0}, 0};
    bool is_inside = level_has(level, x, y);
    x = LESSER(GREATER(x, 0), (int)level->width - 1);
    y = LESSER(GREATER(y, 0), (int)level->height - 1);
    ptrdiff_t cell = level_cell(level, grid, x, y);
    if (source == COARSE_LEVEL) {
        float row_sum = READ(level->row_sum[cell]);
        row.row_sum = is_inside ? row_sum : 0;
        UNROLLED
        for (int k = 0; k < AROUND; k++)
            if (is_neighbour(k, level->height == 1, false)) {
                float coupling = coarse_coupling(level, cell, k);
                row.couplings[k] = is_inside ? coupling : 0;
            }
        return row;
    }
    uint8_t own = READ(stencil->cells[cell]);
    own = is_inside && is_free_cell(own) ? own : 0;
    Place place = {grid, (size_t)cell, stencil->weights[grid], true, source == UNEVEN_CELLS};
    UNROLLED
    for (int k = 1; k < AROUND; k += 2) {
        bool has_neighbour = level_has(level, x + OFFSET_X(k), y + OFFSET_Y(k));
        uint8_t beyond =
            READ(stencil->cells[cell + (has_neighbour ? offset_of(k, level->width) : 0)]);
        float coupling = fine_coupling(stencil, place, own, side_of(k));
        row.couplings[k] = is_free_cell(beyond) ? coupling : 0;
        row.row_sum += is_free_cell(beyond) ? 0 : coupling;
    }
    return row;
}

/* The fine level's row at cell k of the block around a coarse cell. */
PORTABLE Row fine_row(const Coarsening *pair, LevelPoint at, int k, RowSource source,
                      Halving halving)
{
    return row_at(&pair->stencil, &pair->fine, source, at.grid,
                  STRIDE_X(halving) * at.x + OFFSET_X(k), STRIDE_Y(halving) * at.y + OFFSET_Y(k));
}

/* A coarse cell takes part if it lies on a free one. */
PORTABLE bool takes_part(const Stencil *stencil, const Level *level, uint32_t grid, int x, int y)
{
    size_t row = (size_t)grid * stencil->height + ((size_t)y << level->shift_y);
    size_t cell = row * stencil->width + ((size_t)x << level->shift_x);
    bool is_inside = level_has(level, x, y);
    return is_free_cell(READ(stencil->cells[is_inside ? cell : 0])) && is_inside;
}

/* The couplings to the three cells on the side of k, which is not a corner. */
PORTABLE float couplings_toward(const Row *row, int k)
{
    int aside = OFFSET_Y(k) == 0 ? 3 : 1;
    float sum = row->couplings[k - aside] + row->couplings[k] + row->couplings[k + aside];
    return GREATER(sum, 0);
}

/*
 * For a fine cell between two coarse ones, the interpolation weight of the one at k. The row's sum
 * comes from fixed cells, and lowers the weight only so far as those lie along the same line, which
 * the imbalance of the couplings shows. Beside a fixed edge, the cell should still get the mean of
 * the two.
 */
PORTABLE float weight_between(const Row *row, int k, bool other_takes_part)
{
    int across = OFFSET_Y(k) == 0 ? 1 : 3;
    float near = couplings_toward(row, k);
    float far = other_takes_part ? couplings_toward(row, AROUND - 1 - k) : 0;
    float imbalance_along = fabsf(near - far);
    float imbalance = imbalance_along + fabsf(couplings_toward(row, across) -
                                              couplings_toward(row, AROUND - 1 - across));
    float row_sum = GREATER(row->row_sum, 0) * (imbalance > 0 ? imbalance_along / imbalance : 0.5F);
    return near > 0 ? near / (near + far + row_sum) : 0;
}

/*
 * A cell amid four coarse ones solves its own equation, given the weights of the cells beside it.
 */
PORTABLE float weight_amid(const Row *row, int k, const float *interpolation)
{
    float diagonal = row->row_sum;
    UNROLLED
    for (int i = 0; i < AROUND; i++)
        diagonal += row->couplings[i];
    int x = OFFSET_X(k);
    int y = OFFSET_Y(k);
    float inflow = row->couplings[AROUND - 1 - k] +
                   row->couplings[CENTRE - 3 * y] * interpolation[CENTRE + x] +
                   row->couplings[CENTRE - x] * interpolation[CENTRE + 3 * y];
    return diagonal > 0 ? inflow / diagonal : 0;
}

PORTABLE void find_interpolation(const Coarsening *pair, size_t cell, RowSource source,
                                 Halving halving)
{
    const Stencil *stencil = &pair->stencil;
    LevelPoint at = point_of(&pair->coarse, cell);
    float interpolation[AROUND] = {0};
    UNROLLED
    for (int k = 1; k < AROUND; k += 2) {
        if (!is_interpolated(k, halving))
            continue;
        Row row = fine_row(pair, at, k, source, halving);
        interpolation[k] = weight_between(
            &row, AROUND - 1 - k,
            takes_part(stencil, &pair->coarse, at.grid, at.x + OFFSET_X(k), at.y + OFFSET_Y(k)));
    }
    UNROLLED
    for (int k = 0; k < AROUND; k += 2) {
        if (!is_interpolated(k, halving))
            continue;
        Row row = fine_row(pair, at, k, source, halving);
        interpolation[k] = weight_amid(&row, k, interpolation);
    }
    bool is_used = takes_part(stencil, &pair->coarse, at.grid, at.x, at.y);
    UNROLLED
    for (int k = 0; k < AROUND; k++)
        if (is_interpolated(k, halving))
            pair->coarse.interpolation[k][cell] = is_used ? interpolation[k] : 0;
}

/* At the centre it is 1 even for a cell that takes no part, whose fine row is empty. */
PORTABLE double interpolation_at(const Coarsening *pair, ptrdiff_t cell, int k)
{
    return k == CENTRE ? 1 : READ(pair->coarse.interpolation[k][cell]);
}

/*
 * One row of the Galerkin product, in doubles, since the row's sum is what is left when its entries
 * cancel. `flow` is the fine operator's product with this cell's interpolation.
 */
PORTABLE void find_coarse_row(const Coarsening *pair, size_t cell, RowSource source,
                              Halving halving)
{
    LevelPoint at = point_of(&pair->coarse, cell);
    double flow[5][5] = {{0}};
    UNROLLED
    for (int k = 0; k < AROUND; k++) {
        if (k != CENTRE && !is_interpolated(k, halving))
            continue;
        Row row = fine_row(pair, at, k, source, halving);
        double weight = interpolation_at(pair, (ptrdiff_t)cell, k);
        double diagonal = row.row_sum;
        UNROLLED
        for (int i = 0; i < AROUND; i++)
            if (is_neighbour(i, false, source != COARSE_LEVEL)) {
                diagonal += row.couplings[i];
                flow[k / 3 + i / 3][k % 3 + i % 3] -= weight * row.couplings[i];
            }
        flow[k / 3 + 1][k % 3 + 1] += weight * diagonal;
    }
    double entries[AROUND] = {0};
    UNROLLED
    for (int k = 0; k < AROUND; k++) {
        bool is_inside = level_has(&pair->coarse, at.x + OFFSET_X(k), at.y + OFFSET_Y(k));
        ptrdiff_t other = (ptrdiff_t)cell + (is_inside ? offset_of(k, pair->coarse.width) : 0);
        double entry = 0;
        UNROLLED
        for (int i = 0; i < AROUND; i++) {
            int x = 2 + STRIDE_X(halving) * OFFSET_X(k) + OFFSET_X(i);
            int y = 2 + STRIDE_Y(halving) * OFFSET_Y(k) + OFFSET_Y(i);
            if ((i == CENTRE || is_interpolated(i, halving)) && x >= 0 && x < 5 && y >= 0 && y < 5)
                entry += flow[y][x] * interpolation_at(pair, other, i);
        }
        entries[k] = is_inside ? entry : 0;
    }
    double row_sum = 0;
    UNROLLED
    for (int k = 0; k < AROUND; k++) {
        row_sum += entries[k];
        if (k > CENTRE && is_neighbour(k, pair->coarse.height == 1, false))
            pair->coarse.couplings[k][cell] = (float)-entries[k];
    }
    pair->coarse.row_sum[cell] = (float)row_sum;
}

#define DEFINE_COARSENING(name, source)                                                            \
    PORTABLE void interpolate_##name(const Coarsening *pair, size_t cell)                          \
    {                                                                                              \
        WITH_HALVING(pair->coarse.halving, find_interpolation, pair, cell, source);                \
    }                                                                                              \
    PORTABLE void coarsen_##name(const Coarsening *pair, size_t cell)                              \
    {                                                                                              \
        WITH_HALVING(pair->coarse.halving, find_coarse_row, pair, cell, source);                   \
    }
DEFINE_COARSENING(even, EVEN_CELLS)
DEFINE_COARSENING(uneven, UNEVEN_CELLS)
DEFINE_COARSENING(level, COARSE_LEVEL)

/* Gaussian elimination on the coarse level of one grid. A cell without a pivot gets 0. */
PORTABLE void solve_coarsest(const Coarsening *pair, size_t grid)
{
    const Level *level = &pair->coarse;
    const int width = (int)level->width;
    const int count = width * (int)level->height;
    double matrix[COARSEST_CELLS][COARSEST_CELLS + 1] = {{0}};
    double inverses[COARSEST_CELLS] = {0};
    double least_pivots[COARSEST_CELLS] = {0};
    for (int i = 0; i < count; i++) {
        Row row = row_at(&pair->stencil, level, COARSE_LEVEL, grid, i % width, i / width);
        matrix[i][i] = row.row_sum;
        for (int k = 0; k < AROUND; k++)
            if (level_has(level, i % width + OFFSET_X(k), i / width + OFFSET_Y(k))) {
                matrix[i][i] += row.couplings[k];
                matrix[i][i + offset_of(k, width)] -= row.couplings[k];
            }
        matrix[i][COARSEST_CELLS] = level->right_side[grid * count + i];
        least_pivots[i] = 1e-12 * fabs(matrix[i][i]);
    }
    UNROLLED
    for (int i = 0; i < COARSEST_CELLS; i++) {
        inverses[i] = matrix[i][i] > least_pivots[i] ? 1 / matrix[i][i] : 0;
        UNROLLED
        for (int below = i + 1; below < COARSEST_CELLS; below++) {
            double factor = matrix[i][below] * inverses[i];
            UNROLLED
            for (int j = below; j <= COARSEST_CELLS; j++)
                matrix[below][j] -= factor * matrix[i][j];
        }
    }
    double solution[COARSEST_CELLS];
    UNROLLED
    for (int i = COARSEST_CELLS - 1; i >= 0; i--) {
        double rest = matrix[i][COARSEST_CELLS];
        UNROLLED
        for (int j = i + 1; j < COARSEST_CELLS; j++)
            rest -= matrix[i][j] * solution[j];
        solution[i] = rest * inverses[i];
        if (i < count)
            level->solution[grid * count + i] = (float)solution[i];
    }
}

#define LEVEL_PASSES(PASS)                                                                         \
    PASS(INDEX, interpolate_even, Coarsening)                                                      \
    PASS(INDEX, coarsen_even, Coarsening)                                                          \
    PASS(INDEX, interpolate_uneven, Coarsening)                                                    \
    PASS(INDEX, coarsen_uneven, Coarsening)                                                        \
    PASS(INDEX, interpolate_level, Coarsening)                                                     \
    PASS(INDEX, coarsen_level, Coarsening)                                                         \
    PASS(INDEX, solve_coarsest, Coarsening)
LEVEL_PASSES(DECLARE_PASS)
