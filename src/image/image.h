/* A decoded picture, with a byte for each pixel, or three if it was asked for in colour. */
#pragma once

#include "common/portable.h"

#define MAX_IMAGE_SIDE 32768
#define MAX_IMAGE_PIXELS ((uint64_t)1 << 27)

typedef struct Image {
    uint32_t width;
    uint32_t height;
    uint8_t *pixels;       /* on the host, by row, with no padding */
    bool has_transparency; /* if so, the decoder chose its background */
} Image;
