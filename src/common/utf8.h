/* Reading and writing UTF-8. */
#pragma once

#include "common/portable.h"

#define NOT_A_CHARACTER UINT32_MAX
#define MAX_UTF8_BYTES 4

/* Reads one character. If the bytes are not UTF-8, it skips one and returns NOT_A_CHARACTER. */
static inline uint32_t utf8_read(const char **next, const char *end)
{
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t code = (uint8_t) * (*next)++;
    if (code < 0x80)
        return code;
    int more = 1 + (code >= 0xe0) + (code >= 0xf0);
    if (code < 0xc0 || code > 0xf4 || end - *next < more)
        return NOT_A_CHARACTER;
    code &= 0x3fU >> more;
    for (int i = 0; i < more; i++) {
        if (((*next)[i] & 0xc0) != 0x80)
            return NOT_A_CHARACTER;
        code = code << 6 | ((*next)[i] & 0x3f);
    }
    if (code < least[more] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return NOT_A_CHARACTER;
    *next += more;
    return code;
}

static inline char *utf8_write(char *next, uint32_t code)
{
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *next++ = (char)(lead[more] | code >> 6 * more);
    while (more-- > 0)
        *next++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return next;
}

static inline bool utf8_is_valid(const char *next, size_t length)
{
    for (const char *end = next + length; next < end;)
        if (utf8_read(&next, end) == NOT_A_CHARACTER)
            return false;
    return true;
}
