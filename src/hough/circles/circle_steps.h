/* The vote for circles' centres, and the fit of each peak to the edges (see circles.c). */
#pragma once

#include "common/atomics.h"
#include "common/team.h"
#include "engine/pass.h"
#include "hough/circles/rim_rays.h"

BEGIN_C_LINKAGE

#define RADII_PER_BAND 3
#define PEAK_REACH 3    /* a peak's background is the square of cells this far away */
#define CENTRE_MARGIN 6 /* cells around the picture, for circles that its border cuts */

/* The votes that a peak's nine cells need above the background, per pixel of circumference. */
#define MIN_PEAK_DENSITY 0.45F

#define ROUGH_RAYS 64 /* enough until the fit is within its tolerance */
#define SECTORS 32
#define MIN_COVERAGE 0.25F
#define FITS_PER_LEVEL 5
#define FINER_SHARE 0.85F /* the part of a rim's coverage that a finer level must keep */

/* How far from a circle its edge may lie, in the pixels of a level. */
#define TOLERANCE_SHARE 0.07F
#define MIN_TOLERANCE 0.6F
#define MAX_TOLERANCE 2.0F

/*
 * Any blob or letter matches much of a small circle. So a coverage of (BLOB_RADIUS / radius)^2 is
 * put down to chance, and does not count towards the score.
 */
#define BLOB_RADIUS 8.0F
#define MAX_CHANCE_COVERAGE 0.8F

/* When centre_on_oval tries a looser fit, how much looser that is, and when it is taken. */
#define MIN_OVAL_SCORE 0.45F
#define LOOSE_TOLERANCES 2.5F
#define MIN_LOOSE_COVERAGE 0.8F
#define MIN_LOOSE_GAIN 0.12F

/* The fit's sums are in fixed point, so that their order cannot change them. */
#define FIT_UNIT 4096.0F

/* Threads fill it in any order. If it overflows, the count still says how many there were. */
typedef struct RimList {
    Rim *items;
    uint32_t *count;
    uint32_t capacity;
} RimList;

/* The vote for a narrow band of radii, which are in cells. */
typedef struct CentreVote {
    EdgeMap map;
    int32_t level;
    float cell; /* in the level's pixels */
    float first_radius;
    int32_t columns;
    int32_t rows;
    int32_t first_row; /* if the cells are only a strip of the band's */
    uint32_t *cells;   /* the low 16 bits count votes for dark circles, the high for light */
    RimList peaks;
} CentreVote;

typedef struct RimFit {
    EdgeMap maps[MAX_LEVELS];
    const Rim *candidates;
    RimList fitted;
} RimFit;

PORTABLE void append_rim(const RimList *list, Rim rim)
{
    uint32_t place = atomic_add32(list->count, 1);
    if (place < list->capacity)
        list->items[place] = rim;
}

PORTABLE Rim scaled_rim(Rim rim, float zoom)
{
    rim.centre.x = (rim.centre.x + 0.5F) * zoom - 0.5F;
    rim.centre.y = (rim.centre.y + 0.5F) * zoom - 0.5F;
    rim.radius *= zoom;
    rim.reach *= zoom;
    return rim;
}

/* An edge point's position in cells, and its gradient's direction. */
typedef struct CentreVoter {
    Vec2f place;
    Vec2f direction;
} CentreVoter;

PORTABLE CentreVoter centre_voter(const CentreVote *vote, Vec2f place, uint16_t bearing)
{
    CentreVoter voter = {{place.x / vote->cell + (CENTRE_MARGIN + 0.5F),
                          place.y / vote->cell + (CENTRE_MARGIN + 0.5F)},
                         direction_of((float)bearing / 65536)};
    return voter;
}

