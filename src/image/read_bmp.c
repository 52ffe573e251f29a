/*
 * Reads BMP: a header, perhaps a palette, and rows of pixels, which are either packed or in runs.
 *
 * No packaged library fits a server. stb_image and Leptonica refuse runs, and 24 bits after a
 * palette, and libgd refuses bit fields. stb_image and gdk-pixbuf take a cut file for a whole one.
 * SDL reads them all, but loads some fifty libraries of a desktop's into the process.
 */
#include <stdlib.h>
#include <string.h>

#include "image/raster.h"

/* Places in the file. OS/2's header has its own from the width on. */
enum { AT_PIXELS = 10, AT_HEADER = 14, AT_WIDTH = 18, AT_HEIGHT = 22, AT_BITS = 28 };
enum { AT_COMPRESSION = 30, AT_COLOURS = 46, AT_MASKS = 54 };
enum { AT_OS2_HEIGHT = 20, AT_OS2_BITS = 24 };
enum { OS2_HEADER_BYTES = 12, WINDOWS_HEADER_BYTES = 40, ALPHA_HEADER_BYTES = 56 };

enum { PACKED, RUNS_OF_8_BITS, RUNS_OF_4_BITS, BIT_FIELDS, ALPHA_BIT_FIELDS = 6 };
enum { END_OF_ROW, END_OF_PICTURE, SKIP };

typedef struct BmpReader {
    Raster *raster;
    const uint8_t *bytes;
    size_t length;
    size_t position; /* of the next pixels */
    bool is_top_down;
    uint32_t bits;
    uint32_t compression;
    uint32_t masks[4];       /* red, green, blue and alpha */
    uint8_t palette[256][3]; /* black past the file's last colour, as viewers show it */
    uint8_t *row;
} BmpReader;

static uint32_t field(const BmpReader *reader, size_t at, int size)
{
    return number_at(reader->bytes + at, size, false);
}

/* The next bytes of the pixels, or NULL if the file ends first. */
static const uint8_t *take(BmpReader *reader, size_t count)
{
    reader->position += count;
    if (reader->position <= reader->length)
        return reader->bytes + reader->position - count;
    raster_truncated(reader->raster, "BMP", reader->length);
    return NULL;
}

static bool is_known_form(const BmpReader *reader)
{
    uint32_t bits = reader->bits;
    switch (reader->compression) {
    case PACKED:
        return bits == 1 || bits == 2 || bits == 4 || (bits % 8 == 0 && bits >= 8 && bits <= 32);
    case RUNS_OF_8_BITS:
        return bits == 8;
    case RUNS_OF_4_BITS:
        return bits == 4;
    case BIT_FIELDS:
    case ALPHA_BIT_FIELDS:
        return bits == 16 || bits == 32;
    default:
        return false;
    }
}

/* Returns whether any colour is not a grey. */
static bool read_palette(BmpReader *reader, size_t header)
{
    size_t size = header == OS2_HEADER_BYTES ? 3 : 4;
    size_t first = AT_HEADER + header;
    size_t count = LESSER((size_t)1 << reader->bits, (reader->position - first) / size);
    if (header >= WINDOWS_HEADER_BYTES && field(reader, AT_COLOURS, 4) > 0)
        count = LESSER(count, field(reader, AT_COLOURS, 4));
    bool has_colour = false;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++) {
            reader->palette[i][c] = reader->bytes[first + i * size + 2 - c];
            has_colour |= reader->palette[i][c] != reader->palette[i][0];
        }
    return has_colour;
}

static bool read_masks(BmpReader *reader, size_t header)
{
    if (reader->compression == PACKED) {
        int width = reader->bits == 16 ? 5 : 8;
        for (int c = 0; c < 3; c++)
            reader->masks[c] = ((1U << width) - 1) << (2 - c) * width;
        return true;
    }
    size_t count = header >= ALPHA_HEADER_BYTES || reader->compression == ALPHA_BIT_FIELDS ? 4 : 3;
    if (AT_MASKS + 4 * count > reader->position)
        return raster_damaged(reader->raster, "BMP", "its bit fields are missing");
    for (size_t c = 0; c < count; c++)
        reader->masks[c] = field(reader, AT_MASKS + 4 * c, 4);
    return true;
}

static bool read_header(BmpReader *reader)
{
    Raster *raster = reader->raster;
    if (reader->length < AT_WIDTH || reader->length < field(reader, AT_PIXELS, 4))
        return raster_truncated(raster, "BMP", reader->length);
    reader->position = field(reader, AT_PIXELS, 4);
    size_t header = field(reader, AT_HEADER, 4);
    bool is_os2 = header == OS2_HEADER_BYTES;
    if ((!is_os2 && header < WINDOWS_HEADER_BYTES) || AT_HEADER + header > reader->position)
        return raster_damaged(raster, "BMP", "its header has an impossible size");
    int64_t height = (int32_t)field(reader, is_os2 ? AT_OS2_HEIGHT : AT_HEIGHT, is_os2 ? 2 : 4);
    reader->is_top_down = height < 0;
    reader->bits = field(reader, is_os2 ? AT_OS2_BITS : AT_BITS, 2);
    reader->compression = is_os2 ? PACKED : field(reader, AT_COMPRESSION, 4);
    if (!is_known_form(reader))
        return raster_unsupported(raster, "BMP", "compression %u with %u bits a pixel",
                                  reader->compression, reader->bits);
    if (reader->bits > 8 && !read_masks(reader, header))
        return false;
    bool has_colour = reader->bits > 8 || read_palette(reader, header);
    return raster_open(raster, field(reader, AT_WIDTH, is_os2 ? 2 : 4), llabs(height),
                       (Layout){has_colour, reader->masks[3] != 0, UINT8_MAX});
}

