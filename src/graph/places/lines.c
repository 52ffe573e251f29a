/*
 * The lines are kept in the order of their ids, so nothing depends on the order of the table's
 * rows.
 *
 * Most writes to an edge table change a cost, and leave its ends and its shape. The rows that such
 * a write has touched are then all found in the older version, which lends the new one all that it
 * has. After any other write the new rows are merged with those kept, which need not be read again,
 * and the rest is worked out anew.
 */
#include <inttypes.h>
#include <stdatomic.h>

#include "engine/algorithm/accept.h"
#include "graph/places/making.h"

static _Atomic uint64_t versions_made;

static LineRow row_of_line(const Lines *lines, uint32_t line, uint16_t part)
{
    const Line *own = &lines->lines[line];
    const uint32_t *first = &lines->shapes.first_corner[line];
    return (LineRow){
        own->id, own->source, own->target, lines->shapes.points + first[0], first[1] - first[0],
        part};
}

/* Returns the rows' places, in the order of their ids. */
static uint32_t *order_by_id(Workspace *host, const LineRows *read)
{
    uint64_t *keys = ALLOCATE(host, uint64_t, read->count);
    uint32_t *order = ALLOCATE(host, uint32_t, read->count);
    if (!keys || !order)
        return NULL;
    int64_t least = INT64_MAX;
    uint64_t bits = 1;
    for (uint32_t i = 0; i < read->count; i++)
        least = LESSER(least, read->rows[i].id);
    for (uint32_t i = 0; i < read->count; i++) {
        bits |= keys[i] = id_above(read->rows[i].id, least);
        order[i] = i;
    }
    bool done = workspace_sort_pairs(host, keys, order, read->count, bit_length(bits));
    for (uint32_t i = 1; done && i < read->count; i++)
        if (keys[i] == keys[i - 1])
            done =
                monitor_refuse(workspace_monitor(host), SQLSTATE_INVALID_VALUE,
                               "A place is told by its edge's id. Name a column without repeats "
                               "with id_column, or add one of type bigserial and name that.",
                               "more than one edge has the id %" PRId64, read->rows[order[i]].id);
    RELEASE(host, keys);
    return done ? order : NULL;
}

static bool gather_rows(Workspace *host, const LineRows *read, Lines *lines)
{
    uint64_t corners = 0;
    for (uint32_t i = 0; i < read->count; i++)
        corners += read->rows[i].count;
    if (corners > MAX_CORNERS)
        return monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED,
                              "Pass a view of part of the table.",
                              "the edges have more than %d points in all", MAX_CORNERS);
    uint32_t *order = order_by_id(host, read);
    Shapes *shapes = &lines->shapes;
    lines->lines = ALLOCATE_ZEROED(host, Line, read->count);
    lines->parts = ALLOCATE(host, uint16_t, read->count);
    shapes->first_corner = ALLOCATE(host, uint32_t, read->count + 1);
    shapes->points = ALLOCATE(host, Point, corners);
    if (!order || !lines->lines || !lines->parts || !shapes->first_corner || !shapes->points)
        return false;
    for (uint32_t line = 0; line < read->count; line++) {
        const LineRow *row = &read->rows[order[line]];
        lines->lines[line] = (Line){row->id, row->source, row->target, .twin = NO_LINE};
        lines->parts[line] = row->part;
        shapes->first_corner[line] = shapes->corner_count;
        memcpy(shapes->points + shapes->corner_count, row->points, row->count * sizeof(Point));
        shapes->corner_count += row->count;
    }
    shapes->first_corner[read->count] = shapes->corner_count;
    RELEASE(host, order, read->rows, read->points);
    return true;
}

/* Uses up the rows. */
static Lines *make_lines(const Assignment *assignment, const LineRows *read)
{
    Workspace *host = assignment->host;
    const PlaceParameters *asked = assignment->parameters;
    Lines *lines = CREATE(host, Lines, read->count, ++versions_made, .srid = read->srid);
    return lines && gather_rows(host, read, lines) &&
                   decide_coordinates(host, asked->coordinates, lines) &&
                   measure_lines(host, lines) && find_reversed_lines(host, lines) &&
                   find_twins(host, lines) && build_box_tree(host, lines)
               ? lines
               : NULL;
}

