/*
 * Takes the text out of mail, a line at a time.
 *
 * People store whole messages, bodies without their headers, and replies that quote both. So this
 * does not parse MIME from the top. It knows each part by its own shape, wherever that is: a block
 * of headers, a boundary, or lines of base64 or uuencode. Headers only say how to read the part
 * that follows them. Whatever has none of these shapes is kept, so no prose can be lost to a
 * header that is wrong.
 *
 * Most mail says everything twice, in a plain part and then in HTML, and its words must count once.
 * Either part may be a mere pointer to the other, or a picture, so the one with more words stays.
 */
#include "lda/text/charset.h"
#include "lda/text/html.h"
#include "lda/text/transfer.h"

#define MAX_HEADER_NAME_BYTES 60
#define BOUNDARIES 4 /* parts are hardly ever nested deeper */
#define MAX_BOUNDARY_BYTES 72
#define LEAST_BASE64_LINE 60
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char known_headers[] =
    " from to cc bcc date sent subject received references sender importance organization lines "
    "newsgroups path precedence attachments keywords distribution xref von an gesendet "
    "betreff datum ";

static const char address_headers[] = " from to cc bcc sender reply-to return-path delivered-to "
                                      "message-id in-reply-to references von an ";

typedef enum Encoding { PLAIN, QUOTED_PRINTABLE, BASE64 } Encoding;

typedef enum PartType { UNDECLARED, PLAIN_TEXT, HTML_TEXT, OTHER_TYPE } PartType;

/* What has been copied of a part that began at a boundary. */
typedef struct Part {
    char *start; /* or NULL, for none */
    size_t length;
    PartType type;
} Part;

typedef struct Mail {
    Scan scan;
    const char *text;      /* its first byte */
    const char *prose;     /* from here to scan.next, lines wait to be copied */
    const char *form_end;  /* of the last block that looked like headers, and was none */
    const char *announced; /* the line after the last "-----Original Message-----" */
    bool looks_quoted;
    Encoding encoding; /* of the part at hand */
    Word charset;      /* of that part; empty if none is declared */
    bool is_text;      /* that part is, and is no attachment */
    Word boundaries[BOUNDARIES];
    unsigned boundary_count;
    Part part;         /* the one at hand */
    Part plain_part;   /* one whose HTML may follow */
    bool parts_differ; /* they are known not to be alternatives */
} Mail;

static const char *next_line(const char *line, const char *end)
{
    const char *last = memchr(line, '\n', end - line);
    return last ? last + 1 : end;
}

/* Without the marks of a quotation before it, and the blanks at both ends. */
static Word content_of(const char *line, const char *after)
{
    while (line < after && (is_blank(*line) || *line == '>'))
        line++;
    while (after > line && is_blank(after[-1]))
        after--;
    return (Word){line, after - line};
}

static Word content_at(const char *line, const char *end)
{
    return content_of(line, next_line(line, end));
}

static bool starts(Word word, const char *prefix)
{
    return begins_with(word.bytes, word.bytes + word.length, prefix);
}

static void copy_prose(Mail *mail)
{
    Scan *scan = &mail->scan;
    Word prose = {mail->prose, scan->next - mail->prose};
    bool is_quoted = mail->encoding == QUOTED_PRINTABLE ||
                     (mail->looks_quoted && !is_foreign_charset(mail->charset));
    scan->to = (is_quoted ? decode_quoted_printable : decode_plain)(prose, mail->charset, scan->to);
    mail->prose = scan->next;
}

static bool drop_until(Mail *mail, const char *until)
{
    copy_prose(mail);
    scan_skip_to(&mail->scan, until);
    mail->prose = until;
    return true;
}

/* It is empty if the line is no header. */
static Word header_name(Word line)
{
    size_t length = 0;
    while (length < LESSER(line.length, MAX_HEADER_NAME_BYTES) &&
           (is_alphanumeric(line.bytes[length]) || line.bytes[length] == '-'))
        length++;
    bool is_header = length < line.length && line.bytes[length] == ':' && *line.bytes != '-';
    return (Word){line.bytes, is_header ? length : 0};
}

static Word header_value(Word name, const char *after)
{
    return content_of(name.bytes + name.length + 1, after);
}

/* A mailbox's status is a flag or two, and a ticket's is prose. */
static bool is_known_header(Word name, Word value)
{
    return memchr(name.bytes, '-', name.length) || is_among(name, known_headers) ||
           (is_among(name, " status ") && value.length <= strlen("RO"));
}

