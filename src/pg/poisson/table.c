/* gpu_poisson: solves the grids of a table. */
#include "postgres.h"

#include "pg/poisson/options.h"
#include "pg/poisson/roles.h"
#include "pg/rows/row_function.h"

enum { CELLS, FIRST_NAME, OPTIONS = FIRST_NAME + GRID_COLUMNS, ARGUMENT_COUNT };

static RowStream *solve_table(const Call *call)
{
    const NullableDatum *given = call_arguments(call, ARGUMENT_COUNT);
    const NullableDatum *names = given + FIRST_NAME;
    InputTable cells = argument_table(given[CELLS], "cells");
    TableParameters asked = {0};
    take_cell_columns(&cells, names, &asked);
    asked.options =
        grid_options_parse(given[OPTIONS], asked.columns[GRID_SOURCE] != NO_COLUMN,
                           asked.columns[GRID_CONDUCTIVITY] != NO_COLUMN, &asked.absent);
    settle_axes(&cells, names, &asked);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_POISSON_TABLE,
        .parameters = BYTES_OF(asked),
        .table = &cells,
        .required_roles = asked.columns[GRID_KEY] != NO_COLUMN ? "x, y or grid" : "x or y",
        .result = {SOLVED_COLUMNS, TEXT_AT(SOLVED_GRID)},
    });
}

DEFINE_ROW_FUNCTION(gpu_poisson, .start = solve_table)
