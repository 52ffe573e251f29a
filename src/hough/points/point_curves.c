/*
 * Lines and circles among points, such that each point explains one of them. Both kinds are always
 * sought, or a circle's points would make lines and a polygon's a circle.
 *
 * In each round the device proposes seeds among the marks that have no owner, and the host fits a
 * band to each (band.c). The meaningful bands are the round's candidates. They are accepted in
 * order of evidence; each takes its marks, and the next is fitted again without them. The search
 * ends with a round that accepts nothing.
 *
 * Evidence alone would favour blends, such as one wide band over two close lines, or a circle
 * through a hexagon, because they hold the most marks. So a candidate waits for the next round if
 * narrower ones explain its marks better.
 */
#include <float.h>

#include "common/ordering.h"
#include "engine/sort.h"
#include "hough/circles/circle_rims.h"
#include "hough/lines/line_fit.h"
#include "hough/points/seeds.h"

#define LEAST_LINE_SCORE 0.3   /* below it, nearly any few points are a line */
#define LEAST_CIRCLE_SHARE 0.2 /* below it, a piece of any curve is a circle */
#define SAME_WIDTHS 1.5        /* closer bands overlap too much to be told apart */
#define BLEND_GAIN 0.2 /* in the logarithm of scatter, a mark; a real curve's pieces gain less */

/* What a round's fits have shown of a mark. The pairs are for lines and then for circles. */
typedef struct MarkNote {
    float tried[2];   /* the least width of a seed whose fit has covered it */
    float scatter[2]; /* the least of a meaningful band that has it, plus the standard error */
    float longest;    /* the length of the longest meaningful line that has it */
    float sure;       /* the least scatter of a sure band that has it */
} MarkNote;

typedef struct Bands {
    Scratch list;
    uint32_t count;
} Bands;

typedef struct CurveSearch {
    Workspaces spaces;
    double least_confidence; /* of a line */
    Detections *detections;
    Cloud cloud;
    Fitter fitter;
    MarkNote *notes;
    Seeds seeds;
    Bands candidates;
    Bands accepted;
    uint32_t taken; /* marks, in this round */
} CurveSearch;

static Band *band_at(const Bands *bands, uint32_t number)
{
    return (Band *)bands->list.memory + number;
}

static bool append_band(Workspace *host, Bands *bands, const Band *band)
{
    Band *all = EXTEND(host, &bands->list, Band, bands->count, bands->count + 1);
    if (all)
        all[bands->count++] = *band;
    return all != NULL;
}

/* Lists in the fitter's room all the marks within a width of a band's curve, between its ends. */
static uint32_t gather(const CurveSearch *search, Strip strip, double width)
{
    strip = strip_resized(&strip, width, strip.width);
    return cloud_gather(&search->cloud, &strip, 1, UINT32_MAX, search->fitter.near);
}

static bool holds(const CurveSearch *search, Band *band)
{
    search->detections->candidates++;
    return band_fit(&search->fitter, band) &&
           (is_circular(&band->strip.curve) ? band->evidence >= band->needed
                                            : band_confidence(band) >= search->least_confidence);
}

static bool is_short_arc(const Strip *strip)
{
    return strip->to - strip->from < 2 * strip->curve.radius;
}

/* A sure band is clearly meaningful, and nothing suggests that it is a blend. */
static bool is_sure(const Band *band)
{
    return band->evidence >= 2 * band->needed && !band->drifts;
}

/* A seed would only repeat an earlier fit over its anchors, unless it is much narrower. */
static bool is_repeat(const CurveSearch *search, const Seed *seed)
{
    uint32_t tried = 0;
    for (uint32_t i = 0; i < seed->anchor_count; i++) {
        const MarkNote *note = &search->notes[seed->anchors[i]];
        if (2 * seed->strip.width > note->sure)
            return true;
        tried += 2 * seed->strip.width > note->tried[is_circular(&seed->strip.curve)];
    }
    return tried > 0 && tried == seed->anchor_count;
}

