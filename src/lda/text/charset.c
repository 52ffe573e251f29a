/*
 * Converts with iconv(3), in place: the bytes are moved to the end of the room, and their UTF-8 is
 * written from its beginning. A cancel would leak an open converter, so a long text is converted in
 * pieces, each with its own, and can be cancelled between them.
 */
#include "lda/text/charset.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

bool is_foreign_charset(Word name)
{
    return name.length > 0 &&
           !is_among(name, " utf-8 utf8 us-ascii ascii iso-8859-1 latin1 windows-1252 ");
}

/* Mail programs declare these sets, and write their larger successors. */
static const char *successor_of(Word name)
{
    return is_among(name, " gb2312 gbk ")              ? "gb18030"
           : is_among(name, " euc-kr ks_c_5601-1987 ") ? "cp949"
           : is_among(name, " shift_jis x-sjis ")      ? "cp932"
                                                       : NULL;
}

/* Returns false if the UTF-8 has caught up with what is still to be read. */
static bool convert_piece(iconv_t converter, char **next, size_t length, bool is_last, char **to)
{
    while (length > 0) {
        const char *before = *next;
        size_t room = *next - *to;
        if (iconv(converter, next, &length, to, &room) != (size_t)-1 ||
            (errno == EINVAL && !is_last))
            break;
        if (errno != E2BIG) {
            *(*to)++ = ' ';
            ++*next;
            length--;
        } else if (*next == before) {
            return false;
        }
    }
    /* A letter may be held back, in case an accent follows it. */
    size_t room = *next - *to;
    iconv(converter, NULL, NULL, to, &room);
    return true;
}

/* A piece ends with a line if it can, since ISO-2022 is in its first state there. */
static size_t piece_bytes(const char *next, size_t length)
{
    enum { LEAST = BYTES_BETWEEN_CANCELS / 2 };
    if (length <= BYTES_BETWEEN_CANCELS)
        return length;
    const char *last = memchr(next + LEAST, '\n', LEAST);
    return last ? (size_t)(last + 1 - next) : BYTES_BETWEEN_CANCELS;
}

char *convert_charset(Word name, char *start, char *end, char *limit)
{
    char declared[MAX_TOKEN_CHARACTERS + 1];
    snprintf(declared, sizeof declared, "%.*s", (int)name.length, name.bytes);
    const char *successor = successor_of(name);
    char *to = start;
    char *next = NULL;
    for (bool has_room = true; has_room && next != limit;) {
        allow_cancel();
        iconv_t converter = iconv_open("UTF-8", successor ? successor : declared);
        if ((intptr_t)converter == -1)
            return next ? to : NULL;
        if (!next)
            next = memmove(limit - (end - start), start, end - start);
        size_t length = piece_bytes(next, limit - next);
        has_room = convert_piece(converter, &next, length, next + length == limit, &to);
        iconv_close(converter);
    }
    return to;
}
