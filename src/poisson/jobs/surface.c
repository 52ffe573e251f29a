/* The job behind gpu_surface, and its rows. */
#include "poisson/jobs/common.h"
#include "poisson/report.h"
#include "poisson/surface/surface.h"

/* Of the plate's finest level and its springs. */
#define LEAST_BYTES_PER_CELL 200

typedef struct Cursor {
    JobResult result;
    const Scatter *scatter;
    const double *values;
    uint32_t x;
    uint32_t y;
} Cursor;

static bool read_points(Assignment *assignment, uint64_t *cells)
{
    Input *input = &assignment->inputs[0];
    Scatter *scatter = assignment->unpacked =
        CREATE(assignment->host, Scatter, .asked = assignment->parameters);
    if (!scatter || (input->rows > 0 && !scatter_read(scatter, assignment->host, input)))
        return false;
    input_release(input);
    *cells = (uint64_t)scatter->lines[GRID_X] * scatter->lines[GRID_Y];
    return true;
}

static void rewind_rows(void *result)
{
    Cursor *cursor = result;
    cursor->x = cursor->y = 0;
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Cursor *cursor = result;
    const Scatter *scatter = cursor->scatter;
    uint32_t row = 0;
    for (; row < batch->rows && cursor->y < scatter->lines[GRID_Y]; row++) {
        size_t cell = (size_t)cursor->y * surface_lines(scatter, GRID_X) + cursor->x;
        chunk_put_real(batch, GRID_X, row, scatter_centre(scatter, GRID_X, cursor->x));
        chunk_put_real(batch, GRID_Y, row, scatter_centre(scatter, GRID_Y, cursor->y));
        chunk_put_real(batch, GRID_VALUE, row, cursor->values[cell]);
        cursor->x = (cursor->x + 1) % scatter->lines[GRID_X];
        cursor->y += cursor->x == 0;
    }
    batch->rows = row;
    *is_last = cursor->y == scatter->lines[GRID_Y];
    return true;
}

static JobResult *solve_surface(Assignment *assignment)
{
    const Scatter *scatter = assignment->unpacked;
    Workspace *device = assignment->device;
    Outcome outcome = {0};
    const double *values = NULL;
    if (scatter->count > 0 &&
        !(values = surface_solve(device, assignment->host, scatter, &outcome)))
        return NULL;
    report_solve(assignment, &(SolverOptions){.method = POISSON_MULTIGRID}, &outcome,
                 (uint64_t)scatter->lines[GRID_X] * scatter->lines[GRID_Y], scatter->count > 0);
    RELEASE(assignment->host, scatter->points);
    if (values && workspace_is_gpu(device)) {
        const double *on_device = values;
        size_t cells = (size_t)surface_lines(scatter, GRID_X) * surface_lines(scatter, GRID_Y);
        if (!(values = DOWNLOAD(device, assignment->host, double, on_device, cells)))
            return NULL;
        RELEASE(device, on_device);
    }
    JobResult rows = {.next_rows = next_rows, .rewind = rewind_rows};
    return (JobResult *)CREATE(assignment->host, Cursor, rows, scatter, values, 0, 0);
}

static uint32_t bytes_per_cell(const JobOrder *order)
{
    (void)order;
    return LEAST_BYTES_PER_CELL;
}

const Algorithm surface = {
    .inputs = {{"points", HOST_ROWS, .max_rows = MAX_GRID_CELLS}},
    .accepts = accepts_surface,
    .estimate = read_points,
    .run = solve_surface,
    .gpu_pays_from = GPU_PAYS_FROM_CELLS,
    .least_bytes = bytes_per_cell,
};