/* Fits a band from a strip, notes what that shows of its marks, and keeps it if it holds. */
static bool try_strip(CurveSearch *search, Strip seed)
{
    const Cloud *cloud = &search->cloud;
    Band band = {.strip = seed};
    bool is_candidate = holds(search, &band);
    bool is_circle = is_circular(&band.strip.curve);
    double tried = fmax(seed.width, is_candidate ? band.scatter : 0);
    double sure = is_candidate && is_sure(&band) ? band.scatter : INFINITY;
    /* A short arc can bend to follow luck, so it needs more evidence before it holds another back.
     */
    double scatter =
        is_candidate && band.evidence >= (1 + is_short_arc(&band.strip)) * band.needed
            ? fmax(band.scatter * exp(1 / sqrt(band.count - freedoms_of(&band.strip.curve))),
                   fmax(cloud->lattice.step / 2, cloud->resolution))
            : INFINITY;
    double length = !is_circle && isfinite(scatter) ? band.strip.to - band.strip.from : 0;
    uint32_t count = gather(search, band.strip, band.strip.width);
    for (uint32_t i = 0; i < count; i++) {
        MarkNote *note = &search->notes[search->fitter.near[i].mark];
        float *own = &note->tried[is_circular(&seed.curve)];
        *own = LESSER(*own, (float)tried);
        note->scatter[is_circle] = LESSER(note->scatter[is_circle], (float)scatter);
        note->longest = GREATER(note->longest, (float)length);
        note->sure = LESSER(note->sure, (float)sure);
    }
    return monitor_running(cloud->monitor) &&
           (!is_candidate || append_band(search->spaces.host, &search->candidates, &band));
}

/*
 * A candidate suggests one more fit. A line may have tilted towards strays beyond its ends, so its
 * core is tried. A long arc that drifts may be part of a circle that is slightly out of round.
 */
static bool try_seed(CurveSearch *search, const Seed *seed)
{
    uint32_t number = search->candidates.count;
    if (!try_strip(search, seed->strip))
        return false;
    if (search->candidates.count == number)
        return true;
    const Band *band = band_at(&search->candidates, number);
    Curve curve = band->strip.curve;
    double half = M_PI * curve.radius;
    double length = band->strip.to - band->strip.from;
    if (!is_circular(&curve))
        return try_strip(search, strip_resized(&band->strip, band->strip.width / 2, -length / 4));
    return !band->drifts || length < curve.radius || length > 1.5 * half ||
           try_strip(search,
                     (Strip){curve, DEVIATIONS * SLIGHT_FOR_CIRCLE * curve.radius, -half, half});
}

/*
 * Whether narrower bands explain its marks better. Pieces of a slightly bent curve are narrower
 * than the whole, so they must beat its roughness. They need only beat a circle's scatter if they
 * are lines that are long enough to be its cause, as a polygon's sides are.
 */
static bool is_blend(const CurveSearch *search, const Band *band)
{
    bool is_circle = is_circular(&band->strip.curve);
    if (search->fitter.tolerance > 0 && is_circle == search->fitter.wants_circles)
        return false;
    uint32_t count = gather(search, band->strip, band->strip.width);
    /* A short arc is no row by itself, so it gives way more readily. */
    double least = is_short_arc(&band->strip) ? BLEND_GAIN / 2 : BLEND_GAIN;
    double gain = 0;
    for (const NearMark *near = search->fitter.near; near < search->fitter.near + count; near++) {
        const MarkNote *note = &search->notes[near->mark];
        double ratio = fmin(band->roughness, band->scatter) /
                       fminf(note->scatter[is_circle], note->scatter[0]);
        if (is_circle && (double)note->longest * note->longest / 8 >
                             2 * band->scatter * band->strip.curve.radius)
            ratio = fmax(ratio, band->scatter / note->scatter[0]);
        if (search->fitter.owners[near->mark] == NO_OWNER)
            gain += log(fmax(ratio, 1)) - least;
    }
    return gain > 0;
}

/* Four places are enough, since three fix a circle and its two ends may be one. */
static bool lies_along(const Strip *strip, const Strip *other)
{
    for (int third = 0; third <= 3; third++) {
        Vec2d place = place_on(&strip->curve, strip->from + (strip->to - strip->from) * third / 3);
        if (fabs(offset_from(&other->curve, place)) >
            SAME_WIDTHS * fmax(strip->width, other->width))
            return false;
    }
    return true;
}

