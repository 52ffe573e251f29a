/* Decodes the rows of an edge table's geometry. The first that is no line is an error. */
#include <inttypes.h>

#include "graph/places/making.h"
#include "graph/places/wkb.h"

#define MEND_HINT "Give the edge a line, or pass a view without it."

static const char *type_name(uint32_t type)
{
    static const char *const names[] = {[1] = "POINT",
                                        [3] = "POLYGON",
                                        [4] = "MULTIPOINT",
                                        [6] = "MULTIPOLYGON",
                                        [7] = "GEOMETRYCOLLECTION",
                                        [8] = "CIRCULARSTRING",
                                        [9] = "COMPOUNDCURVE",
                                        [11] = "MULTICURVE"};
    return type < COUNT_OF(names) && names[type] ? names[type] : "surface";
}

static bool refuse_geometry(Monitor *monitor, int64_t id, WkbLine line, const Point *points)
{
    const char *code = SQLSTATE_INVALID_VALUE;
    switch (line.fault) {
    case WKB_MALFORMED:
        return monitor_refuse(monitor, SQLSTATE_INVALID_BYTES,
                              "Name another column with geometry_column. If this one has text such "
                              "as LINESTRING(...), pass a view that casts it to geometry.",
                              "the geometry of edge %" PRId64 " is not valid WKB", id);
    case WKB_NOT_A_LINE:
        return monitor_refuse(monitor, code,
                              "Name another column with geometry_column, or pass a view that makes "
                              "a LINESTRING of each edge.",
                              "the geometry of edge %" PRId64 " is a %s, which is not a line", id,
                              type_name(line.type));
    case WKB_EMPTY:
        return monitor_refuse(monitor, code, MEND_HINT, "the geometry of edge %" PRId64 " is empty",
                              id);
    case WKB_TOO_MANY_PARTS:
        return monitor_refuse(
            monitor, SQLSTATE_LIMIT_EXCEEDED, "Pass a view that joins them, as ST_LineMerge does.",
            "the geometry of edge %" PRId64 " has more than %d parts", id, MAX_LINE_PARTS);
    case WKB_PARTS_APART:
        return monitor_refuse(
            monitor, code, MEND_HINT,
            "the parts of the geometry of edge %" PRId64 " do not join into one line", id);
    default:
        return monitor_refuse(
            monitor, code, "A coordinate must be a number from -1e15 to 1e15. " MEND_HINT,
            "the geometry of edge %" PRId64 " has the point (%s,%s)", id,
            spell_real(points[line.count - 1].x).text, spell_real(points[line.count - 1].y).text);
    }
}

bool refuse_mixed_srids(Workspace *host, int64_t id, int32_t srid, int64_t other_id,
                        int32_t other_srid)
{
    return monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                          "Pass a view that gives them all one SRID, with ST_Transform, or with "
                          "ST_SetSRID where it is 0.",
                          "edge %" PRId64 " has SRID %d, but edge %" PRId64 " has SRID %d", id,
                          srid, other_id, other_srid);
}

static bool has_ends(const Chunk *chunk, uint32_t row)
{
    return !chunk_is_null(chunk, LINE_SOURCE, row) && !chunk_is_null(chunk, LINE_TARGET, row);
}

static bool read_row(Workspace *host, const Chunk *chunk, uint32_t row, Point **next,
                     LineRows *read)
{
    Monitor *monitor = workspace_monitor(host);
    LineRow own = {
        chunk_value(chunk, LINE_ID, row)->integer, chunk_value(chunk, LINE_SOURCE, row)->integer,
        chunk_value(chunk, LINE_TARGET, row)->integer, *next, .part = (uint16_t)chunk_part(chunk)};
    if (chunk_is_null(chunk, LINE_ID, row))
        return monitor_refuse(monitor, SQLSTATE_NULL_VALUE,
                              "Give the edge an id, or name another column with id_column.",
                              "the edge from %" PRId64 " to %" PRId64 " has a NULL id", own.source,
                              own.target);
    if (chunk_is_null(chunk, LINE_GEOMETRY, row))
        return monitor_refuse(monitor, SQLSTATE_NULL_VALUE, MEND_HINT,
                              "the geometry of edge %" PRId64 " is NULL", own.id);
    const Blob *blob = chunk_value(chunk, LINE_GEOMETRY, row)->blob;
    WkbLine line = wkb_read_line(blob_bytes(blob), blob->length, own.source == own.target, *next);
    if (line.fault)
        return refuse_geometry(monitor, own.id, line, *next);
    if (read->count > 0 && line.srid != read->srid)
        return refuse_mixed_srids(host, own.id, line.srid, read->rows[0].id, read->srid);
    own.count = line.count;
    *next += line.count;
    read->srid = line.srid;
    read->rows[read->count++] = own;
    return monitor_running(monitor);
}

bool read_line_rows(Workspace *host, const Input *input, uint32_t more, LineRows *read)
{
    const Chunk *end = input->chunks + input->chunk_count;
    size_t most_points = 0;
    for (const Chunk *chunk = input->chunks; chunk < end; chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++)
            most_points += wkb_most_points(chunk_value(chunk, LINE_GEOMETRY, row)->blob->length);
    *read = (LineRows){ALLOCATE(host, LineRow, input->rows + more),
                       .points = ALLOCATE(host, Point, most_points)};
    if (!read->rows || !read->points)
        return false;
    Point *next = read->points;
    for (const Chunk *chunk = input->chunks; chunk < end; chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++)
            if (has_ends(chunk, row) && !read_row(host, chunk, row, &next, read))
                return false;
    return true;
}
