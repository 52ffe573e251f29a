/*
 * Reads or writes a model's bytes. A format describes its layout once, as calls that pass each
 * value through a stream, so the two directions cannot drift apart.
 */
#pragma once

#include <string.h>

#include "common/arena.h"
#include "common/error.h"

#define MAX_MODEL_BYTES ((size_t)512 << 20)

#define FAULT_TOO_SHORT "it ends too soon"
#define FAULT_NO_MEMORY "there is no memory for it"

typedef struct ModelFormat {
    const char *type_name;
    uint32_t version; /* the latest */
    char magic[4];
    const char *hint; /* where a valid value comes from */
} ModelFormat;

/* After a fault, nothing more is read. */
typedef struct ModelStream {
    char *bytes; /* NULL when only measuring */
    size_t at;
    size_t length;
    const Arena *arena; /* NULL when writing */
    const char *fault;
    uint32_t version; /* when reading, from the header */
} ModelStream;

/* Keeps the first fault. */
static inline void stream_fail(ModelStream *stream, const char *fault)
{
    stream->fault = stream->fault ? stream->fault : fault;
}

static inline void pass_bytes(ModelStream *stream, void *value, size_t size)
{
    if (stream->arena && size > stream->length - stream->at)
        stream_fail(stream, FAULT_TOO_SHORT);
    if (stream->fault || size == 0)
        return;
    if (stream->arena)
        memcpy(value, stream->bytes + stream->at, size);
    else if (stream->bytes)
        memcpy(stream->bytes + stream->at, value, size);
    stream->at += size;
}

#define PASS(stream, value) pass_bytes(stream, &(value), sizeof(value))

static inline uint8_t pass_byte(ModelStream *stream, unsigned value)
{
    uint8_t byte = (uint8_t)value;
    PASS(stream, byte);
    return byte;
}

/* When reading, the text points into the stream's bytes. */
void pass_text(ModelStream *stream, const char **text);
/* An array of numbers, after its count. */
#define PASS_NUMBERS(stream, items, count)                                                         \
    ((items) = pass_count(stream, &(count), items, sizeof *(items), sizeof *(items)),              \
     pass_bytes(stream, (void *)(items), (count) * sizeof *(items)))

void pass_names(ModelStream *stream, Names *names);

/*
 * When reading, returns room for the items, and leaves a count of 0 after any fault. The fewest
 * bytes that an item takes bound what a count can make us allocate.
 */
void *pass_count(ModelStream *stream, uint32_t *count, const void *items, size_t item_size,
                 size_t least_bytes);

void write_header(ModelStream *stream, const ModelFormat *format);
bool read_header(ModelStream *stream, const ModelFormat *format, Error *error);

/* What is wrong with a stream that should now have been read to its end, or NULL. */
const char *stream_final_fault(const ModelStream *stream);

/* True if the fault is NULL. Otherwise it becomes the error. */
bool format_accepts(const ModelFormat *format, const char *fault, Error *error);
