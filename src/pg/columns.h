/* Finds which column of an input plays each role. What is not clear is an error, not a guess. */
#pragma once

#include "common/protocol.h"
#include "pg/source.h"

typedef enum ColumnKind { COLUMN_INTEGER, COLUMN_REAL, COLUMN_TEXT } ColumnKind;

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
    const char *name;               /* the argument that names its column is this plus "_column" */
    const char *const *usual_names; /* ends with NULL; the first wins over the rest */
} Role;

typedef struct Discovery {
    const Source *source;
    Bitmapset *taken;
    ColumnList list;
} Discovery;

/* Lookups return InvalidAttrNumber if there is no such column, and pass over taken ones. */
AttrNumber column_named_exactly(const Discovery *discovery, const char *name);
AttrNumber column_named(const Discovery *discovery, const Role *role, const char *name);
AttrNumber column_by_usual_name(const Discovery *discovery, const Role *role);
AttrNumber column_of_primary_key(const Discovery *discovery);
AttrNumber first_number_column(const Discovery *discovery, const char *prefix);

/* The column that a <role>_column argument names: an error if it is missing. */
AttrNumber column_from_argument(const Discovery *discovery, const Role *role, const char *name);

const char *column_name(const Discovery *discovery, AttrNumber attribute);
bool column_can_be(const Discovery *discovery, AttrNumber attribute, ColumnKind kind);
bool type_is_number(Oid type);

/* Adds the column to the list, and returns its place there. */
int column_take(Discovery *discovery, const Role *role, ColumnKind kind, AttrNumber attribute);
RowShape shape_of_columns(const ColumnList *list);

/* For ereport: a detail that lists the input's columns. */
int errdetail_columns(const Discovery *discovery);
