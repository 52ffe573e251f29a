/* Writes pictures in every form that the decoder takes, and decodes them as a job would. */
#pragma once

#include <png.h>

#include "common/random.h"
#include "image/decode.h"
#include "jobs.h"

#include <jpeglib.h>

#define EXIF_BYTES 38

/* Grows as it is written to. Its owner frees `bytes`. */
typedef struct File {
    uint8_t *bytes;
    size_t length;
} File;

static inline void insert(File *file, size_t at, const void *bytes, size_t count)
{
    uint8_t *grown = realloc(file->bytes, file->length + count + 1);
    if (!grown)
        abort();
    memmove(grown + at + count, grown + at, file->length - at);
    memcpy(grown + at, bytes, count);
    *file = (File){grown, file->length + count};
}

static inline void append(File *file, const void *bytes, size_t count)
{
    insert(file, file->length, bytes, count);
}

static inline File file_of(const void *bytes, size_t count)
{
    File file = {0};
    append(&file, bytes, count);
    return file;
}

/* A sample is `least` and a random number up to `span`. */
typedef struct Recipe {
    uint32_t width;
    uint32_t height;
    int channels;
    uint32_t least;
    uint32_t span;
} Recipe;

static inline uint32_t sample_of(Recipe recipe, uint32_t x, uint32_t y, int channel)
{
    return recipe.least + random_bits(channel, (uint64_t)y << 32 | x) % (recipe.span + 1);
}

typedef struct PngForm {
    int type;
    int depth;
    bool is_interlaced;
    bool has_key; /* a tRNS chunk; but for a palette, the first pixel's colour is transparent */
} PngForm;

static inline png_color palette_colour(uint32_t index)
{
    return (png_color){index * 37 + 11, index * 101 + 200, index * 59};
}

static inline uint8_t palette_alpha(uint32_t index)
{
    return 255 - index * 83;
}

static inline Recipe png_recipe(PngForm form, uint32_t width, uint32_t height)
{
    int colours = form.type == PNG_COLOR_TYPE_RGB || form.type == PNG_COLOR_TYPE_RGBA ? 3 : 1;
    return (Recipe){width, height, colours + !!(form.type & PNG_COLOR_MASK_ALPHA), 0,
                    (1U << form.depth) - 1};
}

static inline void append_png_bytes(png_structp png, uint8_t *bytes, size_t count)
{
    append(png_get_io_ptr(png), bytes, count);
}

static inline void set_png_colours(png_structp png, png_infop info, PngForm form, Recipe recipe)
{
    png_color palette[256];
    uint8_t alphas[256];
    int count = form.type == PNG_COLOR_TYPE_PALETTE ? 1 << form.depth : 0;
    for (int i = 0; i < count; i++) {
        palette[i] = palette_colour(i);
        alphas[i] = palette_alpha(i);
    }
    if (count > 0)
        png_set_PLTE(png, info, palette, count);
    png_color_16 key = {0, sample_of(recipe, 0, 0, 0), sample_of(recipe, 0, 0, 1),
                        sample_of(recipe, 0, 0, 2), sample_of(recipe, 0, 0, 0)};
    if (form.has_key)
        png_set_tRNS(png, info, count ? alphas : NULL, count, count ? NULL : &key);
}

/* `given`, if there is one, holds the samples instead of the recipe, a byte for each. */
static inline File png_file(PngForm form, Recipe recipe, const uint8_t *given)
{
    File file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, append_png_bytes, NULL);
    png_set_IHDR(png, info, recipe.width, recipe.height, form.depth, form.type, form.is_interlaced,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    set_png_colours(png, info, form, recipe);
    png_write_info(png, info);
    png_set_packing(png);
    size_t samples = (size_t)recipe.width * recipe.channels;
    uint8_t *row = malloc(2 * samples);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (uint32_t y = 0; y < recipe.height; y++) {
            for (size_t i = 0, at = 0; i < samples; i++) {
                uint32_t sample =
                    given ? given[y * samples + i]
                          : sample_of(recipe, i / recipe.channels, y, (int)i % recipe.channels);
                if (form.depth == 16)
                    row[at++] = sample >> 8;
                row[at++] = sample;
            }
            png_write_row(png, row);
        }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    free(row);
    return file;
}

#define AFTER_PNG_HEADER 33
#define PNG_END_BYTES 12

/* Written here, since the tests link zlib only through libpng. */
static inline void seal_png_chunk(uint8_t *chunk)
{
    size_t size = png_get_uint_32(chunk);
    uint32_t sum = UINT32_MAX;
    for (size_t i = 4; i < size + 8; i++) {
        sum ^= chunk[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1) * 0xEDB88320;
    }
    png_save_uint_32(chunk + 8 + size, ~sum);
}

static inline void insert_png_chunk(File *file, size_t at, const char *type, const void *data,
                                    size_t size)
{
    uint8_t frame[12] = {0};
    png_save_uint_32(frame, size);
    memcpy(frame + 4, type, 4);
    insert(file, at, frame, sizeof frame);
    insert(file, at + 8, data, size);
    seal_png_chunk(file->bytes + at);
}

/* A directory with the camera's make, and then the orientation. */
static inline void write_exif(uint8_t exif[EXIF_BYTES], int orientation, bool big_endian)
{
    static const uint8_t big[EXIF_BYTES] = "MM\0*\0\0\0\x08\0\2"
                                           "\1\x0f\0\2\0\0\0\2x\0\0\0\1\x12\0\3\0\0\0\1";
    static const uint8_t little[EXIF_BYTES] = "II*\0\x08\0\0\0\2\0"
                                              "\x0f\1\2\0\2\0\0\0x\0\0\0\x12\1\3\0\1\0\0\0";
    memcpy(exif, big_endian ? big : little, EXIF_BYTES);
    exif[30 + big_endian] = orientation;
}

