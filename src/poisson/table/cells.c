/* Puts each row of a table in its cell, and finds the cells that have two rows or none. */
#include "poisson/table/table.h"

typedef struct CellFaults {
    const Table *table;
    Earliest *repeated;
    Earliest *incomplete; /* without a row that it needs, or without its conductivity */
} CellFaults;

static double row_coordinate(const Table *table, size_t row, int axis)
{
    return table->numbers[axis] ? table->numbers[axis][row] : 0;
}

static uint32_t line_of_row(const Table *table, const TableGrid *grid, size_t row, int axis)
{
    return axis_line_at(grid->axes[axis], row_coordinate(table, row, axis));
}

static uint32_t cell_at(const TableGrid *grid, uint32_t x, uint32_t y)
{
    return grid->first[BY_CELL] + y * grid->axes[GRID_X].lines + x;
}

static void clear_line(const CellFaults *faults, size_t line)
{
    faults->table->line_coordinates[line] = INFINITY;
}
DEFINE_HOST_PASS(INDEX, clear_line, CellFaults)

static void place_rows(const CellFaults *faults, Span span)
{
    const Table *table = faults->table;
    const TableGrid *grid = table_grid_at(table, BY_ROW, span.begin);
    FOR_EACH_IN_SPAN (row, span) {
        grid += row == grid[1].first[BY_ROW];
        uint32_t x = line_of_row(table, grid, row, GRID_X);
        uint32_t y = line_of_row(table, grid, row, GRID_Y);
        uint32_t cell = cell_at(grid, x, y);
        if (__atomic_exchange_n(&table->cell_rows[cell], row + 1, __ATOMIC_RELAXED))
            earliest_note(faults->repeated, cell);
        if (table->line_coordinates) {
            double *lines = table->line_coordinates + grid->first[BY_LINE];
            atomic_lower(lines + x, row_coordinate(table, row, GRID_X) + 0.0);
            atomic_lower(lines + grid->axes[GRID_X].lines + y,
                         row_coordinate(table, row, GRID_Y) + 0.0);
        }
    }
}
DEFINE_HOST_PASS(SPAN, place_rows, CellFaults, CPU_GRAIN)

static void check_cells(const CellFaults *faults, Span span)
{
    const Table *table = faults->table;
    bool has_conductivity = table_has(table, GRID_CONDUCTIVITY);
    bool needs_row = table->asked->absent == ABSENT_ERROR ||
                     (table->asked->absent == ABSENT_SOLVE && has_conductivity);
    FOR_EACH_IN_SPAN (cell, span) {
        uint32_t row = table->cell_rows[cell];
        if (row ? has_conductivity && table->row_flags[row - 1] & ROW_LACKS_CONDUCTIVITY
                : needs_row) {
            earliest_note(faults->incomplete, (uint32_t)cell);
            return;
        }
    }
}
DEFINE_HOST_PASS(SPAN, check_cells, CellFaults, CPU_GRAIN)

static void describe_lattice(const Table *table, const TableGrid *grid, Error *error)
{
    Axis x = grid->axes[GRID_X];
    Axis y = grid->axes[GRID_Y];
    if (table_has(table, GRID_Y))
        error_detail(error,
                     "The lattice has %u x %u cells, from (%.12g, %.12g) to (%.12g, %.12g), and "
                     "there are %u rows for it.",
                     x.lines, y.lines, x.first, y.first, x.last, y.last, grid_size(grid, BY_ROW));
    else
        error_detail(error,
                     "The lattice has %u cells, from %.12g to %.12g, and there are %u rows for it.",
                     x.lines, x.first, x.last, grid_size(grid, BY_ROW));
}

/* Which row the cell holds depends on the threads, so the least of its coordinates name it. */
static bool refuse_repeated(const Table *table, uint32_t cell)
{
    Monitor *monitor = workspace_monitor(table->host);
    const TableGrid *grid = table_grid_at(table, BY_CELL, cell);
    double least[AXES] = {INFINITY, INFINITY};
    for (size_t row = grid->first[BY_ROW]; row < grid[1].first[BY_ROW]; row++) {
        if (row % CPU_GRAIN == 0 && !monitor_running(monitor))
            return false;
        if (cell_at(grid, line_of_row(table, grid, row, GRID_X),
                    line_of_row(table, grid, row, GRID_Y)) == cell)
            for (int axis = 0; axis < AXES; axis++)
                least[axis] = fmin(least[axis], row_coordinate(table, row, axis) + 0.0);
    }
    Error error = error_make(SQLSTATE_INVALID_VALUE, "%s is listed twice",
                             table_name_point(table, grid, least[GRID_X], least[GRID_Y]).text);
    describe_lattice(table, grid, &error);
    error_hint(&error, "Merge its rows in a view%s.",
               !table_has(table, GRID_Y)     ? ", or tell them apart with y_column or grid_column"
               : !table_has(table, GRID_KEY) ? ", or tell them apart with grid_column"
                                             : "");
    return monitor_fail(monitor, &error);
}

static bool refuse_incomplete(const Table *table, uint32_t cell)
{
    Monitor *monitor = workspace_monitor(table->host);
    PlaceName name = table_name_cell(table, cell);
    if (table->cell_rows[cell])
        return monitor_refuse(monitor, SQLSTATE_NULL_VALUE, NULL_CONDUCTIVITY_HINT,
                              "the conductivity of %s is NULL", name.text);
    bool is_solved = table->asked->absent == ABSENT_SOLVE;
    Error error = error_make(SQLSTATE_INVALID_VALUE, "%s is absent%s", name.text,
                             is_solved ? ", and so has no conductivity" : "");
    describe_lattice(table, table_grid_at(table, BY_CELL, cell), &error);
    error_hint(&error,
               "Add a row for it, or set the option \"absent\" to \"wall\"%s. " SCATTERED_HINT,
               table_has(table, GRID_CONDUCTIVITY) ? "" : " or \"solve\"");
    return monitor_fail(monitor, &error);
}

bool table_place_rows(Table *table)
{
    Workspace *host = table->host;
    Earliest repeated = {0};
    Earliest incomplete = {0};
    CellFaults faults = {table, &repeated, &incomplete};
    if (table->asked->absent == ABSENT_SOLVE) {
        size_t lines = table->grids[table->grid_count].first[BY_LINE];
        table->line_coordinates = ALLOCATE(host, double, lines);
        if (!table->line_coordinates || !cpu_clear_line(host, &faults, lines))
            return false;
    }
    table->cell_rows = ALLOCATE_ZEROED(host, uint32_t, table->cell_count);
    if (!table->cell_rows || !cpu_place_rows(host, &faults, table->row_count))
        return false;
    uint32_t cell;
    if (earliest_get(repeated, &cell))
        return refuse_repeated(table, cell);
    return cpu_check_cells(host, &faults, table->cell_count) &&
           (!earliest_get(incomplete, &cell) || refuse_incomplete(table, cell));
}
