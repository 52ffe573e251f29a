/* A SQL function that returns a job's rows, and the ordinary way of calling one. */
#pragma once

#include "fmgr.h"
#include "pg/row_stream.h"

typedef struct RowFunction {
    PGFunction entry_point;
    RowStream *(*start)(const NullableDatum *arguments);
    /* The first argument is the relation. Each argument is an expression, folded where possible. */
    double (*estimate_rows)(Relation relation, double input_rows, List *arguments);
    int argument_count;
    int columns;
} RowFunction;

/* The RowFunction behind a catalogue entry, or NULL if it is some other function. */
const RowFunction *row_function_find(Oid function);

/* Returns one row for each call, as any set-returning function does. */
Datum row_function_call(const RowFunction *function, FunctionCallInfo fcinfo);

/* Defines the C function `name` and its RowFunction, `<name>_function`. */
#define DEFINE_ROW_FUNCTION(name, ...)                                                             \
    PG_FUNCTION_INFO_V1(name);                                                                     \
    const RowFunction name##_function = {name, __VA_ARGS__};                                       \
    Datum name(PG_FUNCTION_ARGS)                                                                   \
    {                                                                                              \
        return row_function_call(&name##_function, fcinfo);                                        \
    }

/* Refuses a declaration that does not match the library. */
void row_function_check(const RowFunction *function, int argument_count, TupleDesc row_type);
RowStream *row_function_start(const RowFunction *function, const NullableDatum *arguments);
