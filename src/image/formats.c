#include "image/formats.h"

#include <stdio.h>

#define BYTES_SHOWN 8

typedef struct Signature {
    const char *name;
    const char *start; /* ? stands for any byte, and _ for a zero */
} Signature;

static const Signature SIGNATURES[] = {
    {"GIF", "GIF8?a"},
    {"BMP", "BM????____"},
    {"TIFF", "II*_"},
    {"TIFF", "MM_*"},
    {"WebP", "RIFF????WEBP"},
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

Error image_format_error(const uint8_t *bytes, size_t length)
{
    if (length == 0) {
        Error error = error_make(SQLSTATE_INVALID_BYTES, "the picture is empty");
        error_hint(&error, "Pass the bytes of a PNG, JPEG or PNM file.");
        return error;
    }
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++)
        if (matches(SIGNATURES[i].start, bytes, length)) {
            Error error = error_make(SQLSTATE_NOT_SUPPORTED,
                                     "the picture is in %s format, which is not supported",
                                     SIGNATURES[i].name);
            error_hint(&error, "Convert it to PNG, JPEG or PNM.");
            return error;
        }
    char start[2 * BYTES_SHOWN + 1] = "";
    for (size_t i = 0; i < LESSER(length, BYTES_SHOWN); i++)
        snprintf(start + 2 * i, 3, "%02x", bytes[i]);
    Error error =
        error_make(SQLSTATE_INVALID_BYTES,
                   "the picture is not a PNG, JPEG or PNM file: it starts with \\x%s", start);
    error_hint(&error, "Pass the bytes of such a file, as pg_read_binary_file() returns them. "
                       "For base64 or hex text, use decode().");
    return error;
}
