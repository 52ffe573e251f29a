/* The job behind gpu_poisson, and its rows. */
#include "poisson/jobs/accept.h"
#include "poisson/table/table.h"

typedef struct Cursor {
    const Table *table;
    const TableGrid *grid;
    uint32_t cell;
} Cursor;

static bool arrange_cells(Assignment *assignment, Input *input)
{
    Table *table = assignment->unpacked = ALLOCATE(assignment->host, Table, 1);
    if (!table)
        return false;
    *table = (Table){assignment, assignment->parameters, .host = assignment->host};
    bool done = input->rows == 0 || (table_gather_rows(table, input) &&
                                     table_find_lattices(table) && table_place_rows(table));
    assignment->unpacked_rows = table->cell_count;
    return done;
}

static void *solve_cells(Assignment *assignment, Input *input)
{
    (void)input;
    Table *table = assignment->unpacked;
    Outcome outcome = {0};
    if (table->cell_count > 0 && !table_solve(table, assignment->device, &outcome))
        return NULL;
    report_solve(assignment, &table->asked->options.solver, &outcome, table->cell_count,
                 table->grid_count);
    RELEASE(table->host, table->numbers[GRID_VALUE], table->numbers[GRID_SOURCE],
            table->numbers[GRID_CONDUCTIVITY]);
    return table;
}

static void rewind_rows(void *result)
{
    Cursor *cursor = result;
    cursor->grid = cursor->table->grids;
    cursor->cell = 0;
}

static void *start(Assignment *assignment, void *built)
{
    const Table *table = built;
    Cursor *cursor = ALLOCATE(assignment->host, Cursor, 1);
    if (cursor)
        *cursor = (Cursor){table, table->grids, 0};
    assignment->longest_text = assignment_longest_key(assignment);
    return cursor;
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
        put(batch, SOLVED_VALUE, (Value){.real = table->solution[cell]}, true);
        put(batch, SOLVED_FLAG, (Value){.integer = !row || table->row_flags[row - 1] & ROW_IS_FREE},
            true);
        batch->rows++;
    }
    *is_last = cursor->cell == table->cell_count;
    return true;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)column;
    const Table *table = ((const Cursor *)result)->table;
    return assignment_write_key(table->assignment, table->asked->columns[GRID_KEY], cell, text);
}

const Algorithm poisson_table = {
    .accepts = accepts_grid_table,
    .unpack = arrange_cells,
    .build = solve_cells,
    .start = start,
    .next_rows = next_rows,
    .rewind = rewind_rows,
    .spell = spell,
    .unpacks_numbers = true,
    .max_rows = MAX_GRID_CELLS,
    .gpu_pays_from_rows = GPU_PAYS_FROM_CELLS,
};
