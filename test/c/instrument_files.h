/* Writes TIFF, BMP and WebP files that show the same scene as a PNG of picture_files.h. */
#pragma once

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tiffio.h>
#include <webp/encode.h>

#include "picture_files.h"

#define TILE_SIDE 16
#define STRIP_ROWS 8

/* Each field may be left 0 for the usual form. */
typedef struct TiffVariant {
    const char *name;
    PngForm png;      /* of the same scene */
    const char *mode; /* libtiff's: b for the high byte first, and 8 for BigTIFF */
    int compression;
    int predictor;
    int format;
    int bits; /* with these three, a sample is the PNG's times `gain`, plus `offset` */
    double gain;
    double offset;
    uint32_t span; /* of the PNG's samples */
    bool is_inverted;
    bool is_tiled;
    bool is_planar;
    bool has_spare_sample;
    int orientation;
    const char *directories; /* p for a page, and t for a thumbnail */
} TiffVariant;

#define GREY(bits)                                                                                 \
    {                                                                                              \
        PNG_COLOR_TYPE_GRAY, .depth = (bits)                                                       \
    }
#define RGB(bits)                                                                                  \
    {                                                                                              \
        PNG_COLOR_TYPE_RGB, .depth = (bits)                                                        \
    }
#define RGBA(bits)                                                                                 \
    {                                                                                              \
        PNG_COLOR_TYPE_RGBA, .depth = (bits)                                                       \
    }
#define INDEXED(bits)                                                                              \
    {                                                                                              \
        PNG_COLOR_TYPE_PALETTE, .depth = (bits)                                                    \
    }

static const TiffVariant TIFF_VARIANTS[] = {
    {"8 bits", .png = GREY(8)},
    {"1 bit, CCITT RLE", GREY(1), .compression = COMPRESSION_CCITTRLE},
    {"1 bit, group 3", GREY(1), .compression = COMPRESSION_CCITTFAX3, .is_inverted = true},
    {"1 bit, group 4, in tiles", GREY(1), .compression = COMPRESSION_CCITTFAX4, .is_tiled = true},
    {"4 bits, PackBits", GREY(4), .compression = COMPRESSION_PACKBITS},
    {"min-is-white, LZW", GREY(8), .compression = COMPRESSION_LZW, .is_inverted = true},
    {"16 bits, high byte first", GREY(16), "wb", COMPRESSION_LZW,
     .predictor = PREDICTOR_HORIZONTAL},
    {"16 bits, min-is-white, BigTIFF", GREY(16), "w8", .is_inverted = true},
    {"12 bits in 16", GREY(16), "wb8", COMPRESSION_ADOBE_DEFLATE, .span = 4095},
    {"packed 12 bits", GREY(4), .bits = 12, .gain = 273},
    {"signed 16 bits", GREY(8), .format = SAMPLEFORMAT_INT, .bits = 16, .offset = -100},
    {"32 bits", GREY(16), .bits = 32},
    {"signed 64 bits", GREY(8), .format = SAMPLEFORMAT_INT, .bits = 64, .offset = -9},
    {"half floats", GREY(8), .format = SAMPLEFORMAT_IEEEFP, .bits = 16},
    {"floats to 1", GREY(8), "wb", .format = SAMPLEFORMAT_IEEEFP, .bits = 32, .gain = 1 / 255.0},
    {"floats with a predictor", RGB(8), "w", COMPRESSION_ADOBE_DEFLATE, PREDICTOR_FLOATINGPOINT,
     SAMPLEFORMAT_IEEEFP, .bits = 32},
    {"tiny doubles", GREY(8), .format = SAMPLEFORMAT_IEEEFP, .bits = 64, .gain = 1e-12,
     .offset = -1e-10, .is_tiled = true},
    {"a palette of 4 bits", .png = INDEXED(4)},
    {"a palette of 8 bits", INDEXED(8), .is_tiled = true},
    {"RGB", RGB(8), .compression = COMPRESSION_LZW},
    {"RGB and a spare sample", RGB(8), .has_spare_sample = true},
    {"planar RGB", RGB(8), .compression = COMPRESSION_LZW, .is_planar = true},
    {"planar RGBA in tiles", RGBA(16), "wb", COMPRESSION_ADOBE_DEFLATE, .is_tiled = true,
     .is_planar = true},
    {"RGBA", .png = RGBA(8)},
    {"grey and alpha", .png = {PNG_COLOR_TYPE_GRAY_ALPHA, .depth = 16}},
    {"turned", RGB(8), .orientation = ORIENTATION_RIGHTTOP},
    {"mirrored", GREY(16), .is_tiled = true, .orientation = ORIENTATION_BOTLEFT},
    {"between thumbnails", GREY(8), .directories = "tpt"},
    {"JPEG", GREY(8), .compression = COMPRESSION_JPEG},
    {"JPEG as YCbCr, in tiles", RGB(8), .compression = COMPRESSION_JPEG, .is_tiled = true},
};

