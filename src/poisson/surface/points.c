/*
 * Reads a surface's points, refuses those that cannot be right, and lays cells over them. Nothing
 * here adds up the points, so their order cannot show in the result.
 */
#include "poisson/surface/points.h"

#include <stdio.h>
#include <stdlib.h>

#include "poisson/table/globe.h"

/* As for a table's lattices, so that a mistaken unit is refused before it fills the memory. */
#define FREE_CELLS ((uint64_t)1 << 25)
#define CELLS_PER_POINT 256

/* So far from 0, a double still places a point to a thousandth of a cell. */
#define MOST_MULTIPLE 0x1p42

/* A point that is this share of a cell past a centre is there by rounding, and adds no line. */
#define ROUNDING_CELLS 1e-6

#define EXACT_POWERS_OF_TEN 22 /* in a double */
#define MOST_DEGREES 721
#define POINTS_BETWEEN_CHECKS 65536

typedef struct Survey {
    Scatter *scatter;
    Monitor *monitor;
    Extremes unmarked;                     /* the values that are no usual marks */
    SurfacePoint ends[AXES + 1][2];        /* the least and greatest in x, in y and in value */
    Extremes longitudes[2 * MOST_DEGREES]; /* in each whole degree */
} Survey;

static PlaceName name_point(SurfacePoint point)
{
    PlaceName name;
    snprintf(name.text, sizeof name.text, "point (%s, %s)", spell_real(point.at[GRID_X]).text,
             spell_real(point.at[GRID_Y]).text);
    return name;
}

static bool check_point(const Survey *survey, SurfacePoint point)
{
    for (int axis = 0; axis < AXES; axis++) {
        if (!isfinite(point.at[axis]))
            return monitor_refuse(survey->monitor, SQLSTATE_INVALID_VALUE,
                                  "To skip such a row, make the coordinate NULL.",
                                  "%s has a coordinate that is not finite", name_point(point).text);
        if (survey->scatter->asked->is_on_globe && !globe_has(axis, point.at[axis]))
            return monitor_refuse(survey->monitor, SQLSTATE_INVALID_VALUE,
                                  "The longitude is x, and both are in degrees. If they are in "
                                  "another unit, call the columns x and y in a view.",
                                  "%s is not at a longitude and a latitude",
                                  name_point(point).text);
    }
    return fabs(point.value) <= MAX_MAGNITUDE ||
           monitor_refuse(survey->monitor,
                          isfinite(point.value) ? SQLSTATE_OUT_OF_RANGE : SQLSTATE_INVALID_VALUE,
                          "Values may reach 1e300. To skip the point, make its value NULL, or pass "
                          "option \"nodata\".",
                          "%s has the value %s", name_point(point).text,
                          spell_real(point.value).text);
}

/* By one coordinate or by the value, and then by both coordinates. */
static bool precedes(const SurfacePoint *one, const SurfacePoint *other, int by)
{
    double own = by < AXES ? one->at[by] : one->value;
    double its = by < AXES ? other->at[by] : other->value;
    if (own != its)
        return own < its;
    return one->at[GRID_X] != other->at[GRID_X] ? one->at[GRID_X] < other->at[GRID_X]
                                                : one->at[GRID_Y] < other->at[GRID_Y];
}

static void take_point(Survey *survey, SurfacePoint point)
{
    Scatter *scatter = survey->scatter;
    for (int by = 0; by <= AXES; by++) {
        SurfacePoint *ends = survey->ends[by];
        if (scatter->count == 0 || precedes(&point, &ends[0], by))
            ends[0] = point;
        if (scatter->count == 0 || precedes(&ends[1], &point, by))
            ends[1] = point;
    }
    if (!is_usual_mark(point.value))
        extremes_add(&survey->unmarked, point.value);
    if (scatter->asked->is_on_globe)
        extremes_add(&survey->longitudes[(int)(point.at[GRID_X] + MOST_DEGREES)], point.at[GRID_X]);
    scatter->points[scatter->count++] = point;
}

