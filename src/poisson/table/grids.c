/*
 * Gives each grid of a table its lattice, and numbers the cells.
 *
 * There may be a million small grids or one huge one. So the small ones are shared among the
 * threads, and each large one is taken alone, with all threads sorting its coordinates. Threads
 * only note which grid has a fault. The first such grid is then looked at again, for its error, so
 * that the message does not depend on their race.
 */
#include <inttypes.h>

#include "poisson/table/distinct.h"
#include "poisson/table/globe.h"
#include "poisson/table/table.h"

/* Absent cells take memory too, and a few stray rows must not claim gigabytes. */
#define CELLS_FOR_ANY_TABLE ((uint64_t)1 << 25)
#define CELLS_PER_ROW 256

static const char *const axis_names[AXES] = {"x", "y"};

typedef struct SmallGrids {
    Table *table;
    double *scratch; /* for each lane, room for both axes of a small grid */
    size_t lane_size;
    Earliest *faulty;
} SmallGrids;

static uint64_t most_cells(const Table *table)
{
    return LESSER(CELLS_FOR_ANY_TABLE + CELLS_PER_ROW * (uint64_t)table->row_count, MAX_GRID_CELLS);
}

static bool is_large(const TableGrid *grid)
{
    return grid_size(grid, BY_ROW) > FEW_COORDINATES;
}

static bool refuse_size(const Table *table, Error *error)
{
    error_hint(error,
               "Look for stray coordinates. The lattices of %u rows may have %" PRIu64
               " cells in all. " SCATTERED_HINT,
               table->row_count, most_cells(table));
    return monitor_fail(workspace_monitor(table->host), error);
}

static bool refuse_large_lattice(const Table *table, const TableGrid *grid, const AxisFit *fits)
{
    Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "the lattice of %s is too large",
                             table_name_grid(table, grid).text);
    if (table_has(table, GRID_Y))
        error_detail(&error, "Its coordinates imply %.12g x %.12g cells, %g and %g apart.",
                     fits[GRID_X].lines, fits[GRID_Y].lines, fits[GRID_X].spacing,
                     fits[GRID_Y].spacing);
    else
        error_detail(&error, "Its coordinates imply %.12g cells, %g apart.", fits[GRID_X].lines,
                     fits[GRID_X].spacing);
    return refuse_size(table, &error);
}

static bool refuse_uneven_lines(const Table *table, const TableGrid *grid, int axis, AxisFit fit)
{
    const char *name = axis_names[axis];
    Error error = error_make(SQLSTATE_INVALID_VALUE, "%s is not a regular lattice in %s",
                             table_name_grid(table, grid).text, name);
    error_detail(
        &error,
        "Even lines from %.12g to %.12g, as far apart as the closest two at %.12g and %.12g, "
        "miss %s = %s by more than %g%% of their spacing.",
        fit.first, fit.last, fit.closest[0], fit.closest[1], name,
        table_spell(table, axis, fit.farthest).text, 100 * LATTICE_TOLERANCE);
    error_hint(&error,
               SCATTERED_HINT
               " For a lattice, number the lines in a view, as round((%s - first) / "
               "spacing). If no two are neighbours, add a row with a NULL value beside one.",
               name);
    return monitor_fail(workspace_monitor(table->host), &error);
}

static bool refuse_coordinate(const Table *table, const TableGrid *grid, int axis, double value)
{
    return monitor_refuse(workspace_monitor(table->host), SQLSTATE_INVALID_VALUE,
                          "Coordinates must be finite. Leave the row out in a view.",
                          "a cell of %s has %s = %s", table_name_grid(table, grid).text,
                          axis_names[axis], spell_real(value).text);
}

static bool refuse_spacing(const Table *table, const TableGrid *grid, int axis)
{
    Error error = error_make(SQLSTATE_OUT_OF_RANGE, "the spacing of %s in %s is %g",
                             table_name_grid(table, grid).text, axis_names[axis],
                             axis_spacing(grid->axes[axis]));
    error_hint(&error, "Set %s to a spacing from %g to %g.",
               table_has(table, GRID_Y) ? "options \"dx\" and \"dy\"" : "option \"dx\"",
               LEAST_SPACING, MOST_SPACING);
    return monitor_fail(workspace_monitor(table->host), &error);
}

static bool refuse_degrees(const Table *table, const TableGrid *grid, int axis, double value)
{
    return monitor_refuse(
        workspace_monitor(table->host), SQLSTATE_INVALID_VALUE,
        "If the two are swapped, name them with x_column and y_column. If they are not in degrees, "
        "pass the spacings as options \"dx\" and \"dy\".",
        "a cell of %s has the %s %s", table_name_grid(table, grid).text,
        axis == GRID_X ? "longitude" : "latitude", spell_real(value).text);
}

static bool refuse_seam(const Table *table, const TableGrid *grid, double past_gap)
{
    Error error = error_make(SQLSTATE_INVALID_VALUE, "%s lies across the edge of the map",
                             table_name_grid(table, grid).text);
    error_hint(&error, "In a view, add 360 to each longitude below %s.",
               table_spell(table, GRID_X, past_gap).text);
    return monitor_fail(workspace_monitor(table->host), &error);
}

