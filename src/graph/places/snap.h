/* Finds the places of points, for a job that has the graph and the lines. */
#pragma once

#include "graph/places/lines.h"

/* The first is zero, so these also serve as flags for whether a line may take points. */
enum { NO_NETWORK, LARGEST_NETWORK, OTHER_NETWORK };

/*
 * One of those for each line, resident on the host: whether it has an arc with both ends in the
 * largest strong component, or in another large one. In a graph without a main network, every line
 * with an arc counts as in the largest. NULL on failure. The assignment's device must still be the
 * graph's.
 */
const uint8_t *lines_in_main_network(Assignment *assignment);

/*
 * Gives each point the nearest line, and of equally near ones that with the least id. All pointers
 * are to the host's memory.
 *
 * `is_eligible` has a flag for each line, and counts only under SNAP_TO_MAIN. The edges in
 * `closed`, which is optional, are passed over under either rule; its max_cost is not looked at.
 *
 * A NULL point gets NO_LINE, as all do if no line is left. A point beyond max_gap, or one that
 * seems swapped or in another projection, fails the job. That error gives its place among these
 * points, so each of a call's arrays should be snapped by itself.
 */
bool snap_points(Assignment *assignment, const SnapRules *rules, const uint8_t *is_eligible,
                 const Exclusions *closed, const Point *points, size_t count, Place *places);

typedef struct FoundPlaces {
    Workspace *workspace;
    Place *places; /* NULL on failure */
} FoundPlaces;

/* The same, but it leaves the places where they were found, which may be on the job's device. */
FoundPlaces find_places(Assignment *assignment, const SnapRules *rules, const uint8_t *is_eligible,
                        const Exclusions *closed, const Point *points, size_t count);
