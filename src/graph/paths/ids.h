/*
 * The ids that a call names. They are cells of eight bytes, which for a graph with text ids are the
 * offsets of strings that follow them. A string that the graph lacks gets a negative id of its own.
 */
#pragma once

#include "graph/paths/query.h"

int64_t query_id(const Query *query, size_t cell);

/* The string behind an id, and the length of the longest that the call names. */
const char *query_word(const Query *query, int64_t id);
size_t query_longest_word(const Query *query);

IdSpelling query_spell(const Query *query, int64_t id);
