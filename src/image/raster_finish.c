/*
 * The steps after a file's samples are read, each of which most pictures skip:
 *
 * 1. Samples of more than 8 bits are narrowed to 8, and stretched if they use little of their
 *    range. For a search, the low byte of the grey is kept beside them.
 * 2. A picture with transparency is composited on black or white, whichever shows its outline.
 * 3. The EXIF orientation is applied, a tile at a time so that a transposition stays in the cache.
 */
#include "image/raster.h"

#include <stdlib.h>

#include "engine/threads.h"

#define TILE 64

typedef struct ToneRange {
    uint32_t low;
    uint32_t high;
} ToneRange;

static size_t pixel_count(const Raster *raster)
{
    return (size_t)raster->width * raster->height;
}

static bool is_visible(const Raster *raster, size_t pixel)
{
    return !raster->alphas || raster->alphas[pixel] > 0;
}

/*
 * Widens a range to the tones that both of two pixels reach, so that an outlier in only one does
 * not count. To count a pixel alone, pass it twice.
 */
static void widen_range(const Raster *raster, size_t one, size_t other, ToneRange *range)
{
    for (size_t c = 0; c < raster->channels && is_visible(raster, other); c++) {
        uint32_t first = raster->wide_tones[one * raster->channels + c];
        uint32_t second = raster->wide_tones[other * raster->channels + c];
        range->low = LESSER(range->low, GREATER(first, second));
        range->high = GREATER(range->high, LESSER(first, second));
    }
}

/*
 * The tones that become black and white. A sensor seldom fills 16 bits, and the high 8 alone could
 * then be nearly constant.
 */
static ToneRange range_to_show(const Raster *raster)
{
    ToneRange seen = {UINT16_MAX, 0};
    ToneRange paired = seen; /* leaves out a sensor's hot and dead pixels */
    for (size_t y = 0; y < raster->height && raster_running(raster); y++)
        for (size_t x = 0, pixel = y * raster->width; x < raster->width; x++, pixel++) {
            if (!is_visible(raster, pixel))
                continue;
            widen_range(raster, pixel, pixel, &seen);
            if (x > 0)
                widen_range(raster, pixel, pixel - 1, &paired);
            if (y > 0)
                widen_range(raster, pixel, pixel - raster->width, &paired);
        }
    if (paired.low < paired.high && paired.high - paired.low < (seen.high - seen.low) / 4)
        seen = paired;
    bool is_narrow = seen.low < seen.high && seen.high - seen.low < raster->layout.white / 2;
    return is_narrow ? seen : (ToneRange){0, raster->layout.white};
}

/* The high byte of the result is the nearest tone of 8 bits. */
static uint32_t stretched(uint32_t tone, ToneRange range)
{
    uint32_t above = LESSER(GREATER(tone, range.low), range.high) - range.low;
    return above * (255 << 8) / GREATER(range.high - range.low, 1) + 128;
}

static void narrow_pixel(Raster *raster, size_t pixel, ToneRange range)
{
    uint8_t *tones = raster->tones + pixel * raster->channels;
    uint32_t wide[3] = {0};
    for (size_t c = 0; c < raster->channels; c++) {
        wide[c] = stretched(raster->wide_tones[pixel * raster->channels + c], range);
        tones[c] = (uint8_t)(wide[c] >> 8);
    }
    if (!raster->fractions)
        return;
    /* The grey of rounded colours may be a tone off the rounded grey. */
    int32_t rest = raster->channels == 1 ? (uint8_t)wide[0]
                                         : (int32_t)grey_of(wide[0], wide[1], wide[2]) -
                                               256 * (int32_t)grey_of(tones[0], tones[1], tones[2]);
    raster->fractions[pixel] = (uint8_t)LESSER(GREATER(rest, 0), UINT8_MAX);
}

static bool narrow_tones(Raster *raster, bool keeps_fractions)
{
    ToneRange range = range_to_show(raster);
    if (keeps_fractions)
        raster->fractions = ALLOCATE(raster->host, uint8_t, pixel_count(raster));
    for (size_t y = 0; y < raster->height; y++) {
        if (!raster_running(raster))
            return false;
        for (size_t pixel = y * raster->width; pixel < (y + 1) * raster->width; pixel++)
            narrow_pixel(raster, pixel, range);
    }
    RELEASE(raster->host, raster->wide_tones);
    raster->wide_tones = NULL;
    return true;
}

static bool is_opaque(const Raster *raster)
{
    uint8_t all = UINT8_MAX;
    for (size_t pixel = 0, count = pixel_count(raster); pixel < count; pixel++)
        all &= raster->alphas[pixel];
    return all == UINT8_MAX;
}

