/*
 * Reads WebP with libwebp. The file is a list of chunks. Walking it here finds the orientation and
 * the frames, and libwebp decodes the pixels, from a little more of the file at each step.
 */
#include <string.h>

#include <webp/decode.h>

#include "image/raster.h"

#define RIFF_HEADER_BYTES 12
#define CHUNK_HEADER_BYTES 8
#define FRAME_HEADER_BYTES 16
#define EXIF_START "Exif\0"

/* A few milliseconds of work on a photograph, after which a cancel is looked for. */
#define BYTES_PER_STEP ((size_t)64 << 10)

/* The value of `format` for a lossy file. */
#define LOSSY 1

typedef struct WebpFile {
    size_t length;
    const uint8_t *picture; /* the whole file, or an animation's frame */
    size_t picture_length;
    size_t frames;
} WebpFile;

static bool scan_chunks(Raster *raster, const uint8_t *bytes, WebpFile *file)
{
    size_t end = CHUNK_HEADER_BYTES + (size_t)number_at(bytes + 4, 4, false);
    if (end > file->length)
        return raster_truncated(raster, "WebP", file->length);
    for (size_t at = RIFF_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= end;) {
        const uint8_t *content = bytes + at + CHUNK_HEADER_BYTES;
        size_t size = number_at(bytes + at + 4, 4, false);
        if (size > end - at - CHUNK_HEADER_BYTES)
            return raster_damaged(raster, "WebP", "a chunk runs past its end");
        if (memcmp(bytes + at, "EXIF", 4) == 0) {
            /* Some writers keep the prefix that the data has in a JPEG file. */
            size_t skip = sizeof EXIF_START;
            skip = size > skip && memcmp(content, EXIF_START, skip) == 0 ? skip : 0;
            raster->orientation = exif_orientation(content + skip, size - skip);
        } else if (memcmp(bytes + at, "ANMF", 4) == 0 && size > FRAME_HEADER_BYTES) {
            file->picture = content + FRAME_HEADER_BYTES;
            file->picture_length = size - FRAME_HEADER_BYTES;
            file->frames++;
        }
        if (file->frames > 1)
            return raster_ambiguous(raster, "WebP file of several frames",
                                    "Save each of its frames as a file of its own.");
        if (!raster_running(raster))
            return false;
        at += CHUNK_HEADER_BYTES + size + size % 2;
    }
    return true;
}

static bool check_status(Raster *raster, VP8StatusCode status)
{
    if (status == VP8_STATUS_OK)
        return true;
    if (status == VP8_STATUS_OUT_OF_MEMORY) {
        monitor_fail_for_memory(workspace_monitor(raster->host));
        return false;
    }
    bool is_short = status == VP8_STATUS_SUSPENDED || status == VP8_STATUS_NOT_ENOUGH_DATA;
    return raster_damaged(raster, "WebP",
                          is_short ? "its data ends before its pixels" : "its data is invalid");
}

static bool decode_pixels(Raster *raster, const WebpFile *file, uint8_t *pixels, size_t row_bytes)
{
    WebPIDecoder *decoder = WebPINewRGB(raster->layout.has_alpha ? MODE_RGBA : MODE_RGB, pixels,
                                        row_bytes * raster->height, (int)row_bytes);
    VP8StatusCode status = decoder ? VP8_STATUS_SUSPENDED : VP8_STATUS_OUT_OF_MEMORY;
    size_t given = 0;
    while (status == VP8_STATUS_SUSPENDED && given < file->picture_length &&
           raster_running(raster)) {
        given = LESSER(given + BYTES_PER_STEP, file->picture_length);
        status = WebPIUpdate(decoder, file->picture, given);
    }
    WebPIDelete(decoder);
    if (!check_status(raster, status))
        return false;
    for (uint32_t y = 0; y < raster->height && raster_running(raster); y++)
        raster_store(raster, (Run){.y = y, .step = 1, .count = raster->width},
                     pixels + y * row_bytes);
    return raster_running(raster);
}

bool read_webp(Raster *raster, const uint8_t *bytes, size_t length)
{
    WebpFile file = {.length = length, .picture = bytes, .picture_length = length};
    WebPBitstreamFeatures features;
    if (!scan_chunks(raster, bytes, &file) ||
        !check_status(raster, WebPGetFeatures(file.picture, file.picture_length, &features)) ||
        !raster_open(raster, features.width, features.height,
                     (Layout){true, features.has_alpha, UINT8_MAX}))
        return false;
    size_t row_bytes = (size_t)raster->width * (features.has_alpha ? 4 : 3);
    uint8_t *pixels = ALLOCATE(raster->host, uint8_t, row_bytes * raster->height);
    /*
     * libwebp takes no allocator. It holds four bytes for each pixel of lossless data, which a
     * lossy file's alpha is too, and one more for that alpha. This block, which is never touched,
     * stands for them under the memory limit.
     */
    size_t own_bytes = features.format != LOSSY ? 4 : features.has_alpha ? 5 : 0;
    void *reserve =
        workspace_allocate(raster->host, own_bytes * raster->width * raster->height + 1);
    bool done = reserve && decode_pixels(raster, &file, pixels, row_bytes);
    RELEASE(raster->host, pixels, reserve);
    return done;
}
