/* How a long category is shortened. Stored models hold the result, so it must never change. */
#pragma once

#include <string.h>

#include "common/portable.h"

#define MAX_CATEGORY_BYTES 256
#define CATEGORY_PREFIX_BYTES 200

/* Whole characters of the prefix, and a hash of all. */
#define SHORTENED_CATEGORY_FORMAT "%.*s...%016llx"

/* For ASCII, whose prefix has its full length. */
static inline bool is_shortened_category(const char *name)
{
    return strlen(name) == CATEGORY_PREFIX_BYTES + 3 + 16 &&
           strncmp(name + CATEGORY_PREFIX_BYTES, "...", 3) == 0;
}