/* How far above mid-grey the more opaque of two neighbours is, weighted by the step in alpha. */
static int64_t outline_lightness(const Raster *raster, size_t one, size_t other)
{
    int step = raster->alphas[one] - raster->alphas[other];
    if (step == 0)
        return 0;
    size_t pixel = step > 0 ? one : other;
    const uint8_t *tone = raster->tones + pixel * raster->channels;
    int64_t grey = raster->channels == 1 ? tone[0] : grey_of(tone[0], tone[1], tone[2]);
    return (2 * grey - 255) * abs(step) * raster->alphas[pixel];
}

/* Black behind a light outline and white behind a dark one, so that the outline shows. */
static uint32_t choose_background(const Raster *raster)
{
    int64_t lightness = 0;
    size_t width = raster->width;
    for (size_t y = 0; y < raster->height && raster_running(raster); y++)
        for (size_t x = 0, pixel = y * width; x < width; x++, pixel++) {
            if (x > 0)
                lightness += outline_lightness(raster, pixel, pixel - 1);
            if (y > 0)
                lightness += outline_lightness(raster, pixel, pixel - width);
        }
    return lightness > 0 ? 0 : 255;
}

static bool composite_on_background(Raster *raster)
{
    uint32_t background = choose_background(raster);
    size_t width = raster->width;
    size_t channels = raster->channels;
    for (size_t y = 0; y < raster->height; y++) {
        if (!raster_running(raster))
            return false;
        const uint8_t *alphas = raster->alphas + y * width;
        uint8_t *tone = raster->tones + y * width * channels;
        for (size_t x = 0; x < width; x++)
            for (size_t c = 0; c < channels; c++, tone++)
                *tone = (uint8_t)((*tone * alphas[x] + background * (255 - alphas[x]) + 127) / 255);
    }
    return true;
}

Walk upright_walk(const Raster *raster, ptrdiff_t across)
{
    int orientation = raster->orientation;
    ptrdiff_t along = across * raster->width;
    ptrdiff_t start = 0;
    if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8) {
        start += across * (raster->width - 1);
        across = -across;
    }
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
        start += along * (raster->height - 1);
        along = -along;
    }
    return orientation <= 4 ? (Walk){raster->width, raster->height, start, across, along}
                            : (Walk){raster->height, raster->width, start, along, across};
}

static void turn_tile(const Raster *raster, Walk walk, uint32_t left, uint32_t top, uint8_t *turned)
{
    size_t channels = raster->channels;
    ptrdiff_t count = LESSER(TILE, walk.width - left);
    for (uint32_t y = top; y < LESSER(top + TILE, walk.height); y++) {
        const uint8_t *from = raster->tones + walk.start + y * walk.down + left * walk.right;
        uint8_t *to = turned + ((size_t)y * walk.width + left) * channels;
        for (size_t c = 0; c < channels; c++)
            for (ptrdiff_t i = 0; i < count; i++)
                to[i * channels + c] = (from + c)[i * walk.right];
    }
}

typedef struct Reorientation {
    const Raster *raster;
    Walk walk;
    uint8_t *turned;
} Reorientation;

static void turn_row_of_tiles(const void *context, size_t task)
{
    const Reorientation *shared = context;
    for (uint32_t left = 0; left < shared->walk.width; left += TILE)
        turn_tile(shared->raster, shared->walk, left, task * TILE, shared->turned);
}

static bool apply_orientation(Raster *raster)
{
    uint8_t *turned = ALLOCATE(raster->host, uint8_t, pixel_count(raster) * raster->channels);
    if (!turned)
        return false;
    Walk walk = upright_walk(raster, raster->channels);
    bool done = parallel_for(workspace_monitor(raster->host), divide_up(walk.height, TILE),
                             turn_row_of_tiles, &(Reorientation){raster, walk, turned});
    RELEASE(raster->host, raster->tones);
    raster->tones = turned;
    raster->width = walk.width;
    raster->height = walk.height;
    return done;
}

/* They are turned as the tones of a grey picture are. */
static bool turn_fractions(Raster *raster)
{
    Raster grey = *raster;
    grey.channels = 1;
    grey.tones = raster->fractions;
    bool done = apply_orientation(&grey);
    raster->fractions = grey.tones;
    return done;
}

bool raster_finish(Raster *raster, Image *image)
{
    bool has_transparency = raster->alphas && !is_opaque(raster);
    if (raster->wide_tones && !narrow_tones(raster, raster->keeps_fractions && !has_transparency))
        return false;
    if (has_transparency && !composite_on_background(raster))
        return false;
    RELEASE(raster->host, raster->alphas);
    raster->alphas = NULL;
    if (raster->orientation > 1 &&
        !((!raster->fractions || turn_fractions(raster)) && apply_orientation(raster)))
        return false;
    *image =
        (Image){raster->width, raster->height, raster->tones, .has_transparency = has_transparency};
    return true;
}
