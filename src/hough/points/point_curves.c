/*
 * Lines and circles among points, such that each point explains one of them. Both kinds are always
 * sought, or a circle's points would make lines and a polygon's a circle.
 *
 * In each round the device proposes seeds among the marks that no band claims, and the host fits a
 * band to each (band.c). The meaningful bands are the round's candidates. Each in turn is fitted
 * again, and if it is still meaningful it is accepted and claims its marks. Then every accepted
 * band is fitted given all the others, which settles who has the marks at corners and crossings.
 * The search ends with a round that explains no more marks.
 *
 * Evidence would be a poor order for the candidates, because blends hold the most marks: one wide
 * band over two close lines, or a circle through a hexagon. The order is that of the greedy set
 * cover instead, by the cost of describing each mark. That is the logarithm of the area it has,
 * and a share of the cost of the curve itself. That would favour a curve's luckiest pieces, so
 * those are dropped first.
 */
#include "hough/line_fit.h"
#include "hough/points/seeds.h"

#define LEAST_LINE_SCORE 0.3 /* below it, nearly any few points are a line */
#define BLEND_WIDTHS 2.7 /* times its parts' width: two curves 5 deviations apart give so much */
#define LUCKY_SHARE 0.2  /* of a curve's marks, at most, are by luck in a far narrower row */

/* A quarter of a circle, as in a picture. With less, a piece of any curve is one. */
#define LEAST_CIRCLE_SHARE (PASSING_SHARE * DEFAULT_CURVE_SCORE / 2)

typedef LIST(Band) Bands;

/* What a round's fits have shown of a mark. */
typedef struct MarkNote {
    float tried[2];  /* the least width of a fit that has covered it, for lines and for circles */
    float narrowest; /* the least width of a strong candidate that has it, which seeds must beat */
    uint32_t owner;  /* 1 + the number of the last band that was kept and has it, or 0 */
} MarkNote;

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
    double explained; /* the most marks that any round has left in bands */
} CurveSearch;

/* Lists in the fitter's room all the marks in a strip. */
static uint32_t gather(const CurveSearch *search, Strip strip)
{
    return cloud_gather(&search->cloud, &strip, 1, UINT32_MAX, search->fitter.near);
}

static bool holds(const CurveSearch *search, Band *band)
{
    search->detections->candidates++;
    return band_fit(&search->fitter, band) &&
           (is_circular(&band->strip.curve) ? band->evidence >= band->needed
                                            : band_confidence(band) >= search->least_confidence);
}

/* It drifts, and not as an imperfect curve does. */
static bool is_doubtful(const Band *band)
{
    return band->drift > 2 * band->smooth;
}

/* It is one curve that is slightly out of shape, however well its pieces fit. */
static bool is_imperfect(const Band *band)
{
    return band->smooth > SLIGHT_SHARE && !is_doubtful(band) && !is_short_arc(&band->strip);
}

/* Unless it is much narrower, a seed would only repeat an earlier fit, or lose to a candidate. */
static bool is_repeat(const CurveSearch *search, const Seed *seed)
{
    uint32_t tried = 0;
    for (uint32_t i = 0; i < seed->anchor_count; i++) {
        const MarkNote *note = &search->notes[seed->anchors[i]];
        if (4 * seed->strip.width > note->narrowest)
            return true;
        tried += 2 * seed->strip.width > note->tried[is_circular(&seed->strip.curve)];
    }
    return tried > 0 && tried == seed->anchor_count;
}

/* Fits a band from a strip, notes what that shows of its marks, and keeps it if it holds. */
static bool try_strip(CurveSearch *search, Strip seed, Band *fitted)
{
    Band band = {.strip = seed};
    bool is_candidate = holds(search, &band);
    *fitted = band;
    bool is_strong = is_candidate && band.evidence > 2 * band.needed;
    bool is_whole = is_imperfect(&band) && is_circular(&band.strip.curve) &&
                    length_of(&band.strip) > 5 * band.strip.curve.radius;
    float tried = (float)fmax(seed.width, is_candidate ? band.strip.width / 2 : 0);
    uint32_t count = gather(search, is_candidate ? band.strip : seed);
    for (uint32_t i = 0; i < count; i++) {
        MarkNote *note = &search->notes[search->fitter.near[i].mark];
        float *own = &note->tried[is_circular(&seed.curve)];
        *own = LESSER(*own, tried);
        if (is_strong && (band.drift == 0 || is_whole))
            note->narrowest = is_whole ? 0 : LESSER(note->narrowest, (float)band.strip.width);
    }
    return is_running(search->spaces.host) &&
           (!is_candidate || APPEND(search->spaces.host, search->candidates, band));
}