static inline Recipe tiff_recipe(const TiffVariant *variant, uint32_t width, uint32_t height)
{
    Recipe recipe = png_recipe(variant->png, width, height);
    recipe.span = variant->span ? variant->span : recipe.span;
    return recipe;
}

static inline void put_bits(uint8_t *row, size_t index, int bits, uint32_t value)
{
    for (size_t bit = 0, at = index * bits; bit < (size_t)bits; bit++, at++)
        row[at / 8] |= (value >> (bits - 1 - bit) & 1) << (7 - at % 8);
}

static inline void put_tiff_sample(uint8_t *row, size_t i, int format, int bits, double value)
{
    int exponent;
    double fraction = frexp(value, &exponent);
    if (format != SAMPLEFORMAT_IEEEFP && bits == 64)
        ((int64_t *)row)[i] = (int64_t)value;
    else if (format != SAMPLEFORMAT_IEEEFP && bits == 32)
        ((uint32_t *)row)[i] = (uint32_t)value;
    else if (format != SAMPLEFORMAT_IEEEFP && bits == 16)
        ((uint16_t *)row)[i] = (uint16_t)(int)value;
    else if (format != SAMPLEFORMAT_IEEEFP)
        put_bits(row, i, bits, (uint32_t)value);
    else if (bits == 16)
        ((uint16_t *)row)[i] =
            value > 0 ? (exponent + 14) << 10 | ((int)(fraction * 2048) - 1024) : 0;
    else if (bits == 32)
        ((float *)row)[i] = (float)value;
    else
        ((double *)row)[i] = value;
}

static inline void set_tiff_colours(TIFF *tiff, const TiffVariant *variant, Recipe recipe)
{
    uint16_t palette[3][256];
    for (uint32_t i = 0; i < 256; i++) {
        png_color colour = palette_colour(i);
        palette[0][i] = colour.red * 257;
        palette[1][i] = colour.green * 257;
        palette[2][i] = colour.blue * 257;
    }
    int photometric = recipe.channels >= 3 ? PHOTOMETRIC_RGB : !variant->is_inverted;
    if (variant->png.type == PNG_COLOR_TYPE_PALETTE) {
        photometric = PHOTOMETRIC_PALETTE;
        TIFFSetField(tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]);
    }
    bool is_ycbcr = variant->compression == COMPRESSION_JPEG && recipe.channels == 3;
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, is_ycbcr ? PHOTOMETRIC_YCBCR : photometric);
    if (variant->compression == COMPRESSION_JPEG)
        TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, 100);
    if (is_ycbcr) {
        TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    uint16_t extra = variant->has_spare_sample ? EXTRASAMPLE_UNSPECIFIED : EXTRASAMPLE_UNASSALPHA;
    if (variant->has_spare_sample || recipe.channels % 2 == 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &extra);
}

/* A tile, or one row. */
static inline void write_tiff_block(TIFF *tiff, const TiffVariant *variant, Recipe recipe,
                                    uint32_t left, uint32_t top, int plane)
{
    uint32_t width = variant->is_tiled ? TILE_SIDE : recipe.width;
    uint32_t height = variant->is_tiled ? TILE_SIDE : 1;
    uint32_t samples = variant->is_planar ? 1 : recipe.channels + variant->has_spare_sample;
    size_t row_bytes = variant->is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    uint8_t *block = calloc(height, row_bytes);
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t i = 0; i < width * samples; i++) {
            double value =
                sample_of(recipe, left + i / samples, top + y, plane + (int)(i % samples));
            value = variant->is_inverted ? recipe.span - value : value;
            put_tiff_sample(block + y * row_bytes, i, variant->format,
                            variant->bits ? variant->bits : variant->png.depth,
                            value * (variant->gain > 0 ? variant->gain : 1) + variant->offset);
        }
    if (variant->is_tiled)
        TIFFWriteTile(tiff, block, left, top, 0, plane);
    else
        TIFFWriteScanline(tiff, block, top, plane);
    free(block);
}

