/* The numbers that rasters commonly use for a cell that has no value. */
#pragma once

#include "poisson/solve.h"

#define LEAST_MARK 99

/* Such as 9999 or 999.99, as it is or as a float4 has it. */
PORTABLE bool is_all_nines(double size)
{
    double power = 100;
    while (power < size && power < 1e10)
        power *= 10;
    float narrow = (float)size;
    return (size == power - 1 && power > 100) ||
           (power <= 1e5 && (narrow == (float)(power - 0.1) || narrow == (float)(power - 0.01)));
}

/* The limits of float4 and float8 are matched loosely, since programs round them differently. */
PORTABLE bool is_usual_mark(double value)
{
    double size = fabs(value);
    if (size > 3.39e38)
        return size < 3.41e38 || size > 1.79e308;
    float mark = (float)size;
    /* A small positive number is too often a real value to be taken for a mark. */
    if (size < 9999 || mark == 32768)
        return value < 0 &&
               (is_all_nines(size) || mark == 999.25F || mark == 8888 || mark == 32768);
    return is_all_nines(size) || mark == 32767 || mark == 65535 || mark == 0x1p31F ||
           mark == 0x1p32F || mark == 1e20F || mark == 1e30F || mark == 1e38F ||
           mark == 9.96921e36F || mark == 1.70141e38F;
}

typedef struct Extremes {
    double least;
    double greatest;
} Extremes;

#define NO_EXTREMES ((Extremes){INFINITY, -INFINITY})

static inline void extremes_add(Extremes *extremes, double value)
{
    extremes->least = LESSER(extremes->least, value);
    extremes->greatest = GREATER(extremes->greatest, value);
}

/* `others` are those of all the values that are no usual marks, so only a mark can be far. */
bool is_far_mark(double value, Extremes others);

/* `purpose` begins the hint, with what declaring the mark would do. */
bool refuse_mark(Monitor *monitor, PlaceName place, double mark, Extremes others,
                 bool has_declared_mark, const char *purpose);

/* Fails the job if a usual mark lies far from the other fixed values of its grid. */
bool check_marks(Workspace *device, Workspace *host, const Grids *grids);
