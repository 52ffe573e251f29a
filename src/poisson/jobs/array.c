/*
 * The job behind gpu_poisson_array and gpu_fill_voids. Its cells stay on the device until they are
 * fetched, and NaN stands for NULL among them.
 */
#include "poisson/jobs/common.h"
#include "poisson/report.h"
#include "poisson/voids/outside.h"

static JobResult *solve_arrays(Assignment *assignment)
{
    const ArrayParameters *asked = assignment->parameters;
    const GridOptions *options = &asked->options;
    Workspace *device = assignment->device;
    Grids grids;
    if (!spread_grid(assignment, &grids))
        return NULL;
    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    Outcome outcome = {0};
    grids.walls_only_hide = isfinite(asked->max_distance);
    if ((grids.walls_only_hide && !wall_off_outside(device, &grids, asked->max_distance)) ||
        !poisson_solve(device, assignment->host, &grids, &options->solver, &outcome))
        return NULL;
    uint32_t cells = asked->width * asked->height;
    report_solve(assignment, &options->solver, &outcome, cells, 1);
    RELEASE(device, grids.roles, grids.source, grids.conductivity);
    Chunk solution = {(Value *)grids.value, .stride = cells, .rows = cells};
    return CREATE(assignment->host, JobResult, solution, .is_on_device = true);
}

static uint32_t bytes_per_cell(const JobOrder *order)
{
    return least_bytes_per_cell(&((const ArrayParameters *)order->parameters)->options.solver);
}

const Algorithm poisson_array = {
    .inputs = {{"arrays", DEVICE_ROWS, .max_rows = UINT32_MAX}},
    .accepts = accepts_grid_arrays,
    .run = solve_arrays,
    .gpu_pays_from = GPU_PAYS_FROM_CELLS, /* rows are not cells, so the backend gives the work */
    .least_bytes = bytes_per_cell,
};
