#include "image/encode.h"

#include <string.h>

#include "image/png_hooks.h"

/* On photographs, zlib's default level takes several times as long to save a fifth. */
#define COMPRESSION_LEVEL 2

typedef struct PngWriter {
    Workspace *host;
    Layout layout;
    Scratch file;
    size_t length;
} PngWriter;

static void fail(png_structp png, const char *message)
{
    refuse_for_png(png_get_error_ptr(png), message);
    png_longjmp(png, 1);
}

static void write_bytes(png_structp png, uint8_t *bytes, size_t count)
{
    PngWriter *writer = png_get_io_ptr(png);
    char *file = EXTEND(writer->host, &writer->file, char, writer->length, writer->length + count);
    if (!file)
        png_longjmp(png, 1);
    memcpy(file + writer->length, bytes, count);
    writer->length += count;
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static bool write_picture(PngWriter *writer, png_structp png, png_infop info, const Image *image)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, writer, write_bytes, flush_nothing);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    Layout layout = writer->layout;
    int type = (layout.has_colour ? PNG_COLOR_MASK_COLOR : 0) |
               (layout.has_alpha ? PNG_COLOR_MASK_ALPHA : 0);
    png_set_IHDR(png, info, image->width, image->height, layout.white > UINT8_MAX ? 16 : 8, type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_write_info(png, info);
    for (size_t y = 0; y < image->height; y++) {
        if (!monitor_running(workspace_monitor(writer->host)))
            return false;
        png_write_row(png, image->pixels + pixel_bytes(layout) * y * image->width);
    }
    png_write_end(png, info);
    return true;
}

JobResult *image_encode_as_result(Workspace *host, const Image *picture, Layout layout)
{
    PngWriter writer = {.host = host, .layout = layout};
    png_structp png =
        png_create_write_struct_2(PNG_LIBPNG_VER_STRING, host, fail, ignore_png_warning, host,
                                  allocate_for_png, release_for_png);
    png_infop info = png_create_info_struct(png);
    bool done = info ? write_picture(&writer, png, info, picture)
                     : refuse_for_png(host, "it could not start");
    png_destroy_write_struct(&png, &info);
    RELEASE(host, picture->pixels);
    JobResult *result = done && writer.file.memory ? result_of_bytes(host, writer.length) : NULL;
    if (result)
        memcpy(result_bytes(result), writer.file.memory, writer.length);
    RELEASE(host, writer.file.memory);
    return result;
}
