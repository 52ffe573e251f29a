#include "gbdt/exchange/json_writer.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/cancel.h"

#define PIECE_BYTES 65536

/* All but the last are full. */
struct JsonPiece {
    JsonPiece *previous;
    char bytes[PIECE_BYTES];
};

static void add_piece(JsonWriter *writer)
{
    allow_cancel();
    if (writer->length >= MAX_JSON_BYTES)
        GIVE_UP(writer->attempt, SQLSTATE_LIMIT_EXCEEDED, "Use fewer or shallower trees.",
                "the model takes more than %s as JSON", spell_bytes(MAX_JSON_BYTES).text);
    JsonPiece *piece = ATTEMPT_ARRAY(writer->attempt, JsonPiece, 1);
    piece->previous = writer->last;
    writer->last = piece;
}

static void put_byte(JsonWriter *writer, char byte)
{
    if (writer->length % PIECE_BYTES == 0)
        add_piece(writer);
    writer->last->bytes[writer->length++ % PIECE_BYTES] = byte;
}

static void put_text(JsonWriter *writer, const char *text)
{
    while (*text)
        put_byte(writer, *text++);
}

void json_put_raw(JsonWriter *writer, const char *key, const char *json)
{
    if (writer->needs_comma)
        put_byte(writer, ',');
    if (key) {
        put_byte(writer, '"');
        put_text(writer, key);
        put_text(writer, "\":");
    }
    put_text(writer, json);
    writer->needs_comma = true;
}

void json_open(JsonWriter *writer, const char *key, char bracket)
{
    json_put_raw(writer, key, (char[]){bracket, '\0'});
    writer->needs_comma = false;
}

void json_close(JsonWriter *writer, char bracket)
{
    put_byte(writer, bracket);
    writer->needs_comma = true;
}

void json_put_quoted_integer(JsonWriter *writer, const char *key, int64_t value)
{
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "\"%" PRId64 "\"", value);
    json_put_raw(writer, key, spelling.text);
}

/* Category sets make most of a large file, and printf would take most of its time. */
void json_put_integer(JsonWriter *writer, const char *key, int64_t value)
{
    Spelling spelling;
    char *first = spelling.text + sizeof spelling.text;
    *--first = '\0';
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    json_put_raw(writer, key, first);
}

static void put_real(JsonWriter *writer, const char *key, double value, int digits)
{
    if (!isfinite(value)) {
        json_put_raw(writer, key, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, value);
    json_put_raw(writer, key, spelling.text);
    /* XGBoost refuses an integer where it expects a float. */
    if (!strpbrk(spelling.text, ".e"))
        put_text(writer, ".0");
}

void json_put_float(JsonWriter *writer, const char *key, float value)
{
    put_real(writer, key, value, FLT_DECIMAL_DIG);
}

void json_put_double(JsonWriter *writer, const char *key, double value)
{
    put_real(writer, key, value, DBL_DECIMAL_DIG);
}

void json_put_bytes(JsonWriter *writer, const char *key, const char *bytes, size_t length)
{
    json_put_raw(writer, key, "\"");
    for (const char *byte = bytes; byte < bytes + length; byte++) {
        if ((uint8_t)*byte < ' ') {
            Spelling escape;
            snprintf(escape.text, sizeof escape.text, "\\u%04x", *byte);
            put_text(writer, escape.text);
            continue;
        }
        if (*byte == '"' || *byte == '\\')
            put_byte(writer, '\\');
        put_byte(writer, *byte);
    }
    put_byte(writer, '"');
}

void json_put_string(JsonWriter *writer, const char *key, const char *text)
{
    json_put_bytes(writer, key, text, strlen(text));
}

void json_put_key(JsonWriter *writer, const char *bytes, size_t length)
{
    json_put_bytes(writer, NULL, bytes, length);
    put_byte(writer, ':');
    writer->needs_comma = false;
}

char *json_written(const JsonWriter *writer)
{
    char *text = attempt_allocate(writer->attempt, writer->length + 1);
    size_t end = writer->length;
    for (const JsonPiece *piece = writer->last; piece; piece = piece->previous) {
        allow_cancel();
        size_t start = (end - 1) / PIECE_BYTES * PIECE_BYTES;
        memcpy(text + start, piece->bytes, end - start);
        end = start;
    }
    return text;
}
