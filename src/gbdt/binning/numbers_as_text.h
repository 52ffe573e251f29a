/* A CSV file's numbers are often loaded as text, which trains without an error, and badly. */
#pragma once

#include "common/arena.h"
#include "engine/algorithm/algorithm.h"

/* Enough of a column's distinct values to tell. */
#define SAMPLED_VALUES 64

/* True if most do. A few such as "NA" are allowed, since they are often why the column is text. */
bool look_like_numbers(Names values);

/* `fate` is a sentence about what became of the column. */
void notice_numbers_as_text(Assignment *assignment, const char *column, const char *detail);
