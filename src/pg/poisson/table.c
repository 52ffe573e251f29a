/* gpu_poisson: finds the columns of a table of cells, and solves its grids. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/poisson/columns.h"
#include "pg/poisson/options.h"
#include "pg/read/sample.h"
#include "pg/rows/row_function.h"
#include "utils/builtins.h"

static int take_column(InputTable *cells, GridColumn role, AttrNumber attribute)
{
    /* As categories, the numerics 1 and 1.0 are one grid. */
    bool is_numeric = attribute && column_type(cells, attribute) == NUMERICOID;
    int place = role == GRID_KEY
                    ? column_add_key(cells, is_numeric ? COLUMN_CATEGORY : COLUMN_TEXT, attribute)
                    : take_role(cells, &grid_roles[role], COLUMN_REAL, attribute);
    return role <= GRID_Y || role == GRID_KEY ? column_skip_nulls(cells, place) : place;
}

/* A column "source" that holds no numbers says where the data came from. */
static bool holds_numbers(const InputTable *cells, AttrNumber attribute)
{
    InputTable alone = whole_table(cells);
    FOR_EACH_FREE_COLUMN (other, &alone)
        if (other != attribute)
            column_set_aside(&alone, other);
    return type_is_number(column_type(cells, attribute)) || first_text_of_quantities(&alone);
}

static void take_cell_columns(InputTable *cells, const NullableDatum *names, TableParameters *asked)
{
    set_aside_named_roles(cells, grid_roles, names, GRID_COLUMNS);
    AttrNumber axes[AXES];
    find_pair_of_roles(cells, grid_roles, names, axes);
    for (int role = 0; role < GRID_COLUMNS; role++) {
        AttrNumber found =
            role < AXES ? axes[role] : find_role(cells, &grid_roles[role], names[role]);
        if (!found && (role == GRID_X || role == GRID_VALUE))
            refuse_missing_column(cells, role);
        if (found && role == GRID_SOURCE && names[role].isnull && !holds_numbers(cells, found))
            found = InvalidAttrNumber;
        asked->columns[role] = take_column(cells, role, found);
    }
    for (int axis = 0; axis < AXES; axis++)
        asked->is_float4[axis] = axes[axis] && column_type(cells, axes[axis]) == FLOAT4OID;
}

/* Such as "yy" beside "xx", or "grid_j" beside "grid_i". */
static bool follows_in_alphabet(const char *name, const char *x)
{
    bool differs = false;
    for (; *name && *x; name++, x++) {
        bool is_next = strchr("xXiI", *x) && *name == *x + 1;
        if (*name != *x && !is_next)
            return false;
        differs |= is_next;
    }
    return differs && !*name && !*x;
}

/*
 * A whole lattice read without its y would list each x twice, which is an error. But scattered
 * cells may all differ in x, and would be solved along one line.
 */
static void check_one_dimension(const InputTable *cells, const char *x, bool may_be_scattered)
{
    InputTable numbers = narrowed_table(cells, type_is_number);
    AttrNumber y = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (attribute, &numbers)
        if (!y && (follows_in_alphabet(column_name(cells, attribute), x) ||
                   has_word(column_name(cells, attribute),
                            NAMES("y", "ycoord", "z", "j", "lat", "latitude", "north", "northing",
                                  "row", "line", "depth"))))
            y = attribute;
    /* Keys and serial columns are not coordinates. */
    numbers.taken = bms_union(numbers.taken, cells->keys.numbering);
    for (const char *const *other = NAMES("id", "source", "conductivity"); *other; other++)
        column_set_aside(&numbers, column_named_exactly(&numbers, *other));
    bool is_one_of_two = !is_one_of(x, NAMES("x")) && is_one_of(x, grid_roles[GRID_X].usual_names);
    if (!y && (may_be_scattered || is_one_of_two))
        y = first_number_column(&numbers);
    if (y)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("\"%s\" may or may not be the y column of %s", column_name(cells, y),
                       cells->source.label),
                errdetail_columns(cells),
                errhint("Name one, as in y_column => %s, or pass y_column => '' for one dimension.",
                        quote_literal_cstr(column_name(cells, y))));
}

/* Once the options are known, this checks the number of dimensions and decides their units. */
static void resolve_axes(const InputTable *cells, const NullableDatum *names,
                         TableParameters *asked)
{
    const char *x = NameStr(cells->columns.items[asked->columns[GRID_X]].name);
    if (asked->columns[GRID_Y] == NO_COLUMN) {
        if (names[GRID_Y].isnull)
            check_one_dimension(cells, x, asked->absent != ABSENT_ERROR);
        return;
    }
    const GridOptions *options = &asked->options;
    if (options->dx > 0 && options->dy > 0)
        return;
    const char *y = NameStr(cells->columns.items[asked->columns[GRID_Y]].name);
    asked->is_on_globe =
        names_are_degrees(cells, x, y, "pass the spacings as options \"dx\" and \"dy\"");
    require_both_spacings(options, asked->is_on_globe);
}

static RowStream *solve_table(const Call *call)
{
    InputTable cells = argument_table(call, "cells");
    TableParameters asked = {0};
    const NullableDatum *names = role_arguments(call, grid_roles, GRID_COLUMNS);
    take_cell_columns(&cells, names, &asked);
    asked.options = grid_options_parse(argument(call, "options"), false,
                                       asked.columns[GRID_SOURCE] != NO_COLUMN, &asked.absent);
    resolve_axes(&cells, names, &asked);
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
