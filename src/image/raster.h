/* What the readers of all formats fill in: a file's samples, before they become an Image. */
#pragma once

#include <stddef.h>

#include "engine/workspace.h"
#include "image/image.h"

/* The samples of a pixel, as a reader passes them to raster_store. */
typedef struct Layout {
    bool has_colour;
    bool has_alpha;
    uint32_t white; /* 255, or more for samples of two bytes, the high one first */
} Layout;

#define PLAIN_RGB ((Layout){.has_colour = true, .white = UINT8_MAX})

static inline size_t pixel_bytes(Layout layout)
{
    return (size_t)((layout.has_colour ? 3 : 1) + layout.has_alpha) << (layout.white > UINT8_MAX);
}

/* Returns the place of the next. */
static inline uint8_t *put_sample(uint8_t *to, uint32_t sample, uint32_t white)
{
    if (white > UINT8_MAX)
        *to++ = (uint8_t)(sample >> 8);
    *to++ = (uint8_t)sample;
    return to;
}

typedef struct Raster {
    Workspace *host;
    Error *error;
    uint32_t channels; /* of the result: 1 or 3, or until it is opened 0 for the file's own */
    uint32_t width;
    uint32_t height;
    uint32_t page; /* the one that is wanted, from 1, or 0 if the file must have only one */
    Layout layout;
    int orientation; /* as in EXIF, or 0 */
    uint8_t *tones;
    uint16_t *wide_tones; /* until they are narrowed to `tones` */
    uint8_t *alphas;
    bool keeps_fractions;
    uint8_t *fractions; /* of the grey, which narrowing would otherwise lose */
} Raster;

/* Pixels of one row. In a pass of an interlaced file they are `step` apart. */
typedef struct Run {
    uint32_t y;
    uint32_t x;
    uint32_t step;
    uint32_t count;
} Run;

static inline bool raster_running(const Raster *raster)
{
    return monitor_running(workspace_monitor(raster->host));
}

/* With JPEG's weights, so that a picture is the same grey in every format. */
static inline uint32_t grey_of(uint32_t red, uint32_t green, uint32_t blue)
{
    return (19595 * red + 38470 * green + 7471 * blue + 32768) >> 16;
}

static inline uint32_t number_at(const uint8_t *bytes, int size, bool big_endian)
{
    uint32_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

/* Of samples of up to 16 bits that follow each other without gaps, the high bit first. */
static inline uint32_t packed_sample(const uint8_t *bytes, size_t index, uint32_t bits)
{
    size_t first = index * bits / 8;
    size_t end = (index + 1) * bits;
    return number_at(bytes + first, (int)((end + 7) / 8 - first), true) >> -end % 8 &
           ((1U << bits) - 1);
}

/* Checks the size against the limits, and then allocates. */
bool raster_open(Raster *raster, uint64_t width, uint64_t height, Layout layout);
void raster_store(Raster *raster, Run run, const uint8_t *samples);

/* Where in the stored tones the upright picture starts, and how it steps through them. */
typedef struct Walk {
    uint32_t width;
    uint32_t height;
    ptrdiff_t start;
    ptrdiff_t right;
    ptrdiff_t down;
} Walk;

/* `across` is how many tones a pixel has, or 1 to count in pixels. */
Walk upright_walk(const Raster *raster, ptrdiff_t across);

/* Narrows 16 bits to 8, lays the picture on a background, and turns it upright. */
bool raster_finish(Raster *raster, Image *image);

/* Makes planes of a finished picture, and releases the fractions. */
bool raster_split(Raster *raster, Image *image);

/* These set the error and return false. */
bool raster_damaged(Raster *raster, const char *format_name, const char *problem);
bool raster_truncated(Raster *raster, const char *format_name, size_t length);
bool raster_unsupported(Raster *raster, const char *format_name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool raster_ambiguous(Raster *raster, const char *kind, const char *hint);
bool raster_lacks_page(Raster *raster, uint32_t pages);

/* Each is given a file with its format's signature, and opens and fills the raster. */
bool read_png(Raster *raster, const uint8_t *bytes, size_t length);
bool read_jpeg(Raster *raster, const uint8_t *bytes, size_t length);
bool read_tiff(Raster *raster, const uint8_t *bytes, size_t length);
bool read_bmp(Raster *raster, const uint8_t *bytes, size_t length);
bool read_webp(Raster *raster, const uint8_t *bytes, size_t length);
bool read_pnm(Raster *raster, const uint8_t *bytes, size_t length);

/*
 * EXIF's orientation tag, which says which way up the camera was held: from 1 to 8, or 0 if the
 * data, which starts with a TIFF header, is damaged or does not say.
 */
int exif_orientation(const uint8_t *tiff, size_t length);
