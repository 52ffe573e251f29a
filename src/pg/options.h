/* The `options jsonb` argument. */
#pragma once

typedef struct Option {
    const char *key;
    const char *const *choices; /* ends with NULL */
    int choice;                 /* the default, until it is given */
    bool given;
} Option;

void options_parse(NullableDatum argument, Option *options, int count);
