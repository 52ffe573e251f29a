#include "common/model_stream.h"

#include "common/cancel.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored little-endian");

#define LEAST_NAME_BYTES 1

void pass_text(ModelStream *stream, const char **text)
{
    allow_cancel();
    if (!stream->arena) {
        pass_bytes(stream, (char *)*text, strlen(*text) + 1);
        return;
    }
    const char *start = stream->bytes + stream->at;
    const char *end = stream->fault ? NULL : memchr(start, '\0', stream->length - stream->at);
    *text = end ? start : "";
    if (end)
        stream->at += end - start + 1;
    else
        stream_fail(stream, FAULT_TOO_SHORT);
}

void *pass_count(ModelStream *stream, uint32_t *count, const void *items, size_t item_size,
                 size_t least_bytes)
{
    allow_cancel();
    PASS(stream, *count);
    if (!stream->arena)
        return (void *)items;
    if (!stream->fault && *count > (stream->length - stream->at) / least_bytes)
        stream->fault = "a count exceeds what follows it";
    void *room = stream->fault ? NULL : ARENA_ARRAY(stream->arena, char, (*count) * item_size);
    if (!room) {
        stream_fail(stream, FAULT_NO_MEMORY);
        *count = 0;
    }
    return room;
}

void pass_names(ModelStream *stream, Names *names)
{
    names->items =
        pass_count(stream, &names->count, names->items, sizeof *names->items, LEAST_NAME_BYTES);
    for (uint32_t i = 0; i < names->count; i++)
        pass_text(stream, &names->items[i]);
}

void write_header(ModelStream *stream, const ModelFormat *format)
{
    ModelFormat written = *format;
    PASS(stream, written.version);
    PASS(stream, written.magic);
}

bool read_header(ModelStream *stream, const ModelFormat *format, Error *error)
{
    ModelFormat found = {0};
    PASS(stream, found.version);
    PASS(stream, found.magic);
    if (memcmp(found.magic, format->magic, sizeof found.magic) != 0)
        return format_accepts(format, "it does not begin as a model does", error);
    stream->version = found.version;
    if (found.version >= 1 && found.version <= format->version)
        return true;
    *error = error_make(SQLSTATE_NOT_SUPPORTED, "the %s has format version %u", format->type_name,
                        found.version);
    error_hint(error, "This release reads versions up to %u. Install the one that made the model.",
               format->version);
    return false;
}

const char *stream_final_fault(const ModelStream *stream)
{
    return !stream->fault && stream->at < stream->length ? "bytes follow its end" : stream->fault;
}

bool format_accepts(const ModelFormat *format, const char *fault, Error *error)
{
    if (fault) {
        *error = error_make(SQLSTATE_INVALID_BYTES, "invalid %s: %s", format->type_name, fault);
        error_hint(error, "%s", format->hint);
    }
    return !fault;
}
