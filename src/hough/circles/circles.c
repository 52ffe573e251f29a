/*
 * Circles in a picture, by the Hough gradient method, a least-squares fit and an a-contrario test.
 *
 * The gradient at a circle's edge points at its centre or away from it. So for a given radius an
 * edge point has only two centres to vote for, and not a whole circle of them.
 *
 * 1. Each level of the pyramid lists its edges (patch_steps.h).
 * 2. The edges vote for centres, an octave of radii at a time, on the level where those are 13 to
 *    26 pixels (centre_steps.h).
 * 3. Each peak becomes a rim, which is fitted to the edges that rays from its centre find, level by
 *    level (rim_steps.h, rim_rays.h). Votes only propose rims. The rays are their evidence.
 * 4. The host keeps the rims whose evidence chance does not explain, with each edge counting for
 *    one of them (claims.c, circle_rims.c). If those show where the vote may have missed others,
 *    steps 3 and 4 are taken again, for as long as that finds more.
 *
 * Votes and the fit's sums are integers. Threads list the rims in any order, but the host sorts
 * them before it compares them, so the result is the same on every device.
 */
#include "engine/cpu.h"
#include "hough/circles/circle_rims.h"

#define DEFAULT_MIN_RADIUS 2.0 /* the blur of the gradient makes any smaller speck round */
#define RADIUS_SLACK 0.5       /* a circle of just the radius asked for may measure a little off */

/* A thin stroke fades from the coarser levels, so this level votes for large radii as well. */
#define THIN_LEVEL 2
#define MAX_CELL_OCTAVES 5 /* the votes in a larger cell would not fit 16 bits */

/* The edge that a rim needs, as a part of the score asked for: discs in a pack hide the rest. */
#define VISIBLE_PART 0.7

CIRCLE_PASSES(DEFINE_CPU_PASS)

typedef struct CircleSearch {
    Workspaces spaces;
    const Image *scene;
    CircleQuery query; /* with both radii */
    CentreVote vote;
    uint32_t tiles;
    uint32_t levels;
    Tally tally;
    Rims rims;
} CircleSearch;

/* An octave's cell is 2^octave pixels. It votes on its own level, and perhaps on a finer one. */
static void plan_octaves(CircleSearch *search)
{
    /* A ring's edges lie to both sides of the radius asked for. */
    double least = search->query.min_radius - WIDEST_RING / 2;
    double most = search->query.max_radius + WIDEST_RING / 2;
    Octave *next = search->vote.octaves;
    for (int32_t octave = 0; ldexp(radius_in_cells(-1), octave) <= most; octave++) {
        int32_t own = GREATER(octave - 2, 0);
        int32_t thin = GREATER(THIN_LEVEL, octave - MAX_CELL_OCTAVES);
        size_t columns = divide_up((search->scene->width >> octave) + 2 * OUTER_CELLS, TILE_CELLS);
        size_t rows = divide_up((search->scene->height >> octave) + 2 * OUTER_CELLS, TILE_CELLS);
        search->levels = own + 1;
        for (int32_t level = 0; level <= own; level++)
            if ((level == own || level == thin) &&
                ldexp(radius_in_cells(OCTAVE_RADII), octave) >= least)
                *next++ = (Octave){level, 1 << (octave - level), (int32_t)columns,
                                   search->tiles += columns * rows};
    }
}

