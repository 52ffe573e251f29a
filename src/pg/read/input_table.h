/* A relation or a query, and the columns that have been chosen to be read from it. */
#pragma once

#include "pg/read/columns.h"
#include "pg/read/keys.h"
#include "pg/read/source.h"

typedef struct InputTable {
    Source source;
    Keys keys;
    ColumnList columns;
    Bitmapset *taken;     /* the attributes that are among those, or are set aside */
    bool is_in_any_order; /* the order of its rows makes no difference to the job */
} InputTable;

/* The same source, with every column free. */
InputTable whole_table(const InputTable *table);

/* A copy in which the same columns are free, and none has been added. */
InputTable copy_of_table(const InputTable *table);

/* A copy in which only those free columns whose type suits are still free. */
InputTable narrowed_table(const InputTable *table, bool (*suits)(Oid type));

/* The next column after `attribute` that exists and is not taken. */
AttrNumber next_free_column(const InputTable *table, AttrNumber attribute);

#define FOR_EACH_FREE_COLUMN(attribute, table)                                                     \
    for (AttrNumber attribute = next_free_column(table, InvalidAttrNumber); attribute;             \
         attribute = next_free_column(table, attribute))

/* These pass over taken columns, and return InvalidAttrNumber if they find none. */
AttrNumber column_named_exactly(const InputTable *table, const char *name);
AttrNumber column_of_primary_key(const InputTable *table);
AttrNumber first_number_column(const InputTable *table);

const char *column_name(const InputTable *table, AttrNumber attribute);
const char *column_type_name(const InputTable *table, AttrNumber attribute);
Oid column_type(const InputTable *table, AttrNumber attribute); /* with domains resolved */

/* Takes the column, if it is valid, without reading it. Returns its argument. */
AttrNumber column_set_aside(InputTable *table, AttrNumber attribute);

/* These take the column and return its place, or NO_COLUMN for InvalidAttrNumber. */
int column_add(InputTable *table, ColumnKind kind, AttrNumber attribute);

/* Integers as they are, and any other type as text or a category. */
int column_add_key(InputTable *table, ColumnKind otherwise, AttrNumber attribute);

/* Has the rows with a NULL at this place skipped, unless it is NO_COLUMN. Returns the place. */
int column_skip_nulls(InputTable *table, int place);

/* For ereport: a detail that lists all the columns. */
int errdetail_columns(const InputTable *table);
