/* The `options jsonb` argument. */
#pragma once

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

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
    const char *const *aliases; /* these two end with NULL */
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

typedef struct OptionMember {
    char *key;
    JsonbValue value;
} OptionMember;

bool option_is_object(const JsonbValue *value);
List *option_members(const JsonbValue *object);
