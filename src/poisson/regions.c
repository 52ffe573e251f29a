/*
 * Connected-component labelling of the free cells, by runs.
 *
 * A run is a stretch of free cells in one row, and is connected already. So the elements of the
 * union-find are runs, which are usually hundreds of times fewer than cells. One pass sets a bit at
 * the start of each run, and a prefix sum of those bits numbers them. From then on, any cell finds
 * its run by counting the bits of one word. A second pass unites each run with those that it
 * touches in the rows above and below. Nothing is stored for a cell but its bit.
 *
 * A region is named by its first run, so the result does not depend on how the threads race.
 */
#include "poisson/regions.h"

#include "engine/cpu.h"

REGION_PASSES(DEFINE_CPU_PASS)

bool regions_open(Workspace *device, const Grids *grids, bool joins_corners, Regions *regions)
{
    uint32_t cells = grids->count * grids->width * grids->height;
    size_t groups = divide_up(cells, CELLS_PER_GROUP);
    /* As in the solver, a single column counts as a row. */
    uint32_t width = grids->width > 1 ? grids->width : grids->height;
    *regions = (Regions){.cells = grids->roles,
                         .cell_count = cells,
                         .width = width,
                         .height = grids->width * grids->height / width,
                         .joins_corners = joins_corners,
                         .run_starts = ALLOCATE(device, uint32_t, groups),
                         .runs_through = ALLOCATE(device, uint32_t, groups)};
    if (!regions->run_starts || !regions->runs_through ||
        !RUN_PASS(device, find_run_starts, regions, groups) ||
        !workspace_accumulate(device, regions->runs_through, groups, &regions->run_count))
        return false;
    regions->parents = ALLOCATE(device, uint64_t, regions->run_count);
    regions->of_run = ALLOCATE(device, uint32_t, regions->run_count);
    if (!regions->parents || !regions->of_run ||
        !RUN_PASS(device, separate_run, regions, regions->run_count) ||
        !RUN_PASS(device, unite_runs, regions, groups) ||
        !RUN_PASS(device, name_region, regions, regions->run_count))
        return false;
    RELEASE(device, regions->parents);
    return true;
}

void regions_close(Workspace *device, const Regions *regions)
{
    RELEASE(device, regions->run_starts, regions->runs_through, regions->of_run);
}