static bool take_rows(Survey *survey, const Input *input)
{
    const SurfaceParameters *asked = survey->scatter->asked;
    for (const Chunk *chunk = input->chunks; chunk < input->chunks + input->chunk_count; chunk++) {
        for (uint32_t row = 0; row < chunk->rows; row++) {
            double numbers[SURFACE_COLUMNS];
            bool is_missing = false;
            for (int role = 0; role < SURFACE_COLUMNS; role++) {
                is_missing |= chunk_is_null(chunk, asked->columns[role], row);
                /* Adding 0 makes -0 the same as 0. */
                numbers[role] =
                    is_missing ? 0 : chunk_value(chunk, asked->columns[role], row)->real + 0.0;
            }
            SurfacePoint point = {{numbers[GRID_X], numbers[GRID_Y]}, numbers[GRID_VALUE]};
            if (is_missing || is_nodata(asked->nodata, point.value))
                continue;
            if (!check_point(survey, point))
                return false;
            take_point(survey, point);
        }
        if (!monitor_running(survey->monitor))
            return false;
    }
    return true;
}

static bool check_extreme_values(const Survey *survey)
{
    const SurfaceParameters *asked = survey->scatter->asked;
    for (int end = 0; end < 2 && !asked->trusts_values; end++) {
        SurfacePoint point = survey->ends[AXES][end];
        if (is_far_mark(point.value, survey->unmarked))
            return refuse_mark(survey->monitor, name_point(point), point.value, survey->unmarked,
                               asked->nodata.is_given, "To skip such points");
    }
    return true;
}

static bool check_seam(const Survey *survey)
{
    double listed[2 * COUNT_OF(survey->longitudes)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(survey->longitudes); i++)
        if (survey->longitudes[i].least <= survey->longitudes[i].greatest) {
            listed[count++] = survey->longitudes[i].least;
            listed[count++] = survey->longitudes[i].greatest;
        }
    double past_gap;
    if (!globe_finds_seam((Coordinates){listed, count, false}, &past_gap))
        return true;
    Error error = error_make(SQLSTATE_INVALID_VALUE, "the points lie across the edge of the map");
    error_hint(&error, "Add 360 to the longitudes below %s, in a view.", spell_real(past_gap).text);
    return monitor_fail(survey->monitor, &error);
}

/* The multiples of the cell at or just beyond the points, on each side. */
static Extremes cover(const Survey *survey, int axis, double cell)
{
    Extremes lines = {floor(survey->ends[axis][0].at[axis] / cell + ROUNDING_CELLS),
                      ceil(survey->ends[axis][1].at[axis] / cell - ROUNDING_CELLS)};
    /* No centre lies beyond a pole. */
    if (axis == GRID_Y && survey->scatter->asked->is_on_globe) {
        double pole = floor(90 / cell + ROUNDING_CELLS);
        lines = (Extremes){fmin(fmax(lines.least, -pole), pole),
                           fmax(fmin(lines.greatest, pole), -pole)};
    }
    return lines;
}

static double lines_of(Extremes multiples)
{
    return multiples.greatest - multiples.least + 1;
}

static uint64_t most_cells(const Survey *survey)
{
    return LESSER(FREE_CELLS + CELLS_PER_POINT * survey->scatter->count, MAX_GRID_CELLS);
}

static bool is_resolved(const Survey *survey, double cell)
{
    Extremes x = cover(survey, GRID_X, cell);
    Extremes y = cover(survey, GRID_Y, cell);
    return fmax(fmax(-x.least, x.greatest), fmax(-y.least, y.greatest)) <= MOST_MULTIPLE;
}

/* A single line is solved as two. */
static bool fits(const Survey *survey, double cell, uint64_t cells)
{
    return is_resolved(survey, cell) && fmax(lines_of(cover(survey, GRID_X, cell)), 2) *
                                                fmax(lines_of(cover(survey, GRID_Y, cell)), 2) <=
                                            (double)cells;
}

/* The hint is a round number that gives a surface of a usual size, which any machine has room for.
 */
