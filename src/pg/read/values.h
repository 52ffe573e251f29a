/* From a Datum that is not NULL to what the engine takes. */
#pragma once

#include <math.h>

#include "catalog/pg_type.h"
#include "pg/read/columns.h"
#include "utils/date.h"

/* Money is stored as a whole number. Most currencies, but not all, show it as hundredths. */
#define MONEY_UNITS 100

typedef struct Text {
    const char *bytes; /* not terminated */
    size_t length;
} Text;

/* Any type will do. Long text is refused, but a long category is cut and ends with its hash. */
Text value_as_text(const Column *column, Datum datum);
Text text_as_category(Text text);
Text value_as_whole_text(const Column *column, Datum datum);

/*
 * A blob may be of any length. What it holds depends on the kind of the column:
 *
 * COLUMN_UTF8   the text of any type, in UTF-8.
 * COLUMN_WORDS  words in UTF-8, each ending with a NUL: an array's elements, a tsvector's lexemes
 *               by position, or what the column's configuration makes of a string.
 * COLUMN_BYTES  a bytea as it is.
 * COLUMN_GEOMETRY  a PostGIS value or a path as WKB (see common/wkb.h); a bytea or a string as it
 * is.
 */
Text value_as_blob(const Column *column, Datum datum);

/*
 * From what should be UTF-8 to a terminated string in the database's encoding, with spaces for
 * what that cannot hold.
 */
Text text_from_any_bytes(Text bytes);

/* Reads the ways in which tables say that a street is one-way. The result is 1 for source to target
 * only, -1 for the other way only, or 0 for both. Anything else is an error. */
int64 value_as_direction(const Column *column, Datum datum);
bool type_can_be_direction(Oid type);

/* The elements in the order of their storage, whatever the bounds and dimensions. */
NumberList *value_as_list(const Column *column, Datum datum);

/* Seconds since 1970, as extract(epoch) gives. */
Value value_from_time(const Column *column, Oid type, Datum datum);
Value value_from_interval(const Column *column, Datum datum);

/* Seconds since midnight in UTC. */
Value value_from_zoned_time(Datum datum);

/* As a cast to numeric gives it. */
Value value_from_amount(Datum money);

Value value_from_numeric(const Column *column, Datum datum);
void value_refuse_integer(const Column *column, Datum datum) __attribute__((noreturn));
void value_refuse_inexact(const Column *column, double real) __attribute__((noreturn));

/* From 2^24 in a float4, and from 2^53 in a float8, neighboring whole numbers round to one. */
static inline bool is_exact_id(Oid type, double real)
{
    return fabs(real) < (type == FLOAT4OID ? 0x1p24 : 0x1p53);
}

static inline Value value_from_integer(const Column *column, int64 integer)
{
    return column->kind == COLUMN_INTEGER ? (Value){.integer = integer}
                                          : (Value){.real = (double)integer};
}

static inline Value value_from_real(const Column *column, double real, Datum datum)
{
    if (column->kind == COLUMN_REAL)
        return (Value){.real = real};
    if (real != rint(real) || !FLOAT8_FITS_IN_INT64(real))
        value_refuse_integer(column, datum);
    if (!is_exact_id(column->type, real))
        value_refuse_inexact(column, real);
    return (Value){.integer = (int64)real};
}

/* `type` is the column's, given apart so that a constant can fold the switch away. */
static inline Value value_as_number(const Column *column, Oid type, Datum datum)
{
    switch (type) {
    case INT2OID:
        return value_from_integer(column, DatumGetInt16(datum));
    case INT4OID:
        return value_from_integer(column, DatumGetInt32(datum));
    case INT8OID:
        return value_from_integer(column, DatumGetInt64(datum));
    case FLOAT4OID:
        return value_from_real(column, DatumGetFloat4(datum), datum);
    case FLOAT8OID:
        return value_from_real(column, DatumGetFloat8(datum), datum);
    case BOOLOID:
        return value_from_integer(column, DatumGetBool(datum));
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return value_from_time(column, type, datum);
    case INTERVALOID:
        return value_from_interval(column, datum);
    case TIMEOID:
        return (Value){.real = (double)DatumGetTimeADT(datum) / USECS_PER_SEC};
    case TIMETZOID:
        return value_from_zoned_time(datum);
    case MONEYOID:
        return column->is_amount ? value_from_amount(datum)
                                 : (Value){.real = (double)DatumGetInt64(datum) / MONEY_UNITS};
    default:
        return value_from_numeric(column, datum);
    }
}
