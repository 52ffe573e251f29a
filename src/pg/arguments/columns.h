/* Finds which column of an input plays each role. What is not clear is an error, not a guess. */
#pragma once

#include "common/protocol.h"
#include "pg/read/source.h"

/* See values.h and blobs.h for what each kind makes of a value. */
typedef enum ColumnKind {
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_TEXT,
    COLUMN_CATEGORY,
    COLUMN_LIST,
    COLUMN_UTF8,
    COLUMN_WORDS,
    COLUMN_BYTES
} ColumnKind;

/* One column to read. It holds no pointers, since parallel workers get a copy. */
typedef struct Column {
    NameData name;
    AttrNumber attribute;
    Oid type; /* with domains resolved; of a list, its elements' */
    ColumnKind kind;
    Oid config; /* the text search configuration that makes words of a string */
    bool is_enum;
    bool is_required; /* a row with a NULL here is skipped */
} Column;

typedef struct ColumnList {
    int count;
    Column *columns;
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

/* The next column after `attribute` that exists and has no role yet. */
AttrNumber next_free_column(const Discovery *discovery, AttrNumber attribute);

#define FOR_EACH_FREE_COLUMN(attribute, discovery)                                                 \
    for (AttrNumber attribute = next_free_column(discovery, InvalidAttrNumber); attribute;         \
         attribute = next_free_column(discovery, attribute))

/* Lookups return InvalidAttrNumber if there is no such column, and pass over taken ones. */
AttrNumber column_named_exactly(const Discovery *discovery, const char *name);
AttrNumber column_named(const Discovery *discovery, const Role *role, const char *name);
AttrNumber column_by_usual_name(const Discovery *discovery, const Role *role);
AttrNumber column_of_primary_key(const Discovery *discovery);
AttrNumber first_number_column(const Discovery *discovery, const char *prefix);

/* Whichever of the two is valid. It is an error if both are. */
AttrNumber sole_candidate(const Discovery *discovery, const Role *role, AttrNumber found,
                          AttrNumber another);

/* The primary key or `id`, unless `name` says which, or is "" for none. */
AttrNumber find_id_column(const Discovery *discovery, const char *name);

/* The same, but it is an error if there is none and `name` is NULL. */
AttrNumber require_id_column(const Discovery *discovery, const char *name);

/* The column that a <role>_column argument names: an error if it is missing. */
AttrNumber column_from_argument(const Discovery *discovery, const Role *role, const char *name);

const char *column_name(const Discovery *discovery, AttrNumber attribute);
Oid column_type(const Discovery *discovery, AttrNumber attribute); /* with domains resolved */
bool column_can_be(const Discovery *discovery, AttrNumber attribute, ColumnKind kind);
bool type_is_number(Oid type);
bool type_is_number_array(Oid type);

/* These add the column to the list, and return its place there. The second checks its type. */
int column_add(Discovery *discovery, ColumnKind kind, AttrNumber attribute);
int column_take(Discovery *discovery, const Role *role, ColumnKind kind, AttrNumber attribute);

/* Integers as they are, and any other type as text or a category. */
int take_key_column(Discovery *discovery, AttrNumber attribute, ColumnKind otherwise);

RowShape shape_of_columns(const ColumnList *list);

/* For ereport: a detail that lists the input's columns. */
int errdetail_columns(const Discovery *discovery);
