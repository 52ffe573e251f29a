/* The two Jacobi methods on the CPU, where a tile stays in a core's own cache. */
#include <string.h>

#include "engine/cpu_sum.h"
#include "poisson/jacobi.h"

#define MAX_TILE_CELLS (MAX_TILE_2D * MAX_TILE_2D)
#define TASK_UPDATES 65536

/* The extra cells keep the arrays from falling on the same sets of the cache. */
typedef struct TileMemory {
    double shares[SIDES][MAX_TILE_CELLS + 8];
    double constants[MAX_TILE_CELLS + 8];
    double planes[2][MAX_TILE_CELLS + 2 * MAX_TILE_2D + 8];
} TileMemory;

typedef struct Cycle {
    const Relaxation *pass;
    size_t tiles_per_task;
} Cycle;

JACOBI_PASSES(DEFINE_CPU_PASS)

PORTABLE void sweep_tile(const TileMemory *memory, const double *restrict from, double *restrict to,
                         int columns, int cells)
{
    const double(*shares)[MAX_TILE_CELLS + 8] = memory->shares;
    if (columns == cells)
        for (int i = 0; i < cells; i++)
            to[i] = memory->constants[i] + shares[WEST][i] * from[i - 1] +
                    shares[EAST][i] * from[i + 1];
    else
        for (int i = 0; i < cells; i++)
            to[i] = memory->constants[i] + shares[WEST][i] * from[i - 1] +
                    shares[EAST][i] * from[i + 1] + shares[NORTH][i] * from[i - columns] +
                    shares[SOUTH][i] * from[i + columns];
}

PORTABLE void cycle_tile(const Relaxation *pass, uint32_t number, TileMemory *memory)
{
    const JacobiTile tile = jacobi_tile_at(pass, number);
    const size_t width = pass->stencil.width;
    const int columns = tile.across.length;
    const int cells = columns * tile.down.length;
    const int margin = cells == columns ? 1 : columns;
    double *const planes[2] = {memory->planes[0] + MAX_TILE_2D, memory->planes[1] + MAX_TILE_2D};
    for (int plane = 0; plane < 2; plane++) {
        memset(planes[plane] - margin, 0, margin * sizeof(double));
        memset(planes[plane] + cells, 0, margin * sizeof(double));
    }
    for (int row = 0, i = 0; row < tile.down.length; row++)
        for (int column = 0; column < columns; column++, i++) {
            Update update = update_in_tile(pass, &tile, column, row);
            for (int side = 0; side < SIDES; side++)
                memory->shares[side][i] = update.of[side];
            memory->constants[i] = update.constant;
            planes[0][i] = pass->from[tile.first_cell + row * width + column];
        }
    for (uint32_t sweep = 0; sweep < pass->sub_iterations; sweep++)
        sweep_tile(memory, planes[sweep % 2], planes[(sweep + 1) % 2], columns, cells);
    for (int row = tile.down.kept_begin; row < tile.down.kept_end; row++)
        for (int column = tile.across.kept_begin; column < tile.across.kept_end; column++) {
            size_t cell = tile.first_cell + row * width + column;
            if (is_free_cell(pass->stencil.cells[cell]))
                pass->to[cell] = planes[pass->sub_iterations % 2][row * columns + column];
        }
}

static VECTORIZED void cycle_task(const void *context, size_t task)
{
    const Cycle *cycle = context;
    const Relaxation pass = *cycle->pass;
    TileMemory memory;
    Range tiles = task_range(task, cycle->tiles_per_task, jacobi_tiles(&pass));
    for (size_t tile = tiles.begin; tile < tiles.end; tile++)
        cycle_tile(&pass, tile, &memory);
}

static bool run_cycle(Workspace *device, const Relaxation *pass)
{
    size_t updates = (size_t)pass->across.size * LESSER(pass->down.size, pass->down.extent) *
                     pass->sub_iterations;
    Cycle cycle = {pass, divide_up(TASK_UPDATES, updates)};
    return parallel_for(workspace_monitor(device),
                        divide_up(jacobi_tiles(pass), cycle.tiles_per_task), cycle_task, &cycle);
}

bool cpu_relax(Relaxer *relaxer, uint64_t count)
{
    const Problem *problem = relaxer->problem;
    Relaxation *pass = &relaxer->pass;
    for (uint64_t done = 0; done < count; done++, swap_buffers(pass))
        if (!(pass->sub_iterations ? run_cycle(problem->device, pass)
                                   : cpu_relax_cell(problem->device, pass, problem->sums)))
            return false;
    return true;
}

void cpu_relaxer_close(Relaxer *relaxer)
{
    (void)relaxer;
}
