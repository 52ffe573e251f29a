#include "image/formats.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define MAX_SIGNATURE 16
#define TEXT_EXAMINED 1024
#define BYTES_SHOWN 8

typedef struct Signature {
    const char *name;
    const char *start; /* ? stands for any byte */
    size_t length;
} Signature;

#define SIGNATURE(name, start)                                                                     \
    {                                                                                              \
        name, start, sizeof(start) - 1                                                             \
    }

static const Signature SIGNATURES[] = {
    SIGNATURE("GIF", "GIF8?a"),
    SIGNATURE("BMP", "BM????\0\0\0\0"),
    SIGNATURE("TIFF", "II*\0"),
    SIGNATURE("TIFF", "MM\0*"),
    SIGNATURE("TIFF", "II+\0"),
    SIGNATURE("TIFF", "MM\0+"),
    SIGNATURE("WebP", "RIFF????WEBP"),
    SIGNATURE("AVI", "RIFF????AVI "),
    SIGNATURE("AVIF", "????ftypavi"),
    SIGNATURE("HEIC", "????ftyphe"),
    SIGNATURE("HEIF (HEIC or AVIF)", "????ftypm?f1"),
    SIGNATURE("Canon raw", "????ftypcrx"),
    SIGNATURE("MP4 or QuickTime", "????ftyp"),
    SIGNATURE("JPEG XL", "\xff\x0a"),
    SIGNATURE("JPEG XL", "\0\0\0\x0cJXL "),
    SIGNATURE("JPEG 2000", "\0\0\0\x0cjP  "),
    SIGNATURE("JPEG 2000", "\xff\x4f\xff\x51"),
    SIGNATURE("JPEG XR", "II\xbc"),
    SIGNATURE("PDF", "%PDF"),
    SIGNATURE("PostScript", "%!PS"),
    SIGNATURE("Photoshop", "8BPS"),
    SIGNATURE("OpenEXR", "v/1\x01"),
    SIGNATURE("Radiance HDR", "#?RADIANCE"),
    SIGNATURE("FITS", "SIMPLE  ="),
    SIGNATURE("QOI", "qoif"),
    SIGNATURE("ICO", "\0\0\1\0?\0"),
    SIGNATURE("PAM", "P7\n"),
    SIGNATURE("PFM", "PF\n"),
    SIGNATURE("PFM", "Pf\n"),
    SIGNATURE("NumPy", "\x93NUMPY"),
    SIGNATURE("ZIP", "PK\3\4"),
    SIGNATURE("gzip", "\x1f\x8b"),
};

static bool matches(const Signature *signature, const uint8_t *bytes, size_t length)
{
    if (length < signature->length)
        return false;
    for (size_t i = 0; i < signature->length; i++)
        if (signature->start[i] != '?' && (uint8_t)signature->start[i] != bytes[i])
            return false;
    return true;
}

static bool starts_with(const uint8_t *bytes, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

ImageFormat image_format(const uint8_t *bytes, size_t length)
{
    if (starts_with(bytes, length, "\x89PNG"))
        return FORMAT_PNG;
    if (starts_with(bytes, length, "\xff\xd8\xff"))
        return FORMAT_JPEG;
    if (length >= 3 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
        (isspace(bytes[2]) || bytes[2] == '#'))
        return FORMAT_PNM;
    return FORMAT_OTHER;
}

static const char *other_format(const uint8_t *bytes, size_t length)
{
    if (length > 128 && starts_with(bytes + 128, length - 128, "DICM"))
        return "DICOM";
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++)
        if (matches(&SIGNATURES[i], bytes, length))
            return SIGNATURES[i].name;
    size_t examined = LESSER(length, TEXT_EXAMINED);
    if (memmem(bytes, examined, "<svg", 4))
        return "SVG";
    return memmem(bytes, examined, "<html", 5) ? "HTML" : NULL;
}

/* Whether the text, in base 16 or 64, spells the start of a format that has a name. */
static bool spells_picture(const uint8_t *text, size_t length, const char *digits, int digit_bits)
{
    uint8_t bytes[MAX_SIGNATURE];
    size_t count = 0;
    uint32_t bits = 0;
    int held = 0;
    for (size_t i = 0; i < length && count < sizeof bytes; i++) {
        int letter = digit_bits == 4 ? tolower(text[i]) : text[i];
        const char *digit = memchr(digits, letter, (size_t)1 << digit_bits);
        if (!digit)
            break;
        bits = bits << digit_bits | (uint32_t)(digit - digits);
        held += digit_bits;
        if (held >= 8) {
            held -= 8;
            bytes[count++] = (uint8_t)(bits >> held);
        }
    }
    return image_format(bytes, count) != FORMAT_OTHER || other_format(bytes, count);
}

static bool is_hex(const uint8_t *bytes, size_t length)
{
    size_t prefix = starts_with(bytes, length, "\\x") || starts_with(bytes, length, "0x") ? 2 : 0;
    return spells_picture(bytes + prefix, length - prefix, "0123456789abcdef", 4);
}

static bool is_base64(const uint8_t *bytes, size_t length)
{
    return spells_picture(bytes, length,
                          "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 6);
}

static bool is_file_name(const uint8_t *bytes, size_t length)
{
    static const char *const ENDINGS[] = {".png", ".jpg", ".jpeg", ".pbm", ".pgm", ".ppm", ".pnm"};
    if (starts_with(bytes, length, "http://") || starts_with(bytes, length, "https://"))
        return true;
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        size_t size = strlen(ENDINGS[i]);
        if (length > size && length < TEXT_EXAMINED &&
            strncasecmp((const char *)bytes + length - size, ENDINGS[i], size) == 0)
            return true;
    }
    return false;
}

static Error mistake(const char *what, const char *hint)
{
    Error error = error_make(SQLSTATE_INVALID_BYTES, "the picture is %s", what);
    error_hint(&error, "%s", hint);
    return error;
}

static Error unknown_format(const uint8_t *bytes, size_t length)
{
    char start[2 * BYTES_SHOWN + 1] = "";
    for (size_t i = 0; i < LESSER(length, BYTES_SHOWN); i++)
        snprintf(start + 2 * i, 3, "%02x", bytes[i]);
    Error error =
        error_make(SQLSTATE_INVALID_BYTES,
                   "the picture is not a PNG, JPEG or PNM file: it starts with \\x%s", start);
    error_hint(&error, "Pass the whole file, as pg_read_binary_file() returns it.");
    return error;
}

Error image_format_error(const uint8_t *bytes, size_t length)
{
    if (length == 0)
        return mistake("empty", "Pass the bytes of a PNG, JPEG or PNM file.");
    const char *name = other_format(bytes, length);
    if (name) {
        Error error = error_make(SQLSTATE_NOT_SUPPORTED,
                                 "the picture is in %s format, which is not supported", name);
        error_hint(&error, "Convert it to PNG, JPEG or PNM.");
        return error;
    }
    if (starts_with(bytes, length, "data:"))
        return mistake("a data URL, not the bytes of a file",
                       "Pass decode(split_part(url, ',', 2), 'base64').");
    if (is_hex(bytes, length))
        return mistake("hex text, not the bytes of a file",
                       "Pass decode(text, 'hex'), without any prefix in the text.");
    if (is_base64(bytes, length))
        return mistake("base64 text, not the bytes of a file", "Pass decode(text, 'base64').");
    if (is_file_name(bytes, length))
        return mistake("the name of a file, not its bytes",
                       "Load the file, for example with pg_read_binary_file().");
    return unknown_format(bytes, length);
}
