/* Tags and entities, for markup.c. */
#pragma once

#include "lda/text/scan.h"

#define CLOSED_BITS 1024

/* What is known of the rest of one text. It starts zeroed. */
typedef struct HtmlNotes {
    bool has_looked_ahead;
    bool has_closing_tag;
    bool has_markup;                 /* other than comments, scripts and styles */
    const char *prose_end;           /* of the last of those that was prose */
    uint8_t closed[CLOSED_BITS / 8]; /* a bit for the hash of each name that a tag closes */
    unsigned unended;                /* a bit for each kind of section whose end is missing */
} HtmlNotes;

/* At a "<" and an "&". They return false, and leave the scan alone, if that is plain text. */
bool pass_tag(Scan *scan, HtmlNotes *notes);
bool pass_entity(Scan *scan);
