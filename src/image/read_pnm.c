/*
 * Reads Netpbm's formats: P1 to P3 are text and P4 to P6 binary, each as bitmap, grey and colour.
 */
#include <ctype.h>

#include "image/raster.h"

typedef struct PnmReader {
    Raster *raster;
    const uint8_t *bytes;
    size_t length;
    size_t position;
    bool is_text;
    bool is_bitmap;
    uint32_t maximum;
} PnmReader;

static bool has_bytes(PnmReader *reader, size_t count)
{
    return reader->position + count <= reader->length ||
           raster_truncated(reader->raster, "PNM", reader->length);
}

/* Stops at the line's end. */
static void skip_comment(PnmReader *reader)
{
    if (reader->position == reader->length || reader->bytes[reader->position] != '#')
        return;
    while (reader->position < reader->length && reader->bytes[reader->position] != '\n' &&
           reader->bytes[reader->position] != '\r')
        reader->position++;
}

static bool read_number(PnmReader *reader, size_t max_digits, uint32_t *number)
{
    const uint8_t *bytes = reader->bytes;
    skip_comment(reader);
    while (reader->position < reader->length && isspace(bytes[reader->position])) {
        reader->position++;
        skip_comment(reader);
    }
    if (!has_bytes(reader, 1))
        return false;
    size_t digits = 0;
    uint64_t value = 0;
    while (digits < max_digits && reader->position < reader->length &&
           isdigit(bytes[reader->position])) {
        value = 10 * value + (bytes[reader->position++] - '0');
        value = LESSER(value, UINT32_MAX);
        digits++;
    }
    *number = (uint32_t)value;
    return digits > 0 || raster_damaged(reader->raster, "PNM", "a number is missing");
}

static bool read_header(PnmReader *reader)
{
    int kind = reader->bytes[1] - '1';
    reader->is_text = kind < 3;
    reader->is_bitmap = kind % 3 == 0;
    reader->position = 2;
    reader->maximum = 1;
    uint32_t width, height;
    if (!read_number(reader, SIZE_MAX, &width) || !read_number(reader, SIZE_MAX, &height) ||
        (!reader->is_bitmap && !read_number(reader, SIZE_MAX, &reader->maximum)))
        return false;
    if (reader->maximum == 0 || reader->maximum > UINT16_MAX) {
        raster_damaged(reader->raster, "PNM", "its maximum is not from 1 to 65535");
        return false;
    }
    skip_comment(reader);
    if (!has_bytes(reader, 1))
        return false;
    if (!isspace(reader->bytes[reader->position++]))
        return raster_damaged(reader->raster, "PNM", "its header does not end with white space");
    Layout layout = {.has_colour = kind % 3 == 2, .white = GREATER(reader->maximum, UINT8_MAX)};
    return raster_open(reader->raster, width, height, layout);
}

static uint32_t binary_sample(const PnmReader *reader, const uint8_t *row, size_t index)
{
    if (reader->is_bitmap)
        return row[index / 8] >> (7 - index % 8) & 1;
    return reader->maximum > UINT8_MAX ? (uint32_t)row[2 * index] << 8 | row[2 * index + 1]
                                       : row[index];
}

/* Returns the row's samples in the raster's layout, in the file if they are so already. */
static const uint8_t *read_row(PnmReader *reader, size_t samples, uint8_t *row)
{
    const uint8_t *stored = reader->bytes + reader->position;
    uint32_t maximum = reader->maximum;
    if (!reader->is_text) {
        size_t size = reader->is_bitmap ? (samples + 7) / 8 : samples << (maximum > UINT8_MAX);
        if (!has_bytes(reader, size))
            return NULL;
        reader->position += size;
        if (maximum == UINT8_MAX || maximum == UINT16_MAX)
            return stored;
    }
    for (size_t i = 0; i < samples; i++) {
        uint32_t sample;
        if (!reader->is_text)
            sample = binary_sample(reader, stored, i);
        else if (!read_number(reader, reader->is_bitmap ? 1 : SIZE_MAX, &sample))
            return NULL;
        if (sample > maximum) {
            raster_damaged(reader->raster, "PNM", "a sample is above its maximum");
            return NULL;
        }
        if (maximum > UINT8_MAX) {
            row[2 * i] = (uint8_t)(sample >> 8);
            row[2 * i + 1] = (uint8_t)sample;
        } else {
            uint32_t light = reader->is_bitmap ? !sample : sample;
            row[i] = (uint8_t)((light * 255 + maximum / 2) / maximum);
        }
    }
    return row;
}

bool read_pnm(Raster *raster, const uint8_t *bytes, size_t length)
{
    PnmReader reader = {.raster = raster, .bytes = bytes, .length = length};
    if (!read_header(&reader))
        return false;
    size_t samples = (size_t)raster->width * (raster->layout.has_colour ? 3 : 1);
    uint8_t *scratch = ALLOCATE(raster->host, uint8_t, 2 * samples);
    Run run = {.step = 1, .count = raster->width};
    for (; scratch && run.y < raster->height && raster_running(raster); run.y++) {
        const uint8_t *row = read_row(&reader, samples, scratch);
        if (!row)
            break;
        raster_store(raster, run, row);
    }
    RELEASE(raster->host, scratch);
    return run.y == raster->height;
}
