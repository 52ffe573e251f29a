#include "hough/edges/pyramid.h"

#include <math.h>
#include <stdlib.h>

#define NOISE_SAMPLES_PER_SIDE 96
#define MAX_DIFFERENCE 1023

/*
 * For white noise, the median second difference is 4.05 sigmas, and each component of the gradient
 * has a deviation of 0.136 sigmas. The floor is 2.5 such deviations, and each level about halves
 * them. The minimum floor is above the steps that rounding leaves in a smooth ramp.
 */
#define MEDIAN_DIFFERENCE_PER_SIGMA 4.05
#define FLOOR_PER_SIGMA (2.5 * 0.136 * GRADIENT_UNIT)
#define FLOOR_DECAY 0.55
#define MIN_FLOOR (0.75 * GRADIENT_UNIT)

/* The second difference in x of that in y. It is zero for ramps and for edges along an axis. */
static int second_difference(const uint8_t *pixel, ptrdiff_t width)
{
    int rows[3];
    for (int row = 0; row < 3; row++) {
        const uint8_t *middle = pixel + (row - 1) * width;
        rows[row] = middle[-1] - 2 * middle[0] + middle[1];
    }
    return abs(rows[0] - 2 * rows[1] + rows[2]);
}

double image_noise(const Image *image)
{
    uint32_t counts[MAX_DIFFERENCE + 1] = {0};
    uint32_t samples = 0;
    for (size_t y = 1; y + 1 < image->height; y += image->height / NOISE_SAMPLES_PER_SIDE | 1)
        for (size_t x = 1; x + 1 < image->width; x += image->width / NOISE_SAMPLES_PER_SIDE | 1) {
            int difference = second_difference(image->pixels + y * image->width + x, image->width);
            counts[LESSER(difference, MAX_DIFFERENCE)]++;
            samples++;
        }
    int median = 0;
    for (uint32_t below = counts[0]; 2 * below < samples;)
        below += counts[++median];
    return median / MEDIAN_DIFFERENCE_PER_SIGMA;
}

int32_t noise_floor(double noise, uint32_t level)
{
    return (int32_t)fmax(noise * FLOOR_PER_SIGMA * pow(FLOOR_DECAY, level), MIN_FLOOR);
}

bool pyramid_build(Workspace *device, const Image *image, uint32_t finest, uint32_t levels,
                   Pyramid *pyramid)
{
    *pyramid = (Pyramid){0};
    double noise = image_noise(image);
    for (uint32_t level = 0; level < levels; level++) {
        GradientField *field = &pyramid->fields[level];
        field->width = (int32_t)divide_up(image->width, (size_t)1 << level);
        field->height = (int32_t)divide_up(image->height, (size_t)1 << level);
        field->floor = noise_floor(noise, level);
        size_t pixels = (size_t)field->width * field->height;
        field->grey = level > 0                  ? ALLOCATE(device, uint8_t, pixels)
                      : workspace_is_gpu(device) ? UPLOAD(device, uint8_t, image->pixels, pixels)
                                                 : image->pixels;
        if (!field->grey || (level > 0 && !RUN_PASS(device, halve, field - 1, field)))
            return false;
        if (level < finest)
            continue;
        field->gradients = ALLOCATE(device, Gradient, pixels);
        if (!field->gradients || !RUN_PASS(device, filter_gradients, field))
            return false;
    }
    return true;
}
