#include "hough/edges/pyramid.h"

#include <math.h>
#include <stdlib.h>

#define NOISE_SAMPLES_PER_SIDE 96
#define MOST_RIPPLE 1023

/*
 * The median ripple of white noise is 4.05 sigmas, and each part of its gradient has 0.136. Each
 * halving about halves that. The least floor is over the steps that rounding leaves in a ramp.
 */
#define RIPPLE_PER_SIGMA 4.05
#define FLOOR_PER_SIGMA (2.5 * 0.136 * GRADIENT_UNIT)
#define FLOOR_PER_LEVEL 0.55
#define LEAST_FLOOR (0.75 * GRADIENT_UNIT)

/* The second difference both ways, which neither ramps nor straight edges along an axis have. */
static int ripple_at(const uint8_t *pixel, ptrdiff_t width)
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
    uint32_t counts[MOST_RIPPLE + 1] = {0};
    uint32_t samples = 0;
    for (size_t y = 1; y + 1 < image->height; y += image->height / NOISE_SAMPLES_PER_SIDE | 1)
        for (size_t x = 1; x + 1 < image->width; x += image->width / NOISE_SAMPLES_PER_SIDE | 1) {
            int ripple = ripple_at(image->pixels + y * image->width + x, image->width);
            counts[LESSER(ripple, MOST_RIPPLE)]++;
            samples++;
        }
    int median = 0;
    for (uint32_t below = counts[0]; 2 * below < samples;)
        below += counts[++median];
    return median / RIPPLE_PER_SIGMA;
}

int32_t noise_floor(double noise, uint32_t level)
{
    return (int32_t)fmax(noise * FLOOR_PER_SIGMA * pow(FLOOR_PER_LEVEL, level), LEAST_FLOOR);
}

bool pyramid_build(Workspace *device, const Image *image, uint32_t finest, uint32_t levels,
                   Pyramid *pyramid)
{
    *pyramid = (Pyramid){.levels = levels};
    double noise = image_noise(image);
    for (uint32_t level = 0; level < levels; level++) {
        Field *field = &pyramid->fields[level];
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
        if (!field->gradients || !RUN_PASS(device, take_gradients, field))
            return false;
    }
    return true;
}
