/* What the host knows of a template of points, and of the scene that it is sought in. */
#pragma once

#include "hough/equations.h"
#include "hough/points/pattern_steps.h"

/* One more than fix a pose, since those fit almost anywhere. */
#define LEAST_MATCHED_POINTS ((int)(UNKNOWNS / 2 + 1))

/* Points this close are one detail of a template, and no part of its shape. */
#define NEAR_RADII 0.05

/* The chance model: the scene's points, strewn at random but as densely as they are. */
typedef struct Crowd {
    double anchors; /* the number of points, times their mean density */
    double density; /* around the average neighbour, of points whose normals would agree */
    double spacing;
    double rounding; /* the step of their lattice, or 0 */
} Crowd;

typedef struct Pattern {
    PatternSearch search;
    Marks points;
    Vec2d *across; /* for each of the sample: the direction across an outline, or zero */
    bool is_outline;
    double spacing;     /* between the template's points */
    double base_length; /* the mean, in radii */
    double radius;      /* the unit of length, and */
    Vec2d origin;       /* of the scene, both in the table's units */
    MarkGrid scene;
    Crowd crowd;
    Tolerance tolerance;
} Pattern;

/* Fills in what follows from the template and the query. */
bool pattern_prepare(Workspace *host, Points shape, const ShapeQuery *query, Pattern *pattern);

/* Fills in the rest, for a scene that is not empty. */
bool pattern_survey(Workspace *host, Points scene, const ShapeQuery *query, Pattern *pattern);

/* The significance of a pose at which this share of the points has a match within a distance. */
double pattern_significance(const Pattern *pattern, double share, double distance);

/* Moves a pose by robust least squares, and returns the mean square of what is left. */
double pattern_fit(const Pattern *pattern, Placement *placement);

/* A new list of the distinct points, measured from `origin` in units of `unit`. */
bool marks_of_points(Workspace *host, Points points, Vec2d origin, double unit, Marks *marks);

double median_of_lengths(double *lengths, size_t count);
