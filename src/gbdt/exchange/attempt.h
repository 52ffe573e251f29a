/* Work that holds nothing but an arena's memory, and so can be given up from any depth. */
#pragma once

#include <setjmp.h>

#include "gbdt/model/model.h"

typedef struct Attempt {
    const Arena *arena;
    Error *error;
    jmp_buf exit;
} Attempt;

/* Returns false if the work gave up. */
bool attempt_run(Attempt *attempt, void (*work)(void *context), void *context);

void attempt_give_up(Attempt *attempt, Error error, const char *hint) __attribute__((noreturn));

#define GIVE_UP(attempt, code, hint, ...)                                                          \
    attempt_give_up(attempt, error_make(code, __VA_ARGS__), hint)

void *attempt_allocate(Attempt *attempt, size_t bytes) __attribute__((returns_nonnull));

#define ATTEMPT_ARRAY(attempt, type, count)                                                        \
    ((type *)attempt_allocate(attempt, sizeof(type) * (size_t)(count)))

char *attempt_format(Attempt *attempt, const char *format, ...) PRINTF_LIKE;
NameIndex attempt_name_index(Attempt *attempt, Names names);
