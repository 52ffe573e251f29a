/* Puts a user's word, in UTF-8, into an SVG. Lengths are in pixels. */
#pragma once

#include "lib/stringinfo.h"

/* The font that the picture must give to words, since their widths are reckoned for it. */
#define WORD_FONT_FAMILY "Helvetica, Arial, 'Liberation Sans', sans-serif"
#define WORD_FONT_SIZE 13

/* The width that the word is expected to stay within. */
int svg_word_width(const char *word);

/* Adds a text element that begins at x, on the baseline y, and is cut to the width. */
void svg_add_word(StringInfo svg, const char *word, int x, int y, int width);
