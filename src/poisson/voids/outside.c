/*
 * A raster's NULLs are of two kinds: holes in the data, and the land beyond a border or a coast,
 * where a fill would be invention. A void is taken for the second kind, and called open, if it
 * reaches the grid's edge. Cells that touch at a corner are in one void here, since a border that
 * is drawn on a grid leaves such cells behind.
 *
 * An open void is still filled within a distance of the data. That is a Euclidean distance
 * transform, but only the comparison with one reach is wanted, which makes it simple. A cell whose
 * nearest data along its row is `across` away shows that the cells of its column are within reach
 * for sqrt(reach^2 - across^2) above and below it. The runs give `across` at once. The union of
 * those stretches comes from one prefix sum over their ends. All of it is in integers, and its cost
 * does not depend on the reach.
 *
 * Each cell on a direct way from a cell to its nearest data is nearer still. So all the cells that
 * are kept have a way to data, and none is left in a region without a rim.
 */
#include "poisson/voids/outside.h"

#include "engine/cpu.h"
#include "poisson/regions.h"
#include "poisson/voids/outside_steps.h"

OUTSIDE_PASSES(DEFINE_CPU_PASS)

/* The greatest whole number whose root is within reach. Squaring sqrt(13) gives a little under 13.
 */
static uint64_t squared_reach(double reach)
{
    uint64_t square = (uint64_t)rint(reach * reach);
    return square - (sqrt((double)square) > reach);
}

bool wall_off_outside(Workspace *device, const Grids *grids, double max_distance)
{
    Outside outside = {.roles = grids->roles,
                       .reach_squared =
                           squared_reach(LESSER(max_distance, grids->width + grids->height))};
    if (!regions_open(device, grids, true, &outside.regions))
        return false;
    uint32_t runs = outside.regions.run_count;
    uint32_t cells = outside.regions.cell_count;
    outside.reaches_edge = ALLOCATE_ZEROED(device, uint8_t, runs);
    if (outside.reach_squared > 0) {
        outside.first_x = ALLOCATE(device, uint32_t, runs);
        outside.last_x = ALLOCATE(device, uint32_t, runs);
        outside.cover = ALLOCATE_ZEROED(device, uint32_t, cells + 1);
    }
    uint32_t total;
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, mark_edge_region, &outside, cells) ||
        (outside.cover && !(RUN_PASS(device, cover_column, &outside, cells) &&
                            workspace_accumulate(device, outside.cover, cells, &total))) ||
        !RUN_PASS(device, wall_off_cell, &outside, cells))
        return false;
    regions_close(device, &outside.regions);
    RELEASE(device, outside.reaches_edge, outside.first_x, outside.last_x, outside.cover);
    return true;
}