static inline void insert_jpeg_exif(File *file, int orientation, bool big_endian)
{
    uint8_t segment[10 + EXIF_BYTES] = {0xFF, 0xE1, 0, 8 + EXIF_BYTES, 'E', 'x', 'i', 'f'};
    write_exif(segment + 10, orientation, big_endian);
    insert(file, 2, segment, sizeof segment);
}

typedef struct JpegForm {
    const char *name;
    J_COLOR_SPACE space;
    bool is_progressive;
    bool is_arithmetic;
    bool has_restarts;
    bool lacks_adobe_marker;
} JpegForm;

static const JpegForm JPEG_FORMS[] = {
    {"grey", .space = JCS_GRAYSCALE},
    {"baseline", .space = JCS_YCbCr},
    {"progressive", JCS_YCbCr, .is_progressive = true},
    {"arithmetic", JCS_YCbCr, .is_arithmetic = true},
    {"with restarts", JCS_YCbCr, .has_restarts = true},
    {"RGB", .space = JCS_RGB},
    {"CMYK", .space = JCS_CMYK},
    {"CMYK that is not Adobe's", JCS_CMYK, .lacks_adobe_marker = true},
    {"progressive YCCK", JCS_YCCK, .is_progressive = true},
};

/* Smooth, so that JPEG keeps it. The fourth channel is what black ink lets through. */
static inline int ramp(uint32_t x, uint32_t y, int channel)
{
    static const int slopes[4][3] = {{20, 3, 1}, {240, -1, -3}, {90, 2, -2}, {250, -1, -1}};
    return slopes[channel][0] + slopes[channel][1] * (int)x + slopes[channel][2] * (int)y;
}

static inline File jpeg_file(JpegForm form, uint32_t width, uint32_t height)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    File file = {0};
    jpeg_mem_dest(&jpeg, &file.bytes, &file.length);
    bool has_inks = form.space == JCS_CMYK || form.space == JCS_YCCK;
    int channels = jpeg.input_components = has_inks ? 4 : 3;
    jpeg.in_color_space = has_inks ? JCS_CMYK : JCS_RGB;
    jpeg.image_width = width;
    jpeg.image_height = height;
    jpeg_set_defaults(&jpeg);
    jpeg_set_colorspace(&jpeg, form.space);
    jpeg_set_quality(&jpeg, 98, TRUE);
    jpeg.arith_code = form.is_arithmetic;
    jpeg.restart_interval = form.has_restarts;
    jpeg.write_Adobe_marker &= !form.lacks_adobe_marker;
    if (form.is_progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    uint8_t *row = malloc((size_t)width * channels);
    for (uint32_t y = 0; y < height; y++) {
        for (uint32_t i = 0; i < width * channels; i++)
            row[i] = ramp(i / channels, y, (int)i % channels) ^ (form.lacks_adobe_marker ? 255 : 0);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(row);
    return file;
}

static inline Recipe pnm_recipe(int kind, uint32_t maximum)
{
    return (Recipe){13, 5, kind % 3 == 0 ? 3 : 1, 0, kind % 3 == 1 ? 1 : maximum};
}

static inline File pnm_file(int kind, Recipe recipe)
{
    char text[64];
    File file = file_of(text, snprintf(text, sizeof text, "P%d\n# 7 7\n%u#x\r\t%u", kind,
                                       recipe.width, recipe.height));
    append(&file, text, snprintf(text, sizeof text, kind % 3 == 1 ? "\n" : " %u\n", recipe.span));
    for (uint32_t y = 0; y < recipe.height; y++)
        for (uint32_t i = 0; i < recipe.width * recipe.channels; i++) {
            uint32_t sample = sample_of(recipe, i / recipe.channels, y, (int)i % recipe.channels);
            uint8_t wide[2] = {sample >> 8, sample};
            if (kind <= 3) {
                append(&file, text,
                       snprintf(text, sizeof text, kind == 1 && i % 4 ? "%u" : " %u", sample));
            } else if (kind == 4) {
                append(&file, "", i % 8 == 0);
                file.bytes[file.length - 1] |= sample << (7 - i % 8);
            } else {
                append(&file, wide + (recipe.span < 256), 1 + (recipe.span >= 256));
            }
        }
    return file;
}

typedef struct Decoded {
    Image image; /* its pixels are the caller's to free */
    Error error;
    size_t bytes_kept;
    size_t peak_bytes;
} Decoded;

static uint32_t page_to_decode;

static inline Decoded decode_under(Monitor *monitor, const void *bytes, size_t length, int channels)
{
    Decoded result = {0};
    Workspace *host = workspace_open(devices_cpu(), monitor);
    /* With no byte to spare, so that a sanitizer sees any reading past the end. */
    char *exact = memcpy(malloc(GREATER(length, 1)), bytes, length);
    Image *image = &result.image;
    if (image_decode(host, "picture", (PictureFile){exact, length, page_to_decode}, channels, image,
                     NULL))
        image->pixels =
            file_of(image->pixels, (size_t)image->width * image->height * channels).bytes;
    result.error = monitor_error(monitor);
    result.peak_bytes = workspace_lap_bytes(host);
    result.bytes_kept = workspace_lap_bytes(host);
    free(exact);
    workspace_close(host);
    monitor_destroy(monitor);
    return result;
}

static inline Decoded decode_file(File file, int channels)
{
    return decode_under(monitor_create(keep_going, NULL), file.bytes, file.length, channels);
}
