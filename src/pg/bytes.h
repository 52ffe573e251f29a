/* A run of bytes that something else owns, and ways to build one. */
#pragma once

#include "common/cancel.h"
#include "lib/stringinfo.h"
#include "pg/compat.h"

typedef struct Bytes {
    const void *data;
    size_t size;
} Bytes;

#define BYTES_OF(value) ((Bytes){&(value), sizeof(value)})

static inline Bytes bytes_of_buffer(const StringInfoData *buffer)
{
    return (Bytes){buffer->data, buffer->len};
}

static inline Bytes bytes_of_bytea(Datum value)
{
    const bytea *stored = DatumGetByteaPP(value);
    return (Bytes){VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
}

/* A copy, which can also serve as a text. */
static inline bytea *bytea_of_bytes(Bytes bytes)
{
    bytea *value = palloc(VARHDRSZ + bytes.size);
    SET_VARSIZE(value, VARHDRSZ + bytes.size);
    cancellable_copy(VARDATA(value), bytes.data, bytes.size);
    return value;
}

/* Adds bytes for the caller to write. */
static inline char *append_space(StringInfo buffer, size_t size)
{
    enlargeStringInfo(buffer, (int)size);
    buffer->len += (int)size;
    return buffer->data + buffer->len - size;
}

static inline void append_bytes(StringInfo buffer, Bytes bytes)
{
    cancellable_copy(append_space(buffer, bytes.size), bytes.data, bytes.size);
    buffer->data[buffer->len] = '\0';
}

/* Adds a string with its NUL. */
static inline void append_terminated(StringInfo buffer, const char *text)
{
    append_bytes(buffer, (Bytes){text, strlen(text) + 1});
}