static bool refuse_cell(const Survey *survey)
{
    static const char *const digits = "125";
    const uint64_t usual_cells = (uint64_t)1 << 20;
    double cell = survey->scatter->asked->cell;
    double better = cell;
    for (int step = 0; better <= MOST_SPACING && !fits(survey, better, usual_cells); step++) {
        char spelled[16];
        snprintf(spelled, sizeof spelled, "%ce%d", digits[step % 3], (int)log10(cell) + step / 3);
        better = strtod(spelled, NULL);
    }
    Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "a cell of %s is too small for these points",
                             spell_real(cell).text);
    const SurfacePoint(*ends)[2] = survey->ends;
    error_detail(&error,
                 "They reach from (%s, %s) to (%s, %s). Their surface may have %.0f cells, within "
                 "2^42 cells of 0.",
                 spell_real(ends[GRID_X][0].at[GRID_X]).text,
                 spell_real(ends[GRID_Y][0].at[GRID_Y]).text,
                 spell_real(ends[GRID_X][1].at[GRID_X]).text,
                 spell_real(ends[GRID_Y][1].at[GRID_Y]).text, (double)most_cells(survey));
    if (better <= MOST_SPACING)
        error_hint(&error, "Use cell => %s, in the unit of x and y, or leave out stray points.",
                   spell_real(better).text);
    else
        error_hint(&error, "Use a larger unit for x and y, or leave out stray points.");
    return monitor_fail(survey->monitor, &error);
}

/* One over a whole number, or else the shortest decimal. Failing both, it is the cell over 1. */
static Fraction as_fraction(double cell)
{
    if (1 / cell == rint(1 / cell))
        return (Fraction){1, 1 / cell};
    double power = 1;
    for (int digits = 0; digits <= EXACT_POWERS_OF_TEN; digits++) {
        if (rint(cell * power) / power == cell)
            return (Fraction){rint(cell * power), power};
        power *= 10;
    }
    return (Fraction){cell, 1};
}

static bool lay_cells(const Survey *survey)
{
    Scatter *scatter = survey->scatter;
    double cell = scatter->asked->cell;
    if (scatter->asked->is_on_globe && cell > 90)
        return monitor_refuse(survey->monitor, SQLSTATE_INVALID_VALUE,
                              "With longitudes and latitudes it is in degrees, of which 0.01 is "
                              "about a kilometre.",
                              "a cell of %s is too large for the globe", spell_real(cell).text);
    if (!fits(survey, cell, most_cells(survey)))
        return refuse_cell(survey);
    scatter->cell = as_fraction(cell);
    for (int axis = 0; axis < AXES; axis++) {
        Extremes multiples = cover(survey, axis, cell);
        scatter->first[axis] = multiples.least;
        scatter->lines[axis] = (uint32_t)lines_of(multiples);
    }
    return true;
}

static bool place_points(const Survey *survey)
{
    Scatter *scatter = survey->scatter;
    for (size_t i = 0; i < scatter->count; i++) {
        double *at = scatter->points[i].at;
        for (int axis = 0; axis < AXES; axis++)
            at[axis] = (at[axis] - scatter_centre(scatter, axis, 0)) / scatter->asked->cell;
        if (i % POINTS_BETWEEN_CHECKS == 0 && !monitor_running(survey->monitor))
            return false;
    }
    return true;
}

bool scatter_read(Scatter *scatter, Workspace *host, const Input *input)
{
    Survey survey = {scatter, workspace_monitor(host), .unmarked = NO_EXTREMES};
    for (size_t i = 0; i < COUNT_OF(survey.longitudes); i++)
        survey.longitudes[i] = NO_EXTREMES;
    scatter->points = ALLOCATE(host, SurfacePoint, input->rows);
    if (!scatter->points || !take_rows(&survey, input))
        return false;
    scatter->values = (Extremes){survey.ends[AXES][0].value, survey.ends[AXES][1].value};
    return scatter->count == 0 || (check_extreme_values(&survey) && check_seam(&survey) &&
                                   lay_cells(&survey) && place_points(&survey));
}
