/* Each opens the raster and fills it from a file that starts as its format should. */
#pragma once

#include "image/raster.h"

bool read_png(Raster *raster, const uint8_t *bytes, size_t length);
bool read_jpeg(Raster *raster, const uint8_t *bytes, size_t length);
bool read_pnm(Raster *raster, const uint8_t *bytes, size_t length);
