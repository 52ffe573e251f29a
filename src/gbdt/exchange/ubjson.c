/*
 * Translates UBJSON (draft 12) to JSON, so that one importer reads both.
 *
 * A value is a letter for its type, and then its bytes, with numbers big-endian. A container ends
 * with a bracket, unless it opens with '#' and a count. Before the count, '$' may give one type for
 * all the elements, which then have no letter each.
 */
#include "gbdt/exchange/ubjson.h"

#include "gbdt/exchange/json.h"
#include "gbdt/exchange/json_writer.h"

typedef struct Translation {
    Import *import;
    const char *start;
    const char *next;
    const char *end;
    JsonWriter writer;
} Translation;

static void __attribute__((noreturn))
refuse(const Translation *state, const char *code, const char *fault)
{
    Import *import = state->import;
    Error error = error_make(code, "invalid %s: %s", import->subject, fault);
    error_detail(&error, "It is UBJSON, and was read up to byte %td of %td.",
                 state->next - state->start, state->end - state->start);
    attempt_give_up(&import->attempt, error, import->hint);
}

static const char *take(Translation *state, size_t bytes)
{
    if (bytes > (size_t)(state->end - state->next))
        refuse(state, SQLSTATE_INVALID_BYTES, "it ends too soon");
    state->next += bytes;
    return state->next - bytes;
}

static bool skip(Translation *state, char letter)
{
    bool is_there = state->next < state->end && *state->next == letter;
    state->next += is_there;
    return is_there;
}

static uint64_t take_bits(Translation *state, size_t bytes)
{
    const char *first = take(state, bytes);
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes; i++)
        bits = bits << 8 | (uint8_t)first[i];
    return bits;
}

static int64_t take_integer(Translation *state, char type)
{
    switch (type) {
    case 'U':
        return (uint8_t)take_bits(state, 1);
    case 'i':
        return (int8_t)take_bits(state, 1);
    case 'I':
        return (int16_t)take_bits(state, 2);
    case 'l':
        return (int32_t)take_bits(state, 4);
    case 'L':
        return (int64_t)take_bits(state, 8);
    default:
        refuse(state, SQLSTATE_INVALID_BYTES, "a value is of an unknown type");
    }
}

static size_t take_count(Translation *state)
{
    int64_t count = take_integer(state, *take(state, 1));
    if (count < 0 || count > state->end - state->next)
        refuse(state, SQLSTATE_INVALID_BYTES,
               count < 0 ? "a length is negative" : "it ends too soon");
    return count;
}

static void translate_value(Translation *state, char type, int depth);

static void translate_container(Translation *state, char opener, int depth)
{
    if (depth == MAX_JSON_DEPTH)
        refuse(state, SQLSTATE_LIMIT_EXCEEDED,
               attempt_format(&state->import->attempt, "it is nested more than %d deep",
                              MAX_JSON_DEPTH));
    char closer = opener == '{' ? '}' : ']';
    const char *type = skip(state, '$') ? take(state, 1) : NULL;
    bool is_counted = skip(state, '#');
    if (type && (!is_counted || strchr("ZTF", *type)))
        refuse(state, SQLSTATE_INVALID_BYTES, "a typed container has no count or no content");
    size_t left = is_counted ? take_count(state) : 0;
    json_open(&state->writer, NULL, opener);
    while (is_counted ? left-- > 0 : !skip(state, closer)) {
        allow_cancel();
        if (opener == '{') {
            size_t length = take_count(state);
            json_put_key(&state->writer, take(state, length), length);
        }
        translate_value(state, *(type ? type : take(state, 1)), depth + 1);
    }
    json_close(&state->writer, closer);
}

static void translate_value(Translation *state, char type, int depth)
{
    JsonWriter *writer = &state->writer;
    if (type == '{' || type == '[') {
        translate_container(state, type, depth);
    } else if (type == 'S' || type == 'C') {
        size_t length = type == 'S' ? take_count(state) : 1;
        json_put_bytes(writer, NULL, take(state, length), length);
    } else if (type == 'd') {
        uint32_t bits = take_bits(state, sizeof bits);
        float value;
        memcpy(&value, &bits, sizeof value);
        json_put_float(writer, NULL, value);
    } else if (type == 'D') {
        json_put_double(writer, NULL, double_of_bits(take_bits(state, sizeof(double))));
    } else if (type == 'Z' || type == 'T' || type == 'F') {
        json_put_raw(writer, NULL, type == 'Z' ? "null" : type == 'T' ? "true" : "false");
    } else {
        json_put_integer(writer, NULL, take_integer(state, type));
    }
}

const char *ubjson_as_json(Import *import, const char *bytes, size_t length)
{
    Translation state = {import, bytes, bytes, bytes + length, {.attempt = &import->attempt}};
    translate_value(&state, *take(&state, 1), 0);
    skip(&state, '\r');
    skip(&state, '\n');
    if (state.next < state.end)
        refuse(&state, SQLSTATE_INVALID_BYTES, "bytes follow its end");
    return json_written(&state.writer);
}
