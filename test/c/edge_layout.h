/* For the tests that write an EdgeLayout by hand. */
#pragma once

#include "graph/parameters.h"

/* For an initializer, after `directed`. */
#define WITHOUT_DIRECTIONS                                                                         \
    {NO_COLUMN, NO_COLUMN}, NO_COLUMN, ONEWAY_MUST_AGREE, false, "", false, COSTS_OF_ROUTES