/* The accepted band that this one is more of: beyond a gap, or in the tails of its scatter. */
static Band *find_known(const CurveSearch *search, const Strip *strip)
{
    uint32_t count = gather(search, (Strip){strip->curve, 0, -FLT_MAX, FLT_MAX},
                            SAME_WIDTHS * fmax(strip->width, search->cloud.lattice.rounding));
    for (uint32_t i = 0, last = NO_OWNER; i < count; i++) {
        uint32_t owner = search->fitter.owners[search->fitter.near[i].mark];
        if (owner == NO_OWNER || owner == SHARED_OWNER || owner == last)
            continue;
        last = owner;
        Band *known = band_at(&search->accepted, owner - 1);
        if (lies_along(strip, &known->strip) || lies_along(&known->strip, strip))
            return known;
    }
    return NULL;
}

/* The better of the two stands for both. A much wider one is a halo, whose ends mean nothing. */
static void merge_bands(Band *known, Band band)
{
    Band lesser = band.evidence > known->evidence ? *known : band;
    if (band.evidence > known->evidence)
        *known = band;
    if (lesser.strip.width <= 4 * known->strip.width) {
        strip_include(&known->strip, &lesser.strip);
        known->has_parts = true;
    }
}

static bool accept(CurveSearch *search, Band band)
{
    Band *known = find_known(search, &band.strip);
    band.owner = known ? known->owner : search->accepted.count + 1;
    /* It takes its tails too: the farthest of n normal offsets is at about sqrt(2 ln n). */
    double tails = fmax(sqrt(2 * log(4.0 * band.count)) / DEVIATIONS, 1);
    uint32_t count =
        gather(search, band.strip, tails * fmax(band.strip.width, search->cloud.lattice.rounding));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *owner = &search->fitter.owners[search->fitter.near[i].mark];
        search->taken += *owner == NO_OWNER;
        *owner = *owner == NO_OWNER || *owner == band.owner ? band.owner : SHARED_OWNER;
    }
    if (known)
        merge_bands(known, band);
    return known || append_band(search->spaces.host, &search->accepted, &band);
}

static int compare_bands(const void *left, const void *right)
{
    const Band *a = left;
    const Band *b = right;
    return COMPARE(b->evidence - b->needed, a->evidence - a->needed);
}

static bool run_round(CurveSearch *search, uint32_t round, bool sweeps)
{
    if (!seeds_propose(search->spaces, &search->fitter, round, sweeps, &search->seeds))
        return false;
    for (uint32_t i = 0; i < search->cloud.marks.count; i++)
        search->notes[i] = (MarkNote){{INFINITY, INFINITY}, {INFINITY, INFINITY}, 0, INFINITY};
    search->candidates.count = search->taken = 0;
    const Seed *seeds = search->seeds.list.memory;
    for (uint32_t i = 0; i < search->seeds.count; i++)
        if (!is_repeat(search, &seeds[i]) && !try_seed(search, &seeds[i]))
            return false;
    Band *candidates = search->candidates.list.memory;
    if (!sort_items(search->spaces.host, candidates, search->candidates.count, sizeof(Band),
                    compare_bands))
        return false;
    bool has_sure = false;
    for (uint32_t i = 0; i < search->candidates.count; i++) {
        /* One that has lost half of its evidence no longer deserves its place in the order. One
         * that is in doubt can wait until the sure ones no longer hide its rivals. */
        Band band = candidates[i];
        if (!holds(search, &band) || 2 * band.evidence < candidates[i].evidence ||
            (has_sure && !is_sure(&band)) || is_blend(search, &band))
            continue;
        if (!accept(search, band))
            return false;
        has_sure |= is_sure(&band);
    }
    return monitor_running(search->cloud.monitor);
}

static bool find_bands(CurveSearch *search, Points scene, double tolerance, bool wants_circles)
{
    Workspace *host = search->spaces.host;
    Cloud *cloud = &search->cloud;
    if (!cloud_build(host, scene, cloud))
        return false;
    uint32_t count = cloud->marks.count;
    *search->detections = (Detections){.edges = count};
    search->notes = ALLOCATE(host, MarkNote, count);
    search->fitter = (Fitter){
        cloud, tolerance > 0 ? fmin(fmax(tolerance / cloud->unit, cloud->resolution), 1) : 0,
        wants_circles, ALLOCATE_ZEROED(host, uint32_t, count), ALLOCATE(host, NearMark, count)};
    if (!search->notes || !search->fitter.owners || !search->fitter.near)
        return false;
    /* The accumulator has its turn when the trials find no more. */
    for (uint32_t round = 0; round == 0 || search->taken > 0; round++)
        if (!run_round(search, round, false) ||
            (search->taken == 0 && !wants_circles && !run_round(search, round, true)))
            return false;
    search->detections->votes = search->seeds.votes;
    return true;
}

