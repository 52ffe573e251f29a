/*
 * From the bytes of a file to the pixels that a viewer would show. The first bytes choose a reader:
 * a read_*.c for each format. The reader checks the size in the header before it allocates, and
 * stores rows of samples in a Raster. raster_finish.c then does what is the same for all formats.
 *
 * The bytes come from users. So large allocations go through the workspace, where the memory limit
 * counts them; the readers look for a cancel as they go; and they refuse files that would take far
 * more work than their size in pixels explains. libpng and libjpeg report an error by a long jump,
 * so their readers keep what they must free in a struct of the outermost function.
 */
#include "image/decode.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define BYTES_SHOWN 8

#define FORMATS "PNG, JPEG, TIFF, BMP, WebP or PNM"

typedef struct Signature {
    const char *name;
    const char *start; /* ? stands for any byte, and _ for a zero */
} Signature;

typedef struct Reader {
    const char *start; /* as in a Signature */
    bool (*read)(Raster *raster, const uint8_t *bytes, size_t length);
} Reader;

/* TIFF has two byte orders, and a + marks BigTIFF. Some writers fill in a BMP's reserved bytes. */
static const Reader READERS[] = {
    {"\x89PNG", read_png},       {"\xff\xd8\xff", read_jpeg},
    {"II*_", read_tiff},         {"MM_*", read_tiff},
    {"II+_", read_tiff},         {"MM_+", read_tiff},
    {"BM????____", read_bmp},    {"BM?????????????___", read_bmp},
    {"RIFF????WEBP", read_webp},
};

/* Formats that are only named. */
static const Signature SIGNATURES[] = {
    {"GIF", "GIF8?a"},
    {"AVIF", "????ftypavi"},
    {"HEIC", "????ftyphe"},
    {"HEIF (HEIC or AVIF)", "????ftypm?f1"},
    {"JPEG XL", "\xff\x0a"},
    {"JPEG XL", "????JXL "},
    {"JPEG 2000", "????jP  "},
    {"JPEG 2000", "\xff\x4f\xff\x51"},
    {"PDF", "%PDF"},
    {"SVG", "<svg"},
    {"SVG or another XML", "<?xml"},
};

static bool matches(const char *start, const uint8_t *bytes, size_t length)
{
    for (size_t i = 0; start[i]; i++)
        if (i == length ||
            (start[i] != '?' && bytes[i] != (start[i] == '_' ? 0 : (uint8_t)start[i])))
            return false;
    return true;
}

/* Names a file that no reader takes, by its first bytes. */
static Error image_format_error(const uint8_t *bytes, size_t length)
{
    if (length == 0) {
        Error error = error_make(SQLSTATE_INVALID_BYTES, "the picture is empty");
        error_hint(&error, "Pass the bytes of a " FORMATS " file.");
        return error;
    }
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        if (matches(SIGNATURES[i].start, bytes, length)) {
            Error error = error_make(SQLSTATE_NOT_SUPPORTED,
                                     "the picture is in %s format, which is not supported",
                                     SIGNATURES[i].name);
            error_hint(&error, "Convert it to " FORMATS ".");
            return error;
        }
    char start[2 * BYTES_SHOWN + 1] = "";
    for (size_t i = 0; i < LESSER(length, BYTES_SHOWN); i++)
        snprintf(start + 2 * i, 3, "%02x", bytes[i]);
    Error error = error_make(SQLSTATE_INVALID_BYTES,
                             "the picture is not a " FORMATS " file: it starts with \\x%s", start);
    error_hint(&error, "Pass the bytes of such a file, as pg_read_binary_file() returns them. "
                       "For base64 or hex text, use decode().");
    return error;
}

static bool read_as(const Reader *reader, Raster *raster, PictureFile file)
{
    raster->page = file.page;
    return file.page > 1 && reader->read != read_tiff
               ? raster_lacks_page(raster, 1)
               : reader->read(raster, (const uint8_t *)file.bytes, file.length);
}

static bool read_by_signature(Raster *raster, PictureFile file)
{
    const uint8_t *bytes = (const uint8_t *)file.bytes;
    for (size_t i = 0; i < COUNT_OF(READERS); i++)
        if (matches(READERS[i].start, bytes, file.length))
            return read_as(&READERS[i], raster, file);
    if (file.length >= 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
        (isspace(bytes[2]) || bytes[2] == '#'))
        return read_as(&(Reader){.read = read_pnm}, raster, file);
    *raster->error = image_format_error(bytes, file.length);
    return false;
}

bool image_read_samples(Raster *raster, const char *what, PictureFile file)
{
    static const char subject[] = "the picture ";
    Error cause = {0};
    raster->error = &cause;
    bool done = read_by_signature(raster, file);
    raster->error = NULL;
    if (done || !raster_running(raster))
        return done;
    Error error = cause;
    if (strncmp(cause.message, subject, strlen(subject)) == 0)
        snprintf(error.message, sizeof error.message, "the %s %.230s", what,
                 cause.message + strlen(subject));
    return monitor_fail(workspace_monitor(raster->host), &error);
}

static bool take_alpha(Raster *raster, Image *alpha)
{
    Raster plane = {raster->host,           raster->error,  1,
                    raster->width,          raster->height, .orientation = raster->orientation,
                    .tones = raster->alphas};
    raster->alphas = NULL;
    return !plane.tones || raster_finish(&plane, alpha);
}

bool image_decode(Workspace *host, const char *what, PictureFile file, int channels, Image *image,
                  Image *alpha)
{
    Raster *raster = &(Raster){.host = host, .channels = channels};
    raster->keeps_fractions = channels == AS_PLANES;
    if (image_read_samples(raster, what, file) && (!alpha || take_alpha(raster, alpha)) &&
        raster_finish(raster, image) && (channels != AS_PLANES || raster_split(raster, image)))
        return true;
    RELEASE(raster->host, raster->tones, raster->wide_tones, raster->alphas, raster->fractions);
    *image = (Image){0};
    return false;
}
