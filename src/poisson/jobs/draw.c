/* The job behind gpu_poisson_draw. */
#include "engine/algorithm/algorithm.h"
#include "image/encode.h"
#include "poisson/heat_map.h"
#include "poisson/jobs/accept.h"
#include "poisson/jobs/spread.h"

static JobResult *draw_array(Assignment *assignment)
{
    Input *input = &assignment->inputs[0];
    const ArrayParameters *asked = assignment->parameters;
    const double *cells = check_stored_arrays(input, asked)
                              ? spread_array(input, asked, ARRAY_VALUE, NAN, NULL)
                              : NULL;
    if (!cells)
        return NULL;
    input_release(input);
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    Image picture = {.width = asked->width, .height = asked->height};
    bool painted = heat_map_paint(assignment->host, cells, asked->dimensions == 1, &picture);
    RELEASE(assignment->device, cells);
    return painted ? image_encode_as_result(assignment->host, &picture) : NULL;
}

const Algorithm poisson_draw = {
    .inputs = {{"array", DEVICE_ROWS, .max_rows = UINT32_MAX}},
    .accepts = accepts_heat_map,
    .run = draw_array,
    .gpu_pays_from = ONLY_ON_CPU,
};
