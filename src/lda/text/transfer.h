/* Undoes the encodings in which mail carries text, for mail.c. */
#pragma once

#include "lda/text/scan.h"

/* Whether a text is in quoted-printable, though no header may say so. */
bool looks_quoted_printable(Word text);

/* The letters, digits, "-" and "_" that a value begins with. */
Word first_token(Word value);

/*
 * Each writes UTF-8, and returns its end. It writes as many more bytes than it reads as `spare`
 * allows, and takes them off that. Without a foreign `charset` (charset.h), bytes that are not
 * UTF-8 are taken for Windows-1252.
 */
char *decode_quoted_printable(Word text, Word charset, char *to, size_t *spare);
char *decode_base64(Word text, Word charset, char *to, size_t *spare);

/* For text without a transfer encoding, which was mostly converted on its way into the table. */
char *decode_plain(Word text, Word charset, char *to, size_t *spare);

/* For a header's value, with words such as "=?utf-8?Q?caf=C3=A9?=" (RFC 2047). */
char *decode_header(Word value, char *to, size_t *spare);
