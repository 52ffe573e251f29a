/*
 * The image pyramid: a picture and its gradients at resolutions that halve from level to level.
 *
 * A search does most of its work on the level where the object is only a few dozen pixels across,
 * and refines on the finer ones. Each level is the one before, filtered by the binomial taps 1 3 3
 * 1 in both directions and sampled at every second pixel. Its gradient is Sobel's filter after a
 * binomial blur of sigma 1. Together they make one separable filter of seven taps.
 *
 * A picture may have several planes (image/image.h). The fractions of 16-bit tones add to the
 * grey's gradient, so a dim object keeps its edges beside a far brighter one. Where a plane of
 * chroma changes much faster than the grey, its gradient is taken instead, so two colours of one
 * brightness have an edge between them.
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
#include "hough/search.h"

BEGIN_C_LINKAGE

#define MAX_LEVELS 14 /* the largest picture is then 4 pixels a side */

/* The gradient of a ramp of one grey level per pixel. A sharp step of one level peaks at 40. */
#define GRADIENT_UNIT 128

/* A level's floor, in deviations of its noise, which passes it at 4% of the pixels. */
#define FLOOR_DEVIATIONS 2.5F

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
    uint8_t *grey; /* and after it the other planes */
    Gradient *gradients;
    Planes planes;
    bool is_sharp;
} GradientField;

typedef struct Pyramid {
    GradientField fields[MAX_LEVELS];
} Pyramid;

/*
 * A sharp gradient has no blur before it, and shows detail of a pixel or two, such as the gaps
 * between small discs that touch. What is too noisy for that shows on a coarser level.
 */
typedef enum Focus { SMOOTH, SHARP } Focus;

/* Levels finer than `finest` get no gradients. On the CPU, level 0 borrows the image's pixels. */
bool pyramid_build(Workspace *device, const Image *image, uint32_t finest, uint32_t levels,
                   Focus focus, Pyramid *pyramid);

/* Gives every level the floor that the noise of this image calls for. pyramid_build does so too. */
void pyramid_set_floors(Pyramid *pyramid, const Image *image, Focus focus);

PORTABLE int32_t clamp_index(int32_t index, int32_t count)
{
    return CLAMP(index, 0, count - 1);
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

/*
 * The filters, each as a weighted sum of `tap(offset)`. The sharp blur lies between Sobel's and
 * Scharr's, so that a gradient's direction is true at any angle.
 */
#define SHARP_BLUR_TAPS(tap) (14 * (tap(-1) + tap(1)) + 36 * tap(0))
#define BLUR_TAPS(is_sharp, tap)                                                                   \
    ((is_sharp)                                                                                    \
         ? SHARP_BLUR_TAPS(tap)                                                                    \
         : tap(-3) + tap(3) + 6 * (tap(-2) + tap(2)) + 15 * (tap(-1) + tap(1)) + 20 * tap(0))
#define SLOPE_TAPS(is_sharp, tap)                                                                  \
    ((is_sharp) ? 16 * (tap(1) - tap(-1))                                                          \
                : tap(3) - tap(-3) + 4 * (tap(2) - tap(-2)) + 5 * (tap(1) - tap(-1)))
#define HALVING_TAPS(tap) (tap(-1) + tap(2) + 3 * (tap(0) + tap(1)))
#define TAP_REACH 3 /* the farthest of those offsets */

PORTABLE Gradient gradient_of_sums(int32_t x, int32_t y)
{
    Gradient gradient = {(int16_t)((x + 8) >> 4), (int16_t)((y + 8) >> 4)};
    return gradient;
}

PORTABLE uint8_t *plane_of(const GradientField *field, int32_t plane)
{
    return field->grey + (size_t)plane * field->width * field->height;
}

/*
 * Chroma counts half, since cameras and JPEG keep it less exactly than the grey. Its gradient is
 * turned to the lighter side, unless the grey changes by under an eighth as much: then noise would
 * decide, so the redder or bluer side counts as the lighter.
 */
PORTABLE Gradient with_chroma(Gradient so_far, Gradient chroma)
{
    int32_t x = chroma.x / 2;
    int32_t y = chroma.y / 2;
    int32_t square = x * x + y * y;
    int32_t sign = so_far.x * x + so_far.y * y + square / 4 < 0 ? -1 : 1;
    bool is_longer = square > gradient_square(so_far);
    Gradient longer = {(int16_t)(is_longer ? sign * x : so_far.x),
                       (int16_t)(is_longer ? sign * y : so_far.y)};
    return longer;
}

/* The planes' gradients are merged in this order: the grey, any fractions, and then any chroma. */
PORTABLE int32_t plane_in_turn(Planes planes, int32_t turn)
{
    return turn == 1 && planes.has_fractions ? colour_planes(planes)
                                             : turn - (turn > 0 && planes.has_fractions);
}

PORTABLE Gradient with_plane(Planes planes, int32_t plane, Gradient so_far, Gradient more)
{
    Gradient with_fractions = {(int16_t)(so_far.x + ((more.x + 128) >> 8)),
                               (int16_t)(so_far.y + ((more.y + 128) >> 8))};
    return plane == 0                       ? more
           : plane == colour_planes(planes) ? with_fractions
                                            : with_chroma(so_far, more);
}

/* The grey and its fractions are halved again as one number, since each carries into the other. */
typedef struct Halving {
    GradientField from;
    GradientField to;
} Halving;

PORTABLE int32_t deep_tone(const GradientField *field, int32_t x, int32_t y)
{
    int32_t pixel = clamp_index(y, field->height) * field->width + clamp_index(x, field->width);
    return field->grey[pixel] << 8 | plane_of(field, colour_planes(field->planes))[pixel];
}

PORTABLE int32_t halved_row(const GradientField *field, int32_t x, int32_t y)
{
#define DEEP_TONE(i) deep_tone(field, x + (i), y)
    return HALVING_TAPS(DEEP_TONE);
}

PORTABLE void halve_deep_tones(const Halving *halving, size_t pixel)
{
    const GradientField *to = &halving->to;
    int32_t x = (int32_t)pixel % to->width;
    int32_t y = (int32_t)pixel / to->width;
#define HALVED_ROW(i) halved_row(&halving->from, 2 * x, 2 * y + (i))
    int32_t tone = (HALVING_TAPS(HALVED_ROW) + 32) >> 6;
    to->grey[pixel] = (uint8_t)(tone >> 8);
    plane_of(to, colour_planes(to->planes))[pixel] = (uint8_t)tone;
}

#define PYRAMID_PASSES(PASS) PASS(INDEX, halve_deep_tones, Halving)
PYRAMID_PASSES(DECLARE_PASS)

/* Halves the grey and any chroma. */
bool cpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to);
bool gpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to);
bool cpu_filter_gradients(Workspace *workspace, const GradientField *field);
bool gpu_filter_gradients(Workspace *workspace, const GradientField *field);

END_C_LINKAGE
