/* Which columns of a relation tell its rows apart, as the catalogs have it. */
#pragma once

#include "nodes/bitmapset.h"

/* Each set holds attribute numbers, and includes the one before. */
typedef struct Keys {
    Bitmapset *primary;   /* a primary key of one column */
    Bitmapset *unique;    /* any column whose values do not repeat */
    Bitmapset *numbering; /* also serial columns, and numbers that are keys but repeat here */
} Keys;

Keys keys_of_relation(Oid relation);