/* A flat band may be a blend of close curves. Of three, the outer ones have 3/2 of its variance. */
static bool try_with_sides(CurveSearch *search, Strip seed, Band *band)
{
    if (!try_strip(search, seed, band))
        return false;
    for (int sign = -1; sign <= 1 && band->is_flat && band->evidence > band->needed; sign += 2) {
        double out = sign * sqrt(3.0 / 2) * band->strip.width / DEVIATIONS;
        Strip side = strip_resized(&band->strip, fabs(out) / DEVIATIONS, 0);
        if (is_circular(&side.curve))
            side.curve.radius += out;
        else
            side.curve.axis.centre = planar_plus(side.curve.axis.centre,
                                                 planar_scaled(axis_normal(&side.curve.axis), out));
        if (!try_strip(search, side, &(Band){.count = 0}))
            return false;
    }
    return true;
}

/* A candidate may have settled on a piece of its curve, so a larger one is tried as well. */
static bool try_seed(CurveSearch *search, Strip seed)
{
    Band piece;
    if (!try_with_sides(search, seed, &piece))
        return false;
    Strip whole = strip_resized(&piece.strip, 0, length_of(&piece.strip));
    whole.width = fmax(DEVIATIONS * slight_drift(&whole), 2 * piece.strip.width);
    return 2 * piece.evidence <= piece.needed || try_with_sides(search, whole, &piece);
}

/* Each number that fixes the curve costs the logarithm of its length over its scatter. */
static double cost_per_mark(const Band *band)
{
    const Strip *strip = &band->strip;
    return log(strip->width * length_of(strip) / band->count) +
           log(DEVIATIONS * length_of(strip) / strip->width) * freedoms_of(&strip->curve) /
               band->count;
}

static int cheapest_first(const void *left, const void *right)
{
    return COMPARE(cost_per_mark(left), cost_per_mark(right));
}

static int narrowest_first(const void *left, const void *right)
{
    return COMPARE(((const Band *)left)->strip.width, ((const Band *)right)->strip.width);
}

static int largest_first(const void *left, const void *right)
{
    return COMPARE(((const Band *)right)->count, ((const Band *)left)->count);
}

/* Four places stand for a strip, since three fix a circle and its two ends may be one. */
static Vec2d place_at_third(const Strip *strip, int third)
{
    return place_on(&strip->curve, strip->from + (strip->to - strip->from) * third / 3);
}

static bool lies_along(const Strip *strip, const Strip *other)
{
    for (int third = 0; third <= 3; third++) {
        if (fabs(offset_from(&other->curve, place_at_third(strip, third))) >
            TAIL_WIDTHS * fmax(strip->width, other->width))
            return false;
    }
    return true;
}

/* A candidate is a piece of a larger one that it lies along, unless that may be a blend. */
static bool is_piece(const Band *piece, const Band *whole)
{
    const Strip *strip = &whole->strip;
    double widths = strip->width / piece->strip.width;
    bool is_alike = is_circular(&piece->strip.curve) == is_circular(&strip->curve);
    bool is_lucky =
        piece->count < LUCKY_SHARE * whole->count && piece->evidence < 2 * piece->needed;
    bool is_weaker = is_alike && widths < BLEND_WIDTHS && piece->evidence < whole->evidence;
    /* A side has half of the marks of an arc around its corner, and a chord has fewer. */
    bool is_no_closer =
        is_circular(&strip->curve) && widths < TAIL_WIDTHS &&
        whole->count > (is_alike ? 1 + LUCKY_SHARE : 2 + LUCKY_SHARE) * piece->count;
    /* A large part of a line that bends would show the bend, so this is a line in its own right. */
    bool is_separate = !is_circular(&strip->curve) && piece->drift == 0 && widths > BLEND_WIDTHS &&
                       piece->count > LUCKY_SHARE * whole->count;
    bool yields = whole->drift == 0
                      ? is_lucky || is_weaker || is_no_closer
                      : (is_imperfect(whole) && !is_separate) ||
                            (is_short_arc(strip) && is_no_closer && widths < 1 + LUCKY_SHARE);
    return yields && lies_along(&piece->strip, strip);
}

