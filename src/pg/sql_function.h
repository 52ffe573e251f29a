/* Begins a C function for the catalog, which PostgreSQL wants declared as well as defined. */
#pragma once

#include "fmgr.h"

#define SQL_FUNCTION(symbol)                                                                       \
    PG_FUNCTION_INFO_V1(symbol);                                                                   \
    Datum symbol(PG_FUNCTION_ARGS)
