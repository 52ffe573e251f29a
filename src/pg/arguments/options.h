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
    const char *const *aliases; /* these two are NAMES() */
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
#define SWITCH(usual) OPTION_SWITCH, .is_on = (usual)
#define REAL(usual, from, to) OPTION_NUMBER, .number = (usual), .least = (from), .most = (to)
#define WHOLE(usual, from, to) REAL(usual, from, to), .is_whole = true
#define RANDOM_SEED WHOLE(0, -1e15, 1e15)

/* An unknown key that has a hint of its own. A list of them, which is optional, ends with NULL. */
typedef struct ForeignOption {
    const char *key;
    const char *hint;
} ForeignOption;

void options_parse(NullableDatum argument, Option *options, int count,
                   const ForeignOption *foreign);
void option_refuse(const Option *option, JsonbValue *value, const char *hint)
    __attribute__((noreturn));

/* As a model remembers them. */
const char *options_as_text(NullableDatum argument);

/* For an option that has several forms. Each of these refuses a value of another. */
double option_number(const Option *option, JsonbValue *value);
char *option_text(const Option *option, JsonbValue *value); /* of a string, number or boolean */
List *option_items(const Option *option, JsonbValue *value);

/* An array's items, or else the value by itself. */
List *option_one_or_several(const Option *option);
