/* Tells the rows that are the two directions of one street, as osmnx has them. */
#pragma once

#include "graph/places/lines.h"

/* The line's twin if both are one-way, in opposite directions. Otherwise NO_LINE. */
uint32_t opposite_line(const Graph *graph, const Lines *lines, uint32_t line);
