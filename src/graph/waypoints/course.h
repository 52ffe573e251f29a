/* A route as pgRouting lists it. */
#pragma once

#include "graph/waypoints/fan.h"
#include "graph/waypoints/journeys.h"

/* It starts as all zeros. */
typedef struct Course {
    Scratch steps; /* of Step, in host memory */
    size_t count;
} Course;

/* Replaces its steps with those of a trail between two ids. False if the job has stopped. */
bool course_describe(Course *course, const Journeys *journeys, int64_t start, int64_t end,
                     const Trail *trail);
