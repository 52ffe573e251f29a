/* Looks at a table's first rows, where its columns' names and types do not settle their roles. */
#pragma once

#include "pg/read/input_table.h"

/* The first free column of text that mostly holds quantities, such as 12, 1,5 km or 0:45. */
AttrNumber first_text_of_quantities(const InputTable *table);

/* The first free column of JSON objects with one of these keys, which end with NULL. */
AttrNumber first_json_with_key(const InputTable *table, const char *const *keys, const char **key);