static inline void write_tiff_directory(TIFF *tiff, const TiffVariant *variant, Recipe recipe)
{
    const int tags[][2] = {
        {TIFFTAG_IMAGEWIDTH, (int)recipe.width},
        {TIFFTAG_IMAGELENGTH, (int)recipe.height},
        {TIFFTAG_BITSPERSAMPLE, variant->bits ? variant->bits : variant->png.depth},
        {TIFFTAG_SAMPLESPERPIXEL, recipe.channels + variant->has_spare_sample},
        {TIFFTAG_SAMPLEFORMAT, variant->format},
        {TIFFTAG_PLANARCONFIG, variant->is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, variant->compression},
        {TIFFTAG_PREDICTOR, variant->predictor},
        {TIFFTAG_ORIENTATION, variant->orientation},
        {TIFFTAG_TILEWIDTH, variant->is_tiled * TILE_SIDE},
        {TIFFTAG_TILELENGTH, variant->is_tiled * TILE_SIDE},
        {TIFFTAG_ROWSPERSTRIP, !variant->is_tiled * STRIP_ROWS},
    };
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        if (tags[i][1])
            TIFFSetField(tiff, tags[i][0], tags[i][1]);
    set_tiff_colours(tiff, variant, recipe);
    for (int plane = 0; plane < (variant->is_planar ? recipe.channels : 1); plane++)
        for (uint32_t y = 0; y < recipe.height; y += variant->is_tiled ? TILE_SIDE : 1)
            for (uint32_t x = 0; x < (variant->is_tiled ? recipe.width : 1); x += TILE_SIDE)
                write_tiff_block(tiff, variant, recipe, x, y, plane);
    TIFFWriteDirectory(tiff);
}

static inline File tiff_file(const TiffVariant *variant, uint32_t width, uint32_t height)
{
    int descriptor = memfd_create("tiff", 0);
    TIFF *tiff = TIFFFdOpen(descriptor, "test", variant->mode ? variant->mode : "w");
    for (const char *kind = variant->directories ? variant->directories : "p"; *kind; kind++) {
        if (*kind == 't')
            TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE);
        write_tiff_directory(tiff, variant, tiff_recipe(variant, *kind == 't' ? 3 : width, height));
    }
    File file = {.length = lseek(descriptor, 0, SEEK_END)};
    file.bytes = malloc(file.length);
    if (pread(descriptor, file.bytes, file.length, 0) < 0)
        abort();
    TIFFClose(tiff);
    return file;
}

/* Little-endian. */
static inline void append_number(File *file, uint64_t number, int size)
{
    for (int i = 0; i < size; i++)
        append(file, &(uint8_t){number >> 8 * i}, 1);
}

typedef struct BmpVariant {
    const char *name;
    PngForm png;
    int bits;
    int header; /* its size */
    int compression;
    bool is_top_down;
    uint32_t masks[4];
} BmpVariant;

static const BmpVariant BMP_VARIANTS[] = {
    {"1 bit", INDEXED(1), 1, .header = 40},
    {"4 bits, from OS/2", INDEXED(4), 4, .header = 12},
    {"8 bits, top-down", INDEXED(8), 8, 40, .is_top_down = true},
    {"runs of 4 bits", INDEXED(4), 4, 40, .compression = 2},
    {"runs of 8 bits", INDEXED(8), 8, 108, .compression = 1},
    {"16 bits", RGB(8), 16, 40, .masks = {0x7c00, 0x3e0, 0x1f}},
    {"16 bits in fields", RGB(8), 16, 40, 3, .masks = {0xf800, 0x7e0, 0x1f}},
    {"24 bits", RGB(8), 24, 40, .masks = {0xff0000, 0xff00, 0xff}},
    {"32 bits", RGB(8), 32, 40, .is_top_down = true, .masks = {0xff0000, 0xff00, 0xff}},
    {"32 bits with alpha", RGBA(8), 32, 124, 3, .masks = {0xff000000, 0xff0000, 0xff00, 0xff}},
};

static inline void append_bmp_row(File *file, const BmpVariant *variant, Recipe recipe, uint32_t y)
{
    size_t row_bytes = 4 * divide_up((size_t)recipe.width * variant->bits, 32);
    uint8_t *row = calloc(row_bytes + 4, 1);
    for (uint32_t x = 0; x < recipe.width && variant->bits <= 8; x++)
        put_bits(row, x, variant->bits, sample_of(recipe, x, y, 0));
    for (uint32_t x = 0; x < recipe.width && variant->bits > 8; x++) {
        uint32_t pixel = 0;
        for (int c = 0; c < recipe.channels; c++) {
            int shift = __builtin_ctz(variant->masks[c]);
            pixel |= (sample_of(recipe, x, y, c) * (variant->masks[c] >> shift) + 127) / 255
                     << shift;
        }
        memcpy(row + (size_t)x * variant->bits / 8, &pixel, sizeof pixel);
    }
    if (variant->compression == 1 || variant->compression == 2) {
        /* Six plain pixels, and then a run for each byte. */
        uint32_t in_byte = 8 / variant->bits;
        append(file, "\0\6", 2);
        append(file, row, 6 / in_byte);
        append(file, "", 6 / in_byte % 2);
        for (uint32_t x = 6; x < recipe.width; x += in_byte)
            append(file, (uint8_t[]){in_byte, row[x / in_byte]}, 2);
        append(file, y ? "\0\0" : "\0\1", 2);
    } else {
        append(file, row, row_bytes);
    }
    free(row);
}

