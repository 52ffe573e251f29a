/*
 * From the bytes of a file to the pixels that a viewer would show. The first bytes choose a reader:
 * libpng, libjpeg, or read_pnm.c. The reader checks the size in the header before it allocates, and
 * stores rows of samples in a Raster. raster_finish.c then does what is the same for all formats.
 *
 * The bytes come from users. So large allocations go through the workspace, where the memory limit
 * counts them; the readers look for a cancel as they go; and they refuse files that would take far
 * more work than their size in pixels explains. A library reports an error by a long jump, so each
 * reader keeps what it must free in a struct of its outermost function.
 */
#include "image/decode.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "image/formats.h"
#include "image/readers.h"

static bool read_samples(Raster *raster, const uint8_t *bytes, size_t length)
{
    if (length >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
        return read_png(raster, bytes, length);
    if (length >= 3 && memcmp(bytes, "\xff\xd8\xff", 3) == 0)
        return read_jpeg(raster, bytes, length);
    if (length >= 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
        (isspace(bytes[2]) || bytes[2] == '#'))
        return read_pnm(raster, bytes, length);
    *raster->error = image_format_error(bytes, length);
    return false;
}

static bool decode(Raster *raster, const char *bytes, size_t length, Image *image)
{
    if (read_samples(raster, (const uint8_t *)bytes, length) && raster_finish(raster, image))
        return true;
    RELEASE(raster->host, raster->tones, raster->wide_tones, raster->alphas);
    *image = (Image){0};
    if (!raster_running(raster))
        *raster->error = monitor_error(workspace_monitor(raster->host));
    return false;
}

bool image_decode(Workspace *host, const char *bytes, size_t length, Image *image, Error *error)
{
    return decode(&(Raster){.host = host, .error = error, .channels = 1}, bytes, length, image);
}

bool image_decode_colour(Workspace *host, const char *bytes, size_t length, Image *image,
                         Error *error)
{
    return decode(&(Raster){.host = host, .error = error, .channels = 3}, bytes, length, image);
}

bool image_fail(Workspace *host, const char *what, const Error *cause)
{
    static const char subject[] = "the picture ";
    Error error = *cause;
    if (strncmp(cause->message, subject, strlen(subject)) == 0)
        snprintf(error.message, sizeof error.message, "the %s %s", what,
                 cause->message + strlen(subject));
    return monitor_fail(workspace_monitor(host), &error);
}
