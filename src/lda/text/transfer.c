/* Quoted-printable and base64, by RFC 2045. */
#include "lda/text/transfer.h"

#include "lda/text/charset.h"

#define QUOTED_BYTES 3 /* as in "=E9" */
#define ESCAPE 0x1b    /* with which ISO-2022 leaves ASCII */
#define MAX_LINE_BYTES 76
#define LEAST_WRAPPED_BYTES 60 /* some encoders wrap early, at a space */

Word first_token(Word value)
{
    size_t length = 0;
    while (length < LESSER(value.length, MAX_TOKEN_CHARACTERS) &&
           (is_alphanumeric(value.bytes[length]) || value.bytes[length] == '-' ||
            value.bytes[length] == '_'))
        length++;
    return (Word){value.bytes, length};
}

/* The byte that is quoted here, or -1. Encoders write capitals, unlike "?id=ab". */
static int quoted_byte(const char *next, const char *end)
{
    if (end - next < QUOTED_BYTES || *next != '=' || is_small_letter(next[1]) ||
        is_small_letter(next[2]))
        return -1;
    int high = hexadecimal_value(next[1]);
    int low = hexadecimal_value(next[2]);
    return high < 0 || low < 0 ? -1 : high * 16 + low;
}

static size_t soft_break_bytes(const char *next, const char *end)
{
    return begins_with(next, end, "=\n") ? 2 : begins_with(next, end, "=\r\n") ? 3 : 0;
}

/* The "=" ends a full line with spaces in it, and so is neither a rule nor base64's padding. */
static bool wraps_line(Word text, const char *sign)
{
    size_t reach = LESSER((size_t)(sign - text.bytes), MAX_LINE_BYTES + 1);
    const char *before = memrchr(sign - reach, '\n', reach);
    size_t length = before ? (size_t)(sign - before - 1) : reach;
    return length >= LEAST_WRAPPED_BYTES && length <= MAX_LINE_BYTES && sign[-1] != '=' &&
           memchr(sign - length, ' ', length);
}

bool looks_quoted_printable(Word text)
{
    const char *end = text.bytes + text.length;
    for (const char *next = text.bytes; (next = memchr(next, '=', end - next)); next++) {
        allow_cancel();
        int byte = quoted_byte(next, end);
        const char *after = next + (byte < 0 ? 0 : QUOTED_BYTES);
        bool is_in_word = next > text.bytes && is_small_letter(next[-1]) && after < end &&
                          is_small_letter(*after);
        if ((byte == '=' && begins_with(after, end, "\"")) ||
            (byte >= 0xc0 && (quoted_byte(after, end) >= 0x80 || is_in_word)) ||
            (byte < 0 && soft_break_bytes(next, end) && wraps_line(text, next)))
            return true;
    }
    return false;
}

/* Reads one quoted character, whose bytes may be on two lines. */
static uint32_t read_quoted(const char **next, const char *end)
{
    char bytes[MAX_UTF8_BYTES];
    const char *ends[MAX_UTF8_BYTES];
    size_t count = 0;
    const char *at = *next;
    for (int byte; count < MAX_UTF8_BYTES && (byte = quoted_byte(at, end)) >= 0; count++) {
        bytes[count] = (char)byte;
        ends[count] = at += QUOTED_BYTES;
        at += soft_break_bytes(at, end);
    }
    if (count == 0)
        return (uint8_t) * (*next)++;
    const char *read = bytes;
    uint32_t code = utf8_read(&read, bytes + count);
    *next = ends[read - bytes - 1];
    return code == NOT_A_CHARACTER ? code_of_windows_byte(bytes[0]) : code;
}

static uint32_t base64_value(char digit)
{
    return is_capital(digit)        ? digit - 'A'
           : is_small_letter(digit) ? digit - 'a' + 26
           : is_ascii_digit(digit)  ? digit - '0' + 52
                                    : 62 + (digit == '/');
}

/* Bytes that are not UTF-8 become so, as far as the room that decoding has freed allows. */
static char *mend_encoding(char *start, char *end, char *limit)
{
    size_t length = end - start;
    if (utf8_is_valid(start, length))
        return end;
    const char *next = memmove(limit - length, start, length);
    char *to = start;
    while (next < limit) {
        allow_cancel();
        uint32_t code = code_of_windows_byte(*next++);
        to = utf8_write(to, code < 0x80 || next - to >= 2 ? code : ' ');
    }
    return to;
}

