/*
 * The job behind gpu_poisson_flux. A face's flow is the one that solve.c balances: the fall in
 * value across it, times the harmonic mean of the two conductivities, times its length over the
 * spacing. So the flows out of a solved cell add up to its source times its area.
 *
 * The result is one column: the faces within rows, and then those between rows.
 */
#include "engine/cpu.h"
#include "poisson/jobs/common.h"
#include "poisson/jobs/flux_steps.h"

FLUX_PASSES(DEFINE_CPU_PASS)

static JobResult *find_flows(Assignment *assignment)
{
    Workspace *device = assignment->device;
    Grids grids;
    if (!spread_grid(assignment, &grids) || !poisson_check(device, assignment->host, &grids))
        return NULL;
    uint32_t cells = grids.width * grids.height;
    uint32_t faces_in_rows = cells - grids.height;
    uint32_t faces = faces_in_rows + cells - grids.width;
    double *flows = ALLOCATE(device, double, faces);
    uint32_t *flag = ALLOCATE_ZEROED(device, uint32_t, 1);
    if (!flows || !flag)
        return NULL;
    Flux flux = {grids.width,        grids.height, grids.spacings[0],     grids.roles, grids.value,
                 grids.conductivity, flows,        flows + faces_in_rows, flag};
    uint32_t has_overflowed;
    if (!RUN_PASS(device, flow_from_cell, &flux, cells) ||
        !workspace_copy(device, &has_overflowed, flag, sizeof has_overflowed))
        return NULL;
    Monitor *monitor = workspace_monitor(device);
    if (has_overflowed) {
        monitor_refuse(monitor, SQLSTATE_OUT_OF_RANGE,
                       "Use a larger unit for the values or the conductivity.",
                       "a flow is out of range for type double precision");
        return NULL;
    }
    monitor_enter(monitor, PHASE_RETURN);
    assignment_set_detail(assignment, "cells", cells);
    RELEASE(device, grids.roles, grids.value, grids.source, grids.conductivity, flag);
    Chunk column = {(Value *)flows, .stride = faces, .rows = faces};
    return CREATE(assignment->host, JobResult, column, .is_on_device = true);
}

/* A cell's role, its value and its two faces. A single line has only one face for each. */
static uint32_t bytes_per_cell(const JobOrder *order)
{
    const ArrayParameters *asked = (const ArrayParameters *)order->parameters;
    return 1 + (1 + (asked->width > 1) + (asked->height > 1)) * sizeof(double);
}

const Algorithm poisson_flux = {
    .inputs = {{"arrays", DEVICE_ROWS, .max_rows = UINT32_MAX}},
    .accepts = accepts_grid_arrays,
    .run = find_flows,
    .gpu_pays_from = GPU_PAYS_FROM_CELLS,
    .least_bytes = bytes_per_cell,
};
