/* Tests on ASCII that no locale changes. */
#pragma once

#include "lda/text/spelling.h"

static inline bool is_capital(char byte)
{
    return (uint8_t)(byte - 'A') < 26;
}

static inline bool is_small_letter(char byte)
{
    return (uint8_t)(byte - 'a') < 26;
}

static inline bool is_ascii_letter(char byte)
{
    return is_small_letter((char)(byte | 0x20));
}

static inline bool is_ascii_digit(char byte)
{
    return (uint8_t)(byte - '0') < 10;
}

static inline bool is_alphanumeric(char byte)
{
    return is_ascii_letter(byte) || is_ascii_digit(byte);
}

static inline bool is_blank(char byte)
{
    return (uint8_t)byte <= ' ';
}

static inline char in_lower_case(char byte)
{
    return (char)(is_capital(byte) ? byte | 0x20 : byte);
}

/* -1 if it is no such digit. */
static inline int hexadecimal_value(char byte)
{
    char lower = in_lower_case(byte);
    return is_ascii_digit(byte) ? byte - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Whether the text begins with this prefix, which is in lower case, in any case. */
static inline bool begins_with(const char *next, const char *end, const char *prefix)
{
    for (; *prefix; prefix++, next++)
        if (next >= end || in_lower_case(*next) != *prefix)
            return false;
    return true;
}

/* Whether the word is, in any case, in a list that has a space before and after each of its own. */
static inline bool is_among(Word word, const char *list)
{
    char spaced[MAX_TOKEN_CHARACTERS + sizeof "  "] = " ";
    if (word.length == 0 || word.length > MAX_TOKEN_CHARACTERS)
        return false;
    for (size_t i = 0; i < word.length; i++)
        spaced[i + 1] = in_lower_case(word.bytes[i]);
    spaced[word.length + 1] = ' ';
    return strstr(list, spaced) != NULL;
}
