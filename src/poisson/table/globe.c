/*
 * On a sphere, the cells between two meridians narrow with the cosine of their latitude. That is
 * all that sets Poisson's equation there apart from a plane's, so each row gets a width of its own,
 * and the equation holds for a continent as well as for a field.
 */
#include "poisson/table/globe.h"

/* Coordinates that were computed may pass a pole by their rounding. */
#define ROUNDING_DEGREES 1e-3

bool globe_has(int axis, double degrees)
{
    return fabs(degrees) <= (axis == GRID_X ? 720 : 90) + ROUNDING_DEGREES;
}

/* At the middle of the row's cells, of which those on a pole are only half there. */
static double cosine_of_row(Axis latitudes, uint32_t row, double step)
{
    double latitude = fabs(axis_coordinate(latitudes, row));
    double middle = (fmin(latitude, 90) - step / 2 + fmin(latitude + step / 2, 90)) / 2;
    return cos(middle * RADIANS_PER_DEGREE);
}

Spacing globe_measure(const Axis axes[AXES], double *row_widths, uint32_t rows)
{
    /* A single line has no spacing, and needs none. */
    double across = axis_spacing(axes[GRID_X]);
    double down = axis_spacing(axes[GRID_Y]);
    across = across > 0 ? across : down > 0 ? down : 1;
    down = down > 0 ? down : across;

    uint32_t lines = axes[GRID_Y].lines;
    double widest = 0;
    for (uint32_t row = 0; row < lines; row++) {
        row_widths[row] = cosine_of_row(axes[GRID_Y], row, down);
        widest = fmax(widest, row_widths[row]);
    }
    for (uint32_t row = 0; row < rows; row++)
        row_widths[row] = row < lines ? row_widths[row] / widest : 1;
    double metres = EARTH_RADIUS_METRES * RADIANS_PER_DEGREE;
    return (Spacing){across * metres * widest, down * metres};
}

/* Two longitudes that lie over half a turn apart are nearer the other way round. */
bool globe_finds_seam(Coordinates longitudes, double *past_gap)
{
    for (size_t i = 1; i < longitudes.count; i++)
        if (longitudes.values[i] - longitudes.values[i - 1] > 180) {
            *past_gap = longitudes.values[i];
            return true;
        }
    return false;
}
