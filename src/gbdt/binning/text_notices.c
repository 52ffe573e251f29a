#include "gbdt/binning/text_notices.h"

#include <string.h>
#include <strings.h>

#include "common/name_table.h"

#define DIGITS "0123456789"

/* Two values split alike as categories and as numbers or dates. */
#define MIN_VALUES 3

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

/* An English month, in full or by at least three letters. */
static size_t month_length(const char *text)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (size_t i = 0; i < COUNT_OF(months); i++)
        for (size_t length = strlen(months[i]); length >= 3; length--)
            if (strncasecmp(text, months[i], length) == 0)
                return length;
    return 0;
}

/*
 * How much of the text a part of a pattern takes, or 0. Y is a year and y one of two digits, d is a
 * day or a month as a number, M is a month's name, and _ is what may stand between two parts.
 */
static size_t part_length(char part, const char *text)
{
    size_t digits = strspn(text, DIGITS);
    switch (part) {
    case 'Y':
        return digits == 4 && (text[0] == '1' || text[0] == '2') ? digits : 0;
    case 'y':
        return digits == 2 ? digits : 0;
    case 'd':
        return digits == 1 || (digits == 2 && strncmp(text, "31", 2) <= 0) ? digits : 0;
    case 'M':
        return month_length(text);
    case '_':
        return strspn(text, "-/., ");
    default:
        return *text == part;
    }
}

/* A date in one of the usual orders, alone or before a time of day. */
static bool looks_like_date(const char *text)
{
    static const char *const patterns[] = {"Y_d_d", "d_d_Y", "d/d/y", "Y_M_d", "d_M_Y",
                                           "d_M_y", "M_d_Y", "Y-d",   "M_Y"};
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *part = patterns[i], *rest = text;
        for (size_t length; *part && (length = part_length(*part, rest)); part++)
            rest += length;
        rest += strspn(rest, " ,T");
        if (!*part && (!*rest || rest[part_length('d', rest)] == ':'))
            return true;
    }
    return false;
}

TextContent content_of_text(Names values)
{
    uint32_t sampled = LESSER(values.count, SAMPLED_VALUES);
    uint32_t counts[TEXT_CONTENTS] = {0};
    for (size_t i = 0; i < sampled; i++) {
        const char *text = values.items[i * values.count / sampled];
        counts[looks_like_date(text)     ? HOLDS_DATES
               : looks_like_number(text) ? HOLDS_NUMBERS
                                         : HOLDS_WORDS]++;
    }
    TextContent most = counts[HOLDS_DATES] > counts[HOLDS_NUMBERS] ? HOLDS_DATES : HOLDS_NUMBERS;
    return counts[most] >= MIN_VALUES && 4 * counts[most] >= 3 * sampled ? most : HOLDS_WORDS;
}

void notice_mistyped_text(Assignment *assignment, const char *column, TextContent content,
                          const char *detail)
{
    bool are_dates = content == HOLDS_DATES;
    Error notice = error_make(SQLSTATE_SUCCESS, "\"%s\" holds %s as text", column,
                              are_dates ? "dates" : "numbers");
    error_detail(&notice, "%s", detail);
    error_hint(&notice, are_dates
                            ? "Cast the column to date or timestamp in a view, or use to_timestamp."
                            : "If they are quantities, cast the column to a number in a view.");
    assignment_add_notice(assignment, &notice);
}

bool notice_alike_names(Assignment *assignment, const char *column, Names names)
{
    Workspace *host = assignment->host;
    Workspace *passing = workspace_open(workspace_device(host), workspace_monitor(host));
    Arena arena = arena_over(passing);
    NameTable table;
    bool found =
        passing && name_table_build(&table, same_when_folded, names, &arena) && table.alike[0];
    workspace_close(passing);
    if (!found)
        return false;
    Error notice = error_make(SQLSTATE_SUCCESS,
                              "\"%s\" has values that differ only by case or padding", column);
    error_detail(&notice, "SQL tells \"%s\" from \"%s\", so training does too.",
                 shown_value(assignment, table.alike[0]).text,
                 shown_value(assignment, table.alike[1]).text);
    error_hint(&notice, "If they mean the same, pass the column through lower and trim in a view.");
    assignment_add_notice(assignment, &notice);
    return true;
}

/* In an encoding other than UTF-8, only the end of an ASCII character is sure to be a boundary. */
ShownValue shown_value(const Assignment *assignment, const char *text)
{
    ShownValue shown;
    size_t length = strnlen(text, sizeof shown.text - sizeof "...");
    while (
        text[length] && length > 0 &&
        (assignment->has_other_encoding ? text[length - 1] & 0x80 : (text[length] & 0xc0) == 0x80))
        length--;
    stpcpy(mempcpy(shown.text, text, length), text[length] ? "..." : "");
    return shown;
}
