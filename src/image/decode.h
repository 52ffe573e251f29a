/* Reads PNG, JPEG, TIFF, BMP, WebP and PNM. Thread-safe. */
#pragma once

#include "image/raster.h"

#define AS_PLANES 0

typedef struct PictureFile {
    const char *bytes;
    size_t length;
    uint32_t page; /* from 1, or 0 if it must have only one */
} PictureFile;

/*
 * The pixels are one allocation of `host`. A failure leaves none, and stops the workspace's monitor
 * with an error that calls the picture `what`. A pixel has 1 channel, grey, or 3: red, green and
 * blue. Or the picture is AS_PLANES, for a search.
 *
 * Unless `alpha` is NULL, the picture is not laid on a background, and `alpha` gets its opacity as
 * a grey picture. That has no pixels if the file has no such channel.
 */
bool image_decode(Workspace *host, const char *what, PictureFile file, int channels, Image *image,
                  Image *alpha);

/* The first half of that: the samples as the file has them. A failure may leave memory behind. */
bool image_read_samples(Raster *raster, const char *what, PictureFile file);
