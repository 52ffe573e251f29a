/* Reads a SQL function's arguments, and refuses those that are out of bounds. */
#pragma once

#include "fmgr.h"
#include "pg/read/input_table.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The arguments of a function that is declared with this many. */
const NullableDatum *function_arguments(FunctionCallInfo fcinfo, int count);

/* NULL is an error in these. */
Datum argument_required(NullableDatum argument, const char *name);
uint32 argument_count(NullableDatum argument, const char *name, int32 most); /* from 1 */
double argument_between(NullableDatum argument, const char *name, double least, double most);
InputTable argument_table(NullableDatum argument, const char *name); /* of a regclass */

const char *argument_text_or_null(NullableDatum argument);

/* The strings in a text[], of which none may be NULL. */
List *argument_names(NullableDatum argument, const char *name);

void refuse_argument(const char *name, double value, const char *hint) __attribute__((noreturn));

/* For a function whose catalogue entry has other arguments or columns than the library expects. */
void refuse_declaration(void) __attribute__((noreturn));