/* `scratch` has room for twice the grid's rows. A fault fails the job only if it is to `report`. */
static bool find_lattice(const Table *table, TableGrid *grid, double *scratch, bool report)
{
    static const double origin = 0;
    size_t rows = grid_size(grid, BY_ROW);
    Coordinates coordinates[AXES] = {[GRID_Y] = {&origin, 1, false}};
    for (int axis = 0; axis < AXES && table->numbers[axis]; axis++) {
        const double *values = table->numbers[axis] + grid->first[BY_ROW];
        double *distinct = scratch + axis * rows;
        size_t count = is_large(grid) ? sort_many_coordinates(table->host, values, rows, distinct)
                                      : sort_few_coordinates(values, rows, distinct);
        if (count == 0)
            return false;
        double end = isfinite(distinct[0]) ? distinct[count - 1] : distinct[0];
        if (!isfinite(end))
            return report && refuse_coordinate(table, grid, axis, end);
        end = fabs(distinct[0]) > fabs(end) ? distinct[0] : end;
        if (table->asked->is_on_globe && !globe_has(axis, end))
            return report && refuse_degrees(table, grid, axis, end);
        coordinates[axis] = (Coordinates){distinct, count, table->asked->is_float4[axis]};
    }
    double past_gap;
    if (table->asked->is_on_globe && globe_finds_seam(coordinates[GRID_X], &past_gap))
        return report && refuse_seam(table, grid, past_gap);
    AxisFit fits[AXES];
    lattice_fit(workspace_monitor(table->host), coordinates, rows,
                table->asked->absent != ABSENT_ERROR, fits);
    for (int axis = 0; axis < AXES; axis++)
        if (!fits[axis].is_regular && fits[axis].lines <= MAX_GRID_CELLS)
            return report && refuse_uneven_lines(table, grid, axis, fits[axis]);
    if (!(fits[GRID_X].lines * fits[GRID_Y].lines <= (double)most_cells(table)))
        return report && refuse_large_lattice(table, grid, fits);
    for (int axis = 0; axis < AXES; axis++) {
        grid->axes[axis] = (Axis){fits[axis].first, fits[axis].last, (uint32_t)fits[axis].lines};
        double spacing = axis_spacing(grid->axes[axis]);
        double given = axis == GRID_X ? table->asked->options.dx : table->asked->options.dy;
        if (given == 0 && spacing > 0 && (spacing < LEAST_SPACING || spacing > MOST_SPACING))
            return report && refuse_spacing(table, grid, axis);
    }
    return true;
}

/* A task takes the grids that start among its rows. */
static void find_small_lattices(const void *context, size_t task)
{
    const SmallGrids *small = context;
    const Table *table = small->table;
    Range rows = task_range(task, CPU_GRAIN, table->row_count);
    uint32_t number = (uint32_t)(table_grid_at(table, BY_ROW, rows.begin) - table->grids);
    for (TableGrid *grid; (grid = &table->grids[number])->first[BY_ROW] < rows.end; number++)
        if (grid->first[BY_ROW] >= rows.begin && !is_large(grid) &&
            !find_lattice(table, grid, small->scratch + task_lane() * small->lane_size, false))
            earliest_note(small->faulty, number);
}

static bool find_lattice_alone(const Table *table, TableGrid *grid)
{
    double *scratch = ALLOCATE(table->host, double, (size_t)AXES *grid_size(grid, BY_ROW));
    bool found = scratch && find_lattice(table, grid, scratch, true);
    RELEASE(table->host, scratch);
    return found && monitor_running(workspace_monitor(table->host));
}

bool table_find_lattices(Table *table)
{
    Monitor *monitor = workspace_monitor(table->host);
    size_t tasks = divide_up(table->row_count, CPU_GRAIN);
    unsigned lanes = LESSER(threads_limit(), tasks);
    size_t lane_size = (size_t)AXES * LESSER(table->row_count, FEW_COORDINATES);
    Earliest faulty = {0};
    SmallGrids small = {table, ALLOCATE(table->host, double, lanes *lane_size), lane_size, &faulty};
    if (!small.scratch || !parallel_for_lanes(monitor, lanes, tasks, find_small_lattices, &small))
        return false;
    RELEASE(table->host, small.scratch);

    uint32_t first_faulty;
    earliest_get(faulty, &first_faulty);
    for (uint32_t number = 0; number < table->grid_count; number++) {
        TableGrid *grid = &table->grids[number];
        if ((is_large(grid) || number == first_faulty) && !find_lattice_alone(table, grid))
            return false;
        if (number % CPU_GRAIN == 0 && !monitor_running(monitor))
            return false;
        uint32_t width = grid->axes[GRID_X].lines;
        uint32_t height = grid->axes[GRID_Y].lines;
        table->cell_count = grid[1].first[BY_CELL] = grid->first[BY_CELL] + width * height;
        grid[1].first[BY_LINE] = grid->first[BY_LINE] + width + height;
        if (table->cell_count > most_cells(table)) {
            Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "the grids' lattices are too large");
            error_detail(&error, "Those up to %s have %u cells.", table_name_grid(table, grid).text,
                         table->cell_count);
            return refuse_size(table, &error);
        }
    }
    return true;
}
