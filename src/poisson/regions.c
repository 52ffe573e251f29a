/*
 * Finds a region of free cells that walls cut off from every fixed one, which would make the system
 * singular. This is connected-component labelling by runs: a union-find whose elements are the
 * stretches of a row without a closed face. It runs on the host, in one pass over the cells.
 */
#include "poisson/problem.h"

/*
 * Run 0 stands for all fixed cells. The earlier of two runs becomes the parent, so the error names
 * the first cell of a region.
 */
#define ANCHOR 0
#define CELLS_BETWEEN_CHECKS 65536

typedef struct Run {
    uint32_t parent;
    uint32_t first_cell;
} Run;

bool refuse_region(const Problem *problem, uint64_t cell)
{
    return monitor_refuse(
        workspace_monitor(problem->device), SQLSTATE_INVALID_VALUE,
        "Nothing flows through a wall or out of the grid, so each region needs a cell with a "
        "value. So does a cell whose conductivity is 0.",
        "%s is in a region that has no fixed cell",
        problem->grids->name_cell(problem->grids->context, cell).text);
}

static uint32_t root_of(Run *runs, uint32_t run)
{
    while (runs[run].parent != run)
        run = runs[run].parent = runs[runs[run].parent].parent;
    return run;
}

static void unite(Run *runs, uint32_t first, uint32_t second)
{
    first = root_of(runs, first);
    second = root_of(runs, second);
    runs[GREATER(first, second)].parent = LESSER(first, second);
}

static bool begins_run(const uint8_t *cells, size_t cell)
{
    return !(cells[cell] & OPEN(WEST));
}

/* `above` is the run of the cell one row up. */
static bool join_runs(const Problem *problem, const uint8_t *cells, Run *runs)
{
    const size_t count = stencil_cells(&problem->stencil);
    const size_t width = problem->stencil.width;
    uint32_t run = ANCHOR;
    uint32_t above = ANCHOR;
    bool anchored = false;
    bool joined = false;
    for (size_t cell = 0; cell < count; cell++) {
        if (cell % CELLS_BETWEEN_CHECKS == 0 && !monitor_running(workspace_monitor(problem->host)))
            return false;
        if (begins_run(cells, cell)) {
            run++;
            runs[run] = (Run){run, (uint32_t)cell};
            anchored = joined = false;
        }
        if (cell >= width && begins_run(cells, cell - width)) {
            above++;
            joined = false;
        }
        /* A wall is a run by itself, and needs no value either. */
        if (!anchored && !is_free_cell(cells[cell])) {
            unite(runs, run, ANCHOR);
            anchored = true;
        }
        if (!joined && (cells[cell] & OPEN(NORTH))) {
            unite(runs, run, above);
            joined = true;
        }
    }
    return true;
}

bool check_regions(const Problem *problem)
{
    size_t count = stencil_cells(&problem->stencil);
    uint8_t *cells =
        DOWNLOAD(problem->device, problem->host, uint8_t, problem->stencil.cells, count);
    if (!cells)
        return false;
    size_t run_count = 1;
    for (size_t cell = 0; cell < count; cell++)
        run_count += begins_run(cells, cell);
    Run *runs = ALLOCATE_ZEROED(problem->host, Run, run_count);
    if (!runs || !join_runs(problem, cells, runs))
        return false;
    for (uint32_t run = 1; run < run_count; run++)
        if (runs[run].parent == run)
            return refuse_region(problem, runs[run].first_cell);
    RELEASE(problem->host, cells, runs);
    return true;
}