/*
 * Arcs cover a curve such as an ellipse, but leave scraps between them. A scrap is a line that runs
 * on from a far stronger arc, and is too short to show whether it bends as the arc does.
 */
static bool is_scrap(const Band *scrap, const Band *whole)
{
    const Strip *line = &scrap->strip;
    const Strip *arc = &whole->strip;
    double length = length_of(line);
    double rise = offset_from(&arc->curve, place_at_third(line, 0)) -
                  offset_from(&arc->curve, place_at_third(line, 3));
    return is_short_arc(arc) && whole->evidence > 2 * scrap->evidence &&
           M_SQRT2 * fabs(rise) < length &&
           length * length / (8 * arc->curve.radius) < 4 * fmax(line->width, arc->width);
}

/* Whether a band is more of an accepted one: beyond a gap, or in the tails of its scatter. */
static bool is_part(const Band *part, const Band *whole)
{
    return lies_along(&part->strip, &whole->strip) || lies_along(&whole->strip, &part->strip);
}

/* The band that this one belongs to, of those that own marks in a strip. */
static Band *find_whole(const CurveSearch *search, const Bands *bands, const Band *band,
                        Strip strip, bool (*belongs)(const Band *, const Band *))
{
    for (uint32_t i = gather(search, strip), last = 0; i-- > 0;) {
        uint32_t owner = search->notes[search->fitter.near[i].mark].owner;
        if (owner != 0 && owner != last && belongs(band, &bands->items[owner - 1]))
            return &bands->items[owner - 1];
        last = owner ? owner : last;
    }
    return NULL;
}

/* Keeps a band as the next of a list that is being thinned, and makes it its marks' owner. */
static void keep_band(const CurveSearch *search, Bands *bands, Band band)
{
    bands->items[bands->count++] = band;
    for (uint32_t i = gather(search, band.strip); i-- > 0;)
        search->notes[search->fitter.near[i].mark].owner = bands->count;
}

static void clear_notes(const CurveSearch *search)
{
    for (uint32_t i = 0; i < search->cloud.marks.count; i++)
        search->notes[i] = (MarkNote){{INFINITY, INFINITY}, INFINITY, 0};
}

static bool drop_pieces(CurveSearch *search)
{
    Bands *bands = &search->candidates;
    uint32_t count = bands->count;
    if (!SORT(search->spaces.host, *bands, largest_first))
        return false;
    bands->count = 0;
    for (uint32_t i = 0; i < count && is_running(search->spaces.host); i++) {
        const Band *band = &bands->items[i];
        if (!find_whole(search, bands, band, band->strip, is_piece))
            keep_band(search, bands, *band);
    }
    return SORT(search->spaces.host, *bands, cheapest_first);
}

/*
 * A blend hides its parts from the seeds. So a band gives its marks back and stands as a candidate
 * again if it is doubtful, or far wider than that of the median mark. A short arc does so if
 * it is any wider, since it may run around a corner.
 */
static bool reopen_blends(CurveSearch *search)
{
    Bands *bands = &search->accepted;
    if (!SORT(search->spaces.host, *bands, narrowest_first))
        return false;
    double median = 0;
    double marks = 0;
    for (uint32_t i = 0; i < bands->count && 2 * marks < search->explained; i++) {
        median = bands->items[i].strip.width;
        marks += bands->items[i].count;
    }
    for (uint32_t i = bands->count; i-- > 0 && is_running(search->spaces.host);) {
        Band *band = &bands->items[i];
        if (!is_doubtful(band) &&
            band->strip.width <= (is_short_arc(&band->strip) ? 1 : TAIL_WIDTHS) * median)
            continue;
        band_claim(&search->fitter, band, -1);
        if (!APPEND(search->spaces.host, search->candidates, *band))
            return false;
        *band = bands->items[--bands->count];
    }
    return true;
}

