/* Paints numbers from dark for the least to light for the greatest, and those not finite grey. */
#pragma once

#include "engine/workspace.h"
#include "image/image.h"

/* `picture` comes with the size of the cells. A strip's one row is repeated, so that it shows. */
bool heat_map_paint(Workspace *host, const double *cells, bool as_strip, Image *picture);
