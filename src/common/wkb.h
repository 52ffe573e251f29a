/* What both programs know of well-known binary (WKB), the form in which geometries travel. */
#pragma once

enum { WKB_BIG_ENDIAN, WKB_LITTLE_ENDIAN };
enum { WKB_LINE = 2, WKB_MULTILINE = 5 };

#define WKB_OWN_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? WKB_BIG_ENDIAN : WKB_LITTLE_ENDIAN)

/*
 * Comes before the WKB of a closed path. PostgreSQL closes any path that is not written in square
 * brackets, so only the edge's ends can tell whether it is meant to return to its first point.
 */
#define CLOSED_PATH_MARK '('
