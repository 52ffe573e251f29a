/* Each is given a file with its format's signature, and opens and fills the raster. */
#pragma once

#include "image/raster.h"

bool read_png(Raster *raster, const uint8_t *bytes, size_t length);
bool read_jpeg(Raster *raster, const uint8_t *bytes, size_t length);
bool read_pnm(Raster *raster, const uint8_t *bytes, size_t length);
