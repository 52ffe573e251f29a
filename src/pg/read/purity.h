/* Tells what the rows of a query depend on, beside the rows of its tables. */
#pragma once

#include "nodes/parsenodes.h"

typedef struct Purity {
    bool is_volatile;    /* the executor has to run it, once and in order */
    bool is_impure;      /* its rows may change while its tables, and all below, do not */
    bool reads_settings; /* those that say how times and numbers are written */
    bool reads_catalogs; /* the definitions of functions or types that users have made */
    bool needs_leader;   /* it cannot run in a parallel worker */
    bool has_filter;
} Purity;

/* The query has been rewritten, so its views and policies are part of it. */
Purity purity_of(Query *query);

bool is_user_defined(Oid object);
