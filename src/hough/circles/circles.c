/* Circles in a picture: a vote for centres in each band of radii, a fit of each peak, merging. */
#include "engine/cpu.h"
#include "hough/circles/circle_rims.h"

#define DEFAULT_LEAST_RADIUS 5.0
#define LEAST_RADIUS 3.0
#define RADIUS_SLACK 0.5 /* a circle of just the radius asked for may measure a little off */
#define RING_MARGIN 4.0  /* and its edges lie to both sides if it is a ring */

/* A blur draws a curved edge inwards. This is the gradient's, in a level's pixels. */
#define BLUR_VARIANCE 1.5

/* Cells double with the radius, since a gradient's aim is only so good. Later the edges do too. */
#define MOST_RADIUS_IN_CELLS 16
#define MOST_CELL_OCTAVES 2

/* Each octave of radii has at most this many steps, and each step two votes. */
#define STEPS_PER_OCTAVE (MOST_RADIUS_IN_CELLS / (RADII_PER_BAND - 1))

/* A thin stroke fades from coarser levels, so this one votes for large radii as well. */
#define THIN_LEVEL 2
#define MOST_THIN_CELL_OCTAVES 6 /* a fit cannot close in from a larger cell */

/* Concentric circles that one band hides are sought beside each circle that it gave. */
#define SIBLING_SPAN 0.3F
#define SIBLING_STEP 3.0F
#define LEAST_PARENT_SCORE 0.4F
#define LEAST_PARENT_RADIUS 16.0F

CIRCLE_PASSES(DEFINE_CPU_PASS)

typedef struct CircleSearch {
    Site site;
    double least; /* the radii to vote for */
    double most;
    RimFit fit;
    Findings *findings;
} CircleSearch;

static int32_t octave_of(double radius)
{
    int32_t octave = 0;
    while (radius >= MOST_RADIUS_IN_CELLS << octave)
        octave++;
    return octave;
}

static int32_t level_of(int32_t octave)
{
    return GREATER(octave - MOST_CELL_OCTAVES, 0);
}

static bool find_all_edges(CircleSearch *search, const Image *scene)
{
    Pyramid pyramid;
    uint32_t levels = level_of(octave_of(search->most)) + 1;
    if (!pyramid_build(search->site.device, scene, 0, levels, &pyramid))
        return false;
    for (uint32_t level = 0; level < levels; level++) {
        if (!edge_map_find(search->site.device, &pyramid.fields[level], USUAL_CONTRAST,
                           &search->fit.maps[level]))
            return false;
        RELEASE(search->site.device, pyramid.fields[level].gradients);
    }
    search->findings->edges = search->fit.maps[0].edge_count;
    return true;
}

static CentreVote band_of(CircleSearch *search, double radius, int32_t level, RimList peaks)
{
    int32_t octave = octave_of(radius);
    int32_t cell = 1 << (octave - level);
    const EdgeMap *map = &search->fit.maps[level];
    search->findings->votes += (uint64_t)map->edge_count * 2 * RADII_PER_BAND;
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
    CentreVote *bands = ALLOCATE(search->site.host, CentreVote,
                                 2 * STEPS_PER_OCTAVE * (octave_of(search->most) + 1));
    if (!bands)
        return false;
    size_t count = 0;
    search->findings->votes = 0;
    for (double radius = search->least; radius <= search->most;) {
        int32_t octave = octave_of(radius);
        int32_t level = level_of(octave);
        int32_t thin_level = GREATER(THIN_LEVEL, octave - MOST_THIN_CELL_OCTAVES);
        bands[count++] = band_of(search, radius, level, peaks);
        if (thin_level < level)
            bands[count++] = band_of(search, radius, thin_level, peaks);
        radius += (RADII_PER_BAND - 1) << octave;
    }
    bool done = RUN_PASS(search->site.device, vote_in_bands, bands, count);
    RELEASE(search->site.host, bands);
    return done;
}

static bool open_rim_list(Workspace *device, uint32_t room, RimList *list)
{
    *list = (RimList){ALLOCATE(device, Rim, room), ALLOCATE_ZEROED(device, uint32_t, 1), room};
    return list->items && list->count;
}

