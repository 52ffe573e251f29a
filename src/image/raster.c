#include "image/raster.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool raster_damaged(Raster *raster, const char *format_name, const char *problem)
{
    *raster->error = error_make(SQLSTATE_INVALID_BYTES, "the picture is a damaged %s file: %s",
                                format_name, problem);
    error_hint(raster->error, "Check that it was loaded as binary, and that a viewer opens it.");
    return false;
}

bool raster_truncated(Raster *raster, const char *format_name, size_t length)
{
    *raster->error = error_make(SQLSTATE_INVALID_BYTES,
                                "the picture is a truncated %s file: it stops after %zu bytes",
                                format_name, length);
    error_hint(raster->error, "Load the whole file again.");
    return false;
}

bool raster_unsupported(Raster *raster, const char *format_name, const char *format, ...)
{
    char kind[sizeof raster->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(kind, sizeof kind, format, arguments);
    va_end(arguments);
    *raster->error =
        error_make(SQLSTATE_NOT_SUPPORTED,
                   "the picture is a kind of %s file that is not supported: %s", format_name, kind);
    error_hint(raster->error, "Convert it to PNG.");
    return false;
}

bool raster_ambiguous(Raster *raster, const char *kind, const char *hint)
{
    *raster->error = error_make(SQLSTATE_NOT_SUPPORTED, "the picture is a %s", kind);
    error_hint(raster->error, "%s", hint);
    return false;
}

bool raster_lacks_page(Raster *raster, uint32_t pages)
{
    *raster->error = error_make(SQLSTATE_INVALID_VALUE,
                                "the picture has no page %u: its last is %u", raster->page, pages);
    error_hint(raster->error, "Pages count from 1, and only a TIFF file has more than one.");
    return false;
}

static bool check_size(uint64_t width, uint64_t height, Error *error)
{
    if (width == 0 || height == 0) {
        *error =
            error_make(SQLSTATE_INVALID_BYTES,
                       "the picture has no pixels: it is %" PRIu64 " x %" PRIu64, width, height);
        error_hint(error, "Pass a picture of at least one pixel.");
        return false;
    }
    if (width <= MAX_IMAGE_SIDE && height <= MAX_IMAGE_SIDE && width * height <= MAX_IMAGE_PIXELS)
        return true;
    *error = error_make(SQLSTATE_LIMIT_EXCEEDED,
                        "the picture is too large: it is %" PRIu64 " x %" PRIu64 " pixels", width,
                        height);
    error_hint(error, "Shrink it or cut it up, to at most %d pixels a side and %" PRIu64 " in all.",
               MAX_IMAGE_SIDE, MAX_IMAGE_PIXELS);
    return false;
}

bool raster_open(Raster *raster, uint64_t width, uint64_t height, Layout layout)
{
    if (!check_size(width, height, raster->error))
        return false;
    raster->width = (uint32_t)width;
    raster->height = (uint32_t)height;
    raster->layout = layout;
    if (raster->channels == 0)
        raster->channels = layout.has_colour ? 3 : 1;
    size_t pixels = width * height;
    if (layout.white > UINT8_MAX)
        raster->wide_tones = ALLOCATE(raster->host, uint16_t, pixels * raster->channels);
    if (layout.has_alpha)
        raster->alphas = ALLOCATE(raster->host, uint8_t, pixels);
    raster->tones = ALLOCATE(raster->host, uint8_t, pixels * raster->channels);
    return raster->tones != NULL; /* no allocation succeeds after one has failed */
}

static uint32_t wide_sample(const uint8_t *samples, size_t index)
{
    return (uint32_t)samples[2 * index] << 8 | samples[2 * index + 1];
}

static void store_wide(Raster *raster, size_t first, Run run, const uint8_t *samples)
{
    Layout layout = raster->layout;
    size_t size = (layout.has_colour ? 3 : 1) + layout.has_alpha;
    for (size_t i = 0; i < run.count; i++) {
        size_t pixel = first + i * run.step;
        uint32_t colour[3];
        for (size_t c = 0; c < 3; c++)
            colour[c] = wide_sample(samples, i * size + (layout.has_colour ? c : 0));
        if (raster->channels == 1)
            raster->wide_tones[pixel] = (uint16_t)grey_of(colour[0], colour[1], colour[2]);
        else
            for (size_t c = 0; c < 3; c++)
                raster->wide_tones[3 * pixel + c] = (uint16_t)colour[c];
        if (layout.has_alpha)
            raster->alphas[pixel] =
                (uint8_t)((wide_sample(samples, (i + 1) * size - 1) + 128) / 257);
    }
}

static void copy_bytes(uint8_t *restrict to, size_t to_step, const uint8_t *restrict from,
                       size_t from_step, size_t count)
{
    if (to_step == 1 && from_step == 1)
        memcpy(to, from, count);
    else
        for (size_t i = 0; i < count; i++)
            to[i * to_step] = from[i * from_step];
}

void raster_store(Raster *raster, Run run, const uint8_t *samples)
{
    size_t first = (size_t)run.y * raster->width + run.x;
    if (raster->wide_tones) {
        store_wide(raster, first, run, samples);
        return;
    }
    Layout layout = raster->layout;
    size_t size = (layout.has_colour ? 3 : 1) + layout.has_alpha;
    size_t channels = raster->channels;
    uint8_t *tones = raster->tones + first * channels;
    if (layout.has_colour && channels == 1)
        for (size_t i = 0; i < run.count; i++)
            tones[i * run.step] =
                (uint8_t)grey_of(samples[i * size], samples[i * size + 1], samples[i * size + 2]);
    else
        for (size_t c = 0; c < channels; c++)
            copy_bytes(tones + c, run.step * channels, samples + (layout.has_colour ? c : 0), size,
                       run.count);
    if (layout.has_alpha)
        copy_bytes(raster->alphas + first, run.step, samples + size - 1, size, run.count);
}
