/* A rectangle of a picture's pixels. */
#pragma once

#include "common/portable.h"

/* As a user gives it, so it may lie anywhere. */
typedef struct PixelBox {
    int32_t x; /* of its top left pixel */
    int32_t y;
    int32_t width;
    int32_t height;
} PixelBox;
