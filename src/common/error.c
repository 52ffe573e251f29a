#include "common/error.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

Error error_make(const char *code, const char *format, ...)
{
    Error error = {0};
    snprintf(error.code, sizeof error.code, "%s", code);
    FORMAT_INTO(error.message, format);
    return error;
}

void error_detail(Error *error, const char *format, ...)
{
    FORMAT_INTO(error->detail, format);
}

void error_hint(Error *error, const char *format, ...)
{
    FORMAT_INTO(error->hint, format);
}

Spelling spell_real(double value)
{
    if (isnan(value))
        return (Spelling){"NaN"};
    if (isinf(value))
        return value > 0 ? (Spelling){"Infinity"} : (Spelling){"-Infinity"};
    Spelling spelling;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, value);
        if (strtod(spelling.text, NULL) == value)
            break;
    }
    return spelling;
}

Spelling spell_bytes(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 10240 && unit + 1 < COUNT_OF(units); unit++)
        bytes = (bytes + 512) / 1024;
    Spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, "%" PRIu64 " %s", bytes, units[unit]);
    return spelling;
}