/* The cell that gets one of a point's 2 * RADII_PER_BAND votes, or -1 if that is outside. */
PORTABLE int32_t cell_voted_for(const CentreVote *vote, CentreVoter voter, int32_t number)
{
    int32_t step = number / 2;
    float distance = (vote->first_radius + (float)step) * (number % 2 ? 1.0F : -1.0F);
    float column = voter.place.x + distance * voter.direction.x;
    float row = voter.place.y + distance * voter.direction.y;
    int32_t is_inside = (column >= 0) & (column < (float)vote->columns) &
                        (row >= (float)vote->first_row) &
                        (row < (float)(vote->first_row + vote->rows));
    return is_inside ? ((int32_t)row - vote->first_row) * vote->columns + (int32_t)column : -1;
}

PORTABLE uint32_t weight_of_vote(int32_t number)
{
    return number % 2 ? 1U << 16 : 1;
}

PORTABLE void vote_for_centres(const CentreVote *vote, size_t ridge)
{
    EdgePoint point = vote->map.points[ridge];
    CentreVoter voter = centre_voter(vote, point.place, point.bearing);
    for (int32_t i = 0; point.strength && i < 2 * RADII_PER_BAND; i++) {
        int32_t cell = cell_voted_for(vote, voter, i);
        if (cell >= 0)
            atomic_add32(&vote->cells[cell], weight_of_vote(i));
    }
}

PORTABLE int32_t votes_around(const CentreVote *vote, int32_t cell, int32_t reach, int32_t shift)
{
    int32_t sum = 0;
    for (int32_t dy = -reach; dy <= reach; dy++)
        for (int32_t dx = -reach; dx <= reach; dx++)
            sum += (int32_t)(vote->cells[cell + dy * vote->columns + dx] >> shift & 0xffff);
    return sum;
}

/*
 * Lists a cell as a peak if the nine cells around it have a local maximum of votes that stands out
 * from the background. The centre is the centroid of those votes.
 */
PORTABLE void test_centre(const CentreVote *vote, int32_t cell, int32_t shift, float least)
{
    int32_t x = cell % vote->columns;
    int32_t y = cell / vote->columns;
    if (LESSER(x, y) < PEAK_REACH || x >= vote->columns - PEAK_REACH ||
        y >= vote->rows - PEAK_REACH)
        return;
    int32_t votes = votes_around(vote, cell, 1, shift);
    if ((float)votes < least)
        return;
    for (int32_t i = 0; i < 9; i++) {
        int32_t other = cell + (i / 3 - 1) * vote->columns + i % 3 - 1;
        if (i != 4 && votes_around(vote, other, 1, shift) + (i < 4) > votes)
            return;
    }
    int32_t around = votes_around(vote, cell, PEAK_REACH, shift) -
                     votes_around(vote, cell, PEAK_REACH - 1, shift);
    if ((float)votes - (float)around * (9.0F / 24) < least)
        return;
    Vec2f sum = {0, 0};
    for (int32_t dy = -1; dy <= 1; dy++)
        for (int32_t dx = -1; dx <= 1; dx++) {
            int32_t part = votes_around(vote, cell + dy * vote->columns + dx, 0, shift);
            sum.x += (float)(dx * part);
            sum.y += (float)(dy * part);
        }
    float half_band = (RADII_PER_BAND - 1) / 2.0F;
    Vec2f centre = {((float)(x - CENTRE_MARGIN) + sum.x / (float)votes) * vote->cell,
                    ((float)(vote->first_row + y - CENTRE_MARGIN) + sum.y / (float)votes) *
                        vote->cell};
    float radius = (vote->first_radius + half_band) * vote->cell;
    float reach = (half_band + 1) * vote->cell;
    Rim rim = {centre, radius, reach, 0, 0, 0, (int16_t)vote->level, (int16_t)(shift ? -1 : 1)};
    append_rim(&vote->peaks, scaled_rim(rim, (float)(1 << vote->level)));
}

PORTABLE float min_peak_votes(const CentreVote *vote)
{
    return MIN_PEAK_DENSITY * (float)RADIANS_PER_TURN * vote->first_radius * vote->cell;
}

