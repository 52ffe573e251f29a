/* The `options jsonb` argument. */
#pragma once

#include "pg/arguments/arguments.h"
#include "pg/arguments/json.h"

typedef enum OptionKind {
    OPTION_CHOICE,
    OPTION_SWITCH,
    OPTION_NUMBER,
    OPTION_LIST,
    OPTION_JSON
} OptionKind;

/* The field for its kind holds the default, until the option is given. */
typedef struct Option {
    const char *key;
    OptionKind kind;
    const char *const *aliases; /* this and the next are made with NAMES() */
    const char *const *choices;
    double least;
    double most;
    bool excludes_least;
    bool excludes_most;
    bool is_whole;

    bool given;
    int choice;
    bool is_on;
    double number;
    List *items; /* of JsonbValue */
    JsonbValue *json;
} Option;

/* These follow the key in an Option's initializer. */
#define CHOICE(names) OPTION_CHOICE, .choices = (names) /* the first is the default */
#define SWITCH(initial) OPTION_SWITCH, .is_on = (initial)
#define REAL(initial, from, to) OPTION_NUMBER, .number = (initial), .least = (from), .most = (to)
#define WHOLE(initial, from, to) REAL(initial, from, to), .is_whole = true
#define RANDOM_SEED WHOLE(0, -1e15, 1e15)

/* The hint for a key that is no option here, but that users may try. A list ends with NULL. */
typedef struct OptionHint {
    const char *key;
    const char *hint;
} OptionHint;

void options_parse(NullableDatum argument, Option *options, int count, const OptionHint *hints);
Option *option_named(const char *key, Option *options, int count); /* or NULL */
void option_refuse(const Option *option, JsonbValue *value, const char *hint)
    __attribute__((noreturn));

/* The options as JSON text, which a model stores. */
const char *options_as_text(NullableDatum argument);

/* For an option that has several forms. Each of these reads one form, and refuses the others. */
double option_number(const Option *option, JsonbValue *value);
char *option_text(const Option *option, JsonbValue *value); /* of a string, number or boolean */
List *option_items(const Option *option, JsonbValue *value);

/* An array's items, or else the value by itself. */
List *option_one_or_several(const Option *option);
