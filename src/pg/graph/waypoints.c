#include "postgres.h"

#include "executor/tuptable.h"
#include "mb/pg_wchar.h"
#include "pg/graph/pgrouting_query.h"
#include "pg/graph/waypoints.h"
#include "pg/read/reader.h"
#include "pg/read/values.h"
#include "utils/builtins.h"

/* Of a value in a message. */
#define SHOWN_CHARACTERS 20

enum { PID, EDGE_ID, FRACTION, SIDE, POINT_ROLES };

typedef struct PointRows {
    InputTable table;
    int places[POINT_ROLES];
    BufferedRows rows;
    uint32 number; /* of the row at hand, from 1 */
} PointRows;

/* The point is NULL for the driving side. */
static Side side_of(Datum value, const Waypoint *point)
{
    char *given = TextDatumGetCString(value);
    static const unsigned char letters[] = {
        [SIDE_BOTH] = 'b', [SIDE_RIGHT] = 'r', [SIDE_LEFT] = 'l'};
    for (Side side = SIDE_BOTH; side <= SIDE_LEFT; side++)
        if (pg_ascii_tolower(given[0]) == letters[side] && !given[1 + strspn(given + 1, " ")]) {
            pfree(given);
            return side;
        }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s is \"%.*s\"",
                   point ? psprintf("the side of point " INT64_FORMAT, (int64)point->pid)
                         : "the driving side",
                   pg_mbcharcliplen(given, (int)strlen(given), SHOWN_CHARACTERS), given),
            errhint("Use 'r' for right, 'l' for left, or 'b' for both."));
}

Side driving_side_of(Datum letter)
{
    return side_of(letter, NULL);
}

static void take_columns(PointRows *points)
{
    static const Role roles[POINT_ROLES] = {
        {.name = "pid"}, {.name = "edge_id"}, {.name = "fraction"}, {.name = "side"}};
    InputTable *table = &points->table;
    for (int role = PID; role < SIDE; role++)
        points->places[role] =
            take_role(table, &roles[role], role == FRACTION ? COLUMN_REAL : COLUMN_INTEGER,
                      by_role_name(table, &roles[role], role != PID));
    AttrNumber side = by_role_name(table, &roles[SIDE], false);
    if (side && !type_is_string(column_type(table, side)))
        refuse_role_type(table, &roles[SIDE], side, "char or text", "Cast it to char.");
    points->places[SIDE] = column_add(table, COLUMN_TEXT, side);
}

static Value number_at(const PointRows *points, int role)
{
    int place = points->places[role];
    const Column *column = &points->table.columns.items[place];
    if (points->rows.row->tts_isnull[place])
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s is NULL in row %u of the points query", NameStr(column->name),
                       points->number),
                errhint("Leave such rows out, with WHERE %s IS NOT NULL.", NameStr(column->name)));
    return value_as_number(column, column->type, points->rows.row->tts_values[place]);
}

/* Without pids, points are numbered as they come. One without a side is on both. */
static Waypoint read_point(const PointRows *points)
{
    const TupleTableSlot *row = points->rows.row;
    Waypoint point = {
        points->places[PID] == NO_COLUMN ? points->number : number_at(points, PID).integer,
        number_at(points, EDGE_ID).integer, number_at(points, FRACTION).real, SIDE_BOTH};
    int side = points->places[SIDE];
    if (side != NO_COLUMN && !row->tts_isnull[side])
        point.side = side_of(row->tts_values[side], &point);
    return point;
}

uint32 append_waypoints(StringInfo value, NullableDatum query)
{
    PointRows points = {.table = table_of_query(query, "the points query")};
    take_columns(&points);
    points.rows = buffered_rows_read(&points.table, MAX_WAYPOINTS + 1);
    if (tuplestore_tuple_count(points.rows.store) > MAX_WAYPOINTS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("the points query may have at most %d rows", MAX_WAYPOINTS),
                errhint("Select only the points that the call needs."));
    while (buffered_rows_next(points.rows)) {
        points.number++;
        Waypoint point = read_point(&points);
        append_bytes(value, BYTES_OF(point));
    }
    buffered_rows_free(points.rows);
    return points.number;
}