PORTABLE void find_centres(const CentreVote *vote, size_t index)
{
    float least = min_peak_votes(vote);
    for (int32_t shift = 0; shift <= 16; shift += 16)
        if ((float)(vote->cells[index] >> shift & 0xffff) * 12 >= least)
            test_centre(vote, (int32_t)index, shift, least);
}

PORTABLE uint32_t rays_of(const Rim *rim)
{
    return SECTORS * LESSER((uint32_t)(rim->radius * (float)(RADIANS_PER_TURN / SECTORS)) + 1,
                            MAX_RAYS / SECTORS);
}

PORTABLE float tolerance_of(float radius)
{
    return LESSER(GREATER(TOLERANCE_SHARE * radius, MIN_TOLERANCE), MAX_TOLERANCE);
}

/* One step of least squares. Returns how far the rim moved, or -1 if it has too little edge. */
PORTABLE float refit_rim(const EdgeMap *map, Rim *rim, uint32_t max_rays)
{
    uint32_t rays = LESSER(rays_of(rim), max_rays);
    int64_t sums[9] = {0};
    RayCaster caster;
    start_casting(&caster, map, rim, rays);
    FOR_EACH_IN_TEAM (ray, rays) {
        RayHit hit = hit_of_ray(&caster, ray);
        if (hit.bearing < 0)
            continue;
        int64_t x = (int32_t)(hit.direction.x * FIT_UNIT);
        int64_t y = (int32_t)(hit.direction.y * FIT_UNIT);
        int64_t d = (int32_t)(hit.offset * FIT_UNIT);
        const int64_t terms[9] = {1, x, y, d, x * x, x * y, y * y, x * d, y * d};
        for (int i = 0; i < 9; i++)
            sums[i] += terms[i];
    }
    team_add(sums, 9);
    if ((float)sums[0] < MIN_COVERAGE * (float)rays)
        return -1;
    double xx = (double)(sums[0] * sums[4] - sums[1] * sums[1]);
    double xy = (double)(sums[0] * sums[5] - sums[1] * sums[2]);
    double yy = (double)(sums[0] * sums[6] - sums[2] * sums[2]);
    double xd = (double)(sums[0] * sums[7] - sums[1] * sums[3]);
    double yd = (double)(sums[0] * sums[8] - sums[2] * sums[3]);
    double determinant = xx * yy - xy * xy;
    if (determinant <= 0)
        return -1;
    double dx = (xd * yy - yd * xy) / determinant;
    double dy = (yd * xx - xd * xy) / determinant;
    double dr = ((double)sums[3] - dx * (double)sums[1] - dy * (double)sums[2]) /
                ((double)sums[0] * FIT_UNIT);
    rim->centre.x += (float)dx;
    rim->centre.y += (float)dy;
    rim->radius += (float)dr;
    float moved = (float)(fabs(dx) + fabs(dy) + fabs(dr));
    return moved < rim->radius && rim->radius >= 2 ? moved : -1;
}

/*
 * Rays are counted by the sector of the gradient that they find, and each sector's count is capped.
 * A polygon's sides may lie near a circle, but they face few directions, so they score little.
 */
PORTABLE void score_rim(const EdgeMap *map, Rim *rim)
{
    uint32_t rays = rays_of(rim);
    int64_t packed[SECTORS / 4] = {0};
    RayCaster caster;
    start_casting(&caster, map, rim, rays);
    FOR_EACH_IN_TEAM (ray, rays) {
        int32_t bearing = hit_of_ray(&caster, ray).bearing;
        int32_t sector = (bearing + 32768 / SECTORS) / (65536 / SECTORS) % SECTORS;
        if (bearing >= 0)
            packed[sector / 4] += (int64_t)1 << sector % 4 * 16;
    }
    team_add(packed, SECTORS / 4);
    uint32_t found = 0;
    rim->sectors = 0;
    for (uint32_t sector = 0; sector < SECTORS; sector++) {
        uint32_t count = (uint32_t)(packed[sector / 4] >> sector % 4 * 16) & 0xffff;
        found += LESSER(count, rays / SECTORS * 3 / 2 + 2);
        rim->sectors |= (uint32_t)(count > 0) << sector;
    }
    float chance =
        LESSER(BLOB_RADIUS * BLOB_RADIUS / (rim->radius * rim->radius), MAX_CHANCE_COVERAGE);
    float coverage = (float)found / (float)rays;
    rim->coverage = coverage;
    rim->score = coverage - (1 - coverage) * chance / (1 - chance);
}

