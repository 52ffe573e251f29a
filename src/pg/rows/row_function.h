/* A SQL function that returns a job's rows, and the ordinary way of calling one. */
#pragma once

#include "fmgr.h"
#include "lib/ilist.h"
#include "pg/arguments/arguments.h"
#include "pg/job/job.h"

typedef struct RowFunction RowFunction;

struct RowFunction {
    const char *name;
    PGFunction entry_point;
    RowStream *(*start)(const Call *call); /* NULL for no rows */
    /* The arguments are folded where possible. `input` is InvalidOid if it is a query. */
    double (*estimate_rows)(const Call *call, Oid input, double input_rows);
    double most_rows;    /* without that, a row is expected for each of the input's, up to any such
                            limit */
    const void *variant; /* for those two functions */
};

/* Defines and registers a C function for the catalogue. The fields from `start` on follow. */
#define DEFINE_ROW_FUNCTION(symbol, ...) DEFINE_ROW_FUNCTION_AS(symbol, #symbol, __VA_ARGS__)
#define DEFINE_ROW_FUNCTION_AS(symbol, name, ...)                                                  \
    PG_FUNCTION_INFO_V1(symbol);                                                                   \
    static const RowFunction symbol##_function = {name, symbol, __VA_ARGS__};                      \
    static __attribute__((constructor)) void symbol##_register(void)                               \
    {                                                                                              \
        static RegisteredFunction entry = {.function = &symbol##_function};                        \
        slist_push_head(&row_functions, &entry.link);                                              \
    }                                                                                              \
    Datum symbol(PG_FUNCTION_ARGS)                                                                 \
    {                                                                                              \
        return row_function_call(&symbol##_function, fcinfo);                                      \
    }

typedef struct RegisteredFunction {
    slist_node link;
    const RowFunction *function;
} RegisteredFunction;

/* Filled as the library is loaded. */
extern slist_head row_functions;

/* The RowFunction behind a catalogue entry, or NULL if it is some other function. */
const RowFunction *row_function_find(Oid function);

/* Returns one row for each call, as any set-returning function does. */
Datum row_function_call(const RowFunction *function, FunctionCallInfo fcinfo);

/* Runs the job. Returns NULL, for no rows, if the function is strict and an argument is NULL. */
RowStream *row_function_start(const RowFunction *function, const FuncExpr *expression,
                              const NullableDatum *arguments);
