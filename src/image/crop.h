/* Cuts a box out of the upright picture. One that is not wholly within it stops the job. */
#pragma once

#include "engine/result.h"
#include "image/box.h"
#include "image/decode.h"

/* Leaves only the box in a grey picture, which keeps its memory. */
bool image_keep_region(Workspace *host, Image *image, PixelBox region);

/* Returns a PNG with the file's colour, alpha and depth, or NULL if the job has stopped. */
JobResult *image_crop_as_result(Workspace *host, PictureFile file, PixelBox box);
