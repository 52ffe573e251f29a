/* Setting up the search for a template of points. All of it is on the host. */
#pragma once

#include "hough/points/pattern_steps.h"

#define MAX_PATTERN_POINTS 100000

typedef struct Pattern {
    PatternSearch search;
    Vec2d origin;   /* of the scene, and */
    double radius;  /* the unit of length, both in the table's units */
    double spacing; /* between the template's points */
} Pattern;

/* Fills in what follows from the template and the query. */
bool pattern_prepare(Workspace *host, Points shape, const ShapeQuery *query, Pattern *pattern);

/* Fills in the tolerances and the grids, for a scene that is not empty. */
bool pattern_survey(Workspace *host, Points scene, const ShapeQuery *query, Pattern *pattern);

/* A new list of the distinct points, measured from `origin` in units of `unit`. */
bool marks_of_points(Workspace *host, Points points, Vec2d origin, double unit, Marks *marks);

double median_of_lengths(double *lengths, size_t count);
