/*
 * The job behind gpu_poisson_draw. It paints numbers from dark for the least to light for the
 * greatest, and those not finite grey.
 */
#include <math.h>
#include <string.h>

#include "common/atomics.h"
#include "engine/algorithm/algorithm.h"
#include "engine/cpu.h"
#include "image/encode.h"
#include "poisson/jobs/common.h"

#define SHADES 256
#define STRIP_HEIGHT 16
#define GREY 128

typedef struct Colour {
    uint8_t channels[3];
} Colour;

typedef struct Painting {
    const double *cells;
    double *least;
    double *negated_most;
    const Colour *palette;
    Colour *pixels;
} Painting;

static uint8_t encode_srgb(double light)
{
    double level = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
    return (uint8_t)lround(255 * fmin(fmax(level, 0), 1));
}

/* A spiral through Oklab, from indigo by red to yellow, along which lightness rises evenly. */
static Colour shade_at(double share)
{
    double lightness = 0.24 + 0.72 * share;
    double chroma = 0.1 + 0.07 * sin(M_PI * share);
    double hue = (280 + 185 * share) * (M_PI / 180);
    double a = chroma * cos(hue);
    double b = chroma * sin(hue);
    double l = pow(lightness + 0.3963378 * a + 0.2158038 * b, 3);
    double m = pow(lightness - 0.1055613 * a - 0.0638542 * b, 3);
    double s = pow(lightness - 0.0894842 * a - 1.2914855 * b, 3);
    return (Colour){{encode_srgb(4.0767417 * l - 3.3077116 * m + 0.2309699 * s),
                     encode_srgb(-1.2684380 * l + 2.6097574 * m - 0.3413194 * s),
                     encode_srgb(-0.0041961 * l - 0.7034186 * m + 1.7076147 * s)}};
}

static void find_range(const Painting *painting, Span span)
{
    double least = INFINITY;
    double most = -INFINITY;
    FOR_EACH_IN_SPAN (i, span)
        if (isfinite(painting->cells[i])) {
            least = LESSER(least, painting->cells[i]);
            most = GREATER(most, painting->cells[i]);
        }
    atomic_lower(painting->least, least + 0.0);
    atomic_lower(painting->negated_most, 0.0 - most);
}
DEFINE_HOST_PASS(SPAN, find_range, Painting, CPU_GRAIN)

static void paint_cells(const Painting *painting, Span span)
{
    /* The range of finite numbers may itself be infinite. */
    double scale = isfinite(*painting->negated_most + *painting->least) ? 1 : 0.5;
    double least = *painting->least * scale;
    double range = -*painting->negated_most * scale - least;
    FOR_EACH_IN_SPAN (i, span) {
        double cell = painting->cells[i];
        double share = range > 0 ? (cell * scale - least) / range : 0.5;
        painting->pixels[i] = isfinite(cell) ? painting->palette[lrint(share * (SHADES - 1))]
                                             : (Colour){{GREY, GREY, GREY}};
    }
}
DEFINE_HOST_PASS(SPAN, paint_cells, Painting, CPU_GRAIN)

/* `picture` comes with the size of the cells. A strip's one row is repeated, so that it shows. */
static bool heat_map_paint(Workspace *host, const double *cells, bool as_strip, Image *picture)
{
    Colour palette[SHADES];
    for (int shade = 0; shade < SHADES; shade++)
        palette[shade] = shade_at(shade / (SHADES - 1.0));
    size_t count = (size_t)picture->width * picture->height;
    uint32_t copies = as_strip ? STRIP_HEIGHT : 1;
    double least = INFINITY;
    double negated_most = INFINITY;
    Painting painting = {cells, &least, &negated_most, palette,
                         ALLOCATE(host, Colour, count * copies)};
    if (!painting.pixels || !cpu_find_range(host, &painting, count) ||
        !cpu_paint_cells(host, &painting, count))
        return false;
    for (uint32_t copy = 1; copy < copies; copy++)
        memcpy(painting.pixels + copy * count, painting.pixels, count * sizeof(Colour));
    picture->height *= copies;
    picture->pixels = (uint8_t *)painting.pixels;
    return true;
}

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
    return painted ? image_encode_as_result(assignment->host, &picture, PLAIN_RGB) : NULL;
}

const Algorithm poisson_draw = {
    .inputs = {{"array", DEVICE_ROWS, .max_rows = UINT32_MAX}},
    .accepts = accepts_heat_map,
    .run = draw_array,
    .gpu_pays_from = ONLY_ON_CPU,
};
