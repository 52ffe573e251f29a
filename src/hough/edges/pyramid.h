/* A picture's gradients at halving resolutions, on a device. */
#pragma once

#include "engine/pass.h"
#include "hough/finders.h"

BEGIN_C_LINKAGE

#define MAX_LEVELS 14

/* A slope of one grey level a pixel. A sharp step of one level peaks at 40. */
#define GRADIENT_UNIT 128

/* Towards the lighter side, after a blur of sigma 1 and Sobel's filter. */
typedef struct __attribute__((aligned(4))) Gradient {
    int16_t x;
    int16_t y;
} Gradient;

/* Pixel i of a level covers 2i and 2i + 1 of the one before. */
typedef struct Field {
    int32_t width;
    int32_t height;
    int32_t floor; /* a gradient shorter than this is noise */
    uint8_t *grey;
    Gradient *gradients;
} Field;

typedef struct Pyramid {
    uint32_t levels;
    Field fields[MAX_LEVELS];
} Pyramid;

/* The standard deviation of a pixel, from a sample of them; and a field's floor for that. */
double image_noise(const Image *image);
int32_t noise_floor(double noise, uint32_t level);

/* Levels before `finest` get no gradients. On the CPU, the first refers to the image's pixels. */
bool pyramid_build(Workspace *device, const Image *image, uint32_t finest, uint32_t levels,
                   Pyramid *pyramid);

PORTABLE int32_t clamp_index(int32_t index, int32_t count)
{
    return LESSER(GREATER(index, 0), count - 1);
}

/* Beyond the picture it is zero. */
PORTABLE Gradient gradient_at(const Field *field, int32_t x, int32_t y)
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

/* Seven taps, to blur and to take the slope. Both devices use them, so that their sums are equal.
 */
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

bool cpu_halve(Workspace *workspace, const Field *from, const Field *to);
bool gpu_halve(Workspace *workspace, const Field *from, const Field *to);
bool cpu_take_gradients(Workspace *workspace, const Field *field);
bool gpu_take_gradients(Workspace *workspace, const Field *field);

END_C_LINKAGE