static size_t quotation_depth(const char *line, Word content)
{
    size_t depth = 0;
    for (; line < content.bytes; line++)
        depth += *line == '>';
    return depth;
}

/* A line that is indented further, in the same quotation, goes on with the header above it. */
static const char *after_header(const char *first, const char *end)
{
    Word header = content_at(first, end);
    size_t depth = quotation_depth(first, header);
    const char *line = next_line(first, end);
    for (; line < end; line = next_line(line, end)) {
        allow_cancel();
        Word content = content_at(line, end);
        if (content.length == 0 || content.bytes - line <= header.bytes - first ||
            quotation_depth(line, content) != depth)
            break;
    }
    return line;
}

static bool has_address(Word value)
{
    const char *sign = memchr(value.bytes, '@', value.length);
    return sign && sign > value.bytes && !is_blank(sign[-1]) &&
           sign + 1 < value.bytes + value.length && is_alphanumeric(sign[1]);
}

static bool is_mime_field(Word name, Word value)
{
    Word token = first_token(value);
    Word rest = {value.bytes + token.length, value.length - token.length};
    if (is_among(name, " content-type "))
        return starts(rest, "/") &&
               is_among(token, " text multipart message application image audio video font ");
    if (is_among(name, " content-transfer-encoding "))
        return is_among(token, " 7bit 8bit binary base64 quoted-printable ");
    if (is_among(name, " content-disposition "))
        return is_among(token, " inline attachment ");
    return is_among(name, " mime-version ") && starts(value, "1.0");
}

/*
 * A ticket's form has "Subject:", "Date:" and "From:" too. So a block is mail only if it has a MIME
 * field, or two known headers and an address or a message id where mail has one. Mail programs
 * quote a message without its addresses, but announce it.
 */
static bool begins_headers(Mail *mail, const char *first)
{
    const char *end = mail->scan.end;
    int known = 0;
    bool is_mail = first == mail->announced;
    if (first < mail->form_end)
        return false;
    const char *line = first;
    for (Word name; (name = header_name(content_at(line, end))).length > 0;) {
        allow_cancel();
        line = after_header(line, end);
        Word value = header_value(name, line);
        known += is_known_header(name, value);
        is_mail |= is_among(name, address_headers) && has_address(value);
        if ((known >= 2 && is_mail) || is_mime_field(name, value))
            return true;
    }
    mail->form_end = line;
    return false;
}

/* "Re:" and its like are not words of the subject. */
static void copy_subject(Mail *mail, Word value)
{
    for (Word mark; is_among(mark = header_name(value), " re fw fwd aw wg ");)
        value = content_of(mark.bytes + mark.length + 1, value.bytes + value.length);
    mail->scan.to = decode_header(value, mail->scan.to);
    *mail->scan.to++ = '|';
}

static void read_content_type(Mail *mail, Word value)
{
    PartType type = starts(value, "text/plain")  ? PLAIN_TEXT
                    : starts(value, "text/html") ? HTML_TEXT
                                                 : OTHER_TYPE;
    mail->is_text &= type != OTHER_TYPE;
    if (mail->part.type == UNDECLARED)
        mail->part.type = type;
    if (starts(value, "multipart/"))
        mail->parts_differ = !starts(value, "multipart/alternative");
    for (const char *next = value.bytes, *end = next + value.length; next < end; next++) {
        allow_cancel();
        if (begins_with(next, end, "charset=")) {
            next += strlen("charset=");
            next += begins_with(next, end, "\"");
            mail->charset = first_token((Word){next, end - next});
            return;
        }
    }
}

static void begin_part(Mail *mail)
{
    mail->encoding = PLAIN;
    mail->charset = (Word){0};
}

static void read_header(Mail *mail, Word name, Word value)
{
    if (is_among(name, " subject betreff "))
        copy_subject(mail, value);
    else if (is_among(name, " content-type "))
        read_content_type(mail, value);
    else if (is_among(name, " content-disposition "))
        mail->is_text &= !starts(value, "attachment");
    else if (is_among(name, " content-transfer-encoding "))
        mail->encoding = starts(value, "base64")             ? BASE64
                         : starts(value, "quoted-printable") ? QUOTED_PRINTABLE
                                                             : PLAIN;
}

