/* The reader of WKB, on lines in every form, and on what mutations make of them. */
#include "common/repeatable_math.h"
#include "common/wkb.h"
#include "fuzz.h"
#include "graph/places/wkb.h"

#define MOST_POINTS 12
#define MOST_BYTES 2048

typedef struct Writer {
    Dice *dice;
    Bytes bytes;
    bool is_big_endian;
} Writer;

static void put(Writer *writer, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        writer->bytes.start[writer->bytes.length++] =
            (char)(number >> 8 * (writer->is_big_endian ? size - 1 - i : i));
}

/* Returns how many coordinates a point has beyond x and y. */
static uint32_t put_header(Writer *writer, uint32_t type, uint32_t count)
{
    uint32_t extras = roll(writer->dice, 4);
    bool is_iso = roll(writer->dice, 2);
    writer->is_big_endian = roll(writer->dice, 2);
    put(writer, !writer->is_big_endian, 1);
    put(writer, is_iso ? type + 1000 * extras : type | extras << 30 | 1 << 29, 4);
    if (!is_iso)
        put(writer, 4326, 4);
    put(writer, count, 4);
    return count_bits(extras);
}

static void put_line(Writer *writer, const Point *points, uint32_t count, bool is_backward)
{
    uint32_t extras = put_header(writer, WKB_LINE, count);
    for (uint32_t i = 0; i < count; i++) {
        Point point = points[is_backward ? count - 1 - i : i];
        put(writer, bits_of_double(point.x), 8);
        put(writer, bits_of_double(point.y), 8);
        for (uint32_t extra = 0; extra < extras; extra++)
            put(writer, bits_of_double(NAN), 8);
    }
}

/* A part for each segment, from any one on. Only the first must run the line's way. */
static Bytes written(Trial *trial, const Point *points, uint32_t count)
{
    Writer writer = {&trial->dice, .bytes = {scratch(trial, MOST_BYTES), 0}};
    if (roll(writer.dice, 2)) {
        put_line(&writer, points, count, false);
        return writer.bytes;
    }
    put_header(&writer, WKB_MULTILINE, count - 1);
    for (uint32_t i = 0, first = roll(writer.dice, MOST_POINTS); i + 1 < count; i++)
        put_line(&writer, points + (first + i) % (count - 1), 2, i > 0 && roll(writer.dice, 2));
    return writer.bytes;
}

static Bytes in_hex(Trial *trial, Bytes bytes)
{
    Bytes hex = {scratch(trial, 2 * bytes.length + 1), 2 * bytes.length};
    for (size_t i = 0; i < bytes.length; i++)
        snprintf(hex.start + 2 * i, 3, "%02x", (uint8_t)bytes.start[i]);
    return hex;
}

static WkbLine read_apart(Trial *trial, Bytes bytes, Point **points)
{
    *points = scratch(trial, wkb_most_points(bytes.length) * sizeof(Point));
    return wkb_read_line(bytes.start, bytes.length, roll(&trial->dice, 2), *points);
}

static const char *try_line(Trial *trial)
{
    Point points[MOST_POINTS];
    uint32_t count = 2 + roll(&trial->dice, MOST_POINTS - 1);
    for (uint32_t i = 0; i < count; i++)
        points[i] = (Point){i, roll(&trial->dice, 1000) / 7.0};
    Bytes bytes = written(trial, points, count);
    bytes = roll(&trial->dice, 3) ? bytes : in_hex(trial, bytes);
    Point *read;
    WkbLine line = read_apart(trial, bytes, &read);
    if (line.fault || line.count != count)
        return "a sound line is refused";
    for (uint32_t i = 0; i < count; i++)
        if (!points_equal(read[i], points[i]))
            return "a point has changed";

    bytes = mutated(trial, bytes);
    if (roll(&trial->dice, 8) == 0)
        bytes = spliced(trial, bytes, 0, 0, (Bytes){(char[]){CLOSED_PATH_MARK}, 1}, false);
    line = read_apart(trial, bytes, &read);
    trial->accepted = line.fault == WKB_SOUND;
    for (uint32_t i = 0; trial->accepted && i < line.count; i++)
        if (!is_measurable(read[i]))
            return "a bad point is accepted";
    if (line.fault == WKB_BAD_POINT && is_measurable(read[line.count - 1]))
        return "a good point is blamed";
    return line.count > wkb_most_points(bytes.length) || (trial->accepted && line.count < 2)
               ? "the count is out of bounds"
               : NULL;
}

int main(int argc, char **argv)
{
    Trials trials = trials_asked(argc, argv);
    run_trials("mutated lines", try_line, trials.first, trials.count);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
