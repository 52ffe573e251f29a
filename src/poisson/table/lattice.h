/* Finds the regular lattice that a grid's coordinates lie on. */
#pragma once

#include "engine/monitor.h"
#include "poisson/parameters.h"

/* A part of the spacing. The first and the last line may each take up half of it. */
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

typedef struct LatticeQuestion {
    Monitor *monitor;
    Coordinates coordinates[AXES];
    uint64_t rows;
    uint64_t most_cells;
    Absence absent;
} LatticeQuestion;

typedef enum Verdict { LATTICE_FOUND, LATTICE_IRREGULAR, LATTICE_TOO_LARGE } Verdict;

typedef struct LatticeAnswer {
    Verdict verdict;
    Axis axes[AXES];    /* if it is found */
    double lines[AXES]; /* if it is too large */
    double spacings[AXES];
    int stray_axis; /* if it is irregular */
    double stray;
} LatticeAnswer;

/* The answer means nothing if the job has stopped. */
LatticeAnswer lattice_find(const LatticeQuestion *question);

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