/* A line with another name, such as a ticket's "Description:", is kept. */
static bool pass_headers(Mail *mail)
{
    Scan *scan = &mail->scan;
    if (!begins_headers(mail, scan->next))
        return false;
    copy_prose(mail);
    bool begins_part = false;
    for (Word name; scan_goes_on(scan) &&
                    (name = header_name(content_at(scan->next, scan->end))).length > 0;) {
        const char *after = after_header(scan->next, scan->end);
        Word value = header_value(name, after);
        if (!is_known_header(name, value)) {
            scan->next = after;
            copy_prose(mail);
            continue;
        }
        if (starts(name, "content-") && !begins_part) {
            begins_part = mail->is_text = true;
            begin_part(mail);
        }
        drop_until(mail, after);
        read_header(mail, name, value);
    }
    return true;
}

typedef enum Boundary { NO_BOUNDARY, NEXT_BOUNDARY, LAST_BOUNDARY } Boundary;

static Boundary boundary_at(Mail *mail, Word line, const char *after)
{
    for (unsigned i = 0; i < LESSER(mail->boundary_count, BOUNDARIES); i++) {
        Word known = mail->boundaries[i];
        if (line.length >= known.length && line.length <= known.length + strlen("--") &&
            memcmp(line.bytes, known.bytes, known.length) == 0)
            return starts((Word){line.bytes + known.length, line.length - known.length}, "--")
                       ? LAST_BOUNDARY
                       : NEXT_BOUNDARY;
    }
    if (line.length > MAX_BOUNDARY_BYTES || !starts(content_at(after, mail->scan.end), "content-"))
        return NO_BOUNDARY;
    mail->boundaries[mail->boundary_count++ % BOUNDARIES] = line;
    return NEXT_BOUNDARY;
}

static bool is_base64_line(Word line)
{
    while (line.length > 0 && line.bytes[line.length - 1] == '=')
        line.length--;
    for (size_t i = 0; i < line.length; i++)
        if (!is_base64_digit(line.bytes[i]))
            return false;
    return line.length > 0;
}

/*
 * What follows "-----BEGIN PGP SIGNATURE-----" or the like: fields such as "Version:", and then
 * base64 and a checksum. A signed message has its own text in place of those two.
 */
static const char *after_armour(Word rule, const char *line, const char *end)
{
    while (starts(rule, "-----begin pgp ") &&
           is_among(header_name(content_at(line, end)), " version comment hash charset ")) {
        allow_cancel();
        line = next_line(line, end);
    }
    for (const char *next = line; next < end; next = next_line(next, end)) {
        allow_cancel();
        Word data = content_at(next, end);
        size_t sign = starts(data, "=");
        if (data.length > 0 && !is_base64_line((Word){data.bytes + sign, data.length - sign}))
            return starts(data, "-----end ") ? next : line;
    }
    return line;
}

static bool announces_message(Word rule)
{
    while (starts(rule, "-") || starts(rule, " "))
        rule = (Word){rule.bytes + 1, rule.length - 1};
    return starts(rule, "original message") || starts(rule, "forwarded ") ||
           starts(rule, "ursprüngliche nachricht") || starts(rule, "weitergeleitete nachricht");
}

/* Roughly: an address is one word, and tags, scripts and styles are none. */
static size_t count_words(const Mail *mail, Part part)
{
    char mark; /* that a tag leaves */
    Scan scan = scan_start((Word){part.start, part.length}, &mark, mail->scan.patience);
    HtmlNotes notes = {0};
    size_t words = 0;
    for (bool was_in_word = false; scan_goes_on(&scan);) {
        scan.to = &mark;
        bool is_tag = *scan.next == '<' && pass_tag(&scan, &notes);
        bool is_in_word = !is_tag && !is_blank(*scan.next++);
        words += is_in_word && !was_in_word;
        was_in_word = is_in_word;
    }
    return words;
}

/* Only whole parts are compared, since a text may go on in prose after a part that has no end. */
static void end_part(Mail *mail, bool is_last)
{
    Part part = mail->part;
    Part *plain = &mail->plain_part;
    if (part.start && mail->is_text) {
        part.length = mail->scan.to - part.start;
        if (part.type == HTML_TEXT && plain->start) {
            Part lesser = count_words(mail, *plain) < count_words(mail, part) ? *plain : part;
            memset(lesser.start, ' ', lesser.length);
        }
        *plain = part.type == PLAIN_TEXT && !mail->parts_differ ? part : (Part){0};
    }
    if (is_last) {
        *plain = (Part){0};
        mail->parts_differ = true;
    }
}

