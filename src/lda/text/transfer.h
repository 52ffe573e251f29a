/* Undoes the encodings in which mail carries text, for mail.c. */
#pragma once

#include "lda/text/scan.h"

/* Whether a text is in quoted-printable, though no header may say so. */
bool looks_quoted_printable(Word text);

/*
 * Each writes no more bytes than it reads, and returns the end of what it has written.
 * Quoted bytes that are not UTF-8 are taken for Windows-1252.
 */
char *decode_quoted_printable(Word text, char *to);
char *decode_base64(Word text, char *to);

/* For a header's value, with words such as "=?utf-8?Q?caf=C3=A9?=" (RFC 2047). */
char *decode_header(Word value, char *to);
