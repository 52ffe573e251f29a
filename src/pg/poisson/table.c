/* gpu_poisson: solves the grids of a table. */
#include "postgres.h"

#include "pg/poisson/options.h"
#include "pg/poisson/roles.h"
#include "pg/rows/row_function.h"

static RowStream *solve_table(const Call *call)
{
    InputTable cells = argument_table(call, "cells");
    TableParameters asked = {0};
    take_cell_columns(&cells, call, &asked);
    asked.options =
        grid_options_parse(argument(call, "options"), asked.columns[GRID_SOURCE] != NO_COLUMN,
                           asked.columns[GRID_CONDUCTIVITY] != NO_COLUMN, &asked.absent);
    settle_axes(&cells, call, &asked);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_POISSON_TABLE,
        .parameters = BYTES_OF(asked),
        .inputs = {{.table = &cells}},
        .required_roles = asked.columns[GRID_KEY] != NO_COLUMN ? "x, y or grid" : "x or y",
        .result = {SOLVED_COLUMNS, TEXT_AT(SOLVED_GRID)},
    });
}

DEFINE_ROW_FUNCTION(gpu_poisson, .start = solve_table)