/* The guesses are on the device. Those that fit are added to the rims. */
static bool fit_guesses(CircleSearch *search, const Rim *guesses, uint32_t count, Rims *rims)
{
    Workspace *device = search->site.device;
    RimFit *fit = &search->fit;
    fit->guesses = guesses;
    uint32_t fitted = 0;
    if (!open_rim_list(device, count, &fit->fitted) || !RUN_PASS(device, fit_rim, fit, count) ||
        !workspace_copy(device, &fitted, fit->fitted.count, sizeof fitted))
        return false;
    Rim *all = ALLOCATE(search->site.host, Rim, rims->count + fitted);
    if (!all || !workspace_copy(search->site.host, all, rims->items, rims->count * sizeof *all) ||
        !workspace_copy(device, all + rims->count, fit->fitted.items, fitted * sizeof *all))
        return false;
    RELEASE(device, fit->fitted.count, fit->fitted.items, guesses);
    *rims = (Rims){all, rims->count + fitted};
    search->findings->candidates += count;
    return drop_repeated_rims(search->site.host, rims);
}

/* If the peaks are more than there is room for, the vote is taken again. */
static bool fit_peaks(CircleSearch *search, Rims *rims)
{
    Workspace *device = search->site.device;
    for (uint32_t count = search->fit.maps[0].edge_count / 4 + 1024;;) {
        RimList peaks;
        if (!open_rim_list(device, count, &peaks) || !vote_for_peaks(search, peaks) ||
            !workspace_copy(device, &count, peaks.count, sizeof count))
            return false;
        if (count <= peaks.room)
            return fit_guesses(search, peaks.items, count, rims);
        RELEASE(device, peaks.items);
    }
}

/* Returns how many there are. With NULL it only counts them. */
static uint32_t guess_siblings(const Rims *rims, Rim *guesses)
{
    uint32_t count = 0;
    for (const Rim *rim = rims->items; rim < rims->items + rims->count; rim++) {
        if (rim->score < LEAST_PARENT_SCORE || rim->radius < LEAST_PARENT_RADIUS)
            continue;
        float step = SIBLING_STEP * (float)(1 << rim->level);
        int32_t steps = (int32_t)(SIBLING_SPAN * rim->radius / step);
        for (int32_t i = -steps; i <= steps; i++)
            for (int16_t sign = -1; sign <= 1; sign += 2, count++)
                if (guesses)
                    guesses[count] = (Rim){rim->centre, rim->radius + (float)i * step, 0.6F * step,
                                           .level = rim->level, .sign = sign};
    }
    return count;
}

static bool fit_siblings(CircleSearch *search, Rims *rims)
{
    uint32_t count = guess_siblings(rims, NULL);
    Rim *guesses = ALLOCATE(search->site.host, Rim, count);
    if (!guesses)
        return false;
    guess_siblings(rims, guesses);
    const Rim *uploaded = UPLOAD(search->site.device, Rim, guesses, count);
    return uploaded && fit_guesses(search, uploaded, count, rims);
}

bool find_circles(Site site, const Image *scene, const CircleQuery *query, Findings *circles)
{
    *circles = (Findings){0};
    /* Of a larger circle, too little could be in the picture. */
    double largest = hypot(scene->width, scene->height) * 0.6;
    double most = query->max_radius > 0 ? LESSER(query->max_radius, largest) : largest;
    double least =
        query->min_radius > 0 ? query->min_radius : LESSER(DEFAULT_LEAST_RADIUS, most / 2);
    CircleSearch search = {site, GREATER(least - 1, LEAST_RADIUS), most + RING_MARGIN,
                           .findings = circles};
    Rims rims = {0};
    if (least <= most && !(find_all_edges(&search, scene) && fit_peaks(&search, &rims) &&
                           fit_siblings(&search, &rims) && merge_rings(site.host, &rims)))
        return false;
    Circle *items = circles->items = ALLOCATE(site.host, Circle, rims.count);
    if (!items)
        return false;
    for (uint32_t i = 0; i < rims.count; i++) {
        const Rim *rim = &rims.items[i];
        double radius = rim->radius + BLUR_VARIANCE * (1 << 2 * rim->level) / (2 * rim->radius);
        if (radius >= least - RADIUS_SLACK && radius <= most + RADIUS_SLACK)
            items[circles->count++] = (Circle){rim->centre.x, rim->centre.y, radius, rim->score};
    }
    rank_circles(circles, query);
    return true;
}
