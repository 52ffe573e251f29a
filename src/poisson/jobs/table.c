/* The job behind gpu_poisson, and its rows. */
#include "poisson/jobs/common.h"
#include "poisson/table/table.h"

typedef struct Cursor {
    JobResult result;
    const Table *table;
    const TableGrid *grid;
    uint32_t cell;
} Cursor;

static bool arrange_cells(Assignment *assignment, uint64_t *cells)
{
    Input *input = &assignment->inputs[0];
    Table *table = assignment->unpacked = CREATE(assignment->host, Table, assignment,
                                                 assignment->parameters, .host = assignment->host);
    if (!table)
        return false;
    bool done = input->rows == 0 || (table_gather_rows(table, input) &&
                                     table_find_lattices(table) && table_place_rows(table));
    *cells = table->cell_count;
    return done;
}

static void rewind_rows(void *result)
{
    Cursor *cursor = result;
    cursor->grid = cursor->table->grids;
    cursor->cell = 0;
}

static void put(Chunk *batch, int column, Value value, bool is_known)
{
    chunk_put(batch, column, batch->rows, value, !is_known);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Cursor *cursor = result;
    const Table *table = cursor->table;
    uint32_t room = batch->rows;
    for (batch->rows = 0; batch->rows < room && cursor->cell < table->cell_count; cursor->cell++) {
        uint32_t cell = cursor->cell;
        const TableGrid *grid = cursor->grid += cell == cursor->grid[1].first[BY_CELL];
        uint32_t row = table->cell_rows[cell];
        if (!row && table->asked->absent != ABSENT_SOLVE)
            continue;
        put(batch, SOLVED_GRID, (Value){.integer = grid->key}, table_has(table, GRID_KEY));
        put(batch, SOLVED_X, (Value){.real = table_coordinate(table, grid, cell, GRID_X)}, true);
        put(batch, SOLVED_Y, (Value){.real = table_coordinate(table, grid, cell, GRID_Y)},
            table_has(table, GRID_Y));
        bool is_free = !row || table->row_flags[row - 1] & ROW_IS_FREE;
        bool has_value = !isnan(table->solution[cell]);
        put(batch, SOLVED_VALUE, (Value){.real = table->solution[cell]}, has_value);
        put(batch, SOLVED_FLAG, (Value){.integer = is_free && has_value}, true);
        batch->rows++;
    }
    *is_last = cursor->cell == table->cell_count;
    return true;
}

static JobResult *solve_cells(Assignment *assignment)
{
    Table *table = assignment->unpacked;
    Outcome outcome = {0};
    if (table->cell_count > 0 && !table_solve(table, assignment->device, &outcome))
        return NULL;
    report_solve(assignment, &table->asked->options.solver, &outcome, table->cell_count,
                 table->grid_count);
    RELEASE(table->host, table->numbers[GRID_VALUE], table->numbers[GRID_SOURCE],
            table->numbers[GRID_CONDUCTIVITY]);
    JobResult rows = {.next_rows = next_rows,
                      .rewind = rewind_rows,
                      .key_column = table->asked->columns[GRID_KEY]};
    return (JobResult *)CREATE(assignment->host, Cursor, rows, table, table->grids, 0);
}

/* Several grids are solved in batches, which need not hold many of the cells. */
static uint32_t bytes_per_cell(const JobOrder *order)
{
    const TableParameters *asked = (const TableParameters *)order->parameters;
    return asked->columns[GRID_KEY] == NO_COLUMN ? least_bytes_per_cell(&asked->options.solver) : 0;
}

const Algorithm poisson_table = {
    .inputs = {{"cells", HOST_ROWS, .max_rows = MAX_GRID_CELLS}},
    .accepts = accepts_grid_table,
    .estimate = arrange_cells,
    .run = solve_cells,
    .gpu_pays_from = GPU_PAYS_FROM_CELLS,
    .least_bytes = bytes_per_cell,
};
