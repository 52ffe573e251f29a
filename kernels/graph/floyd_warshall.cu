/* Blocked Floyd-Warshall, in the same three stages and tiles as cpu_floyd_warshall.c. */
#include "common/launch.cuh"
#include "graph/paths/ops.h"

namespace
{

constexpr unsigned TILE = MATRIX_TILE;
constexpr unsigned CELLS_PER_THREAD = 4; /* squared, in the last stage */
constexpr unsigned THREADS_ACROSS = TILE / CELLS_PER_THREAD;
constexpr unsigned STAGES_BETWEEN_CHECKS = 16;

using Tile = double[TILE][TILE + 1];

__device__ inline double &cell(const Matrix &matrix, unsigned row, unsigned column, unsigned i,
                               unsigned j)
{
    return matrix.cells[size_t{row * TILE + i} * matrix.side + column * TILE + j];
}

/* A block takes the pivot tile, or with `cross` one tile of its row or column. */
__global__ void __launch_bounds__(TILE *TILE)
    stepwise_kernel(Matrix matrix, unsigned pivot, bool cross)
{
    if (cross && blockIdx.x == pivot)
        return;
    bool in_row = cross && blockIdx.y == 0;
    bool in_column = cross && blockIdx.y == 1;
    unsigned i = threadIdx.x / TILE;
    unsigned j = threadIdx.x % TILE;
    double &target =
        cell(matrix, in_column ? blockIdx.x : pivot, in_row ? blockIdx.x : pivot, i, j);

    __shared__ Tile own;
    __shared__ Tile centre;
    double best = own[i][j] = target;
    centre[i][j] = cell(matrix, pivot, pivot, i, j);
    const Tile &left = in_row ? centre : own;
    const Tile &top = in_column ? centre : own;
    /* Step k never changes row k or column k, which are all that it reads. */
    for (unsigned k = 0; k < TILE; k++) {
        __syncthreads();
        double through = left[i][k] + top[k][j];
        if (through < best)
            own[i][j] = best = through;
    }
    target = best;
}

__global__ void __launch_bounds__(THREADS_ACROSS *THREADS_ACROSS)
    rest_kernel(Matrix matrix, unsigned pivot)
{
    if (blockIdx.x == pivot || blockIdx.y == pivot)
        return;
    __shared__ Tile left;
    __shared__ Tile top;
    for (unsigned n = threadIdx.x; n < TILE * TILE; n += blockDim.x) {
        left[n / TILE][n % TILE] = cell(matrix, blockIdx.y, pivot, n / TILE, n % TILE);
        top[n / TILE][n % TILE] = cell(matrix, pivot, blockIdx.x, n / TILE, n % TILE);
    }
    auto row = [](unsigned a) { return threadIdx.x / THREADS_ACROSS + a * THREADS_ACROSS; };
    auto column = [](unsigned b) { return threadIdx.x % THREADS_ACROSS + b * THREADS_ACROSS; };
    double best[CELLS_PER_THREAD][CELLS_PER_THREAD];
    for (unsigned a = 0; a < CELLS_PER_THREAD; a++)
        for (unsigned b = 0; b < CELLS_PER_THREAD; b++)
            best[a][b] = cell(matrix, blockIdx.y, blockIdx.x, row(a), column(b));
    __syncthreads();
    for (unsigned k = 0; k < TILE; k++)
        for (unsigned a = 0; a < CELLS_PER_THREAD; a++)
            for (unsigned b = 0; b < CELLS_PER_THREAD; b++) {
                double through = left[row(a)][k] + top[k][column(b)];
                best[a][b] = LESSER(through, best[a][b]);
            }
    for (unsigned a = 0; a < CELLS_PER_THREAD; a++)
        for (unsigned b = 0; b < CELLS_PER_THREAD; b++)
            cell(matrix, blockIdx.y, blockIdx.x, row(a), column(b)) = best[a][b];
}

} // namespace

bool gpu_floyd_warshall(Workspace *workspace, const Matrix *matrix)
{
    Monitor *monitor = workspace_monitor(workspace);
    unsigned tiles = matrix->side / TILE;
    for (unsigned pivot = 0; pivot < tiles; pivot++) {
        monitor_advance(monitor, pivot, tiles);
        if (pivot % STAGES_BETWEEN_CHECKS == 0 &&
            !(workspace_finish(workspace) && monitor_running(monitor)))
            return false;
        if (!launch(workspace, stepwise_kernel, 1, TILE * TILE, *matrix, pivot, false) ||
            !launch(workspace, stepwise_kernel, dim3(tiles, 2), TILE * TILE, *matrix, pivot,
                    true) ||
            !launch(workspace, rest_kernel, dim3(tiles, tiles), THREADS_ACROSS * THREADS_ACROSS,
                    *matrix, pivot))
            return false;
    }
    return true;
}
