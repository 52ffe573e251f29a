/*
 * Finds "C++", "C#", "AT&T", "U.S." and "WHO".
 *
 * The first four are known by their shape. An acronym is a short word in capitals, unless the text
 * around it is in capitals too. It keeps them, so that no stop list takes it for "who" or "it".
 * Its key is in lower case, so "GPU" and "gpu" are still one word.
 */
#include "lda/text/terms.h"

#include "lda/text/ascii.h"

#define MAX_ACRONYM_LETTERS 4 /* longer ones are hardly ever stop words */
#define MAX_AMPERSAND_SIDE 3  /* in "salt&pepper" the sign stands for a word */
#define MAX_INITIALS 8
#define MAX_CAPITALS_IN_A_ROW 6 /* "US NATO" is two acronyms, and "THE NAVY" a heading */
#define CONTEXT_BYTES 80        /* a line of text */

static bool ends_word(const char *next, const char *end)
{
    if (next == end || (uint8_t)*next < 0x80)
        return next == end || !is_alphanumeric(*next);
    CharacterKind kind = unicode_kind(utf8_read(&next, end));
    return kind == KIND_SEPARATOR || kind > KIND_LETTER;
}

static size_t count_letters(const char *next, const char *end, size_t most)
{
    size_t count = 0;
    while (count <= most && next + count < end && is_ascii_letter(next[count]))
        count++;
    return count;
}

/* Each of the next three returns the term's length in the text, or 0. */
static size_t language_name(Word run, const char *end)
{
    const char *after = run.bytes + run.length;
    size_t signs = begins_with(after, end, "++") ? 2 : run.length == 1 && *after == '#' ? 1 : 0;
    bool goes_on = after + signs < end && (is_ascii_letter(after[signs]) || after[signs] == *after);
    return signs > 0 && !goes_on ? run.length + signs : 0;
}

static size_t with_ampersand(Word run, const char *end)
{
    const char *after = run.bytes + run.length;
    if (*after != '&' || run.length > MAX_AMPERSAND_SIDE)
        return 0;
    size_t letters = count_letters(after + 1, end, MAX_AMPERSAND_SIDE);
    bool fits = letters > 0 && letters <= MAX_AMPERSAND_SIDE && ends_word(after + 1 + letters, end);
    return fits ? run.length + 1 + letters : 0;
}

/* Up to the last initial, without the full stop that may follow it. */
static size_t initials(Word run, const char *end)
{
    const char *next = run.bytes + 1;
    for (int count = 1; run.length == 1 && count < MAX_INITIALS && end - next >= 2 &&
                        next[0] == '.' && is_ascii_letter(next[1]) && ends_word(next + 2, end);
         count++)
        next += 2;
    return next > run.bytes + 1 ? next - run.bytes : 0;
}

/* The letters of the words in capitals that follow `edge` in this direction, between spaces. */
static size_t capitals_beside(Word text, ptrdiff_t edge, int step)
{
    size_t letters = 0;
    size_t in_word = 0;
    for (ptrdiff_t at = edge + step; letters + in_word <= CONTEXT_BYTES; at += step) {
        char byte = at >= 0 && at < (ptrdiff_t)text.length ? text.bytes[at] : '\n';
        if (is_capital(byte)) {
            in_word++;
        } else if (byte == ' ' && (in_word > 0 || at == edge + step)) {
            letters += in_word;
            in_word = 0;
        } else {
            return is_alphanumeric(byte) || byte == '&' ? letters : letters + in_word;
        }
    }
    return letters + in_word;
}

static bool line_has_small_letter(Word text, ptrdiff_t from, int step)
{
    for (ptrdiff_t at = from, left = CONTEXT_BYTES;
         left > 0 && at >= 0 && at < (ptrdiff_t)text.length && text.bytes[at] != '\n';
         at += step, left--)
        if (is_small_letter(text.bytes[at]))
            return true;
    return false;
}

static bool is_acronym(Word text, Word run)
{
    const char *end = text.bytes + text.length;
    const char *after = run.bytes + run.length;
    if (run.length < 2 || run.length > MAX_ACRONYM_LETTERS || !ends_word(after, end))
        return false;
    for (size_t i = 0; i < run.length; i++)
        if (!is_capital(run.bytes[i]))
            return false;
    ptrdiff_t first = run.bytes - text.bytes;
    ptrdiff_t last = first + (ptrdiff_t)run.length - 1;
    return run.length + capitals_beside(text, first, -1) + capitals_beside(text, last, 1) <=
               MAX_CAPITALS_IN_A_ROW &&
           (line_has_small_letter(text, first, -1) || line_has_small_letter(text, last, 1));
}

static size_t apostrophe_bytes(const char *next, const char *end)
{
    return begins_with(next, end, "'") ? 1 : begins_with(next, end, "’") ? strlen("’") : 0;
}

static size_t possessive_bytes(const char *next, const char *end)
{
    size_t bytes = apostrophe_bytes(next, end);
    bool has_one = bytes > 0 && next + bytes < end && next[bytes] == 's';
    return has_one && ends_word(next + bytes + 1, end) ? bytes + 1 : 0;
}

/* Whether the word goes on, as in "DON'T", "MAX_SIZE" or across the end of a line. */
static bool is_continued(const char *next, const char *end)
{
    size_t joint = begins_with(next, end, "_") ? 1 : apostrophe_bytes(next, end);
    return (joint > 0 && !ends_word(next + joint, end)) || begins_with(next, end, "-\n") ||
           begins_with(next, end, "-\r");
}

TermSpan read_term(Word text, Word run, char to[MAX_SPELLING_BYTES])
{
    const char *end = text.bytes + text.length;
    const char *after = run.bytes + run.length;
    if (run.length == 0 || run.length + 2 > MAX_TOKEN_CHARACTERS || !is_ascii_letter(*run.bytes))
        return (TermSpan){0};
    size_t length = after < end ? language_name(run, end) : 0;
    length = length || after == end ? length : with_ampersand(run, end);
    size_t dotted = length ? 0 : initials(run, end);
    length += dotted;
    if (length == 0) {
        size_t possessive = possessive_bytes(after, end);
        if (!is_acronym(text, run) || (!possessive && is_continued(after, end)))
            return (TermSpan){0};
        memcpy(to, run.bytes, run.length);
        return (TermSpan){run.length + possessive, run.length};
    }
    for (size_t i = 0; i < length; i++)
        to[i] = in_lower_case(run.bytes[i]);
    to[length] = '.';
    size_t read = length + (dotted && begins_with(run.bytes + length, end, "."));
    return (TermSpan){read + possessive_bytes(run.bytes + read, end), length + (dotted > 0)};
}