static bool find_candidates(CurveSearch *search, uint32_t round, bool sweeps)
{
    search->candidates.count = 0;
    if ((!sweeps && !reopen_blends(search)) ||
        !seeds_propose(search->spaces, &search->fitter, round, sweeps, &search->seeds,
                       &search->detections->votes))
        return false;
    clear_notes(search);
    FOR_EACH_ITEM (seed, search->seeds)
        if (!is_repeat(search, seed) && !try_seed(search, seed->strip))
            return false;
    return drop_pieces(search);
}

/* Fits each accepted band given the others, the dearest first, and drops it unless it holds. */
static bool settle_bands(CurveSearch *search)
{
    Bands *bands = &search->accepted;
    if (!SORT(search->spaces.host, *bands, cheapest_first))
        return false;
    for (uint32_t i = bands->count; i-- > 0 && is_running(search->spaces.host);) {
        Band *band = &bands->items[i];
        band_claim(&search->fitter, band, -1);
        if (holds(search, band))
            band_claim(&search->fitter, band, 1);
        else
            *band = bands->items[--bands->count];
    }
    return is_running(search->spaces.host);
}

/* One that has lost half of its marks or its evidence no longer deserves its place in the order. */
static bool still_holds(const CurveSearch *search, Band *band)
{
    double evidence = band->evidence;
    double free = 0;
    for (uint32_t i = gather(search, band->strip); i-- > 0;)
        free += search->fitter.claims[search->fitter.near[i].mark].bands == 0;
    return 2 * free >= band->count && holds(search, band) && 2 * band->evidence >= evidence;
}

/* It gains if it explains more marks than any round before. A doubtful band counts for half. */
static bool run_round(CurveSearch *search, uint32_t round, bool sweeps, bool *gains)
{
    Workspace *host = search->spaces.host;
    if (!find_candidates(search, round, sweeps))
        return false;
    FOR_EACH_ITEM (band, search->candidates)
        if (is_running(host) && still_holds(search, band) && APPEND(host, search->accepted, *band))
            band_claim(&search->fitter, band, 1);
    if (!settle_bands(search))
        return false;
    double explained = 0;
    FOR_EACH_ITEM (band, search->accepted)
        explained += is_doubtful(band) ? band->count / 2 : band->count;
    *gains = explained > search->explained + CIRCLE_FREEDOMS;
    search->explained = fmax(search->explained, explained);
    return is_running(search->spaces.host);
}

static void add_part(const Fitter *fitter, Band *whole, const Band *part)
{
    Strip *strip = &whole->strip;
    band_claim(fitter, part, -1);
    /* A much wider part is a halo, whose ends mean nothing. */
    if (part->strip.width > 2 * strip->width ||
        is_circular(&part->strip.curve) != is_circular(&strip->curve))
        return;
    band_claim(fitter, whole, -1);
    for (int third = 0; third <= 3; third++)
        strip_extend(strip, position_on(&strip->curve, place_at_third(&part->strip, third)));
    whole->count += part->count;
    strip->width *= 2;
    band_polish(fitter, whole);
    band_claim(fitter, whole, 1);
}

/* Leaves one band for each curve. */
static bool merge_parts(CurveSearch *search)
{
    Bands *bands = &search->accepted;
    uint32_t count = bands->count;
    if (!SORT(search->spaces.host, *bands, largest_first))
        return false;
    clear_notes(search);
    bands->count = 0;
    for (uint32_t i = 0; i < count && is_running(search->spaces.host); i++) {
        Band band = bands->items[i];
        Strip endless = {band.strip.curve, TAIL_WIDTHS * band.strip.width, -FLT_MAX, FLT_MAX};
        Band *whole = find_whole(search, bands, &band, endless, is_part);
        if (whole) {
            add_part(&search->fitter, whole, &band);
            continue;
        }
        band_claim(&search->fitter, &band, -1);
        band_polish(&search->fitter, &band);
        band_claim(&search->fitter, &band, 1);
        keep_band(search, bands, band);
    }
    return is_running(search->spaces.host);
}

