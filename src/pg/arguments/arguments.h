/* Checks on how a SQL function was called. */
#pragma once

#include "lib/stringinfo.h"

Datum argument_required(NullableDatum argument, const char *name);
const char *argument_text_or_null(NullableDatum argument);

/* An integer from 1 to `most`. */
uint32 argument_count(NullableDatum argument, const char *name, int32 most);

/* Adds a string, with its NUL, to the arguments of a job. */
void append_terminated(StringInfo arguments, const char *text);

/* For a function whose catalogue entry has other arguments or columns than the library expects. */
void refuse_declaration(void) __attribute__((noreturn));
