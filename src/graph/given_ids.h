/*
 * The ids that a call names, in its input GRAPH_IDS. They are cells of eight bytes, which for a
 * graph with text ids are the offsets of strings that follow them.
 */
#pragma once

#include "engine/algorithm/algorithm.h"

/* A string that the graph lacks gets a negative id of its own. */
int64_t given_id(const Assignment *assignment, size_t cell);

/* The string behind such an id, and the length of the longest that the call names. */
const char *given_word(const Assignment *assignment, int64_t id);
size_t longest_given_word(const Assignment *assignment);

IdSpelling spell_given_id(const Assignment *assignment, int64_t id);
