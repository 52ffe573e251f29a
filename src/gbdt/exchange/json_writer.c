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

void json_put_integer(JsonWriter *writer, const char *key, int64_t value)
{
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%" PRId64, value);
    json_put_raw(writer, key, spelling.text);
}

void json_put_float(JsonWriter *writer, const char *key, float value)
{
    if (isinf(value)) {
        json_put_raw(writer, key, value < 0 ? "-Infinity" : "Infinity");
        return;
    }
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*g", FLT_DECIMAL_DIG, value);
    json_put_raw(writer, key, spelling.text);
    /* XGBoost refuses an integer where it expects a float. */
    if (!strpbrk(spelling.text, ".e"))
        put_text(writer, ".0");
}

void json_put_string(JsonWriter *writer, const char *key, const char *text)
{
    json_put_raw(writer, key, "\"");
    for (; *text; text++) {
        if (*text == '"')
            put_byte(writer, '\\');
        put_byte(writer, *text);
    }
    put_byte(writer, '"');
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
