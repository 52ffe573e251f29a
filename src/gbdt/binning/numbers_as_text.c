#include <string.h>

#include "gbdt/binning/table.h"

#define DIGITS "0123456789"

/* Two values split alike as categories and as numbers. */
#define MIN_NUMBERS 3

/* A decimal comma is allowed. A leading zero marks a code, such as a postal one, and is not. */
static bool looks_like_number(const char *text)
{
    text += strspn(text, " +-");
    if (text[0] == '0' && strspn(text, DIGITS) > 1)
        return false;
    size_t length = strspn(text, DIGITS ".,");
    bool has_digits = strcspn(text, DIGITS) < length;
    text += length;
    if (*text == 'e' || *text == 'E')
        text += 1 + strspn(text + 1, "+-" DIGITS);
    return has_digits && !text[strspn(text, " ")];
}

bool look_like_numbers(Names values)
{
    uint32_t sampled = LESSER(values.count, SAMPLED_VALUES);
    uint32_t numbers = 0;
    for (size_t i = 0; i < sampled; i++)
        numbers += looks_like_number(values.items[i * values.count / sampled]);
    return numbers >= MIN_NUMBERS && 4 * numbers >= 3 * sampled;
}

void notice_numbers_as_text(Assignment *assignment, const char *column, const char *detail)
{
    Error notice = error_make(SQLSTATE_SUCCESS, "\"%s\" holds numbers as text", column);
    error_detail(&notice, "%s", detail);
    error_hint(&notice, "If they are quantities, cast the column to a number in a view.");
    assignment_add_notice(assignment, &notice);
}
