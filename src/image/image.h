/*
 * A decoded picture. For drawing, a pixel is three bytes: red, green and blue. For a search, the
 * picture is planes of a byte a pixel, one after another. The first is the grey, and most pictures
 * from instruments have no other.
 */
#pragma once

#include "common/portable.h"

#define MAX_IMAGE_SIDE 32768
#define MAX_IMAGE_PIXELS ((uint64_t)1 << 27)

/* Enough that a thread's start costs little beside a pass over them. */
#define PIXELS_PER_TASK 65536

/* The planes after the grey, in this order. */
typedef struct Planes {
    bool has_chroma;    /* two: red less grey and blue less grey, as JPEG's Cr and Cb */
    bool has_fractions; /* one: the low byte of a grey of 16 bits */
} Planes;

typedef struct Image {
    uint32_t width;
    uint32_t height;
    uint8_t *pixels;       /* on the host, by row, with no padding */
    bool has_transparency; /* if so, the decoder chose its background */
    Planes planes;
} Image;

/* The grey and any chroma. */
PORTABLE int32_t colour_planes(Planes planes)
{
    return planes.has_chroma ? 3 : 1;
}

PORTABLE int32_t plane_count(Planes planes)
{
    return colour_planes(planes) + planes.has_fractions;
}
