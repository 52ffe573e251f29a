/* Writes JSON as XGBoost reads it. Commas come by themselves. */
#pragma once

#include "gbdt/exchange/attempt.h"

#define MAX_JSON_BYTES ((size_t)1000 << 20) /* a little under what a text value holds */

typedef struct JsonPiece JsonPiece;

typedef struct JsonWriter {
    Attempt *attempt;
    JsonPiece *last;
    size_t length;
    bool needs_comma;
} JsonWriter;

/* `key` is NULL for an element of an array. */
void json_open(JsonWriter *writer, const char *key, char bracket);
void json_close(JsonWriter *writer, char bracket);

void json_put_raw(JsonWriter *writer, const char *key, const char *json);
void json_put_quoted_integer(JsonWriter *writer, const char *key, int64_t value);
void json_put_integer(JsonWriter *writer, const char *key, int64_t value);
void json_put_float(JsonWriter *writer, const char *key, float value);
void json_put_double(JsonWriter *writer, const char *key, double value);
void json_put_string(JsonWriter *writer, const char *key, const char *text);

/* A string that is not terminated. As a key, it is followed by a value whose `key` is NULL. */
void json_put_bytes(JsonWriter *writer, const char *key, const char *bytes, size_t length);
void json_put_key(JsonWriter *writer, const char *bytes, size_t length);

/* An array of `count` elements. `put` writes `value`, which is an expression of the index `i`. */
#define JSON_PUT_ARRAY(writer, key, count, put, value)                                             \
    do {                                                                                           \
        json_open(writer, key, '[');                                                               \
        for (uint32_t i = 0, end = (count); i < end; i++)                                          \
            put(writer, NULL, value);                                                              \
        json_close(writer, ']');                                                                   \
    } while (0)

char *json_written(const JsonWriter *writer);
