/* The parts of the streets that can be reached from a site within the rules' greatest distance. */
#pragma once

#include "graph/routes/streets.h"

/* The first part of a way along one arc, which ends with the arc or at the source. */
typedef struct Reach {
    uint32_t arc;
    double from_fraction; /* the ends of that way, as in a Stretch */
    double to_fraction;
    double share;    /* of the way, that this is */
    double distance; /* the total at its end */
} Reach;

typedef struct Catchment {
    Scratch reaches; /* of Reach, in host memory, by their edges' ids */
    size_t count;
} Catchment;

/* Edges' ids must not repeat. It may run on any thread. False if the job has stopped. */
bool catchment_find(const Streets *streets, const Site *source, Catchment *catchment);
