/*
 * GEOS would read these, but it calls itself for each collection within a collection, so a megabyte
 * or two of those overflows the stack, and would end every connection's jobs. A line needs no
 * recursion: it is one run of points, or a list of such runs. Every count is checked against the
 * bytes that are left before it is used.
 *
 * Editors leave the parts of a line in any order and direction. So the line grows from its first
 * part, at one end and then at the other, by whichever part meets it exactly.
 */
#include "graph/places/wkb.h"

#include "common/repeatable_math.h"
#include "common/wkb.h"

/* PostGIS has flags where ISO adds 1000 for Z, 2000 for M, and 3000 for both. */
#define HAS_Z 0x80000000U
#define HAS_M 0x40000000U
#define HAS_SRID 0x20000000U
#define ISO_STEP 1000
#define LAST_TYPE 17

typedef struct Cursor {
    const unsigned char *next;
    size_t left; /* bytes, each of which takes two characters in hexadecimal */
    bool is_hex;
    bool is_big_endian;
    bool has_failed;
} Cursor;

typedef struct Header {
    uint32_t type;
    int32_t srid;
    uint32_t point_bytes;
} Header;

typedef struct Part {
    Cursor start;
    uint32_t point_bytes;
    uint32_t count; /* 0 once it has been joined */
} Part;

static int hex_digit(unsigned char character)
{
    unsigned digit = character - '0';
    unsigned letter = (character | 0x20) - 'a';
    return digit < 10 ? (int)digit : letter < 6 ? (int)letter + 10 : -1;
}

static Cursor cursor_over(const char *bytes, size_t length)
{
    size_t prefix = length >= 2 && bytes[0] == '\\' && bytes[1] == 'x' ? 2 : 0;
    Cursor cursor = {(const unsigned char *)bytes + prefix, length - prefix,
                     .is_hex = length > prefix && bytes[prefix] == '0'};
    if (!cursor.is_hex)
        return cursor;
    cursor.has_failed = cursor.left % 2 != 0;
    for (size_t i = 0; i < cursor.left; i++)
        cursor.has_failed |= hex_digit(cursor.next[i]) < 0;
    cursor.left /= 2;
    return cursor;
}

static bool skip(Cursor *cursor, size_t bytes)
{
    if ((cursor->has_failed |= bytes > cursor->left))
        return false;
    cursor->next += bytes << cursor->is_hex;
    cursor->left -= bytes;
    return true;
}

/* Returns 0 once the cursor has failed. */
static inline uint64_t take(Cursor *cursor, size_t bytes)
{
    const unsigned char *from = cursor->next;
    uint64_t number = 0;
    if (!skip(cursor, bytes))
        return 0;
    for (size_t i = 0; i < bytes; i++) {
        size_t at = cursor->is_big_endian ? i : bytes - 1 - i;
        int byte =
            cursor->is_hex ? hex_digit(from[2 * at]) * 16 + hex_digit(from[2 * at + 1]) : from[at];
        number = number << 8 | (uint8_t)byte;
    }
    return number;
}

static Header take_header(Cursor *cursor)
{
    uint64_t order = take(cursor, 1);
    cursor->is_big_endian = order == WKB_BIG_ENDIAN;
    uint32_t code = take(cursor, sizeof code);
    uint32_t plain = code & ~(HAS_Z | HAS_M | HAS_SRID);
    uint32_t iso = plain / ISO_STEP;
    uint32_t dimensions = 2 + (code & HAS_Z || iso & 1) + (code & HAS_M || iso & 2);
    Header header = {plain % ISO_STEP, code & HAS_SRID ? (int32_t)take(cursor, sizeof code) : 0,
                     dimensions * sizeof(double)};
    header.srid = GREATER(header.srid, 0); /* -1 has also stood for none */
    cursor->has_failed |=
        order > WKB_LITTLE_ENDIAN || iso > 3 || header.type == 0 || header.type > LAST_TYPE;
    return header;
}

static Part take_part(Cursor *cursor, Header header)
{
    uint32_t count = take(cursor, sizeof count);
    Part part = {*cursor, header.point_bytes, count};
    skip(cursor, (size_t)count * header.point_bytes);
    cursor->has_failed |= header.type != WKB_LINE;
    return part;
}

