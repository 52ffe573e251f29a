/*
 * The image pyramid: a picture and its gradients at resolutions that halve from level to level.
 *
 * A search does most of its work on the level where the object is only a few dozen pixels across,
 * and refines on the finer ones. Each level is the one before, filtered by the binomial taps 1 3 3
 * 1 in both directions and sampled at every second pixel. Its gradient is Sobel's filter after a
 * binomial blur of sigma 1. Together they make one separable filter of seven taps.
 *
 * Each level also has a noise floor, from which edge detection takes its thresholds, so that the
 * user has none to tune. The floor follows from the picture's noise, which is estimated from the
 * median second difference over a sample of pixels. Edges cover few pixels, so they hardly move a
 * median.
 *
 * The loops are written for each device, in cpu_pyramid.c and kernels/hough/pyramid.cu. Both use
 * the taps below and only integers, so their results are equal.
 */
#pragma once

#include "engine/pass.h"
#include "hough/finders.h"

BEGIN_C_LINKAGE

#define MAX_LEVELS 14

/* The gradient of a ramp of one grey level per pixel. A sharp step of one level peaks at 40. */
#define GRADIENT_UNIT 128

/* It points towards the lighter side. */
typedef struct __attribute__((aligned(4))) Gradient {
    int16_t x;
    int16_t y;
} Gradient;

/* One level of the pyramid. Its pixel i covers pixels 2i and 2i + 1 of the level before. */
typedef struct GradientField {
    int32_t width;
    int32_t height;
    int32_t floor; /* a gradient shorter than this is noise */
    uint8_t *grey;
    Gradient *gradients;
} GradientField;

typedef struct Pyramid {
    GradientField fields[MAX_LEVELS];
} Pyramid;

/* Estimates the standard deviation of the noise in a pixel, and gives a level's floor for that. */
double image_noise(const Image *image);
int32_t noise_floor(double noise, uint32_t level);

/* Levels finer than `finest` get no gradients. On the CPU, level 0 borrows the image's pixels. */
bool pyramid_build(Workspace *device, const Image *image, uint32_t finest, uint32_t levels,
                   Pyramid *pyramid);

PORTABLE int32_t clamp_index(int32_t index, int32_t count)
{
    return LESSER(GREATER(index, 0), count - 1);
}

/* The gradient is zero outside the picture. */
PORTABLE Gradient gradient_at(const GradientField *field, int32_t x, int32_t y)
{
    Gradient none = {0, 0};
    return (uint32_t)x < (uint32_t)field->width && (uint32_t)y < (uint32_t)field->height
               ? field->gradients[y * field->width + x]
               : none;
}

PORTABLE int32_t gradient_square(Gradient gradient)
{
    return gradient.x * gradient.x + gradient.y * gradient.y;
}

/* The filters, each as a weighted sum of `tap(offset)`. */
#define BLUR_TAPS(tap)                                                                             \
    (tap(-3) + tap(3) + 6 * (tap(-2) + tap(2)) + 15 * (tap(-1) + tap(1)) + 20 * tap(0))
#define SLOPE_TAPS(tap) (tap(3) - tap(-3) + 4 * (tap(2) - tap(-2)) + 5 * (tap(1) - tap(-1)))
#define HALVING_TAPS(tap) (tap(-1) + tap(2) + 3 * (tap(0) + tap(1)))
#define TAP_REACH 3

PORTABLE Gradient gradient_of_sums(int32_t x, int32_t y)
{
    Gradient gradient = {(int16_t)((x + 8) >> 4), (int16_t)((y + 8) >> 4)};
    return gradient;
}

bool cpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to);
bool gpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to);
bool cpu_filter_gradients(Workspace *workspace, const GradientField *field);
bool gpu_filter_gradients(Workspace *workspace, const GradientField *field);

END_C_LINKAGE
