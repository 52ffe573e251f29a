/* A row that the backend makes by itself, one column after another. */
#pragma once

#include "common/arena.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/array.h"

#define MAX_ROW_COLUMNS 16

typedef struct Row {
    int count;
    Datum values[MAX_ROW_COLUMNS];
    bool nulls[MAX_ROW_COLUMNS];
} Row;

void row_add(Row *row, Datum value, bool known);
void row_add_text(Row *row, const char *text); /* NULL gives NULL */
void row_add_name(Row *row, const char *text); /* so does "" */
void row_add_real(Row *row, double value);     /* NaN gives NULL */
void row_add_integer(Row *row, uint32_t value, bool known);
void row_add_json(Row *row, const char *json); /* as jsonb; "" gives NULL */

/* A text[] that is laid out as it grows, so that no long step is left for the end. */
typedef struct TextArray {
    StringInfoData bytes;
    int count;
} TextArray;

void text_array_add(TextArray *array, const char *text); /* it starts out zeroed */

/* An array that has no elements gives NULL. */
void row_add_texts(Row *row, const TextArray *array);
void row_add_names(Row *row, Names names);

/* For a function that has called InitMaterializedSRF. */
void row_store(FunctionCallInfo fcinfo, Row *row);

/* For a function that returns one row. */
Datum row_as_datum(FunctionCallInfo fcinfo, Row *row);
