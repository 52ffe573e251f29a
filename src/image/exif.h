/* Reads EXIF's orientation tag, which says which way up the camera was held. */
#pragma once

#include "common/portable.h"

/* From 1 to 8, or 0 if the data, which starts with a TIFF header, is damaged or does not say. */
int exif_orientation(const uint8_t *tiff, size_t length);
