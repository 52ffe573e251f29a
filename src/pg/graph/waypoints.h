/* Reads pgRouting's points query, and its letters for the sides of a street. */
#pragma once

#include "graph/waypoints/parameters.h"
#include "pg/bytes.h"

/* Appends a Waypoint for each row, and returns how many. The engine checks the numbers. */
uint32 append_waypoints(StringInfo value, NullableDatum query);

Side driving_side_of(Datum letter);
