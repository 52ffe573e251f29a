/* A SQL function that returns a job's rows, and the ordinary way of calling one. */
#pragma once

#include "fmgr.h"
#include "pg/rows/row_stream.h"

typedef struct RowFunction RowFunction;

typedef struct Call {
    const RowFunction *function;
    const FuncExpr *expression;
    const NullableDatum *arguments; /* NULL while the statement is only being planned */
} Call;

struct RowFunction {
    const char *name;
    RowStream *(*start)(const Call *call); /* NULL for no rows */
    /* The call's arguments are folded where possible. `input` is the relation or query among them.
     */
    double (*estimate_rows)(const Call *call, const Source *input, double input_rows);
    const void *variant; /* for those two */
    PGFunction entry_point;
};

/* Defines a C function for the catalogue, and its RowFunction, `<symbol>_function`. */
#define DEFINE_ROW_FUNCTION(symbol, ...)                                                           \
    PG_FUNCTION_INFO_V1(symbol);                                                                   \
    static const RowFunction symbol##_function = {__VA_ARGS__, symbol};                            \
    Datum symbol(PG_FUNCTION_ARGS)                                                                 \
    {                                                                                              \
        return row_function_call(&symbol##_function, fcinfo);                                      \
    }

/* Each family's list ends with NULL. */
extern const RowFunction *const graph_functions[], *const pgrouting_functions[];
extern const RowFunction *const gbdt_functions[], *const lda_functions[], *const hough_functions[];
extern const RowFunction *const poisson_functions[];

/* The RowFunction behind a catalogue entry, or NULL if it is some other function. */
const RowFunction *row_function_find(Oid function);

/* Returns one row for each call, as any set-returning function does. */
Datum row_function_call(const RowFunction *function, FunctionCallInfo fcinfo);

/* Runs the job. Returns NULL, for no rows, if the function is strict and an argument is NULL. */
RowStream *row_function_start(const Call *call);