/* The bytes from `start` to `end` came of `read` bytes of the text. */
static char *in_utf8(Word charset, char *start, char *end, size_t read)
{
    char *limit = start + markup_room(read);
    char *converted =
        is_foreign_charset(charset) ? convert_charset(charset, start, end, limit) : NULL;
    return converted ? converted : mend_encoding(start, end, start + read);
}

/* Whether it has UTF-8 beyond ASCII, whatever its header still says. */
static bool is_converted(Word text)
{
    for (size_t i = 0; i < text.length; i++) {
        allow_cancel();
        if ((uint8_t)text.bytes[i] >= 0x80)
            return utf8_is_valid(text.bytes, text.length);
    }
    return false;
}

char *decode_plain(Word text, Word charset, char *to)
{
    cancellable_copy(to, text.bytes, text.length);
    bool converts = is_foreign_charset(charset) &&
                    (!utf8_is_valid(text.bytes, text.length) ||
                     (memchr(text.bytes, ESCAPE, text.length) && !is_converted(text)));
    return converts ? in_utf8(charset, to, to + text.length, text.length) : to + text.length;
}

char *decode_quoted_printable(Word text, Word charset, char *to)
{
    char *start = to;
    bool converts = text.length > 0 && is_foreign_charset(charset) && !is_converted(text);
    for (const char *next = text.bytes, *end = next + text.length; next < end;) {
        allow_cancel();
        if (*next != '=') {
            *to++ = *next++;
        } else if (soft_break_bytes(next, end)) {
            next += soft_break_bytes(next, end);
        } else if (converts && quoted_byte(next, end) >= 0) {
            *to++ = (char)quoted_byte(next, end);
            next += QUOTED_BYTES;
        } else {
            to = utf8_write(to, read_quoted(&next, end));
        }
    }
    return converts ? in_utf8(charset, start, to, text.length) : to;
}

char *decode_base64(Word text, Word charset, char *to)
{
    char *start = to;
    uint32_t bits = 0;
    int count = 0;
    for (size_t i = 0; i < text.length; i++) {
        allow_cancel();
        if (!is_base64_digit(text.bytes[i]))
            continue;
        bits = bits << 6 | base64_value(text.bytes[i]);
        if ((count += 6) >= 8)
            *to++ = (char)(bits >> (count -= 8));
    }
    return in_utf8(charset, start, to, text.length);
}

/* The text of the encoded word that begins here, which is NULL if none does. */
static Word encoded_word(const char *next, const char *end, bool *is_base64)
{
    end = next + LESSER(end - next, 4 * MAX_LINE_BYTES);
    const char *mark = begins_with(next, end, "=?") ? memchr(next + 2, '?', end - next - 2) : NULL;
    *is_base64 = mark && begins_with(mark, end, "?b?");
    if (!mark || !(*is_base64 || begins_with(mark, end, "?q?")))
        return (Word){0};
    const char *text = mark + strlen("?q?");
    const char *last = memmem(text, end - text, "?=", 2);
    return last ? (Word){text, last - text} : (Word){0};
}

char *decode_header(Word value, char *to)
{
    char *after_word = NULL; /* the blanks between two encoded words are not text */
    for (const char *next = value.bytes, *end = next + value.length; next < end;) {
        allow_cancel();
        bool is_base64;
        Word text = encoded_word(next, end, &is_base64);
        if (!text.bytes) {
            after_word = is_blank(*next) ? after_word : NULL;
            *to++ = *next++;
            continue;
        }
        char *start = after_word ? after_word : to;
        Word charset = first_token((Word){next + strlen("=?"), text.bytes - next - strlen("=?")});
        to = (is_base64 ? decode_base64 : decode_quoted_printable)(text, charset, start);
        for (char *at = start; !is_base64 && at < to; at++)
            *at = (char)(*at == '_' ? ' ' : *at);
        after_word = to;
        next = text.bytes + text.length + strlen("?=");
    }
    return to;
}