static Point point_of(const Part *part, uint32_t index)
{
    Cursor cursor = part->start;
    skip(&cursor, (size_t)index * part->point_bytes);
    double x = double_of_bits(take(&cursor, sizeof x));
    double y = double_of_bits(take(&cursor, sizeof y));
    return (Point){x + 0.0, y + 0.0}; /* never -0 */
}

/* Leaves out the point at which the part meets the line. */
static void append_part(WkbLine *line, Point *points, Part *part, bool is_backward)
{
    for (uint32_t i = line->count > 0; i < part->count && !line->fault; i++) {
        Point point = point_of(part, is_backward ? part->count - 1 - i : i);
        points[line->count++] = point;
        line->fault = is_measurable(point) ? WKB_SOUND : WKB_BAD_POINT;
    }
    part->count = 0;
}

/* Returns how many parts it has joined to the line's end. Those in order are found at once. */
static uint32_t extend_line(WkbLine *line, Point *points, Part *parts, uint32_t count)
{
    uint32_t joined = 0;
    for (uint32_t at = 0, misses = 0; misses < count && !line->fault; at = (at + 1) % count) {
        Part *part = &parts[at];
        Point end = points[line->count - 1];
        bool meets_first = part->count > 0 && points_equal(point_of(part, 0), end);
        bool meets_last = part->count > 0 && points_equal(point_of(part, part->count - 1), end);
        misses++;
        if (meets_first || meets_last) {
            append_part(line, points, part, !meets_first);
            joined++;
            misses = 0;
        }
    }
    return joined;
}

static void reverse(Point *points, uint32_t count)
{
    for (uint32_t i = 0; i < count / 2; i++) {
        Point kept = points[i];
        points[i] = points[count - 1 - i];
        points[count - 1 - i] = kept;
    }
}

static void join_parts(WkbLine *line, Point *points, Part *parts, uint32_t count)
{
    append_part(line, points, &parts[0], false);
    uint32_t joined = 1 + extend_line(line, points, parts, count);
    if (joined == count || line->fault)
        return;
    reverse(points, line->count);
    joined += extend_line(line, points, parts, count);
    if (line->fault)
        return;
    reverse(points, line->count);
    line->fault = joined == count ? WKB_SOUND : WKB_PARTS_APART;
}

/* Lists those that are not empty. */
static WkbFault take_parts(Cursor *cursor, Header header, Part *parts, uint32_t *count)
{
    if (header.type != WKB_LINE && header.type != WKB_MULTILINE)
        return cursor->has_failed ? WKB_MALFORMED : WKB_NOT_A_LINE;
    bool is_single = header.type == WKB_LINE;
    uint32_t listed = is_single ? 1 : take(cursor, sizeof listed);
    for (uint32_t i = 0; i < listed && !cursor->has_failed; i++) {
        if (i == MAX_LINE_PARTS)
            return WKB_TOO_MANY_PARTS;
        parts[*count] = take_part(cursor, is_single ? header : take_header(cursor));
        *count += parts[*count].count > 0;
    }
    return cursor->has_failed || cursor->left > 0 ? WKB_MALFORMED
           : *count == 0                          ? WKB_EMPTY
                                                  : WKB_SOUND;
}

WkbLine wkb_read_line(const char *bytes, size_t length, bool is_loop, Point *points)
{
    if (length == 0)
        return (WkbLine){.fault = WKB_EMPTY};
    bool is_closed = bytes[0] == CLOSED_PATH_MARK;
    Cursor cursor = cursor_over(bytes + is_closed, length - is_closed);
    Header header = take_header(&cursor);
    Part parts[MAX_LINE_PARTS];
    uint32_t part_count = 0;
    WkbLine line = {take_parts(&cursor, header, parts, &part_count), header.type, header.srid, 0};
    if (!line.fault)
        join_parts(&line, points, parts, part_count);
    if (!line.fault && (line.count == 1 || (is_closed && is_loop)))
        points[line.count++] = points[0];
    return line;
}
