/*
 * Reads JSON in place, with no tree of values. It is RFC 8259 with XGBoost's bare NaN, Infinity and
 * -Infinity, and without \u0000. A value that is absent or of the wrong type ends the attempt.
 */
#pragma once

#include "gbdt/exchange/attempt.h"

#define MAX_JSON_DEPTH 64

typedef struct JsonText {
    Attempt *attempt;
    const char *start;
    const char *subject; /* errors begin "invalid <subject>" */
    const char *hint;
    bool is_translated; /* the user's file has other bytes, so errors give no position */
} JsonText;

typedef struct Json {
    JsonText *text;
    const char *name; /* of the member that it is, or is an element of; NULL at the top */
    const char *at;   /* if it is absent, where its object is */
    bool is_there;
} Json;

/* Checks the syntax of the whole text, on which the functions below rely. */
Json json_parse(JsonText *text);

/* Parses the JSON that a string holds. */
Json json_parse_string(Json value);

typedef struct JsonWanted {
    const char *name;
    Json *value;
} JsonWanted;

/* Finds members in one pass. The list ends with a NULL name. */
void json_find(Json object, const JsonWanted *wanted);
Json json_member(Json object, const char *name);

#define JSON_FIND(object, ...) json_find(object, (const JsonWanted[]){__VA_ARGS__, {0}})

/* An array's elements. The one after the last is absent. */
Json json_first(Json array);
Json json_next(Json element);
uint32_t json_count(Json array); /* 0 if it is absent */

const char *json_string(Json value);
const char *json_integer_digits(Json value); /* of any magnitude */
double json_double(Json value);

typedef enum JsonType {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_INTEGER,
    JSON_REAL,
    JSON_STRING,
    JSON_CONTAINER
} JsonType;

JsonType json_type(Json value);

/* XGBoost also writes integers as strings, and as booleans. */
int64_t json_integer(Json value, int64_t least, int64_t most);

/* Arrays that must have exactly `count` elements. */
void json_expect_count(Json array, uint32_t count);
int32_t *json_integers(Json array, uint32_t count, int32_t least, int32_t most);
float *json_floats(Json array, uint32_t count);

void json_refuse(Json place, const char *format, ...) PRINTF_LIKE __attribute__((noreturn));
