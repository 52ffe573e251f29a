/* Writes PNG. */
#pragma once

#include "engine/result.h"
#include "image/raster.h"

/*
 * Encodes a picture whose pixels have that layout, and releases its pixels. Returns the file as a
 * result of engine/result.h, or NULL if the job has stopped.
 */
JobResult *image_encode_as_result(Workspace *host, const Image *picture, Layout layout);