/* Stores the reader's row, which is the file's row of that number. */
static bool store_row(const BmpReader *reader, uint32_t number)
{
    Raster *raster = reader->raster;
    uint32_t y = reader->is_top_down ? number : raster->height - 1 - number;
    raster_store(raster, (Run){.y = y, .step = 1, .count = raster->width}, reader->row);
    return raster_running(raster);
}

static void put_colour(const BmpReader *reader, size_t x, uint32_t index)
{
    if (reader->raster->layout.has_colour)
        memcpy(reader->row + 3 * x, reader->palette[index], 3);
    else
        reader->row[x] = reader->palette[index][0];
}

static void unpack_fields(const BmpReader *reader, const uint8_t *packed)
{
    size_t size = reader->masks[3] ? 4 : 3;
    int bytes = (int)reader->bits / 8;
    for (size_t c = 0; c < size; c++) {
        uint32_t mask = reader->masks[c];
        double scale = mask ? (double)UINT8_MAX / mask : 0;
        for (size_t x = 0; x < reader->raster->width; x++)
            reader->row[x * size + c] =
                (uint8_t)((number_at(packed + x * bytes, bytes, false) & mask) * scale + 0.5);
    }
}

static bool read_packed_rows(BmpReader *reader)
{
    Raster *raster = reader->raster;
    size_t row_bytes = divide_up((size_t)raster->width * reader->bits, 8);
    for (uint32_t number = 0; number < raster->height; number++) {
        const uint8_t *packed = take(reader, row_bytes);
        if (!packed)
            return false;
        reader->position += -row_bytes % 4; /* rows are padded to whole words */
        if (reader->bits > 8)
            unpack_fields(reader, packed);
        else
            for (size_t x = 0; x < raster->width; x++)
                put_colour(reader, x, packed_sample(packed, x, reader->bits));
        if (!store_row(reader, number))
            return false;
    }
    return true;
}

/* Stores rows until `*number` is `end`. Pixels that no run reaches have the first colour. */
static bool advance_to_row(const BmpReader *reader, uint32_t *number, uint32_t end)
{
    for (; *number < LESSER(end, reader->raster->height); ++*number) {
        if (!store_row(reader, *number))
            return false;
        for (size_t x = 0; x < reader->raster->width; x++)
            put_colour(reader, x, 0);
    }
    return true;
}

/* Writers often run on into a row's padding, so pixels past its end are dropped. */
static void put_run(const BmpReader *reader, size_t x, const uint8_t *packed, size_t count,
                    size_t period)
{
    for (size_t i = 0; i < count && x + i < reader->raster->width; i++)
        put_colour(reader, x + i, packed_sample(packed, i % period, reader->bits));
}

/* A code is a count and the byte to repeat; or 0, and then an order or a count of plain pixels. */
static bool read_runs(BmpReader *reader)
{
    Raster *raster = reader->raster;
    for (size_t x = 0; x < raster->width; x++)
        put_colour(reader, x, 0);
    size_t x = 0;
    for (uint32_t number = 0; number < raster->height;) {
        const uint8_t *code = take(reader, 2);
        if (!code || !raster_running(raster))
            return false;
        uint32_t next_row = number;
        if (code[0] > 0) {
            put_run(reader, x, code + 1, code[0], 8 / reader->bits);
            x += code[0];
        } else if (code[1] == END_OF_ROW || code[1] == END_OF_PICTURE) {
            next_row = code[1] == END_OF_ROW ? number + 1 : raster->height;
            x = 0;
        } else if (code[1] == SKIP) {
            const uint8_t *step = take(reader, 2);
            if (!step)
                return false;
            x += step[0];
            next_row += step[1];
        } else {
            const uint8_t *plain = take(reader, 2 * divide_up((size_t)code[1] * reader->bits, 16));
            if (!plain)
                return false;
            put_run(reader, x, plain, code[1], code[1]);
            x += code[1];
        }
        if (!advance_to_row(reader, &number, next_row))
            return false;
    }
    return true;
}

/* Cameras leave the fourth byte of a pixel at zero, even if a bit field calls it alpha. */
static void ignore_unused_alpha(Raster *raster)
{
    size_t pixels = (size_t)raster->width * raster->height;
    uint8_t *alphas = raster->alphas;
    if (alphas && alphas[0] == 0 && memcmp(alphas, alphas + 1, pixels - 1) == 0)
        memset(alphas, UINT8_MAX, pixels);
}

bool read_bmp(Raster *raster, const uint8_t *bytes, size_t length)
{
    BmpReader reader = {.raster = raster, .bytes = bytes, .length = length};
    if (!read_header(&reader) || !(reader.row = ALLOCATE(raster->host, uint8_t, 4 * raster->width)))
        return false;
    bool has_runs = reader.compression == RUNS_OF_8_BITS || reader.compression == RUNS_OF_4_BITS;
    bool done = has_runs ? read_runs(&reader) : read_packed_rows(&reader);
    if (done)
        ignore_unused_alpha(raster);
    RELEASE(raster->host, reader.row);
    return done;
}
