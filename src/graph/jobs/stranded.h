/* Second places for points whose streets restrictions have cut off. stranded.c says when. */
#pragma once

#include "graph/jobs/routing.h"

/* Whether the place lacks one of these ways, FROM_MAIN and TO_MAIN. */
bool is_stranded(const Routing *routing, const Place *place, uint8_t ways);

/*
 * Gives the same list, but with each such point on the nearest street that lacks neither way. If
 * there is any, the streets lose their limit, which is then for the caller to apply.
 */
bool find_second_places(Routing *routing, const PlacedList *list, uint8_t ways, PlacedList *second);

/* Tells of the points that have another place in `moved`. */
void report_moves(const Routing *routing, const char *name, const PlacedList *list,
                  const PlacedList *moved);
