/* Finds the regular lattice that a grid's coordinates lie on. */
#pragma once

#include "engine/monitor.h"
#include "poisson/parameters.h"

/* A share of the spacing. It admits jitter of 1%, since the first and last lines have it too. */
#define LATTICE_TOLERANCE 0.02

/* Those of one axis: finite, distinct and ascending. */
typedef struct Coordinates {
    const double *values;
    size_t count;
    bool is_float4;
} Coordinates;

/* Evenly spaced lines, from `first` to `last`. */
typedef struct Axis {
    double first;
    double last;
    uint32_t lines;
} Axis;

/* The even lines that were fitted to one axis's coordinates, and how well. */
typedef struct AxisFit {
    double jitter; /* the widest gap within a line */
    double first;
    double last;
    double spacing;
    double lines;        /* with the missing ones, so it may be huge */
    size_t listed_lines; /* those that have a coordinate */
    double closest[2];   /* the two lines that were taken for neighbours */
    double farthest;     /* the coordinate that is farthest from its line */
    bool is_regular;     /* that one is within the tolerance */
} AxisFit;

/* For a grid of that many rows. The fits mean nothing if the job has stopped. */
void lattice_fit(Monitor *monitor, const Coordinates coordinates[AXES], uint64_t rows,
                 bool may_miss_lines, AxisFit fits[AXES]);

/* 0 for a single line. */
static inline double axis_spacing(Axis axis)
{
    return axis.lines > 1 ? (axis.last - axis.first) / (axis.lines - 1) : 0;
}

static inline uint32_t axis_line_at(Axis axis, double coordinate)
{
    double line = axis.lines > 1 ? (coordinate - axis.first) / axis_spacing(axis) + 0.5 : 0;
    return line > 0 ? (uint32_t)LESSER(line, axis.lines - 1) : 0;
}

static inline double axis_coordinate(Axis axis, uint32_t line)
{
    return line == 0 ? axis.first : axis.first + (axis.last - axis.first) * line / (axis.lines - 1);
}
