/* Gives each grid of a table its lattice, and numbers the cells. */
#include <inttypes.h>

#include "poisson/table/globe.h"
#include "poisson/table/lattice_coordinates.h"
#include "poisson/table/table.h"

/* Absent cells take memory too, and a few stray rows must not claim gigabytes. */
#define CELLS_FOR_ANY_TABLE ((uint64_t)1 << 25)
#define CELLS_PER_ROW 256

static const char *const axis_names[AXES] = {"x", "y"};

typedef struct Survey {
    Table *table;
    double *scratch; /* for each lane, room for both axes of a small grid */
    size_t room;
    Earliest *faulty;
} Survey;

static uint64_t most_cells(const Table *table)
{
    return LESSER(CELLS_FOR_ANY_TABLE + CELLS_PER_ROW * (uint64_t)table->row_count, MAX_GRID_CELLS);
}

static bool is_large(const TableGrid *grid)
{
    return grid_size(grid, BY_ROW) > FEW_COORDINATES;
}

static const char *spacing_options(const Table *table)
{
    return table_has(table, GRID_Y) ? "options \"dx\" and \"dy\"" : "option \"dx\"";
}

static bool refuse_size(const Table *table, Error *error)
{
    error_hint(error,
               "Look for stray coordinates. The lattices of %u rows may have %" PRIu64
               " cells in all.",
               table->row_count, most_cells(table));
    return monitor_fail(workspace_monitor(table->host), error);
}

static bool refuse_lattice(const Table *table, const TableGrid *grid, const LatticeAnswer *answer)
{
    PlaceName name = table_name_grid(table, grid);
    if (answer->verdict == LATTICE_TOO_LARGE) {
        Error error =
            error_make(SQLSTATE_LIMIT_EXCEEDED, "the lattice of %s is too large", name.text);
        if (table_has(table, GRID_Y))
            error_detail(&error, "Its coordinates imply %.12g x %.12g cells, %g and %g apart.",
                         answer->lines[GRID_X], answer->lines[GRID_Y], answer->spacings[GRID_X],
                         answer->spacings[GRID_Y]);
        else
            error_detail(&error, "Its coordinates imply %.12g cells, %g apart.",
                         answer->lines[GRID_X], answer->spacings[GRID_X]);
        return refuse_size(table, &error);
    }
    int axis = answer->stray_axis;
    Error error =
        error_make(SQLSTATE_INVALID_VALUE, "%s = %s is off the lattice of %s", axis_names[axis],
                   table_spell(table, axis, answer->stray).text, name.text);
    error_detail(&error, "The spacing seems to be %g, and a coordinate may be off by %g%% of it.",
                 answer->spacings[axis], 100 * LATTICE_TOLERANCE);
    error_hint(&error,
               "Number the lines in a view, as round((%s - first) / spacing), and pass the "
               "spacing as %s.",
               axis_names[axis], spacing_options(table));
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
    error_hint(&error, "Set %s to a spacing from %g to %g.", spacing_options(table), LEAST_SPACING,
               MOST_SPACING);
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

static bool refuse_seam(const Table *table, const TableGrid *grid, double resumption)
{
    Error error = error_make(SQLSTATE_INVALID_VALUE, "%s lies across the edge of the map",
                             table_name_grid(table, grid).text);
    error_hint(&error, "In a view, add 360 to each longitude below %s.",
               table_spell(table, GRID_X, resumption).text);
    return monitor_fail(workspace_monitor(table->host), &error);
}

/* `scratch` has room for twice the grid's rows. A fault fails the job only if it is to `report`. */
static bool find_lattice(const Table *table, TableGrid *grid, double *scratch, bool report)
{
    static const double origin = 0;
    size_t rows = grid_size(grid, BY_ROW);
    LatticeQuestion question = {.monitor = workspace_monitor(table->host),
                                .coordinates[GRID_Y] = {&origin, 1, false},
                                .rows = rows,
                                .most_cells = most_cells(table),
                                .absent = table->asked->absent};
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
        question.coordinates[axis] = (Coordinates){distinct, count, table->asked->is_float4[axis]};
    }
    double resumption;
    if (table->asked->is_on_globe && globe_finds_seam(question.coordinates[GRID_X], &resumption))
        return report && refuse_seam(table, grid, resumption);
    LatticeAnswer answer = lattice_find(&question);
    if (answer.verdict != LATTICE_FOUND)
        return report && refuse_lattice(table, grid, &answer);
    for (int axis = 0; axis < AXES; axis++) {
        grid->axes[axis] = answer.axes[axis];
        double spacing = axis_spacing(grid->axes[axis]);
        double given = axis == GRID_X ? table->asked->options.dx : table->asked->options.dy;
        if (given == 0 && spacing > 0 && (spacing < LEAST_SPACING || spacing > MOST_SPACING))
            return report && refuse_spacing(table, grid, axis);
    }
    return true;
}

/* A task takes the grids that start among its rows. */
static void survey_small_grids(const void *context, size_t task)
{
    const Survey *survey = context;
    const Table *table = survey->table;
    Range rows = task_range(task, CPU_GRAIN, table->row_count);
    uint32_t number = (uint32_t)(table_grid_at(table, BY_ROW, rows.begin) - table->grids);
    for (TableGrid *grid; (grid = &table->grids[number])->first[BY_ROW] < rows.end; number++)
        if (grid->first[BY_ROW] >= rows.begin && !is_large(grid) &&
            !find_lattice(table, grid, survey->scratch + task_lane() * survey->room, false))
            earliest_note(survey->faulty, number);
}

static bool survey_grid_alone(const Table *table, TableGrid *grid)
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
    size_t room = (size_t)AXES * LESSER(table->row_count, FEW_COORDINATES);
    Earliest faulty = {0};
    Survey survey = {table, ALLOCATE(table->host, double, lanes *room), room, &faulty};
    if (!survey.scratch || !parallel_for_lanes(monitor, lanes, tasks, survey_small_grids, &survey))
        return false;
    RELEASE(table->host, survey.scratch);

    uint32_t first_faulty;
    earliest_get(faulty, &first_faulty);
    for (uint32_t number = 0; number < table->grid_count; number++) {
        TableGrid *grid = &table->grids[number];
        if ((is_large(grid) || number == first_faulty) && !survey_grid_alone(table, grid))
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
