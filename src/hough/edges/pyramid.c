#include "hough/edges/pyramid.h"

#include <stdlib.h>

#include "engine/cpu.h"

/* About 10,000 samples give a quantile to a few percent. */
#define NOISE_SAMPLES_PER_SIDE 96
#define MAX_DIFFERENCE 1023 /* the second difference of the worst noise that 8 bits can show */

/*
 * White noise of deviation 1 has a median second difference of 4.05, and a lower quartile of the
 * sharp slope of 18.5. It gives a gradient's component a deviation of 0.136, or 0.455 if it is
 * sharp.
 */
#define NOISE_PER_DIFFERENCE (0.136 / 4.05)
#define SHARP_NOISE_PER_DIFFERENCE (0.455 / 4.05)
#define SHARP_NOISE_PER_SLOPE (0.455 / 18.5)

#define FLOOR_DECAY 0.55 /* of the noise, from a level to the next */

/* Above the steps that rounding leaves in a smooth ramp: of 8 bits, or of the gradient itself. */
#define MIN_FLOOR (0.75 * GRADIENT_UNIT)
#define MIN_DEEP_FLOOR 3

PYRAMID_PASSES(DEFINE_CPU_PASS)

/* The second difference in x of that in y. It is zero for ramps and for edges along an axis. */
static int second_difference(const uint8_t *pixel, ptrdiff_t width)
{
#define BEND_OF_ROW(i) (pixel[(i)*width - 1] - 2 * pixel[(i)*width] + pixel[(i)*width + 1])
    return BEND_OF_ROW(-1) - 2 * BEND_OF_ROW(0) + BEND_OF_ROW(1);
}

static int sharp_slope(const uint8_t *pixel, ptrdiff_t width)
{
#define SLOPE_OF_ROW(i) (pixel[(i)*width + 1] - pixel[(i)*width - 1])
    return SHARP_BLUR_TAPS(SLOPE_OF_ROW);
}

/* A quantile of the filter's size over a sample of pixels. With fractions, it is in 256ths. */
static int quantile_of(const Image *image, int (*filter)(const uint8_t *, ptrdiff_t), double share,
                       const uint8_t *fractions)
{
    uint32_t counts[MAX_DIFFERENCE + 1] = {0};
    uint32_t samples = 0;
    for (size_t y = 1; y + 1 < image->height; y += image->height / NOISE_SAMPLES_PER_SIDE | 1)
        for (size_t x = 1; x + 1 < image->width; x += image->width / NOISE_SAMPLES_PER_SIDE | 1) {
            size_t pixel = y * image->width + x;
            int value = filter(image->pixels + pixel, image->width);
            if (fractions)
                value = 256 * value + filter(fractions + pixel, image->width);
            counts[LESSER(abs(value), MAX_DIFFERENCE)]++;
            samples++;
        }
    int quantile = 0;
    for (uint32_t below = counts[0]; below < share * samples;)
        below += counts[++quantile];
    return quantile;
}

/*
 * JPEG and a camera's filters take out the finest noise, which the second difference measures, and
 * leave what a sharp gradient sees. So that is measured too, in the quietest of the pixels.
 * Rounding is noise as well, but halving does not lessen it.
 */
void pyramid_set_floors(Pyramid *pyramid, const Image *image, Focus focus)
{
    bool is_deep = image->planes.has_fractions;
    double median = quantile_of(image, second_difference, 0.5, NULL);
    if (is_deep) {
        size_t colours = (size_t)image->width * image->height * colour_planes(image->planes);
        int finer = quantile_of(image, second_difference, 0.5, image->pixels + colours);
        median = finer < MAX_DIFFERENCE ? finer / 256.0 : median;
    }
    double noise = median * (focus == SHARP ? SHARP_NOISE_PER_DIFFERENCE : NOISE_PER_DIFFERENCE);
    if (focus == SHARP && !is_deep)
        noise = fmax(noise, SHARP_NOISE_PER_SLOPE * quantile_of(image, sharp_slope, 0.25, NULL));
    for (int level = 0; level < MAX_LEVELS; level++, noise *= FLOOR_DECAY)
        pyramid->fields[level].floor = (int32_t)fmax(noise * FLOOR_DEVIATIONS * GRADIENT_UNIT,
                                                     is_deep ? MIN_DEEP_FLOOR : MIN_FLOOR);
}

bool pyramid_build(Workspace *device, const Image *image, uint32_t finest, uint32_t levels,
                   Focus focus, Pyramid *pyramid)
{
    *pyramid = (Pyramid){0};
    for (uint32_t level = 0; level < levels; level++) {
        GradientField *field = &pyramid->fields[level];
        field->width = (int32_t)divide_up(image->width, (size_t)1 << level);
        field->height = (int32_t)divide_up(image->height, (size_t)1 << level);
        field->is_sharp = focus == SHARP;
        size_t pixels = (size_t)field->width * field->height;
        size_t bytes = pixels * plane_count(field->planes = image->planes);
        field->grey = level > 0                  ? ALLOCATE(device, uint8_t, bytes)
                      : workspace_is_gpu(device) ? UPLOAD(device, uint8_t, image->pixels, bytes)
                                                 : image->pixels;
        if (!field->grey || (level > 0 && !RUN_PASS(device, halve, field - 1, field)) ||
            (level > 0 && field->planes.has_fractions &&
             !RUN_PASS(device, halve_deep_tones, &(Halving){field[-1], *field}, pixels)))
            return false;
        if (level >= finest && !((field->gradients = ALLOCATE(device, Gradient, pixels)) &&
                                 RUN_PASS(device, filter_gradients, field)))
            return false;
    }
    pyramid_set_floors(pyramid, image, focus); /* while a GPU is still at its filters */
    return true;
}
