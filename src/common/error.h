/* An error or notice as a value. The backend turns it into one ereport. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "common/portable.h"

BEGIN_C_LINKAGE

#define SQLSTATE_WARNING "01000"
#define SQLSTATE_PROTOCOL_VIOLATION "08P01"
#define SQLSTATE_NOT_SUPPORTED "0A000"
#define SQLSTATE_OUT_OF_RANGE "22003"
#define SQLSTATE_NULL_VALUE "22004"
#define SQLSTATE_INVALID_VALUE "22023"
#define SQLSTATE_ARRAY_MISMATCH "2202E"
#define SQLSTATE_INVALID_TEXT "22P02"
#define SQLSTATE_INVALID_BYTES "22P03"
#define SQLSTATE_INSUFFICIENT_RESOURCES "53000"
#define SQLSTATE_OUT_OF_MEMORY "53200"
#define SQLSTATE_LIMIT_EXCEEDED "54000"
#define SQLSTATE_NOT_READY "55000"
#define SQLSTATE_CANCELED "57014"
#define SQLSTATE_SYSTEM_ERROR "58000"
#define SQLSTATE_SUCCESS "00000"

typedef struct Error {
    char code[6];
    char message[250];
    char detail[256];
    char hint[256];
} Error;

#define PRINTF_LIKE __attribute__((format(printf, 2, 3)))

/* Prints the arguments of the function at hand, those after `format`, into a field of an error. */
#define FORMAT_INTO(field, format)                                                                 \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(field, sizeof(field), format, arguments);                                        \
        va_end(arguments);                                                                         \
    } while (0)

Error error_make(const char *code, const char *format, ...) PRINTF_LIKE;
void error_detail(Error *error, const char *format, ...) PRINTF_LIKE;
void error_hint(Error *error, const char *format, ...) PRINTF_LIKE;

/* A number or a size spelled as PostgreSQL spells it, for use as `spell_real(x).text`. */
typedef struct Spelling {
    char text[32];
} Spelling;

Spelling spell_real(double value);
Spelling spell_bytes(uint64_t bytes);

END_C_LINKAGE
