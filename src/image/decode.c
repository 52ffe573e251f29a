#include "image/decode.h"

#include <stdio.h>
#include <string.h>

#include "image/formats.h"
#include "image/readers.h"

static bool read_samples(Raster *raster, const uint8_t *bytes, size_t length)
{
    switch (image_format(bytes, length)) {
    case FORMAT_PNG:
        return read_png(raster, bytes, length);
    case FORMAT_JPEG:
        return read_jpeg(raster, bytes, length);
    case FORMAT_PNM:
        return read_pnm(raster, bytes, length);
    default:
        *raster->error = image_format_error(bytes, length);
        return false;
    }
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
