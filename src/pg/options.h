/* The `options jsonb` argument. */
#pragma once

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef enum OptionKind { OPTION_CHOICE, OPTION_SWITCH, OPTION_NUMBER, OPTION_LIST } OptionKind;

/* The field for its kind holds the default, until the option is given. */
typedef struct Option {
    const char *key;
    OptionKind kind;
    const char *const *choices; /* ends with NULL */
    double least;

    bool given;
    int choice;
    bool is_on;
    double number;
    List *items; /* of JsonbValue */
} Option;

void options_parse(NullableDatum argument, Option *options, int count);
void option_refuse(const Option *option, JsonbValue *value, const char *hint)
    __attribute__((noreturn));
