/* Converts the text of a mail from the character set that it declares, for transfer.c. */
#pragma once

#include "lda/text/scan.h"

/* UTF-8 and Latin-1 are not foreign: each is too often declared of the other to be believed. */
bool is_foreign_charset(Word name);

/*
 * Replaces the bytes from `start` to `end` with their UTF-8, which is cut off at `limit`, and
 * returns its end. Returns NULL, and leaves the bytes alone, if the C library lacks that set.
 */
char *convert_charset(Word name, char *start, char *end, char *limit);
