#include "poisson/jobs/common.h"

#include "engine/algorithm/accept.h"
#include "poisson/parameters.h"

static bool is_spacing(double given)
{
    return given == 0 || is_between(given, LEAST_SPACING, MOST_SPACING);
}

static bool are_valid_options(const GridOptions *options, bool has_source)
{
    const SolverOptions *solver = &options->solver;
    return is_flag(&solver->biharmonic) && is_flag(&solver->is_taut) &&
           is_flag(&options->nodata.is_given) && is_flag(&options->trusts_values) &&
           solver->method < POISSON_METHODS && solver->clamp < CLAMPS &&
           !(solver->biharmonic && (has_source || solver->method != POISSON_MULTIGRID)) &&
           is_between(solver->tolerance, LEAST_TOLERANCE, 1) &&
           is_between(solver->initial, -MOST_INITIAL, MOST_INITIAL) &&
           is_between(solver->tile, 2, MAX_TILE_1D) && solver->overlap % 2 == 0 &&
           solver->overlap < solver->tile && solver->sub_iterations <= MAX_SUB_ITERATIONS &&
           is_spacing(options->dx) && is_spacing(options->dy);
}

bool accepts_grid_table(const JobOrder *order)
{
    TableParameters asked;
    READ_PARAMETERS(asked, order);
    const int32_t *columns = asked.columns;
    bool has_key = columns[GRID_KEY] != NO_COLUMN;
    bool valid = columns[GRID_X] != NO_COLUMN && columns[GRID_VALUE] != NO_COLUMN;
    for (int role = 0; role < GRID_COLUMNS; role++)
        valid &= may_have_column(input_shape(order, 0), columns[role],
                                 role == GRID_KEY ? KEY_CELLS : NUMBER_CELLS);
    /* A dictionary tells that the key is text, so no other column may be. */
    return valid && is_flag(&asked.is_float4[GRID_X]) && is_flag(&asked.is_float4[GRID_Y]) &&
           input_shape(order, 0)->counts[CELL_TEXT] ==
               (has_key && is_text_column(input_shape(order, 0), columns[GRID_KEY])) &&
           is_flag(&asked.is_on_globe) && asked.absent <= ABSENT_SOLVE &&
           are_valid_options(&asked.options, columns[GRID_SOURCE] != NO_COLUMN) &&
           is_result_shape(&order->output, SOLVED_COLUMNS, 1 << SOLVED_GRID);
}

bool accepts_surface(const JobOrder *order)
{
    SurfaceParameters asked;
    READ_PARAMETERS(asked, order);
    bool valid = input_shape(order, 0)->counts[CELL_TEXT] == 0;
    for (int role = 0; role < SURFACE_COLUMNS; role++)
        valid &= has_column(input_shape(order, 0), asked.columns[role], NUMBER_CELLS);
    return valid && is_flag(&asked.nodata.is_given) && is_flag(&asked.trusts_values) &&
           is_flag(&asked.is_on_globe) && is_between(asked.cell, LEAST_SPACING, MOST_SPACING) &&
           is_between(asked.tension, 0, 1) && is_between(asked.tolerance, LEAST_TOLERANCE, 1) &&
           is_result_shape(&order->output, SURFACE_COLUMNS, 0);
}

static bool are_valid_arrays(const JobOrder *order, const ArrayParameters *asked)
{
    uint64_t cells = (uint64_t)asked->width * asked->height;
    bool valid = cells > 0 && cells <= MAX_GRID_CELLS && is_given(asked->layouts[ARRAY_VALUE]);
    for (const ArrayLayout *array = asked->layouts; array < asked->layouts + GRID_ARRAYS; array++)
        valid &= array->bitmap_words > 0 ? array->bitmap_words == divide_up(cells, CELLS_PER_WORD)
                                         : array->elements == 0 || array->elements == cells;
    return valid && is_flag(&asked->options.nodata.is_given) &&
           (asked->dimensions == 2 || (asked->dimensions == 1 && asked->height == 1)) &&
           is_result_shape(input_shape(order, 0), 1, 0) && is_result_shape(&order->output, 1, 0);
}

bool accepts_grid_arrays(const JobOrder *order)
{
    ArrayParameters asked;
    READ_PARAMETERS(asked, order);
    return are_valid_arrays(order, &asked) &&
           are_valid_options(&asked.options, is_given(asked.layouts[ARRAY_SOURCE])) &&
           asked.max_distance >= 0;
}

bool accepts_heat_map(const JobOrder *order)
{
    ArrayParameters asked;
    READ_PARAMETERS(asked, order);
    return are_valid_arrays(order, &asked);
}