static void *prepare_lines(Assignment *assignment, Input *input)
{
    LineRows read;
    return read_line_rows(assignment->host, input, 0, &read) ? make_lines(assignment, &read) : NULL;
}

static bool is_same_row(LineRow a, LineRow b)
{
    return a.source == b.source && a.target == b.target && a.count == b.count &&
           memcmp(a.points, b.points, a.count * sizeof(Point)) == 0;
}

/* Whether each row restores a different line that has no part. If so, that line gets the row's. */
static bool restore_lines(const Lines *old, const LineRows *read, uint16_t *parts)
{
    for (const LineRow *row = read->rows; row < read->rows + read->count; row++) {
        uint32_t line = line_of_id(old, row->id);
        if (read->srid != old->srid || line == NO_LINE || parts[line] != NO_PART ||
            !is_same_row(*row, row_of_line(old, line, NO_PART)))
            return false;
        parts[line] = row->part;
    }
    return true;
}

static Lines *share_lines(Workspace *host, const Revision *revision, uint16_t *parts)
{
    Lines *lines = UPLOAD(host, Lines, revision->base, 1);
    if (!lines)
        return NULL;
    lines->parts = parts;
    const Shapes *shapes = &lines->shapes;
    const void *blocks[] = {lines->lines,       shapes->first_corner, shapes->points,
                            shapes->positions,  shapes->lengths,      shapes->tree.boxes,
                            shapes->tree.pieces};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (!workspace_share(host, revision->holding, blocks[i]))
            return NULL;
    return lines;
}

static bool add_kept_rows(Workspace *host, const Revision *revision, LineRows *read)
{
    const Lines *old = revision->base;
    for (uint32_t line = 0; line < old->count; line++) {
        uint16_t part = revision->new_parts[old->parts[line]];
        if (part == NO_PART)
            continue;
        if (read->count > 0 && read->srid != old->srid)
            return refuse_mixed_srids(host, read->rows[0].id, read->srid, old->lines[line].id,
                                      old->srid);
        read->srid = old->srid;
        read->rows[read->count++] = row_of_line(old, line, part);
    }
    return true;
}

static void *revise_lines(Assignment *assignment, Input *input, const Revision *revision)
{
    Workspace *host = assignment->host;
    const Lines *old = revision->base;
    uint16_t *parts = ALLOCATE(host, uint16_t, old->count);
    LineRows read;
    if (!parts || !read_line_rows(host, input, old->count, &read))
        return NULL;
    uint32_t dropped = 0;
    for (uint32_t line = 0; line < old->count; line++) {
        parts[line] = revision->new_parts[old->parts[line]];
        dropped += parts[line] == NO_PART;
    }
    if (dropped == read.count && restore_lines(old, &read, parts)) {
        RELEASE(host, read.rows, read.points);
        return share_lines(host, revision, parts);
    }
    RELEASE(host, parts);
    return add_kept_rows(host, revision, &read) ? make_lines(assignment, &read) : NULL;
}

const PreparedType lines_type = {"lines", prepare_lines, revise_lines, NULL};

bool accepts_lines(const JobOrder *order)
{
    PlaceParameters asked;
    READ_PARAMETERS(asked, order);
    const RowShape *shape = input_shape(order, GRAPH_LINES);
    return shape->columns == LINE_INPUT_COLUMNS &&
           shape->counts[CELL_NUMBER] == LINE_INPUT_COLUMNS - 1 &&
           has_column(shape, LINE_GEOMETRY, KIND_BIT(CELL_BLOB)) &&
           has_column(input_shape(order, GRAPH_EDGES), asked.layout.id_column, NUMBER_CELLS) &&
           asked.coordinates <= COORDINATES_PLANAR && asked.rules.snap <= SNAP_TO_ANY &&
           asked.rules.max_gap >= 0;
}
