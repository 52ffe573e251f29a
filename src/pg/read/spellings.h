/* Which of a column's names a value is another spelling of. */
#pragma once

#include "common/name_table.h"
#include "pg/read/input_table.h"
#include "pg/read/values.h"

/*
 * Gives the column at this place the names, which must outlast it but may grow until it is read. A
 * value stands for the one name that the column's type and collation call equal to it, or else for
 * the one that differs from it only by case or padding.
 */
void column_match_names(InputTable *table, int place, const Names *names);

/* Has the column read each value as the first that was equal to it. Returns those, as they grow. */
const Names *column_gather_names(InputTable *table, int place);

/* Whether the column's equal values always have equal bytes. */
bool column_compares_bytes(const InputTable *table, int place);

/* Whether the engine can match the column's values to names by itself. */
bool column_is_matched_by_engine(const InputTable *table, int place);

/* For a text that is not exactly one of the names: the place of the one it stands for, or -1. */
int64 spellings_find(Spellings *spellings, Text text);

/* The name that a text stands for, or else the text. */
Text spellings_apply(Spellings *spellings, Text text);
