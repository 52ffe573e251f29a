/* Reads PNG, JPEG, TIFF, BMP, WebP and PNM. Thread-safe. */
#pragma once

#include "engine/workspace.h"
#include "image/image.h"

/*
 * The pixels are one allocation of `host`, and a failure leaves none. On failure `error` says why.
 * If monitor_running still holds, the picture is at fault and the job may go on to the next;
 * otherwise memory ran out or the job was canceled. A pixel has 1 channel, grey, or 3: red, green
 * and blue.
 */
bool image_decode(Workspace *host, const char *bytes, size_t length, int channels, Image *image,
                  Error *error);

/* Stops the job with a decoder's error, which calls the picture `what`. Always returns false. */
bool image_fail(Workspace *host, const char *what, const Error *cause);
