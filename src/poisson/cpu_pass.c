#include "poisson/cpu_pass.h"

bool pieces_open(Workspace *device, uint32_t grids, uint32_t grid_cells, Pieces *pieces)
{
    size_t per_grid = divide_up(grid_cells, GPU_PIECE_CELLS);
    Terms *terms = ALLOCATE(device, Terms, grids * (per_grid > 1 ? per_grid + 1 : 1));
    *pieces = (Pieces){grids, grid_cells, terms && per_grid > 1 ? terms + grids : terms, terms};
    return terms != NULL;
}

bool cpu_piece_pass(Workspace *workspace, Task task, const void *arguments, Pieces pieces, int sums,
                    int count)
{
    uint32_t per_grid = divide_up(pieces.grid_cells, CPU_PIECE_CELLS);
    PiecePass pass = {arguments, pieces, pieces.grids * per_grid,
                      GREATER(CPU_PIECE_CELLS / pieces.grid_cells, 1)};
    if (!parallel_for(workspace_monitor(workspace), divide_up(pass.count, pass.per_task), task,
                      &pass))
        return false;
    for (size_t grid = 0; count > 0 && grid < pieces.grids; grid++) {
        Terms total = {{0}};
        for (uint32_t piece = 0; piece < per_grid; piece++)
            combine_terms(&total, &pieces.partial[grid * per_grid + piece], sums, count);
        pieces.totals[grid] = total;
    }
    return true;
}
