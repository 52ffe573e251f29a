/*
 * Rounded coordinates lie on a lattice. Its rows are exactly straight, and its patterns repeat
 * exactly, so a chance model that did not know of it would find objects in any rounded noise.
 */
#pragma once

#include "hough/points/marks.h"

typedef struct PointLattice {
    double step;     /* or 0 if there is none */
    double rounding; /* the same, but 0 if the marks are a drawing that was sampled evenly */
} PointLattice;

/* Finds the lattice along the axes that distinct marks lie on. They are in any spatial order. */
PointLattice lattice_of_marks(Marks marks);
