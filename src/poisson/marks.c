/*
 * Rasters often hold a mark, such as -9999, where data is missing. If that is taken for a height,
 * it pulls every void near it down by kilometres. But -9999 is also a real depth of the sea, so the
 * number alone proves nothing, and it is refused only if it lies far outside the grid's other
 * values. The device just notices that some cell has such a number. That is rare, so the host does
 * the rest.
 */
#include "poisson/marks.h"

#include "engine/cpu.h"

/*
 * A mark is far if it is outside the range of the other values by this share of that range. Real
 * data seldom has such a gap before its extreme.
 */
#define FAR_SHARE 0.1

bool is_far_mark(double value, Extremes others)
{
    double margin =
        others.least < others.greatest ? FAR_SHARE * (others.greatest - others.least) : 0;
    return value < others.least - margin || value > others.greatest + margin;
}

bool refuse_mark(Monitor *monitor, PlaceName place, double mark, Extremes others,
                 bool has_declared_mark, const char *purpose)
{
    Spelling spelled = spell_real(mark);
    Error error = error_make(SQLSTATE_INVALID_VALUE,
                             "%s has the value %s, which looks like a mark for missing data",
                             place.text, spelled.text);
    if (others.least <= others.greatest)
        error_detail(&error, "The other values lie between %s and %s.",
                     spell_real(others.least).text, spell_real(others.greatest).text);
    if (has_declared_mark)
        error_hint(&error,
                   "The option \"nodata\" takes one mark. Make the cells of any other NULL, "
                   "with nullif or array_replace.");
    else
        error_hint(&error,
                   "%s, pass options => '{\"nodata\": %s}', or make them NULL. If "
                   "it is a real value, give \"nodata\" as null.",
                   purpose, spelled.text);
    return monitor_fail(monitor, &error);
}

static bool check_grid(Workspace *host, const Grids *grids, const uint8_t *roles,
                       const double *values, Range cells)
{
    Extremes others = NO_EXTREMES;
    for (size_t cell = cells.begin; cell < cells.end; cell++)
        if ((roles[cell] & ROLE_BITS) == ROLE_FIXED && !is_usual_mark(values[cell]))
            extremes_add(&others, values[cell]);
    for (size_t cell = cells.begin; cell < cells.end; cell++)
        if ((roles[cell] & ROLE_BITS) == ROLE_FIXED && is_far_mark(values[cell], others))
            return refuse_mark(workspace_monitor(host), grids->name_cell(grids->context, cell),
                               values[cell], others, grids->has_declared_mark,
                               "To take such cells as missing");
    return monitor_running(workspace_monitor(host));
}

bool check_marks(Workspace *device, Workspace *host, const Grids *grids)
{
    size_t grid_cells = (size_t)grids->width * grids->height;
    size_t cells = grids->count * grid_cells;
    uint8_t *roles = DOWNLOAD(device, host, uint8_t, grids->roles, cells);
    double *values = DOWNLOAD(device, host, double, grids->value, cells);
    bool passes = roles && values;
    for (size_t first = 0; passes && first < cells; first += grid_cells)
        passes = check_grid(host, grids, roles, values, (Range){first, first + grid_cells});
    RELEASE(host, roles, values);
    return passes;
}
