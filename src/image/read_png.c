/* Reads PNG with libpng, a row at a time. libpng expands palettes and depths of under 8 bits. */
#include <string.h>

#include "image/png_hooks.h"
#include "image/raster.h"

#define SIGNATURE_BYTES 8
#define CHUNK_FRAME_BYTES 12

/*
 * libpng inflates whatever follows the last row, and one byte can inflate to a thousand. So a row
 * may read only this much more than its pixels could need.
 */
#define SPARE_BYTES_PER_ROW ((size_t)256 << 10)

typedef struct PngReader {
    Raster *raster;
    const uint8_t *bytes;
    size_t length;
    size_t position;
    size_t allowed_end; /* of what the present row may read */
    uint8_t *row;
} PngReader;

static void fail(png_structp png, const char *message)
{
    raster_damaged(png_get_error_ptr(png), "PNG", message);
    png_longjmp(png, 1);
}

static void read_bytes(png_structp png, uint8_t *to, size_t count)
{
    PngReader *reader = png_get_io_ptr(png);
    if (count > reader->length - reader->position) {
        raster_truncated(reader->raster, "PNG", reader->length);
        png_longjmp(png, 1);
    }
    if (reader->position + count > reader->allowed_end)
        png_error(png, "it has far more data than its size needs");
    if (!raster_running(reader->raster))
        png_longjmp(png, 1);
    memcpy(to, reader->bytes + reader->position, count);
    reader->position += count;
}

/* Finds the orientation, which may follow the pixels. False if the file lacks its end. */
static bool scan_chunks(PngReader *reader)
{
    size_t at = SIGNATURE_BYTES;
    while (at + CHUNK_FRAME_BYTES <= reader->length) {
        const uint8_t *chunk = reader->bytes + at;
        size_t size = png_get_uint_32(chunk);
        at += CHUNK_FRAME_BYTES + size;
        if (memcmp(chunk + 4, "IEND", 4) == 0)
            return true;
        if (memcmp(chunk + 4, "eXIf", 4) == 0 && at <= reader->length &&
            reader->raster->orientation == 0)
            reader->raster->orientation = exif_orientation(chunk + 8, size);
    }
    return false;
}

static void read_pass(PngReader *reader, png_structp png, Run run, uint32_t row_step)
{
    Raster *raster = reader->raster;
    for (; run.count > 0 && run.y < raster->height; run.y += row_step) {
        reader->allowed_end = reader->position + 16 * (size_t)run.count + SPARE_BYTES_PER_ROW;
        png_read_row(png, reader->row, NULL);
        raster_store(raster, run, reader->row);
    }
}

static bool read_picture(PngReader *reader, png_structp png, png_infop info)
{
    png_set_read_fn(png, reader, read_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Text, profiles and the like are passed over at any size, and never inflated. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_chunk_malloc_max(png, 0);
    png_read_info(png, info);

    int type = png_get_color_type(png, info);
    Layout layout = {
        .has_colour = type & PNG_COLOR_MASK_COLOR,
        .has_alpha = (type & PNG_COLOR_MASK_ALPHA) || png_get_valid(png, info, PNG_INFO_tRNS),
        .white = png_get_bit_depth(png, info) == 16 ? UINT16_MAX : UINT8_MAX,
    };
    Raster *raster = reader->raster;
    uint32_t width = png_get_image_width(png, info);
    if (!raster_open(raster, width, png_get_image_height(png, info), layout))
        return false;
    if (!scan_chunks(reader))
        return raster_truncated(raster, "PNG", reader->length);
    png_set_expand(png);
    png_read_update_info(png, info);
    if (png_get_channels(png, info) != (layout.has_colour ? 3 : 1) + layout.has_alpha)
        return raster_damaged(raster, "PNG", "its transparency is invalid");
    reader->row = ALLOCATE(raster->host, uint8_t, png_get_rowbytes(png, info));
    if (!reader->row)
        return false;

    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE) {
        read_pass(reader, png, (Run){.step = 1, .count = width}, 1);
        return true;
    }
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++) {
        Run run = {PNG_PASS_START_ROW(pass), PNG_PASS_START_COL(pass), PNG_PASS_COL_OFFSET(pass),
                   PNG_PASS_COLS(width, pass)};
        read_pass(reader, png, run, PNG_PASS_ROW_OFFSET(pass));
    }
    return true;
}

static bool read_catching_errors(PngReader *reader, png_structp png, png_infop info)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_picture(reader, png, info);
}

bool read_png(Raster *raster, const uint8_t *bytes, size_t length)
{
    PngReader reader = {.raster = raster, .bytes = bytes, .length = length, .allowed_end = length};
    png_structp png =
        png_create_read_struct_2(PNG_LIBPNG_VER_STRING, raster, fail, ignore_png_warning,
                                 raster->host, allocate_for_png, release_for_png);
    png_infop info = png_create_info_struct(png);
    bool done = info ? read_catching_errors(&reader, png, info)
                     : refuse_for_png(raster->host, "it could not start");
    png_destroy_read_struct(&png, &info, NULL);
    RELEASE(raster->host, reader.row);
    return done;
}
