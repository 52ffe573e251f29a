/* gpu_poisson: finds a table's columns, and runs its job. */
#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "pg/poisson/grid_options.h"
#include "pg/rows/row_function.h"

enum { CELLS, FIRST_NAME, OPTIONS = FIRST_NAME + GRID_COLUMNS, ARGUMENT_COUNT };

static const char *const x_names[] = {"x",       "lon", "lng",    "longitude",
                                      "easting", "col", "column", NULL};
static const char *const y_names[] = {"y", "lat", "latitude", "northing", "row", NULL};
static const char *const value_names[] = {"value",  "val",         "z",    "elevation", "elev",
                                          "height", "temperature", "head", NULL};

/* A role without usual names is taken only when it is named. */
static const Role roles[GRID_COLUMNS] = {{"x", x_names},         {"y", y_names},
                                         {"value", value_names}, {"source", NULL},
                                         {"conductivity", NULL}, {"grid", NULL}};

static void find_columns(const Discovery *discovery, const NullableDatum *names, AttrNumber *found)
{
    /* The named ones come first, so that the usual names pass over them. */
    Discovery rest = {.source = discovery->source};
    for (int i = 0; i < GRID_COLUMNS; i++) {
        const char *name = argument_text_or_null(names[i]);
        found[i] = name && *name ? column_from_argument(discovery, &roles[i], name) : 0;
        rest.taken = bms_add_member(rest.taken, found[i]);
    }
    for (int i = 0; i < GRID_COLUMNS; i++) {
        if (names[i].isnull && roles[i].usual_names)
            found[i] = column_by_usual_name(&rest, &roles[i]);
        if (!found[i] && (i == GRID_X || i == GRID_VALUE))
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("%s has no %s column", discovery->source->label, roles[i].name),
                    errdetail_columns(discovery),
                    errhint("Name one with %s_column.", roles[i].name));
    }
}

static int take_column(Discovery *discovery, GridColumn role, AttrNumber attribute)
{
    /* As categories, the numerics 1 and 1.0 are one grid. */
    bool is_numeric = column_type(discovery, attribute) == NUMERICOID;
    int place = role == GRID_KEY ? take_key_column(discovery, attribute,
                                                   is_numeric ? COLUMN_CATEGORY : COLUMN_TEXT)
                                 : column_take(discovery, &roles[role], COLUMN_REAL, attribute);
    discovery->list.columns[place].is_required = role <= GRID_Y || role == GRID_KEY;
    return place;
}

static RowStream *solve_table(const Call *call)
{
    if (list_length(call->expression->args) != ARGUMENT_COUNT)
        refuse_declaration();
    Source cells =
        source_of_relation(DatumGetObjectId(argument_required(call->arguments[CELLS], "cells")));
    Discovery columns = {.source = &cells};
    AttrNumber found[GRID_COLUMNS];
    find_columns(&columns, call->arguments + FIRST_NAME, found);

    TableParameters asked = {0};
    for (int role = 0; role < GRID_COLUMNS; role++)
        asked.columns[role] = found[role] ? take_column(&columns, role, found[role]) : NO_COLUMN;
    for (int axis = 0; axis < AXES; axis++)
        asked.is_float4[axis] = found[axis] && column_type(&columns, found[axis]) == FLOAT4OID;
    asked.options = grid_options_parse(call->arguments[OPTIONS], found[GRID_SOURCE],
                                       found[GRID_CONDUCTIVITY], &asked.absent);

    JobRequest request = {.function = call->function->name,
                          .algorithm = ALGORITHM_POISSON_TABLE,
                          .parameters = {&asked, sizeof asked},
                          .source = &cells,
                          .columns = &columns.list};
    for (int column = 0; column < SOLVED_COLUMNS; column++)
        shape_add(&request.output, column == SOLVED_GRID ? CELL_TEXT : CELL_NUMBER);
    RowStream *stream = job_run(&request);
    notice_skipped_rows(&stream->summary, found[GRID_KEY] ? "x, y or grid" : "x or y");
    source_close(&cells);
    return stream;
}

static double a_row_for_each_cell(const Call *call, const Source *cells, double rows)
{
    (void)call, (void)cells;
    return rows;
}

DEFINE_ROW_FUNCTION(gpu_poisson, "gpu_poisson", solve_table, a_row_for_each_cell, NULL)

const RowFunction *const poisson_functions[] = {&gpu_poisson_function, NULL};