static inline File bmp_file(const BmpVariant *variant, uint32_t width, uint32_t height)
{
    bool is_os2 = variant->header == 12;
    File file = file_of("BM\0\0\0\0\0\0\0\0\0\0\0", 14);
    append_number(&file, variant->header, 4);
    append_number(&file, width, is_os2 ? 2 : 4);
    append_number(&file, variant->is_top_down ? -height : height, is_os2 ? 2 : 4);
    append_number(&file, 1 | variant->bits << 16, 4);
    for (int i = 0; i < 6 && !is_os2; i++)
        append_number(&file, i ? 0 : variant->compression, 4);
    for (int c = 0; c < 4 && variant->compression == 3 && variant->masks[c]; c++)
        append_number(&file, variant->masks[c], 4);
    while (file.length < 14 + (size_t)variant->header)
        append(&file, "", 1);
    for (int i = 0; variant->bits <= 8 && i < 1 << variant->bits; i++) {
        png_color colour = palette_colour(i);
        append(&file, (uint8_t[]){colour.blue, colour.green, colour.red, 0}, is_os2 ? 3 : 4);
    }
    memcpy(file.bytes + 10, &(uint32_t){file.length}, 4);
    for (uint32_t y = 0; y < height; y++)
        append_bmp_row(&file, variant, png_recipe(variant->png, width, height),
                       variant->is_top_down ? y : height - 1 - y);
    memcpy(file.bytes + 2, &(uint32_t){file.length}, 4);
    return file;
}

/* A lossless file has the recipe's samples. A lossy one has the ramp, and only the recipe's alpha.
 */
static inline File webp_file(Recipe recipe, bool is_lossy)
{
    uint8_t *pixels = malloc((size_t)4 * recipe.width * recipe.height);
    uint8_t *to = pixels;
    for (uint32_t y = 0; y < recipe.height; y++)
        for (uint32_t x = 0; x < recipe.width; x++)
            for (int c = 0; c < 4; c++)
                *to++ = c == recipe.channels ? 255
                        : is_lossy && c < 3  ? (uint32_t)ramp(x, y, c)
                                             : sample_of(recipe, x, y, c);
    int width = (int)recipe.width, height = (int)recipe.height;
    uint8_t *bytes;
    size_t length = is_lossy ? WebPEncodeRGBA(pixels, width, height, 4 * width, 100, &bytes)
                             : WebPEncodeLosslessRGBA(pixels, width, height, 4 * width, &bytes);
    File file = file_of(bytes, length);
    WebPFree(bytes);
    free(pixels);
    return file;
}

static inline void append_webp_chunk(File *file, const char *type, File content)
{
    append(file, type, 4);
    append_number(file, content.length, 4);
    append(file, content.bytes, content.length);
    append(file, "", content.length % 2);
    memcpy(file->bytes + 4, &(uint32_t){file->length - 8}, 4);
}

/* Each frame is the lossless picture. */
static inline File webp_animation(Recipe recipe, int frames, int orientation)
{
    enum { HAS_FRAMES_AND_EXIF = 0x0a };
    uint64_t size = (recipe.width - 1) | (uint64_t)(recipe.height - 1) << 24;
    File still = webp_file(recipe, false);
    File file = file_of(still.bytes, 12), header = {0}, frame = {0};
    append_number(&header, HAS_FRAMES_AND_EXIF, 4);
    append_number(&header, size, 6);
    append_webp_chunk(&file, "VP8X", header);
    append_webp_chunk(&file, "ANIM", (File){(uint8_t[6]){0}, 6});
    append_number(&frame, 0, 6);
    append_number(&frame, size, 6);
    append_number(&frame, 0, 4);
    append(&frame, still.bytes + 12, still.length - 12);
    for (int i = 0; i < frames; i++)
        append_webp_chunk(&file, "ANMF", frame);
    uint8_t exif[EXIF_BYTES];
    write_exif(exif, orientation, false);
    append_webp_chunk(&file, "EXIF", (File){exif, sizeof exif});
    free(still.bytes);
    free(header.bytes);
    free(frame.bytes);
    return file;
}
