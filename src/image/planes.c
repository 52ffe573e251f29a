/*
 * Splits a picture into the planes that a search reads (see image.h). A plane that would be the
 * same everywhere has no edges and is left out, so a grey picture in a colour file is searched as
 * quickly as any other.
 */
#include <string.h>

#include "engine/cpu.h"
#include "image/raster.h"

#define NEUTRAL 128 /* the chroma of a grey */

typedef struct Splitting {
    const uint8_t *colours;
    uint8_t *planes;
    size_t pixels;
} Splitting;

/* The factors, in 256ths, are JPEG's, rounded down so that the result fits a byte. */
static inline void split_pixels(const uint8_t *restrict colours, uint8_t *restrict greys,
                                uint8_t *restrict reds, uint8_t *restrict blues, Span span)
{
    for (size_t i = span.begin; i < span.end; i++) {
        int32_t grey = (int32_t)grey_of(colours[3 * i], colours[3 * i + 1], colours[3 * i + 2]);
        greys[i] = (uint8_t)grey;
        reds[i] = (uint8_t)(NEUTRAL + ((colours[3 * i] - grey) * 182 >> 8));
        blues[i] = (uint8_t)(NEUTRAL + ((colours[3 * i + 2] - grey) * 144 >> 8));
    }
}

static inline void split_colours(const Splitting *splitting, Span span)
{
    uint8_t *greys = splitting->planes;
    split_pixels(splitting->colours, greys, greys + splitting->pixels,
                 greys + 2 * splitting->pixels, span);
}
DEFINE_HOST_PASS(SPAN, split_colours, Splitting, PIXELS_PER_TASK)

static bool is_constant(const uint8_t *plane, size_t pixels)
{
    return memcmp(plane, plane + 1, pixels - 1) == 0;
}

bool raster_split(Raster *raster, Image *image)
{
    size_t pixels = (size_t)raster->width * raster->height;
    Planes planes = {raster->channels > 1,
                     raster->fractions && !is_constant(raster->fractions, pixels)};
    if (plane_count(planes) > 1) {
        uint8_t *split = ALLOCATE(raster->host, uint8_t, pixels * plane_count(planes));
        if (!split)
            return false;
        const uint8_t *tones = raster->tones;
        image->pixels = raster->tones = split;
        if (planes.has_chroma)
            cpu_split_colours(raster->host, &(Splitting){tones, split, pixels}, pixels);
        else
            memcpy(split, tones, pixels);
        RELEASE(raster->host, tones);
        if (!raster_running(raster))
            return false;
        planes.has_chroma = planes.has_chroma && !is_constant(split + pixels, 2 * pixels);
        if (planes.has_fractions)
            memcpy(split + colour_planes(planes) * pixels, raster->fractions, pixels);
    }
    RELEASE(raster->host, raster->fractions);
    image->planes = planes;
    return true;
}
