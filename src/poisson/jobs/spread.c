#include "poisson/jobs/common.h"

#include "engine/cpu.h"
#include "poisson/jobs/spread_steps.h"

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