static bool find_edges(CircleSearch *search)
{
    Workspace *device = search->spaces.device;
    CentreVote *vote = &search->vote;
    Patches *edges = &vote->edges;
    Pyramid pyramid;
    if (!pyramid_build(device, search->scene, 0, search->levels, SHARP, &pyramid))
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < search->levels; i++) {
        GradientField field = pyramid.fields[i];
        edges->levels[i] = (Level){field, (int32_t)divide_up(field.width, PATCH_SIDE),
                                   (int32_t)divide_up(field.height, PATCH_SIDE), (int32_t)count};
        count += edges->levels[i].columns * edges->levels[i].rows;
    }
    edges->counts = ALLOCATE(device, int32_t, count);
    edges->voters = ALLOCATE(device, Voter, (size_t)count * PATCH_PIXELS);
    vote->tally = ALLOCATE_ZEROED(device, Tally, 1);
    edges->total = (int64_t *)vote->tally; /* its first member */
    vote->room = count * PATCH_SIDE;
    return edges->counts && edges->voters && vote->tally &&
           RUN_PASS(device, list_voters, edges, count);
}

/* If the list of peaks overflows, the vote is taken again with a larger one. */
static bool find_peaks(CircleSearch *search)
{
    Workspace *device = search->spaces.device;
    CentreVote *vote = &search->vote;
    for (;;) {
        vote->peaks = ALLOCATE(device, Hoop, vote->room);
        if (!vote->peaks || !workspace_zero(device, &vote->tally->peaks, sizeof(uint32_t)) ||
            !RUN_PASS(device, vote_for_centres, vote, search->tiles) ||
            !workspace_copy(device, &search->tally, vote->tally, sizeof(Tally)))
            return false;
        if (search->tally.peaks <= vote->room)
            return true;
        vote->room = search->tally.peaks;
        RELEASE(device, vote->peaks);
    }
}

/* Fits the first of the vote's peaks, adds those that hold to the rims, and chooses among all. */
static bool try_peaks(CircleSearch *search, uint32_t peaks, Detections *circles, Hoops *more)
{
    Workspace *device = search->spaces.device;
    CentreVote *vote = &search->vote;
    uint32_t before = search->rims.count;
    vote->rims = ALLOCATE(device, Rim, before + peaks);
    circles->candidates += peaks;
    return vote->rims && RUN_PASS(device, follow_peak, vote, peaks) &&
           workspace_copy(device, &search->tally, vote->tally, sizeof(Tally)) &&
           APPEND_FROM_DEVICE(search->spaces, search->rims, vote->rims + before,
                              search->tally.rims - before) &&
           choose_circles(search->spaces.host, search->scene, search->rims, before, &search->query,
                          circles, more);
}

bool find_circles(Workspaces spaces, const Image *scene, const CircleQuery *query,
                  Detections *circles)
{
    *circles = (Detections){0};
    CircleSearch search = {spaces, scene, .query = *query};
    /* A larger circle could have too little of its edge in the picture. */
    double largest = hypot(scene->width, scene->height) * VISIBLE_PART;
    search.query.max_radius =
        (query->max_radius > 0 ? LESSER(query->max_radius, largest) : largest) + RADIUS_SLACK;
    search.query.min_radius =
        query->min_radius > 0 ? query->min_radius - RADIUS_SLACK : DEFAULT_MIN_RADIUS;
    if (search.query.min_radius > search.query.max_radius)
        return true;
    double score = CLAMP(query->min_score, DEFAULT_CURVE_SCORE / 2, DEFAULT_CURVE_SCORE);
    search.vote.least_share = (float)(VISIBLE_PART * score);
    plan_octaves(&search);
    Hoops more = {0};
    if (!find_edges(&search) || !find_peaks(&search) ||
        !try_peaks(&search, search.tally.peaks, circles, &more))
        return false;
    /* The circles that a choice proposes are expected, so they need half as much edge. */
    search.vote.least_share /= 2;
    for (uint32_t before = 0; more.count > 0 && circles->count > before;) {
        before = circles->count;
        search.vote.peaks = UPLOAD(spaces.device, Hoop, more.items, more.count);
        if (!search.vote.peaks || !try_peaks(&search, more.count, circles, &more))
            return false;
    }
    circles->edges = search.tally.edges;
    circles->votes = search.tally.votes;
    rank_rows(circles, CIRCLE_COLUMNS, query->min_score, query->max_matches);
    return true;
}
