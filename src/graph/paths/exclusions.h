/* The edges that a call excludes. */
#pragma once

#include "graph/paths/query.h"

/* Adds a notice if one of them is the id of no row. */
bool report_unknown_edges(const Query *query);
