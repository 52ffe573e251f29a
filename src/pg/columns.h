/* Finds which column of a relation plays each role. What is not clear is an error, not a guess. */
#pragma once

#include "common/chunk.h"
#include "utils/relcache.h"

typedef enum ColumnKind { COLUMN_INTEGER, COLUMN_REAL } ColumnKind;

/* One column to read. It holds no pointers, since parallel workers get a copy. */
typedef struct Column {
    NameData name;
    Oid type; /* with domains resolved */
    ColumnKind kind;
} Column;

typedef struct ColumnList {
    int count;
    Column columns[MAX_COLUMNS];
} ColumnList;

typedef struct Role {
    const char *name; /* the argument that names its column is this plus "_column" */
    ColumnKind kind;
    const char *const *usual_names; /* ends with NULL; the first wins over the rest */
} Role;

typedef struct Discovery {
    Relation relation;
    Bitmapset *taken;
    ColumnList list;
} Discovery;

/* Opens and locks a regclass argument, for the rest of the transaction. */
Relation relation_open_input(Oid relation_id);
bool relation_has_rows(Relation relation);

/* Lookups return InvalidAttrNumber if there is no such column, and pass over taken ones. */
AttrNumber column_named(const Discovery *discovery, const Role *role, const char *name);
AttrNumber column_by_usual_name(const Discovery *discovery, const Role *role);
AttrNumber column_of_primary_key(const Discovery *discovery);
AttrNumber first_number_column(const Discovery *discovery, const char *prefix);

/* The column that a <role>_column argument names: an error if it is missing. */
AttrNumber column_from_argument(const Discovery *discovery, const Role *role, const char *name);

const char *column_name(const Discovery *discovery, AttrNumber attribute);
bool column_is_number(const Discovery *discovery, AttrNumber attribute);

/* Adds the column to the list, and returns its place there. */
int column_take(Discovery *discovery, const Role *role, AttrNumber attribute);

/* For ereport: a detail that lists the relation's columns. */
int errdetail_columns(const Discovery *discovery);
