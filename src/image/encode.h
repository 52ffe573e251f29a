/* Writes PNG. */
#pragma once

#include "engine/result.h"
#include "image/image.h"

/*
 * Encodes a picture with three bytes for a pixel, and releases its pixels. Returns the file as a
 * result of engine/result.h, or NULL if the job has stopped.
 */
JobResult *image_encode_as_result(Workspace *host, const Image *picture);
