/* Takes a jsonb apart. */
#pragma once

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef struct JsonMember {
    char *key;
    JsonbValue value;
} JsonMember;

JsonbValue *json_root(Jsonb *json);
bool json_is_object(const JsonbValue *value);
List *json_members(const JsonbValue *object);

/* Of a numeric value. One that is too large gives infinity. */
double json_number(const JsonbValue *number);

/* The same text as jsonb_out gives, but it can be cancelled, and may stop once it has more than
 * `wanted` bytes. */
char *json_as_text(const JsonbValue *value, int wanted);

/* These are cut short enough for a message. */
char *shown_text(const char *text);
char *shown_json(JsonbValue *value);