/* A boundary, the armour of a signature, or the like of "-----Original Message-----". */
static bool pass_rule(Mail *mail, Word line, const char *after)
{
    Boundary boundary = boundary_at(mail, line, after);
    if (boundary != NO_BOUNDARY) {
        copy_prose(mail);
        end_part(mail, boundary == LAST_BOUNDARY);
        drop_until(mail, after);
        mail->part = (Part){.start = boundary == LAST_BOUNDARY ? NULL : mail->scan.to};
        begin_part(mail);
        return true;
    }
    if (line.bytes[line.length - 1] != '-')
        return false;
    if (starts(line, "-----begin "))
        return drop_until(mail, after_armour(line, after, mail->scan.end));
    if (announces_message(line))
        mail->announced = after;
    return (starts(line, "-----end ") || begins_headers(mail, after)) && drop_until(mail, after);
}

/* Every line has the length of the first, but for the last. */
static const char *after_base64(const char *line, const char *end, size_t length)
{
    for (size_t last = length; line < end && last == length; line = next_line(line, end)) {
        allow_cancel();
        Word content = content_at(line, end);
        last = content.length;
        if (last > length || (last < length && last % 4 != 0) || !is_base64_line(content))
            break;
    }
    return line;
}

static bool pass_base64(Mail *mail, Word line, const char *after)
{
    Scan *scan = &mail->scan;
    bool is_announced = mail->encoding == BASE64;
    if ((line.length < LEAST_BASE64_LINE && !is_announced) || !is_base64_line(line))
        return false;
    /* A file's first line is often mostly zeros, which do not look random. */
    Word second = content_at(after, scan->end);
    if (!is_announced && !looks_encoded(line) &&
        (second.length != line.length || !is_base64_line(second)))
        return false;
    const char *until = after_base64(scan->next, scan->end, line.length);
    if (!is_announced || !mail->is_text)
        return drop_until(mail, until);
    copy_prose(mail);
    scan->to = decode_base64((Word){scan->next, until - scan->next}, mail->charset, scan->to);
    scan->next = mail->prose = until;
    begin_part(mail);
    return true;
}

/* A line of uuencode has no small letter. */
static bool is_uuencoded(Word line)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.bytes[i] < ' ' || line.bytes[i] > '`')
            return false;
    return true;
}

static bool pass_uuencoded(Mail *mail, Word line, const char *after)
{
    const char *end = mail->scan.end;
    const char *mode = line.bytes + strlen("begin ");
    if (line.length <= strlen("begin 644 ") || !is_ascii_digit(mode[0]) ||
        !is_ascii_digit(mode[1]) || !is_ascii_digit(mode[2]))
        return false;
    /* A line's first character counts its bytes, of which three make four characters. */
    Word first = content_at(after, end);
    if (first.length == 0 || first.length / 4 != divide_up((size_t)(*first.bytes - ' '), 3))
        return false;
    const char *until = after;
    for (Word data; until < end && (data = content_at(until, end)).length > 0 && is_uuencoded(data);
         until = next_line(until, end))
        allow_cancel();
    if (until == after)
        return false;
    Word last = content_at(until, end);
    return drop_until(mail, is_among(last, " end ") ? next_line(until, end) : until);
}

/* What a mailbox puts before a message, and what a mail program puts before its parts. */
static bool is_preamble(Mail *mail, Word line, const char *after)
{
    return (line.bytes == mail->text && starts(line, "from ") &&
            memchr(line.bytes, ':', line.length) && begins_headers(mail, after)) ||
           starts(line, "this is a multi-part message in mime") ||
           starts(line, "this is a multipart message in mime") ||
           starts(line, "this message is in mime format");
}

static bool pass_line(Mail *mail, Word line, const char *after)
{
    if (starts(line, "--"))
        return pass_rule(mail, line, after);
    if (starts(line, "begin "))
        return pass_uuencoded(mail, line, after);
    if (is_preamble(mail, line, after))
        return drop_until(mail, after);
    return header_name(line).length > 0 ? pass_headers(mail) : pass_base64(mail, line, after);
}

Word strip_mail(Word text, char *to, Patience patience)
{
    if (starts(text, BYTE_ORDER_MARK))
        text = (Word){text.bytes + strlen(BYTE_ORDER_MARK), text.length - strlen(BYTE_ORDER_MARK)};
    Mail mail = {scan_start(text, to, patience), text.bytes, text.bytes,
                 .looks_quoted = looks_quoted_printable(text)};
    Scan *scan = &mail.scan;
    while (scan_goes_on(scan)) {
        const char *after = next_line(scan->next, scan->end);
        Word line = content_of(scan->next, after);
        if (line.length == 0 || !pass_line(&mail, line, after))
            scan->next = after;
    }
    /* Most texts are no mail, and need no copy. */
    if (mail.prose == text.bytes && !mail.looks_quoted)
        return text;
    copy_prose(&mail);
    return (Word){to, scan->to - to};
}