/*
 * Arcs cover a curve such as an ellipse, but leave scraps between them. A scrap is a line that goes
 * on from the end of an arc that drifts, and is too short to show whether it bends as the arc does.
 */
static bool is_scrap(const CurveSearch *search, const Strip *line)
{
    double length = line->to - line->from;
    Vec2d middle = place_on(&line->curve, (line->from + line->to) / 2);
    Strip around = {line->curve, 0, line->from - length, line->to + length};
    uint32_t count = gather(search, around, 4 * line->width);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t owner = search->fitter.owners[search->fitter.near[i].mark];
        if (owner == NO_OWNER || owner == SHARED_OWNER)
            continue;
        const Band *band = band_at(&search->accepted, owner - 1);
        const Strip *arc = &band->strip;
        Vec2d ends[] = {place_on(&arc->curve, arc->from), place_on(&arc->curve, arc->to)};
        if (band->drifts && length * length / 8 < 4 * arc->curve.radius * line->width &&
            distance_of(ends[0], ends[1]) > length &&
            fmin(distance_of(middle, ends[0]), distance_of(middle, ends[1])) < 2 * length)
            return true;
    }
    return false;
}

static Vec2d unframed(const Cloud *cloud, Vec2d place)
{
    return planar_plus(cloud->origin, planar_scaled(place, cloud->unit));
}

bool find_point_lines(Workspaces spaces, Points scene, const LineQuery *query, Detections *lines)
{
    double least = fmin(fmax(query->min_score, LEAST_LINE_SCORE), DEFAULT_LINE_SCORE);
    CurveSearch search = {spaces, least, .detections = lines};
    if (!find_bands(&search, scene, query->tolerance, false))
        return false;
    const Cloud *cloud = &search.cloud;
    Line *items = lines->items = ALLOCATE(spaces.host, Line, search.accepted.count);
    for (uint32_t i = 0; monitor_running(cloud->monitor) && i < search.accepted.count; i++) {
        Band band = *band_at(&search.accepted, i);
        const Strip *strip = &band.strip;
        if (is_circular(&strip->curve) || is_scrap(&search, strip))
            continue;
        double score = band_finish(&search.fitter, &band);
        Axis axis = {unframed(cloud, strip->curve.axis.centre), strip->curve.axis.direction};
        items[lines->count++] =
            line_along(&axis, strip->from * cloud->unit, strip->to * cloud->unit, score);
    }
    rank_lines(lines, query);
    return monitor_running(cloud->monitor);
}

bool find_point_circles(Workspaces spaces, Points scene, const CircleQuery *query,
                        Detections *circles)
{
    CurveSearch search = {spaces, DEFAULT_LINE_SCORE, .detections = circles};
    if (!find_bands(&search, scene, query->tolerance, true))
        return false;
    const Cloud *cloud = &search.cloud;
    Circle *items = circles->items = ALLOCATE(spaces.host, Circle, search.accepted.count);
    for (uint32_t i = 0; monitor_running(cloud->monitor) && i < search.accepted.count; i++) {
        Band band = *band_at(&search.accepted, i);
        if (!is_circular(&band.strip.curve))
            continue;
        double score = band_finish(&search.fitter, &band);
        Vec2d centre = unframed(cloud, band.strip.curve.axis.centre);
        double radius = band.strip.curve.radius * cloud->unit;
        double slack = band.strip.width * cloud->unit;
        if (score >= LEAST_CIRCLE_SHARE && radius + slack >= query->min_radius &&
            (query->max_radius == 0 || radius - slack <= query->max_radius))
            items[circles->count++] = (Circle){centre.x, centre.y, radius, score};
    }
    rank_circles(circles, query);
    return monitor_running(cloud->monitor);
}
