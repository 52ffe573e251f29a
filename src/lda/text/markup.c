/*
 * Removes from a text what a reader of it would not take for words.
 *
 * Mail is undone first (mail.c), since its encodings hide everything else. Then one pass copies the
 * text and stops only at a few bytes that prose seldom has: "<" and "&" for HTML (html.c), ":", "."
 * and "@" for addresses, and "+", "/" and "=" for encoded data. An address is recognized in its
 * middle, so its beginning is taken back from the copy.
 */
#include "lda/text/html.h"

#define MAX_LOCAL_BYTES 64 /* of a mail address before its "@", and ample for a host's name */
#define THREE_BYTE_LEAD 0xe0

static const bool is_suspect[UINT8_MAX + 1] = {
    ['<'] = true, ['&'] = true, [':'] = true, ['.'] = true,
    ['@'] = true, ['+'] = true, ['/'] = true, ['='] = true};

static const char *find_suspect(const char *next, const char *end)
{
    const uint8_t *at = (const uint8_t *)next;
    while ((const uint8_t *)end - at >= 4 &&
           !(is_suspect[at[0]] | is_suspect[at[1]] | is_suspect[at[2]] | is_suspect[at[3]]))
        at += 4;
    while (at < (const uint8_t *)end && !is_suspect[*at])
        at++;
    return (const char *)at;
}

static bool is_in_host(char byte)
{
    return is_alphanumeric(byte) || byte == '-' || byte == '.';
}

static bool is_in_mailbox(char byte)
{
    return is_in_host(byte) || byte == '_' || byte == '+' || byte == '%' || byte == '=' ||
           byte == '\'';
}

/* The end of the copy, as far back as its bytes belong. */
static Word copied_run(const Scan *scan, bool (*belongs)(char))
{
    size_t length = 0;
    size_t most = LESSER(scan->to - scan->start, MAX_LOCAL_BYTES);
    while (length < most && belongs(*(scan->to - length - 1)))
        length++;
    return (Word){scan->to - length, length};
}

static const char *end_of_run(const char *next, const char *end, bool (*belongs)(char))
{
    for (; next < end && belongs(*next); next++)
        allow_cancel();
    return next;
}

/* In Chinese and Japanese no space follows a URL, and their characters have three bytes. */
static bool is_in_url(char byte)
{
    return !is_blank(byte) && (uint8_t)byte < THREE_BYTE_LEAD && byte != '<' && byte != '>' &&
           byte != '"' && byte != ')' && byte != ']' && byte != '|';
}

static bool drop(Scan *scan, Word copied, const char *until)
{
    scan->to -= copied.length;
    scan_skip_to(scan, until);
    return true;
}

static bool drop_url(Scan *scan, Word copied)
{
    return drop(scan, copied, end_of_run(scan->next, scan->end, is_in_url));
}

static bool pass_scheme(Scan *scan)
{
    const char *next = scan->next + 1;
    if (next == scan->end || is_blank(*next))
        return false;
    Word scheme = copied_run(scan, is_alphanumeric);
    bool is_data =
        is_among(scheme, " data ") &&
        (begins_with(next, scan->end, "image/") || begins_with(next, scan->end, "application/") ||
         begins_with(next, scan->end, "text/") || begins_with(next, scan->end, "font/") ||
         begins_with(next, scan->end, "audio/") || begins_with(next, scan->end, "video/"));
    return scheme.length > 0 &&
           (begins_with(next, scan->end, "//") || is_data || is_among(scheme, " mailto cid ")) &&
           drop_url(scan, scheme);
}

/* Without a scheme, a URL begins with "www.", or has a path after a usual ending. */
static bool pass_host(Scan *scan)
{
    const char *next = scan->next + 1;
    if (next == scan->end || !is_alphanumeric(*next))
        return false;
    Word label = copied_run(scan, is_alphanumeric);
    if (label.length == strlen("www") && begins_with(label.bytes, scan->to, "www"))
        return drop_url(scan, label);
    const char *after = end_of_run(next, scan->end, is_alphanumeric);
    Word ending = {next, after - next};
    if (label.length == 0 || !is_small_letter(*next))
        return false;
    bool has_path = after + 1 < scan->end && *after == '/' && is_in_url(after[1]);
    if (has_path && is_among(ending, " com org net edu gov info io co ly be me uk de fr eu "))
        return drop_url(scan, copied_run(scan, is_in_host));
    /* Of "Amazon.com", the name is a word. */
    bool is_last = after == scan->end || (*after != '@' && *after != '.') ||
                   after + 1 == scan->end || !is_alphanumeric(after[1]);
    return is_last && is_among(ending, " com org edu gov ") && drop(scan, (Word){0}, after);
}

static bool pass_address(Scan *scan)
{
    Word mailbox = copied_run(scan, is_in_mailbox);
    const char *host = scan->next + 1;
    const char *after = end_of_run(host, scan->end, is_in_host);
    while (after > host && after[-1] == '.')
        after--;
    const char *dot = memrchr(host, '.', after - host);
    return mailbox.length > 0 && dot && dot > host && is_ascii_letter(dot[1]) &&
           drop(scan, mailbox, after);
}

/* The tokenizer drops a long run by itself, but would split this one at its signs. */
static bool pass_encoded(Scan *scan, const char **checked)
{
    if (scan->next < *checked)
        return false;
    Word before = copied_run(scan, is_base64_digit);
    *checked = end_of_run(scan->next, scan->end, is_base64_digit);
    char sample[2 * MAX_LOCAL_BYTES];
    size_t more = LESSER(*checked - scan->next, MAX_LOCAL_BYTES);
    memcpy(sample, before.bytes, before.length);
    memcpy(sample + before.length, scan->next, more);
    return looks_encoded((Word){sample, before.length + more}) &&
           drop(scan, before, GREATER(*checked, scan->next + 1));
}

static bool pass_markup(Scan *scan, HtmlNotes *notes, const char **checked)
{
    switch (*scan->next) {
    case '<':
        return pass_tag(scan, notes);
    case '&':
        return pass_entity(scan);
    case ':':
        return pass_scheme(scan);
    case '.':
        return pass_host(scan);
    case '@':
        return pass_address(scan);
    default:
        return pass_encoded(scan, checked);
    }
}

Word strip_markup(Word text, char *to, Patience patience)
{
    Scan scan = scan_start(strip_mail(text, to, patience), to, patience);
    HtmlNotes notes = {0};
    const char *checked = scan.next;
    for (const char *from = scan.next; scan_goes_on(&scan); from = GREATER(from, scan.next)) {
        const char *limit = from + LESSER((size_t)(scan.end - from), BYTES_BETWEEN_CANCELS);
        from = find_suspect(from, limit);
        scan_copy_to(&scan, from);
        if (from < limit && !pass_markup(&scan, &notes, &checked))
            from++;
    }
    return (Word){to, scan.to - to};
}
