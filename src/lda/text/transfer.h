/* Undoes the encodings in which mail carries text, for mail.c. */
#pragma once

#include "lda/text/scan.h"

/* Whether a text is in quoted-printable, though no header may say so. */
bool looks_quoted_printable(Word text);

/* The letters, digits, "-" and "_" that a value begins with. */
Word first_token(Word value);

/*
 * Each writes UTF-8, and returns its end. It needs markup_room for the bytes that it reads. Without
 * a foreign `charset` (charset.h), bytes that are not UTF-8 are taken for Windows-1252.
 */
char *decode_quoted_printable(Word text, Word charset, char *to);
char *decode_base64(Word text, Word charset, char *to);

/* For text without a transfer encoding, which was mostly converted on its way into the table. */
char *decode_plain(Word text, Word charset, char *to);

/* For a header's value, with words such as "=?utf-8?Q?caf=C3=A9?=" (RFC 2047). */
char *decode_header(Word value, char *to);
