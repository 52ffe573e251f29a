/* Rewrites the query that reads an input into one that more often can be kept and read in parallel.
 */
#pragma once

#include "pg/read/purity.h"

/* Returns a query with the same rows, in the same order unless `in_any_order`. It may alter its
 * argument. */
Query *simplify_query(Query *query, bool in_any_order, Purity *purity);
