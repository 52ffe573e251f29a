#include "image/crop.h"

#include <string.h>

#include "image/encode.h"

static bool check_box(Workspace *host, const char *what, PixelBox box, uint32_t width,
                      uint32_t height)
{
    if (box.x >= 0 && box.y >= 0 && box.width > 0 && box.height > 0 &&
        (int64_t)box.x + box.width <= width && (int64_t)box.y + box.height <= height)
        return true;
    return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                          "Give the x and y of its top left pixel, counting from 0, and then a "
                          "width and a height that fit.",
                          "the %s of %d x %d pixels at (%d, %d) is not within the image, which is "
                          "%u x %u",
                          what, box.width, box.height, box.x, box.y, width, height);
}

bool image_keep_region(Workspace *host, Image *image, PixelBox region)
{
    if (!check_box(host, "region", region, image->width, image->height))
        return false;
    uint8_t *to = image->pixels;
    for (size_t plane = 0; plane < (size_t)plane_count(image->planes); plane++)
        for (size_t y = region.y; y < (size_t)region.y + region.height; y++, to += region.width)
            memmove(to, image->pixels + (plane * image->height + y) * image->width + region.x,
                    region.width);
    image->width = region.width;
    image->height = region.height;
    return true;
}

static uint8_t *put_pixel(const Raster *raster, size_t pixel, uint8_t *to)
{
    uint32_t white = raster->layout.white;
    for (size_t i = pixel * raster->channels; i < (pixel + 1) * raster->channels; i++) {
        /* A PNM file's white may be any number, and a PNG's may not. */
        uint32_t tone = raster->wide_tones
                            ? (raster->wide_tones[i] * (uint32_t)UINT16_MAX + white / 2) / white
                            : raster->tones[i];
        to = put_sample(to, tone, white);
    }
    /* This repeats the byte, of which 8 bits take only one. */
    return raster->alphas ? put_sample(to, raster->alphas[pixel] * 0x101, white) : to;
}

static uint8_t *cut_out(const Raster *raster, PixelBox box)
{
    Walk walk = upright_walk(raster, 1);
    if (!check_box(raster->host, "box", box, walk.width, walk.height))
        return NULL;
    uint8_t *samples =
        ALLOCATE(raster->host, uint8_t, pixel_bytes(raster->layout) * box.width * box.height);
    uint8_t *to = samples;
    for (int32_t y = box.y; samples && y < box.y + box.height; y++) {
        if (!raster_running(raster))
            return NULL;
        for (int32_t x = box.x; x < box.x + box.width; x++)
            to = put_pixel(raster, walk.start + y * walk.down + x * walk.right, to);
    }
    return samples;
}

JobResult *image_crop_as_result(Workspace *host, PictureFile file, PixelBox box)
{
    Raster raster = {.host = host};
    if (!image_read_samples(&raster, "image", file))
        return NULL;
    Image piece = {box.width, box.height, .pixels = cut_out(&raster, box)};
    RELEASE(host, raster.tones, raster.wide_tones, raster.alphas);
    return piece.pixels ? image_encode_as_result(host, &piece, raster.layout) : NULL;
}
