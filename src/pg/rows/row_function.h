/* A SQL function that returns a job's rows, and the ordinary way of calling one. */
#pragma once

#include "fmgr.h"
#include "lib/ilist.h"
#include "pg/arguments/arguments.h"
#include "pg/job/job.h"

typedef struct RowFunction {
    const char *name;
    PGFunction entry_point;
    RowStream *(*start)(const Call *call); /* returns NULL for no rows */
    /* The arguments are folded where possible. `input` is InvalidOid if it is a query. */
    double (*estimate_rows)(const Call *call, Oid input, double input_rows);
    /* Caps the estimate, unless it is 0. Without estimate_rows, that is the input's rows. */
    double most_rows;
    const void *variant; /* lets several SQL functions share start and estimate_rows */
    slist_node link;     /* in row_functions */
} RowFunction;

/* Defines and registers a C function for the catalog. The fields from `start` on follow. */
#define DEFINE_ROW_FUNCTION(symbol, ...) DEFINE_ROW_FUNCTION_AS(symbol, #symbol, __VA_ARGS__)
#define DEFINE_ROW_FUNCTION_AS(symbol, name, ...)                                                  \
    PG_FUNCTION_INFO_V1(symbol);                                                                   \
    static RowFunction symbol##_function = {name, symbol, __VA_ARGS__};                            \
    static __attribute__((constructor)) void symbol##_register(void)                               \
    {                                                                                              \
        slist_push_head(&row_functions, &symbol##_function.link);                                  \
    }                                                                                              \
    Datum symbol(PG_FUNCTION_ARGS)                                                                 \
    {                                                                                              \
        return row_function_call(&symbol##_function, fcinfo);                                      \
    }

/* Filled as the library is loaded. */
extern slist_head row_functions;

/* The RowFunction behind a catalog entry, or NULL if it is some other function. */
const RowFunction *row_function_find(Oid function);

/* Returns one row for each call, as any set-returning function does. */
Datum row_function_call(const RowFunction *function, FunctionCallInfo fcinfo);

/* Runs the job. Returns NULL, for no rows, if the function is strict and an argument is NULL. */
RowStream *row_function_start(const RowFunction *function, const FuncExpr *expression,
                              const NullableDatum *arguments, bool may_stop_early);
