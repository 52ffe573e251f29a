/*
 * Rounded coordinates lie on a lattice. Its rows are exactly straight, and its patterns repeat
 * exactly, so a chance model that did not know of it would find objects in any rounded noise.
 */
#pragma once

#include "hough/points/marks.h"

/*
 * The greatest distance between the rows of a lattice that the marks lie on, or 0 if they were not
 * rounded. The rows may run any way. The marks are in any spatial order.
 */
double rounding_of_marks(Marks marks);
