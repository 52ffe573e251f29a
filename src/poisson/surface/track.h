/* What keeps a plate from tilting wildly about points that lie along a track (see track.c). */
#pragma once

#include "poisson/problem.h"
#include "poisson/surface/steps.h"

typedef struct Restraint {
    double tension; /* for a stiffness in bending of 1; 0 if the pins are well spread */
    Plane trend;    /* it acts on the heights above this */
} Restraint;

bool restrain_track(const Problem *problem, const Pinning *pinning, Restraint *restraint);
