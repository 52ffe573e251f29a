/* Decodes a large sequential JPEG's luma on many threads. */
#pragma once

#include "image/jpeg_scan.h"
#include "image/raster.h"

/*
 * `jpeg` has started on the file `bytes`, and is left as it is. False if the file does not suit or
 * has anything wrong with it. The caller then reads it from the top, and finds out what.
 */
bool jpeg_read_in_bands(Raster *raster, j_decompress_ptr jpeg, const uint8_t *bytes);
