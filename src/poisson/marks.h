/* The numbers that rasters commonly use for a cell that has no value. */
#pragma once

#include <float.h>

#include "poisson/solve.h"

BEGIN_C_LINKAGE

#define LEAST_MARK 999

/* Values may have been float4, and the ends of its range are written with various digits. */
PORTABLE bool is_usual_mark(double value)
{
    double size = fabs(value);
    if (size > 3.39e38)
        return size < 3.41e38 || size > 1.79e308;
    float mark = (float)size;
    if (value < 0 && (mark == 999 || mark == 999.9F || mark == 32768))
        return true;
    return mark == 9999 || mark == 9999.9F || mark == 99999 || mark == 999999 || mark == 32767 ||
           mark == 65535 || mark == 0x1p31F || mark == 0x1p32F || mark == 1e20F || mark == 1e30F ||
           mark == 1e38F || mark == 9.96921e36F;
}

/* Fails if one of those stands far from the other fixed values of its grid. */
bool check_marks(Workspace *device, Workspace *host, const Grids *grids);

END_C_LINKAGE
