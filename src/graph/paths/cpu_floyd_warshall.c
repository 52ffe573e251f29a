/*
 * The distances between all pairs of vertices, by blocked Floyd-Warshall (Venkataraman, Sahni and
 * Mukhopadhyaya, 2003), here on CPU threads.
 *
 * For each vertex k, Floyd-Warshall lowers every d[i][j] to d[i][k] + d[k][j]. That is n^3 steps
 * whatever the number of arcs, but they vectorize well, so it beats a search from each vertex in a
 * small, dense graph. distances.c makes that choice.
 *
 * The plain algorithm reads the whole matrix for each k. The blocked one cuts the matrix into tiles
 * that stay in cache, and takes a tile's width of k at once. For each tile on the diagonal in turn,
 * called the pivot, it updates:
 *
 * 1. the pivot, which depends only on itself;
 * 2. the tiles in the pivot's row and column, which depend on the pivot;
 * 3. all other tiles, which depend only on that row and column.
 *
 * The tiles of one stage are independent, and so run in parallel. The GPU uses the same tiles and
 * stages, so it adds the same numbers and gives the same bits.
 */
#include "engine/threads.h"
#include "graph/paths/ops.h"

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

typedef struct Stage {
    const Matrix *matrix;
    size_t pivot;
} Stage;

static double *tile_at(const Matrix *matrix, size_t row, size_t column)
{
    return matrix->cells + (row * matrix->side + column) * MATRIX_TILE;
}

/* `tile` may be `left` or `top`, so each step must see the one before. */
WIDEST_VECTORS static void relax_in_steps(double *tile, const double *left, const double *top,
                                          size_t side)
{
    for (size_t k = 0; k < MATRIX_TILE; k++) {
        double onward[MATRIX_TILE];
        memcpy(onward, top + k * side, sizeof onward);
        for (size_t i = 0; i < MATRIX_TILE; i++) {
            double *row = tile + i * side;
            double to_k = left[i * side + k];
            for (size_t j = 0; j < MATRIX_TILE; j++)
                row[j] = LESSER(to_k + onward[j], row[j]);
        }
    }
}

WIDEST_VECTORS static void relax_apart(double *tile, const double *left, const double *top,
                                       size_t side)
{
    for (size_t i = 0; i < MATRIX_TILE; i++) {
        double row[MATRIX_TILE];
        memcpy(row, tile + i * side, sizeof row);
        for (size_t k = 0; k < MATRIX_TILE; k++)
#pragma GCC unroll 1
            for (size_t j = 0; j < MATRIX_TILE; j++)
                row[j] = LESSER(left[i * side + k] + top[k * side + j], row[j]);
        memcpy(tile + i * side, row, sizeof row);
    }
}

static void relax_cross(const void *context, size_t other)
{
    const Stage *stage = context;
    const Matrix *matrix = stage->matrix;
    if (other == stage->pivot)
        return;
    const double *pivot = tile_at(matrix, stage->pivot, stage->pivot);
    double *in_row = tile_at(matrix, stage->pivot, other);
    double *in_column = tile_at(matrix, other, stage->pivot);
    relax_in_steps(in_row, pivot, in_row, matrix->side);
    relax_in_steps(in_column, in_column, pivot, matrix->side);
}

static void relax_rest(const void *context, size_t row)
{
    const Stage *stage = context;
    const Matrix *matrix = stage->matrix;
    for (size_t column = 0; row != stage->pivot && column < matrix->side / MATRIX_TILE; column++)
        if (column != stage->pivot)
            relax_apart(tile_at(matrix, row, column), tile_at(matrix, row, stage->pivot),
                        tile_at(matrix, stage->pivot, column), matrix->side);
}

bool cpu_floyd_warshall(Workspace *workspace, const Matrix *matrix)
{
    Monitor *monitor = workspace_monitor(workspace);
    size_t tiles = matrix->side / MATRIX_TILE;
    for (Stage stage = {matrix, 0}; stage.pivot < tiles; stage.pivot++) {
        monitor_advance(monitor, (double)stage.pivot, (double)tiles);
        double *pivot = tile_at(matrix, stage.pivot, stage.pivot);
        relax_in_steps(pivot, pivot, pivot, matrix->side);
        if (!parallel_for(monitor, tiles, relax_cross, &stage) ||
            !parallel_for(monitor, tiles, relax_rest, &stage))
            return false;
    }
    return true;
}
