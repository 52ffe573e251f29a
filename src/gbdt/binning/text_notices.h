/* Notices of text that trains without an error, but perhaps not as it was meant to. */
#pragma once

#include "engine/algorithm/algorithm.h"

/* What text seems to hold. A CSV file's numbers and dates are often loaded as text. */
typedef enum TextContent { HOLDS_WORDS, HOLDS_NUMBERS, HOLDS_DATES, TEXT_CONTENTS } TextContent;

/* This many of a column's distinct values are enough to tell. */
#define SAMPLED_VALUES 64

/* By most of them. A few such as "NA" are allowed, since they are often why the column is text. */
TextContent content_of_text(Names values);

/* `detail` is a sentence about what became of the column. */
void notice_mistyped_text(Assignment *assignment, const char *column, TextContent content,
                          const char *detail);

/* Returns whether two of the names differ only by case or padding, which it then tells. */
bool notice_alike_names(Assignment *assignment, const char *column, Names names);

/* The start of a user's text, in whole characters, for use as `shown_value(...).text`. */
typedef struct ShownValue {
    char text[72];
} ShownValue;

ShownValue shown_value(const Assignment *assignment, const char *text);
