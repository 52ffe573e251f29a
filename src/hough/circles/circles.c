/*
 * Circles in a picture, by the Hough gradient method and a least-squares fit.
 *
 * The gradient at a circle's edge points at its centre or away from it. So for a given radius an
 * edge point has only two centres to vote for, and not a whole circle of them.
 *
 * 1. The radii are cut into narrow bands, each with a two-dimensional accumulator of centres.
 *    Larger radii use larger cells and coarser levels of the pyramid (circle_steps.h).
 * 2. Each peak is a candidate rim: a circular edge with one side lighter. Rays from its centre find
 *    the nearest edge points (rim_rays.h), and least squares moves it onto them, level by level.
 *    Its score comes from the share of its circumference that has an edge, and not from its votes.
 * 3. Radii beside each good rim are fitted too, since concentric circles can share one peak.
 * 4. The host drops repeats, makes one circle of the two edges of a ring, and drops rims whose edge
 *    belongs to better ones (circle_rims.c).
 *
 * Votes and the fit's sums are integers. Threads list the rims in any order, but the host sorts
 * them before it compares them, so the result is the same on every device.
 */
#include "engine/cpu.h"
#include "hough/circles/circle_rims.h"

#define DEFAULT_MIN_RADIUS 5.0
#define MIN_RADIUS 3.0
#define RADIUS_SLACK 0.5 /* a circle of just the radius asked for may measure a little off */
#define RING_MARGIN 4.0  /* and its edges lie to both sides if it is a ring */

/*
 * Blurring draws a curved edge inwards, which the result corrects for. This is the variance of the
 * gradient's blur, in a level's pixels.
 */
#define BLUR_VARIANCE 1.5

/*
 * Cells double in size with each octave of radii, since an error in a gradient's direction misses a
 * far centre by more. After two octaves, the pyramid's level rises instead.
 */
#define MAX_RADIUS_IN_CELLS 16
#define MAX_CELL_OCTAVES 2

/* An octave of radii has at most this many bands, each of which may vote on two levels. */
#define BANDS_PER_OCTAVE (MAX_RADIUS_IN_CELLS / (RADII_PER_BAND - 1))

/* A thin stroke fades from the coarser levels, so this level votes for large radii as well. */
#define THIN_LEVEL 2
#define MAX_THIN_CELL_OCTAVES 6 /* a fit does not converge from a larger cell */

/*
 * One peak can hide concentric circles. They are sought within this share of a good rim's radius,
 * in steps of a few pixels.
 */
#define CONCENTRIC_SPAN 0.3F
#define CONCENTRIC_STEP 3.0F
#define MIN_CONCENTRIC_SCORE 0.4F
#define MIN_CONCENTRIC_RADIUS 16.0F

CIRCLE_PASSES(DEFINE_CPU_PASS)

typedef struct CircleSearch {
    Workspaces spaces;
    double min_radius; /* the radii to vote for */
    double max_radius;
    RimFit fit;
    Detections *detections;
} CircleSearch;

static int32_t octave_of(double radius)
{
    int32_t octave = 0;
    while (radius >= MAX_RADIUS_IN_CELLS << octave)
        octave++;
    return octave;
}

static int32_t level_of(int32_t octave)
{
    return GREATER(octave - MAX_CELL_OCTAVES, 0);
}

static bool find_all_edges(CircleSearch *search, const Image *scene)
{
    Pyramid pyramid;
    uint32_t levels = level_of(octave_of(search->max_radius)) + 1;
    if (!pyramid_build(search->spaces.device, scene, 0, levels, &pyramid))
        return false;
    for (uint32_t level = 0; level < levels; level++) {
        if (!edge_map_find(search->spaces.device, &pyramid.fields[level], DEFAULT_CONTRAST,
                           &search->fit.maps[level]))
            return false;
        RELEASE(search->spaces.device, pyramid.fields[level].gradients);
    }
    search->detections->edges = search->fit.maps[0].edge_count;
    return true;
}

static CentreVote band_of(CircleSearch *search, double radius, int32_t level, RimList peaks)
{
    int32_t octave = octave_of(radius);
    int32_t cell = 1 << (octave - level);
    const EdgeMap *map = &search->fit.maps[level];
    search->detections->votes += (uint64_t)map->edge_count * 2 * RADII_PER_BAND;
    return (CentreVote){*map,
                        level,
                        (float)cell,
                        (float)(radius / (1 << octave)),
                        map->width / cell + 2 * CENTRE_MARGIN,
                        map->height / cell + 2 * CENTRE_MARGIN,
                        .peaks = peaks};
}

static bool vote_for_peaks(CircleSearch *search, RimList peaks)
{
    CentreVote *bands = ALLOCATE(search->spaces.host, CentreVote,
                                 2 * BANDS_PER_OCTAVE * (octave_of(search->max_radius) + 1));
    if (!bands)
        return false;
    size_t count = 0;
    search->detections->votes = 0;
    for (double radius = search->min_radius; radius <= search->max_radius;) {
        int32_t octave = octave_of(radius);
        int32_t level = level_of(octave);
        int32_t thin_level = GREATER(THIN_LEVEL, octave - MAX_THIN_CELL_OCTAVES);
        bands[count++] = band_of(search, radius, level, peaks);
        if (thin_level < level)
            bands[count++] = band_of(search, radius, thin_level, peaks);
        radius += (RADII_PER_BAND - 1) << octave;
    }
    bool done = RUN_PASS(search->spaces.device, vote_in_bands, bands, count);
    RELEASE(search->spaces.host, bands);
    return done;
}

