/* The job behind gpu_poisson_array. Its cells stay on the device until they are fetched. */
#include <inttypes.h>
#include <stdio.h>

#include "poisson/jobs/common.h"
#include "poisson/report.h"

static PlaceName name_cell(const void *context, uint64_t index)
{
    const ArrayParameters *asked = context;
    int64_t x = asked->first_x + (int64_t)(index % asked->width);
    int64_t y = asked->first_y + (int64_t)(index / asked->width);
    PlaceName name;
    if (asked->dimensions == 1)
        snprintf(name.text, sizeof name.text, "cell [%" PRId64 "]", x);
    else
        snprintf(name.text, sizeof name.text, "cell [%" PRId64 "][%" PRId64 "]", y, x);
    return name;
}

static PlaceName name_grid(const void *context, uint32_t grid)
{
    (void)context, (void)grid;
    return (PlaceName){"the grid"};
}

static bool refuse_null_conductivity(Assignment *assignment, const Input *input, uint8_t *roles)
{
    const ArrayParameters *asked = assignment->parameters;
    size_t cells = (size_t)asked->width * asked->height;
    if (!spread_array(input, asked, ARRAY_CONDUCTIVITY, 0, roles))
        return false;
    const uint8_t *known = DOWNLOAD(assignment->device, assignment->host, uint8_t, roles, cells);
    if (!known)
        return false;
    size_t cell = 0;
    while (cell + 1 < cells && known[cell] == ROLE_FIXED)
        cell++;
    return monitor_refuse(workspace_monitor(assignment->host), SQLSTATE_NULL_VALUE,
                          NULL_CONDUCTIVITY_HINT, "the conductivity of %s is NULL",
                          name_cell(asked, cell).text);
}

static bool spread_arrays(Assignment *assignment, const Input *input, Grids *grids)
{
    const ArrayParameters *asked = assignment->parameters;
    size_t cells = (size_t)asked->width * asked->height;
    if (!check_stored_arrays(input, asked) ||
        !(grids->roles = ALLOCATE(assignment->device, uint8_t, cells)))
        return false;
    if (is_given(asked->layouts[ARRAY_CONDUCTIVITY])) {
        if (asked->layouts[ARRAY_CONDUCTIVITY].elements < cells)
            return refuse_null_conductivity(assignment, input, grids->roles);
        if (!(grids->conductivity = spread_array(input, asked, ARRAY_CONDUCTIVITY, 0, NULL)))
            return false;
    }
    if (is_given(asked->layouts[ARRAY_SOURCE]) &&
        !(grids->source = spread_array(input, asked, ARRAY_SOURCE, 0, NULL)))
        return false;
    grids->value = spread_array(input, asked, ARRAY_VALUE, 0, grids->roles);
    return grids->value != NULL;
}

static JobResult *solve_arrays(Assignment *assignment)
{
    Input *input = &assignment->inputs[0];
    const ArrayParameters *asked = assignment->parameters;
    const GridOptions *options = &asked->options;
    Workspace *device = assignment->device;
    Spacing spacing = {options->dx > 0 ? options->dx : 1, options->dy > 0 ? options->dy : 1};
    Grids grids = {.count = 1,
                   .width = asked->width,
                   .height = asked->height,
                   .spacings = &spacing,
                   .name_cell = name_cell,
                   .name_grid = name_grid,
                   .context = asked,
                   .may_have_marks = !options->trusts_values,
                   .has_declared_mark = options->nodata.is_given};
    if (!spread_arrays(assignment, input, &grids))
        return NULL;
    input_release(input);
    Outcome outcome = {0};
    if (!workspace_finish(device) ||
        !poisson_solve(device, assignment->host, &grids, &options->solver, &outcome) ||
        !workspace_finish(device))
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
