/* gpu_poisson: finds a table's columns, and runs its job. */
#include "postgres.h"

#include "pg/arguments/roles.h"
#include "pg/poisson/options.h"
#include "pg/rows/row_function.h"

enum { CELLS, FIRST_NAME, OPTIONS = FIRST_NAME + GRID_COLUMNS, ARGUMENT_COUNT };

static const Role roles[GRID_COLUMNS] = {
    {"x", USUALLY("x", "lon", "lng", "longitude", "easting", "col", "column")},
    {"y", USUALLY("y", "lat", "latitude", "northing", "row")},
    {"value", USUALLY("value", "val", "z", "elevation", "elev", "height", "temperature", "head")},
    {.name = "source"},
    {.name = "conductivity"},
    {.name = "grid"},
};

static int take_column(InputTable *cells, GridColumn role, AttrNumber attribute)
{
    /* As categories, the numerics 1 and 1.0 are one grid. */
    bool is_numeric = attribute && column_type(cells, attribute) == NUMERICOID;
    int place = role == GRID_KEY
                    ? column_add_key(cells, is_numeric ? COLUMN_CATEGORY : COLUMN_TEXT, attribute)
                    : take_role(cells, &roles[role], COLUMN_REAL, attribute);
    return role <= GRID_Y || role == GRID_KEY ? column_skip_nulls(cells, place) : place;
}

static RowStream *solve_table(const Call *call)
{
    const NullableDatum *given = call_arguments(call, ARGUMENT_COUNT);
    const NullableDatum *names = given + FIRST_NAME;
    InputTable cells = argument_table(given[CELLS], "cells");
    set_aside_named_roles(&cells, roles, names, GRID_COLUMNS);
    TableParameters asked = {0};
    AttrNumber found[GRID_COLUMNS];
    for (int role = 0; role < GRID_COLUMNS; role++) {
        found[role] = role == GRID_X || role == GRID_VALUE
                          ? require_role(&cells, &roles[role], names[role])
                          : find_role(&cells, &roles[role], names[role]);
        asked.columns[role] = take_column(&cells, role, found[role]);
    }
    for (int axis = 0; axis < AXES; axis++)
        asked.is_float4[axis] = found[axis] && column_type(&cells, found[axis]) == FLOAT4OID;
    asked.options = grid_options_parse(given[OPTIONS], found[GRID_SOURCE], found[GRID_CONDUCTIVITY],
                                       &asked.absent);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_POISSON_TABLE,
        .parameters = BYTES_OF(asked),
        .table = &cells,
        .required_roles = found[GRID_KEY] ? "x, y or grid" : "x or y",
        .result = {SOLVED_COLUMNS, TEXT_AT(SOLVED_GRID)},
    });
}

DEFINE_ROW_FUNCTION(gpu_poisson, .start = solve_table)
