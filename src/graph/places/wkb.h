/* Reads a line from well-known binary: ISO's or PostGIS's, as bytes or in hexadecimal. */
#pragma once

#include "graph/places/surface.h"

#define MAX_LINE_PARTS 1000

typedef enum WkbFault {
    WKB_SOUND,
    WKB_MALFORMED,
    WKB_NOT_A_LINE,
    WKB_EMPTY,
    WKB_TOO_MANY_PARTS,
    WKB_PARTS_APART,
    WKB_BAD_POINT
} WkbFault;

typedef struct WkbLine {
    WkbFault fault;
    uint32_t type;  /* without its dimensions */
    int32_t srid;   /* 0 for none */
    uint32_t count; /* at least 2 if it is sound; a bad point is the last */
} WkbLine;

static inline size_t wkb_most_points(size_t bytes)
{
    return bytes / sizeof(Point) + 2;
}

/* `points` must have room for that many. Only a loop's closed path returns to its first point. */
WkbLine wkb_read_line(const char *bytes, size_t length, bool is_loop, Point *points);
