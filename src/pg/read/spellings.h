/* Which of a column's names a value is another spelling of. */
#pragma once

#include "common/name_table.h"
#include "pg/read/input_table.h"
#include "pg/read/values.h"

/*
 * Gives the column at this place some names. A value stands for the name or alias that has its
 * bytes, or else for the one name that the column's type and collation call equal to it, or else
 * for the one that it differs from only by case or padding.
 */
void column_match_names(InputTable *table, int place, Names names, Aliases aliases);

/* Has the column read each value as the first that was equal to it. */
void column_gather_names(InputTable *table, int place);

/* Gives the column the names that another will have gathered, and perhaps their aliases. */
void column_match_gathered(InputTable *table, int place, const Column *other, bool with_aliases);

/* Of the other spellings that were gathered for these names, those that folding would not find. */
Aliases column_gathered_aliases(const Column *column, Names names);

/* Whether the column's equal values always have equal bytes. */
bool column_compares_bytes(const InputTable *table, int place);

/* Whether the engine can match the column's values to names by itself. */
bool column_is_matched_by_engine(const InputTable *table, int place);

/* For a text that is not itself a name: the place of the one that it stands for, or -1. */
int64 spellings_find(Spellings *spellings, Text text);

/* The name that a text stands for, or else the text. */
Text spellings_apply(Spellings *spellings, Text text);
