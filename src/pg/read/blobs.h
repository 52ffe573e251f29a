/* From a Datum that is not NULL to a blob, which may be of any length. */
#pragma once

#include "pg/read/values.h"

/*
 * COLUMN_UTF8   the text of any type, in UTF-8.
 * COLUMN_WORDS  words in UTF-8, each ending with a NUL: an array's elements, a tsvector's lexemes
 *               by position, or what the column's configuration makes of a string.
 * COLUMN_BYTES  a bytea as it is.
 */
Text value_as_blob(const Column *column, Datum datum);
