/*
 * A derived feature is a function of one column, with a small whole number for its value: a level.
 * Trees split on levels, but such a split still belongs to the column, so users never see the
 * derived feature by itself.
 *
 * A time gives its hour, weekday and month, which repeat and so cannot be learnt from thresholds on
 * the time. A category gives a level that training looked up for it, such as the rank of its mean
 * label (gbdt/binning/statistics.c).
 *
 * The last two kinds give no level, but the number as LightGBM reads it. Ordinary splits test them.
 */
#pragma once

#include <math.h>

#include "common/portable.h"

#define MAX_LEVELS 255

/* Stored models hold these numbers. */
typedef enum DerivedKind {
    DERIVED_HOUR,    /* from 1 for the hour after midnight; all three are 0 for a missing time */
    DERIVED_WEEKDAY, /* from 1 for Monday */
    DERIVED_MONTH,
    DERIVED_LOOKUP,
    DERIVED_NONZERO, /* missing in place of zero */
    DERIVED_WHOLE,   /* without its fraction */
    DERIVED_KINDS
} DerivedKind;

typedef struct Derived {
    DerivedKind kind;
    uint32_t source;       /* the feature that it is a function of */
    uint32_t level_count;  /* 0 for a time */
    const uint8_t *levels; /* for each category, and last for a missing value */
} Derived;

/* The Gregorian calendar repeats after 400 years, which is also a whole number of weeks. */
#define DAYS_PER_ERA 146097

/* Counts years from March, which puts each leap day at the end of one. */
PORTABLE uint32_t month_of_day(uint32_t days_since_1970)
{
    const uint32_t days_from_march_1600 = 135080;
    uint32_t day = (days_since_1970 + days_from_march_1600) % DAYS_PER_ERA;
    uint32_t year = (day - day / 1460 + day / 36524 - day / (DAYS_PER_ERA - 1)) / 365;
    day -= 365 * year + year / 4 - year / 100;
    return ((5 * day + 2) / 153 + 2) % 12 + 1;
}

PORTABLE uint32_t time_level(DerivedKind kind, double seconds_since_1970)
{
    const int64_t hours_per_era = (int64_t)24 * DAYS_PER_ERA;
    if (!(fabs(seconds_since_1970) < 0x1p53))
        return 0;
    int64_t hours = (int64_t)floor(floor(seconds_since_1970) / 3600) % hours_per_era;
    uint32_t hour = (uint32_t)(hours < 0 ? hours + hours_per_era : hours);
    const uint32_t thursday = 3;
    return kind == DERIVED_HOUR      ? hour % 24 + 1
           : kind == DERIVED_WEEKDAY ? (hour / 24 + thursday) % 7 + 1
                                     : month_of_day(hour / 24);
}

PORTABLE uint32_t derived_level(const Derived *derived, double value)
{
    if (derived->kind != DERIVED_LOOKUP)
        return time_level(derived->kind, value);
    uint32_t missing = derived->level_count - 1;
    return derived->levels[value >= 0 && value < missing ? (uint32_t)value : missing];
}

/* LightGBM takes any number up to this magnitude for zero. */
#define LIGHTGBM_ZERO ((double)1e-35F)

PORTABLE double derived_value(const Derived *derived, double value)
{
    if (derived->kind == DERIVED_NONZERO)
        return fabs(value) <= LIGHTGBM_ZERO ? NAN : value;
    return derived->kind == DERIVED_WHOLE ? trunc(value) : derived_level(derived, value);
}

/* The greatest level of a part of a time. */
static inline uint32_t last_time_level(DerivedKind kind)
{
    return kind == DERIVED_HOUR ? 24 : kind == DERIVED_WEEKDAY ? 7 : 12;
}

static inline const char *time_part_name(DerivedKind kind)
{
    return kind == DERIVED_HOUR ? "hour" : kind == DERIVED_WEEKDAY ? "weekday" : "month";
}