static bool open_rim_list(Workspace *device, uint32_t capacity, RimList *list)
{
    *list =
        (RimList){ALLOCATE(device, Rim, capacity), ALLOCATE_ZEROED(device, uint32_t, 1), capacity};
    return list->items && list->count;
}

/* The candidates are on the device. Those that fit are added to the rims. */
static bool fit_candidates(CircleSearch *search, const Rim *candidates, uint32_t count, Rims *rims)
{
    Workspace *device = search->spaces.device;
    RimFit *fit = &search->fit;
    fit->candidates = candidates;
    uint32_t fitted = 0;
    if (!open_rim_list(device, count, &fit->fitted) || !RUN_PASS(device, fit_rim, fit, count) ||
        !workspace_copy(device, &fitted, fit->fitted.count, sizeof fitted))
        return false;
    Rim *all = ALLOCATE(search->spaces.host, Rim, rims->count + fitted);
    if (!all || !workspace_copy(search->spaces.host, all, rims->items, rims->count * sizeof *all) ||
        !workspace_copy(device, all + rims->count, fit->fitted.items, fitted * sizeof *all))
        return false;
    RELEASE(device, fit->fitted.count, fit->fitted.items, candidates);
    *rims = (Rims){all, rims->count + fitted};
    search->detections->candidates += count;
    return drop_repeated_rims(search->spaces.host, rims);
}

/* If the list of peaks overflows, the vote is taken again with a larger one. */
static bool fit_peaks(CircleSearch *search, Rims *rims)
{
    Workspace *device = search->spaces.device;
    for (uint32_t count = search->fit.maps[0].edge_count / 4 + 1024;;) {
        RimList peaks;
        if (!open_rim_list(device, count, &peaks) || !vote_for_peaks(search, peaks) ||
            !workspace_copy(device, &count, peaks.count, sizeof count))
            return false;
        if (count <= peaks.capacity)
            return fit_candidates(search, peaks.items, count, rims);
        RELEASE(device, peaks.items);
    }
}

/* Lists the candidates for concentric circles, and returns how many. With NULL it only counts. */
static uint32_t list_concentric(const Rims *rims, Rim *candidates)
{
    uint32_t count = 0;
    for (const Rim *rim = rims->items; rim < rims->items + rims->count; rim++) {
        if (rim->score < MIN_CONCENTRIC_SCORE || rim->radius < MIN_CONCENTRIC_RADIUS)
            continue;
        float step = CONCENTRIC_STEP * (float)(1 << rim->level);
        int32_t steps = (int32_t)(CONCENTRIC_SPAN * rim->radius / step);
        for (int32_t i = -steps; i <= steps; i++)
            for (int16_t sign = -1; sign <= 1; sign += 2, count++)
                if (candidates)
                    candidates[count] = (Rim){rim->centre, rim->radius + (float)i * step,
                                              0.6F * step, .level = rim->level, .sign = sign};
    }
    return count;
}

static bool fit_concentric(CircleSearch *search, Rims *rims)
{
    uint32_t count = list_concentric(rims, NULL);
    Rim *candidates = ALLOCATE(search->spaces.host, Rim, count);
    if (!candidates)
        return false;
    list_concentric(rims, candidates);
    const Rim *uploaded = UPLOAD(search->spaces.device, Rim, candidates, count);
    return uploaded && fit_candidates(search, uploaded, count, rims);
}

bool find_circles(Workspaces spaces, const Image *scene, const CircleQuery *query,
                  Detections *circles)
{
    *circles = (Detections){0};
    /* A larger circle could have too little of its edge in the picture. */
    double largest = hypot(scene->width, scene->height) * 0.6;
    double max_radius = query->max_radius > 0 ? LESSER(query->max_radius, largest) : largest;
    double min_radius =
        query->min_radius > 0 ? query->min_radius : LESSER(DEFAULT_MIN_RADIUS, max_radius / 2);
    CircleSearch search = {spaces, GREATER(min_radius - 1, MIN_RADIUS), max_radius + RING_MARGIN,
                           .detections = circles};
    Rims rims = {0};
    if (min_radius <= max_radius &&
        !(find_all_edges(&search, scene) && fit_peaks(&search, &rims) &&
          fit_concentric(&search, &rims) && merge_rings(spaces.host, &rims)))
        return false;
    Circle *items = circles->items = ALLOCATE(spaces.host, Circle, rims.count);
    if (!items)
        return false;
    for (uint32_t i = 0; i < rims.count; i++) {
        const Rim *rim = &rims.items[i];
        double radius = rim->radius + BLUR_VARIANCE * (1 << 2 * rim->level) / (2 * rim->radius);
        if (radius >= min_radius - RADIUS_SLACK && radius <= max_radius + RADIUS_SLACK)
            items[circles->count++] = (Circle){rim->centre.x, rim->centre.y, radius, rim->score};
    }
    rank_circles(circles, query);
    return true;
}