/*
 * Refits a rim while its search distance narrows to the tolerance. The score is 0 if nothing fits.
 */
PORTABLE Rim fit_at_level(const RimFit *fit, Rim candidate)
{
    const EdgeMap *map = &fit->maps[candidate.level];
    float zoom = (float)(1 << candidate.level);
    Rim rim = scaled_rim(candidate, 1 / zoom);
    candidate.coverage = candidate.score = 0;
    for (int i = 0; i < 2 * FITS_PER_LEVEL; i++) {
        bool is_tight = i > 0 && rim.reach <= 1.05F * tolerance_of(rim.radius);
        float moved = refit_rim(map, &rim, is_tight ? MAX_RAYS : ROUGH_RAYS);
        if (moved < 0)
            return candidate;

        rim.reach = GREATER(0.6F * rim.reach, tolerance_of(rim.radius));
        if (is_tight && (moved < 0.03F || i >= FITS_PER_LEVEL))
            break;
    }
    score_rim(map, &rim);
    return scaled_rim(rim, zoom);
}

/*
 * A tight fit follows one side of an oval. A loose fit that covers much more has its true centre.
 */
PORTABLE Rim centre_on_oval(const RimFit *fit, Rim tight)
{
    float zoom = (float)(1 << tight.level);
    Rim loose = scaled_rim(tight, 1 / zoom);
    loose.reach *= LOOSE_TOLERANCES;
    for (int i = 0; i < FITS_PER_LEVEL; i++)
        if (refit_rim(&fit->maps[tight.level], &loose, MAX_RAYS) < 0)
            return tight;
    score_rim(&fit->maps[tight.level], &loose);
    if (loose.coverage < tight.coverage + MIN_LOOSE_GAIN || loose.coverage < MIN_LOOSE_COVERAGE)
        return tight;
    loose.score = tight.score;
    loose.reach /= LOOSE_TOLERANCES;
    return scaled_rim(loose, zoom);
}

/*
 * A team takes one candidate down the pyramid. A blurred or uneven circle stays on the last level
 * where it is sharp.
 */
PORTABLE void fit_rim(const RimFit *fit, size_t index)
{
    Rim rim = fit_at_level(fit, fit->candidates[index]);
    while (rim.coverage >= MIN_COVERAGE && rim.level > 0) {
        Rim finer = rim;
        finer.level--;
        finer = fit_at_level(fit, finer);
        if (finer.coverage < FINER_SHARE * rim.coverage)
            break;
        rim = finer;
    }
    if (rim.score >= MIN_OVAL_SCORE && rim.coverage + MIN_LOOSE_GAIN <= 1)
        rim = centre_on_oval(fit, rim);
    if (rim.coverage >= MIN_COVERAGE && rim.score > 0 && leads_team())
        append_rim(&fit->fitted, rim);
}

/* Votes in each band and appends its peaks. It allocates the cells itself. */
bool cpu_vote_in_bands(Workspace *workspace, const CentreVote *bands, size_t count);
bool gpu_vote_in_bands(Workspace *workspace, const CentreVote *bands, size_t count);

#define CIRCLE_PASSES(PASS) PASS(TEAM, fit_rim, RimFit)
CIRCLE_PASSES(DECLARE_PASS)

END_C_LINKAGE
