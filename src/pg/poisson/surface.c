/* gpu_surface: finds the columns of a table of points, and lays a surface through them. */
#include "postgres.h"

#include "pg/poisson/columns.h"
#include "pg/poisson/options.h"
#include "pg/rows/row_function.h"

static RowStream *lay_surface(const Call *call)
{
    InputTable points = argument_table(call, "points");
    SurfaceParameters asked = surface_options_parse(argument(call, "options"));
    asked.cell = argument_between(call, "cell", LEAST_SPACING, MOST_SPACING);
    const NullableDatum *names = role_arguments(call, grid_roles, SURFACE_COLUMNS);
    set_aside_named_roles(&points, grid_roles, names, SURFACE_COLUMNS);
    AttrNumber found[SURFACE_COLUMNS];
    find_pair_of_roles(&points, grid_roles, names, found);
    for (int role = 0; role < SURFACE_COLUMNS; role++) {
        if (role == GRID_VALUE)
            found[role] = find_role(&points, &grid_roles[role], names[role]);
        if (!found[role])
            refuse_missing_column(&points, role);
        asked.columns[role] = column_skip_nulls(
            &points, take_role(&points, &grid_roles[role], COLUMN_REAL, found[role]));
    }
    asked.is_on_globe = names_are_degrees(&points, column_name(&points, found[GRID_X]),
                                          column_name(&points, found[GRID_Y]), "call them x and y");
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_SURFACE,
        .parameters = BYTES_OF(asked),
        .inputs = {{.table = &points}},
        .required_roles = "x, y or value",
        .result = {SURFACE_COLUMNS},
    });
}

DEFINE_ROW_FUNCTION(gpu_surface, .start = lay_surface)
