/* What the files that remove markup share: a text that is copied, less what is not words. */
#pragma once

#include "common/cancel.h"
#include "lda/text/ascii.h"
#include "lda/text/markup.h"

/* But for mail's, the copy may be made in place: it is never longer than what has been read. */
typedef struct Scan {
    const char *next;
    const char *end;
    char *start; /* of the copy */
    char *to;
    Patience patience;
    const char *asked_at;
} Scan;

static inline Scan scan_start(Word text, char *to, Patience patience)
{
    return (Scan){text.bytes, text.bytes + text.length, to, to, patience, text.bytes};
}

static inline bool scan_goes_on(Scan *scan)
{
    allow_cancel();
    if ((size_t)(scan->next - scan->asked_at) >= BYTES_BETWEEN_CANCELS && scan->patience.lasts) {
        scan->asked_at = scan->next;
        if (!scan->patience.lasts(scan->patience.context))
            scan->next = scan->end;
    }
    return scan->next < scan->end;
}

static inline void scan_copy_to(Scan *scan, const char *until)
{
    if (scan->to != scan->next)
        memmove(scan->to, scan->next, until - scan->next);
    scan->to += until - scan->next;
    scan->next = until;
}

/* Skips at least one byte, and leaves a mark that no word or phrase spans. */
static inline void scan_skip_to(Scan *scan, const char *until)
{
    *scan->to++ = '|';
    scan->next = until;
}

static inline bool is_base64_digit(char byte)
{
    return is_alphanumeric(byte) || byte == '+' || byte == '/';
}

/* Whether a run of base64's digits is encoded data, rather than a path or a long name. */
bool looks_encoded(Word run);

/* Mail and old web pages are in Windows-1252 when they are not in UTF-8. */
uint32_t code_of_windows_byte(uint8_t byte);

/*
 * The first step: takes off headers and attachments, and undoes the transfer encodings. Returns the
 * text itself if it has none.
 */
Word strip_mail(Word text, char *to, Patience patience);
