/* A column that is read, and what is made of its values. */
#pragma once

#include "access/attnum.h"
#include "common/protocol.h"

/* See values.h for what each kind makes of a value. */
typedef enum ColumnKind {
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_DIRECTION,
    COLUMN_TEXT,
    COLUMN_CATEGORY,
    COLUMN_LIST,
    COLUMN_UTF8,
    COLUMN_WORDS,
    COLUMN_BYTES,
    COLUMN_GEOMETRY
} ColumnKind;

/* One column to read. It holds no pointers, since parallel workers get a copy. */
typedef struct Column {
    NameData name;
    AttrNumber attribute;
    Oid type; /* with domains resolved; of a list, its elements' */
    ColumnKind kind;
    Oid config;    /* the text search configuration that makes words of a string */
    Oid time_type; /* if it is valid, a time is first cast to this, in the session's zone */
    Oid to_bytes;  /* the function that makes a bytea of a PostGIS value */
    bool is_enum;
    bool is_key;      /* distinct values must stay distinct as text */
    bool is_required; /* a row with a NULL here is skipped */
} Column;

typedef struct ColumnList {
    int count;
    Column *items;
} ColumnList;

RowShape shape_of_columns(const ColumnList *list);

/* PostGIS's cast of the type to bytea, or InvalidOid. */
Oid postgis_cast_to_bytes(Oid type);

bool type_is_integer(Oid type);
bool type_is_number(Oid type);
bool type_is_number_array(Oid type);
bool type_is_postgis(Oid type); /* a geometry or a geography */
bool type_is_string(Oid type);
bool type_has_fixed_text(Oid type); /* no setting or catalog changes how a value is written */
bool type_is_time(Oid type);        /* a date or a timestamp, with or without a zone */
