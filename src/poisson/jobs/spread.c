/* From the arrays that a backend sends, as PostgreSQL stores them, to a grid. */
#include "poisson/jobs/common.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/cpu.h"
#include "poisson/jobs/spread_steps.h"
#include "poisson/report.h"

SPREAD_PASSES(DEFINE_CPU_PASS)

static uint64_t words_before(const ArrayParameters *asked, GridArray array)
{
    uint64_t words = 0;
    for (GridArray earlier = 0; earlier < array; earlier++)
        words += (uint64_t)asked->layouts[earlier].bitmap_words + asked->layouts[earlier].elements;
    return words;
}

bool check_stored_arrays(const Input *input, const ArrayParameters *asked)
{
    bool is_valid = input->rows == words_before(asked, GRID_ARRAYS);
    for (size_t i = 0; i < input->chunk_count; i++)
        is_valid &= input->chunks[i].first_row == i * input->chunks[0].rows &&
                    input->chunks[i].rows <= input->chunks[0].rows;
    return is_valid ||
           monitor_refuse(workspace_monitor(input->workspace), SQLSTATE_PROTOCOL_VIOLATION, "",
                          "the arrays of a grid have the wrong length");
}

double *spread_array(const Input *input, const ArrayParameters *asked, GridArray array,
                     double for_null, uint8_t *roles)
{
    Workspace *device = input->workspace;
    size_t cells = (size_t)asked->width * asked->height;
    uint32_t words = asked->layouts[array].bitmap_words;
    Spread spread = {.chunks = input->device_chunks,
                     .words_per_chunk = input->chunks[0].rows,
                     .first_word = words_before(asked, array),
                     .layout = asked->layouts[array],
                     .elements_through = ALLOCATE(device, uint32_t, words),
                     .for_null = for_null,
                     .nodata = array == ARRAY_VALUE ? asked->options.nodata : (NoData){0},
                     .cells = ALLOCATE(device, double, cells),
                     .roles = roles};
    if (!spread.elements_through || !spread.cells)
        return NULL;
    uint32_t elements;
    if (words > 0 && !(RUN_PASS(device, count_elements, &spread, words) &&
                       workspace_accumulate(device, spread.elements_through, words, &elements)))
        return NULL;
    bool done = RUN_PASS(device, spread_cell, &spread, cells);
    RELEASE(device, spread.elements_through);
    return done ? spread.cells : NULL;
}

static PlaceName name_cell(const void *context, uint64_t index)
{
    const ArrayParameters *asked = context;
    int64_t x = asked->first_x + (int64_t)(index % asked->width);
    int64_t y = asked->first_y + (int64_t)(index / asked->width);
    PlaceName name;
    if (asked->dimensions == 1)
        snprintf(name.text, sizeof name.text, "cell [%" PRId64 "]", x);
    else
        snprintf(name.text, sizeof name.text, "cell [%" PRId64 "][%" PRId64 "]", y, x);
    return name;
}

static PlaceName name_grid(const void *context, uint32_t grid)
{
    (void)context, (void)grid;
    return (PlaceName){"the grid"};
}

static bool refuse_null_conductivity(Assignment *assignment, const Input *input, uint8_t *roles)
{
    const ArrayParameters *asked = assignment->parameters;
    size_t cells = (size_t)asked->width * asked->height;
    if (!spread_array(input, asked, ARRAY_CONDUCTIVITY, 0, roles))
        return false;
    const uint8_t *known = DOWNLOAD(assignment->device, assignment->host, uint8_t, roles, cells);
    if (!known)
        return false;
    size_t cell = 0;
    while (cell + 1 < cells && known[cell] == ROLE_FIXED)
        cell++;
    return monitor_refuse(workspace_monitor(assignment->host), SQLSTATE_NULL_VALUE,
                          NULL_CONDUCTIVITY_HINT, "the conductivity of %s is NULL",
                          name_cell(asked, cell).text);
}

static bool spread_arrays(Assignment *assignment, const Input *input, Grids *grids)
{
    const ArrayParameters *asked = assignment->parameters;
    size_t cells = (size_t)asked->width * asked->height;
    if (!check_stored_arrays(input, asked) ||
        !(grids->roles = ALLOCATE(assignment->device, uint8_t, cells)))
        return false;
    if (is_given(asked->layouts[ARRAY_CONDUCTIVITY])) {
        if (asked->layouts[ARRAY_CONDUCTIVITY].elements < cells)
            return refuse_null_conductivity(assignment, input, grids->roles);
        if (!(grids->conductivity = spread_array(input, asked, ARRAY_CONDUCTIVITY, 0, NULL)))
            return false;
    }
    if (is_given(asked->layouts[ARRAY_SOURCE]) &&
        !(grids->source = spread_array(input, asked, ARRAY_SOURCE, 0, NULL)))
        return false;
    grids->value = spread_array(input, asked, ARRAY_VALUE, 0, grids->roles);
    return grids->value != NULL;
}

bool spread_grid(Assignment *assignment, Grids *grids)
{
    Input *input = &assignment->inputs[0];
    const ArrayParameters *asked = assignment->parameters;
    const GridOptions *options = &asked->options;
    *grids =
        (Grids){.count = 1,
                .width = asked->width,
                .height = asked->height,
                .spacings = CREATE(assignment->host, Spacing, options->dx > 0 ? options->dx : 1,
                                   options->dy > 0 ? options->dy : 1),
                .name_cell = name_cell,
                .name_grid = name_grid,
                .context = asked,
                .may_have_marks = !options->trusts_values,
                .has_declared_mark = options->nodata.is_given};
    if (!grids->spacings || !spread_arrays(assignment, input, grids))
        return false;
    input_release(input);
    return workspace_finish(assignment->device);
}