static bool find_bands(CurveSearch *search, Points scene, double tolerance, bool wants_lines)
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
        ALLOCATE_ZEROED(host, Claim, count),
        ALLOCATE(host, NearMark, (size_t)count + LARGE_SAMPLE)};
    if (!search->notes || !search->fitter.claims || !search->fitter.near)
        return false;
    /* The accumulator has its turn when the trials find no more. */
    bool gains = true;
    for (uint32_t round = 0; gains; round++)
        if (!run_round(search, round, false, &gains) ||
            (!gains && wants_lines && !run_round(search, round, true, &gains)))
            return false;
    return merge_parts(search);
}

static Vec2d unframed(const Cloud *cloud, Vec2d place)
{
    return planar_plus(cloud->origin, planar_scaled(place, cloud->unit));
}

/* The mark at a corner is on two lines, and may have gone to the other. */
static Line line_of_band(const CurveSearch *search, const Band *band)
{
    const Cloud *cloud = &search->cloud;
    Strip strip = band->strip;
    uint32_t count =
        gather(search, strip_resized(&strip, strip.width, 2 * length_of(&strip) / band->count));
    for (uint32_t i = 0; i < count; i++)
        strip_extend(&strip, search->fitter.near[i].position);
    Axis axis = {unframed(cloud, strip.curve.axis.centre), strip.curve.axis.direction};
    return line_along(&axis, strip.from * cloud->unit, strip.to * cloud->unit,
                      band_confidence(band));
}

bool find_point_lines(Workspaces spaces, Points scene, const LineQuery *query, Detections *lines)
{
    double least = CLAMP(query->min_score, LEAST_LINE_SCORE, DEFAULT_CURVE_SCORE);
    CurveSearch search = {spaces, least, .detections = lines};
    if (!find_bands(&search, scene, query->tolerance, true))
        return false;
    Line *items = lines->items = ALLOCATE(spaces.host, Line, search.accepted.count);
    FOR_EACH_ITEM (band, search.accepted) {
        if (!is_running(spaces.host))
            return false;
        Strip around =
            strip_resized(&band->strip, length_of(&band->strip), 2 * length_of(&band->strip));
        if (!is_circular(&band->strip.curve) &&
            !find_whole(&search, &search.accepted, band, around, is_scrap))
            items[lines->count++] = line_of_band(&search, band);
    }
    rank_rows(lines, LINE_COLUMNS, query->min_score, query->max_matches);
    return is_running(spaces.host);
}

bool find_point_circles(Workspaces spaces, Points scene, const CircleQuery *query,
                        Detections *circles)
{
    CurveSearch search = {spaces, DEFAULT_CURVE_SCORE, .detections = circles};
    if (!find_bands(&search, scene, query->tolerance, false))
        return false;
    const Cloud *cloud = &search.cloud;
    Circle *items = circles->items = ALLOCATE(spaces.host, Circle, search.accepted.count);
    FOR_EACH_ITEM (band, search.accepted) {
        if (!is_running(spaces.host) || !is_circular(&band->strip.curve))
            continue;
        double score = band_share_of_circle(&search.fitter, band);
        Vec2d centre = unframed(cloud, band->strip.curve.axis.centre);
        double radius = band->strip.curve.radius * cloud->unit;
        double slack = band->strip.width * cloud->unit;
        if (score >= LEAST_CIRCLE_SHARE && radius + slack >= query->min_radius &&
            (query->max_radius == 0 || radius - slack <= query->max_radius))
            items[circles->count++] = (Circle){centre.x, centre.y, radius, score};
    }
    rank_rows(circles, CIRCLE_COLUMNS, query->min_score, query->max_matches);
    return is_running(spaces.host);
}
