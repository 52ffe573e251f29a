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

typedef struct Spellings Spellings; /* see spellings.h */

/* One column to read. Parallel workers get a copy, and so cannot follow its pointer. */
typedef struct Column {
    NameData name;
    AttrNumber attribute;
    Oid type; /* with domains resolved; of a list, its elements' */
    ColumnKind kind;
    Oid config;    /* the text search configuration that makes words of a string */
    Oid time_type; /* if it is valid, a time is first cast to this, in the session's zone */
    Oid cast;      /* the function that makes a bytea of a PostGIS value, or a real[] of a vector */
    Spellings *spellings;
    bool is_respelled;    /* the reader applies those, and so has no workers */
    bool has_even_months; /* an interval's year has 360 days, as when intervals are compared */
    bool is_amount;       /* money has the decimals of lc_monetary, and not always two */
    bool strips_markup;   /* before `config` parses the string */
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

/* pgvector's cast of a vector or a halfvec to real[], or InvalidOid. */
Oid pgvector_cast_to_array(Oid type);

/* SQL_ASCII says nothing of its text, which is then most often UTF-8. */
bool database_holds_utf8(void);

bool type_is_integer(Oid type);
bool type_is_number(Oid type);
bool type_is_number_array(Oid type);
bool type_is_postgis(Oid type); /* a geometry or a geography */
bool type_is_string(Oid type);
bool type_has_fixed_text(Oid type); /* no setting or catalog changes how a value is written */
bool type_is_time(Oid type);        /* a date or a timestamp, with or without a zone */
