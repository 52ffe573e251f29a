/* Writes PNG. */
#pragma once

#include "engine/workspace.h"
#include "image/image.h"

/* The image has three bytes for a pixel. Returns memory of `host`, or NULL if the job stopped. */
char *image_encode_colour(Workspace *host, const Image *image, size_t *length);

/* The same as a result of engine/stored_rows.h. It releases the pixels. */
void *image_encode_as_result(Workspace *host, const Image *picture);
