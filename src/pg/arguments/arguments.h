/* Reads a SQL function's arguments, and refuses those that are out of bounds. */
#pragma once

#include "fmgr.h"
#include "nodes/primnodes.h"
#include "pg/read/input_table.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Arguments are found by the names that the function's declaration gives them. */
typedef struct Call {
    const struct RowFunction *function; /* NULL unless it is a row function */
    const FuncExpr *expression;         /* likewise */
    const NullableDatum *arguments;     /* NULL while the statement is only being planned */
    char **names;
    int count;
    bool may_stop_early; /* as under a LIMIT. The caller then calls its stream's `close`. */
} Call;

Call call_of(FunctionCallInfo fcinfo);
Call call_of_expression(const struct RowFunction *function, const FuncExpr *expression,
                        const NullableDatum *arguments);

/* The first returns -1 for a name that the function lacks. The second makes that an error. */
int argument_place(const Call *call, const char *name);
NullableDatum argument(const Call *call, const char *name);

/* What the planner knows of it. NULL unless the function has it, and it is a constant. */
const Const *argument_constant(const Call *call, const char *name);

/* These raise an error if the value is NULL. */
Datum value_required(NullableDatum value, const char *name);
Datum argument_required(const Call *call, const char *name);
uint32 argument_count(const Call *call, const char *name, int32 most); /* from 1 */
double argument_between(const Call *call, const char *name, double least, double most);
InputTable argument_table(const Call *call, const char *name); /* of a regclass */

const char *argument_text_or_null(NullableDatum argument);

/* The strings in a text[], of which none may be NULL. */
List *argument_names(NullableDatum argument, const char *name);

void refuse_argument(const char *name, double value, const char *hint) __attribute__((noreturn));

/* For a function whose catalog entry has other arguments or columns than the library expects. */
void refuse_declaration(void) __attribute__((noreturn));
