/*
 * Lines and circles among points, such that each point explains one of them. Both kinds are always
 * sought, or a circle's points would make lines and a polygon's a circle.
 *
 * In each round the device proposes seeds among the marks that no band claims, and the host fits a
 * band to each (band.c). Of those and the earlier ones, it chooses the set that describes the marks
 * most briefly. Then every chosen band is fitted given all the others, which settles who has the
 * marks at corners and crossings, and stays only if it is meaningful. The search ends with a round
 * that explains no more marks.
 *
 * The choice is a local search. Bands come up in the order of the greedy set cover, by the cost of
 * describing each mark, so parts come before their blends: two close lines before one wide band,
 * and a hexagon's sides before a circle. But a curve's luckiest pieces come before the curve too.
 * So each band is weighed both beside the chosen ones that lie along it and instead of them.
 */
#include "hough/line_fit.h"
#include "hough/points/seeds.h"

#define LEAST_LINE_SCORE 0.3 /* below it, nearly any few points are a line */

/* A quarter of a circle, as in a picture. With less, a piece of any curve is one. */
#define LEAST_CIRCLE_SHARE (PASSING_SHARE * DEFAULT_CURVE_SCORE / 2)

/* What a round's fits have shown of a mark. */
typedef struct MarkNote {
    float tried[2];  /* the least width of a fit that has covered it, for lines and for circles */
    float narrowest; /* the least width of a strong candidate that has it, which seeds must beat */
} MarkNote;

typedef struct CurveSearch {
    Workspaces spaces;
    double least_confidence; /* of a line */
    Detections *detections;
    Cloud cloud;
    Fitter fitter;
    MarkNote *notes;
    Seeds seeds;
    LIST(Band) bands; /* One that lost a contest or failed a fit is spent, and has a count of 0. */
    double explained; /* the most marks that any round has left in bands */
} CurveSearch;

/* Lists in the fitter's room all the marks in a strip. */
static uint32_t gather(const CurveSearch *search, Strip strip)
{
    return cloud_gather(&search->cloud, &strip, 1, UINT32_MAX, search->fitter.near);
}

/* A rough fit needs less evidence, since curves that are not yet claimed look like background. */
static bool holds(const CurveSearch *search, Stage stage, Band *band)
{
    search->detections->candidates++;
    double least = is_circular(&band->strip.curve) ? DEFAULT_CURVE_SCORE : search->least_confidence;
    return band_fit(&search->fitter, stage, band) &&
           band_confidence(band) >= (stage == ROUGH_FIT ? LEAST_LINE_SCORE : least);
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
static bool try_strip(CurveSearch *search, Stage stage, Strip seed, Band *band)
{
    *band = (Band){.strip = seed};
    bool is_candidate = holds(search, stage, band);
    bool is_strong = is_candidate && band->evidence > 2 * band->needed;
    /* Seeds in a strong band are mostly its pieces. After the first round, few enough are left. */
    bool is_whole = is_imperfect(band) && is_circular(&band->strip.curve);
    bool shuts_out = is_strong && (is_whole || (band->drift == 0 && search->explained == 0));
    float tried = (float)fmax(seed.width, is_candidate ? band->strip.width / 2 : 0);
    for (uint32_t i = gather(search, is_candidate ? band->strip : seed); i-- > 0;) {
        MarkNote *note = &search->notes[search->fitter.near[i].mark];
        float *own = &note->tried[is_circular(&seed.curve)];
        *own = LESSER(*own, tried);
        if (shuts_out)
            note->narrowest = is_whole ? 0 : LESSER(note->narrowest, (float)band->strip.width);
    }
    return is_running(search->spaces.host) &&
           (!is_candidate || APPEND(search->spaces.host, search->bands, *band));
}

/*
 * A candidate may have stopped at a piece of its curve, so a larger one is tried as well. A circle
 * has no corner to creep round, and an imperfect one takes many fits to close.
 */
static bool try_seed(CurveSearch *search, Strip seed)
{
    Band piece;
    if (!try_strip(search, ROUGH_FIT, seed, &piece))
        return false;
    Strip whole = strip_resized(&piece.strip, 0, length_of(&piece.strip));
    whole.width = fmax(DEVIATIONS * slight_drift(&whole), 2 * piece.strip.width);
    return 2 * piece.evidence <= piece.needed ||
           try_strip(search, is_circular(&whole.curve) ? FULL_FIT : ROUGH_FIT, whole, &piece);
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

static int largest_first(const void *left, const void *right)
{
    return COMPARE(((const Band *)right)->count, ((const Band *)left)->count);
}

/* Four places stand for a strip, since three fix a circle and its two ends may be one. */
static Vec2d place_at_third(const Strip *strip, int third)
{
    return place_on(&strip->curve, strip->from + (strip->to - strip->from) * third / 3);
}

static bool lies_along(const Band *band, const Band *other)
{
    for (int third = 0; third <= 3; third++)
        if (fabs(offset_from(&other->strip.curve, place_at_third(&band->strip, third))) >
            TAIL_WIDTHS * fmax(band->strip.width, other->strip.width))
            return false;
    return true;
}

/* Whether a band is more of another: beyond a gap, or in the tails of its scatter. */
static bool is_part(const Band *part, const Band *whole)
{
    return lies_along(part, whole) || lies_along(whole, part);
}

/*
 * Arcs cover a curve such as an ellipse, but leave scraps between them. A scrap is a line that runs
 * on from a far stronger arc, and is too short to show whether it bends as the arc does.
 */
static bool leaves_scrap(const Band *whole, const Band *scrap)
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

/* Lists the chosen bands that have marks in a strip to themselves, and are so related to a band. */
static Band *find_related(const CurveSearch *search, Strip strip,
                          bool (*is_related)(const Band *, const Band *), const Band *band)
{
    Band *first = NULL;
    for (uint32_t i = gather(search, strip), last = 0; i-- > 0;) {
        const Claim *claim = &search->fitter.claims[search->fitter.near[i].mark];
        if (claim->bands != 1 || claim->names == last)
            continue;
        last = claim->names;
        const Band *listed = first;
        while (listed && listed->name != last)
            listed = listed->next;
        Band *other = &search->bands.items[last - 1];
        if (!listed && is_related(other, band)) {
            other->next = first;
            first = other;
        }
    }
    return first;
}

static void choose(const CurveSearch *search, Band *band)
{
    band->name = band - search->bands.items + 1;
    band_claim(&search->fitter, band, 1);
}

static void release(const CurveSearch *search, Band *band)
{
    band_claim(&search->fitter, band, -1);
    band->name = 0;
}

/* Chooses a band beside its rivals, instead of them, or not at all: whichever is worth most. */
static void contest(const CurveSearch *search, Band *band)
{
    /* A doubtful band is no one curve, so it only stands in for parts that are not yet found. */
    Band *rivals = is_doubtful(band) ? NULL : find_related(search, band->strip, lies_along, band);
    /* The background of a lucky piece is the rest of its curve, so the emptiest serves for all. */
    double background = band->background;
    for (const Band *rival = rivals; rival; rival = rival->next)
        background = fmin(background, rival->background);
    double beside = fmax(band_worth(&search->fitter, band, background), 0);
    double instead = 0;
    for (Band *rival = rivals; rival; rival = rival->next) {
        release(search, rival);
        instead -= band_worth(&search->fitter, rival, background);
    }
    instead += rivals ? band_worth(&search->fitter, band, background) : 0;
    /* A curve that is dense at one end is not two, unless two describe it significantly better. */
    bool replaces = instead > 0 && !is_meaningful(beside - instead);
    for (Band *rival = rivals; rival && !replaces; rival = rival->next)
        choose(search, rival);
    if (fmax(instead, beside) > 0)
        choose(search, band);
    else
        band->count = 0;
}

/* Leaves no band chosen, and sorts those that are not spent. */
static bool start_afresh(CurveSearch *search, int (*compare)(const void *, const void *))
{
    for (uint32_t i = 0; i < search->cloud.marks.count; i++) {
        search->notes[i] = (MarkNote){{INFINITY, INFINITY}, INFINITY};
        search->fitter.claims[i] = (Claim){0};
    }
    uint32_t kept = 0;
    FOR_EACH_ITEM (band, search->bands) {
        band->name = 0;
        if (band->count > 0)
            search->bands.items[kept++] = *band;
    }
    search->bands.count = kept;
    return SORT(search->spaces.host, search->bands, compare);
}

/*
 * Chooses among the bands. Then it fits each chosen one given the others, and drops it unless it
 * holds: first those that were not meaningful alone, and then the rest, the dearest first.
 */
static bool choose_bands(CurveSearch *search)
{
    Workspace *host = search->spaces.host;
    if (!start_afresh(search, cheapest_first))
        return false;
    FOR_EACH_ITEM (band, search->bands)
        if (is_running(host))
            contest(search, band);
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t i = search->bands.count; i-- > 0 && is_running(host);) {
            Band *band = &search->bands.items[i];
            if (!band->name || (band->evidence >= band->needed) != pass)
                continue;
            release(search, band);
            if (holds(search, FULL_FIT, band))
                choose(search, band);
            else
                band->count = 0;
        }
    return is_running(host);
}

/*
 * A blend hides its parts from the seeds. So a band gives its marks back for a round if it is
 * doubtful, or far wider than is usual. A circle does so if it is any wider, since it may run
 * around corners.
 */
static void reopen_blends(const CurveSearch *search)
{
    double marks = 0;
    double logarithms = 0;
    FOR_EACH_ITEM (band, search->bands)
        if (band->name) {
            marks += band->count;
            logarithms += band->count * log(band->strip.width);
        }
    FOR_EACH_ITEM (band, search->bands) {
        double most = exp(logarithms / marks) *
                      (is_circular(&band->strip.curve) ? 1 / RIVAL_SHARE : TAIL_WIDTHS);
        if (band->name && !is_imperfect(band) && (is_doubtful(band) || band->strip.width > most) &&
            is_running(search->spaces.host))
            release(search, band);
    }
}

/* It gains if it explains more marks than any round before. A doubtful band counts for half. */
static bool run_round(CurveSearch *search, uint32_t round, bool sweeps, bool *gains)
{
    if (!sweeps)
        reopen_blends(search);
    if (!seeds_propose(search->spaces, &search->fitter, round, sweeps, &search->seeds,
                       &search->detections->votes))
        return false;
    FOR_EACH_ITEM (seed, search->seeds)
        if (!is_repeat(search, seed) && !try_seed(search, seed->strip))
            return false;
    if (!choose_bands(search))
        return false;
    double explained = 0;
    FOR_EACH_ITEM (band, search->bands)
        explained += !band->name ? 0 : is_doubtful(band) ? band->count / 2 : band->count;
    *gains = explained > search->explained + CIRCLE_FREEDOMS;
    search->explained = fmax(search->explained, explained);
    return true;
}

/* Gives a band its last fit, and the marks of its other parts. */
static void finish_band(const CurveSearch *search, Band *band)
{
    release(search, band);
    Band last = *band;
    if (holds(search, LAST_FIT, &last) && last.drift <= band->drift)
        *band = last;
    Strip *strip = &band->strip;
    Strip endless = {strip->curve, TAIL_WIDTHS * strip->width, -FLT_MAX, FLT_MAX};
    for (Band *part = find_related(search, endless, is_part, band); part; part = part->next) {
        release(search, part);
        /* A much wider part around it is a halo, whose ends mean nothing. */
        double middle = position_on(
            &strip->curve, place_on(&part->strip.curve, (part->strip.from + part->strip.to) / 2));
        if ((part->strip.width > 2 * strip->width && middle > strip->from && middle < strip->to) ||
            is_circular(&part->strip.curve) != is_circular(&strip->curve))
            continue;
        for (int third = 0; third <= 3; third++)
            strip_extend(strip, position_on(&strip->curve, place_at_third(&part->strip, third)));
        band->count += part->count;
        strip->width *= 2;
        band_polish(&search->fitter, band);
    }
    band_polish(&search->fitter, band);
    choose(search, band);
}

/* Leaves one chosen band for each curve. */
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
        ALLOCATE(host, Claim, count), ALLOCATE(host, NearMark, (size_t)count + LARGE_SAMPLE)};
    if (!search->notes || !search->fitter.claims || !search->fitter.near ||
        !start_afresh(search, largest_first))
        return false;
    /* The accumulator has its turn when the trials find no more. */
    bool gains = true;
    for (uint32_t round = 0; gains; round++)
        if (!run_round(search, round, false, &gains) ||
            (!gains && wants_lines && !run_round(search, round, true, &gains)))
            return false;
    /* What has displaced a band may since have failed, so the choice is made once more. */
    if (!choose_bands(search))
        return false;
    FOR_EACH_ITEM (band, search->bands)
        band->count = band->name ? band->count : 0;
    if (!start_afresh(search, largest_first))
        return false;
    FOR_EACH_ITEM (band, search->bands)
        if (is_running(host))
            choose(search, band);
    FOR_EACH_ITEM (band, search->bands)
        if (band->name && is_running(host))
            finish_band(search, band);
    return is_running(host);
}

static Vec2d unframed(const Cloud *cloud, Vec2d place)
{
    return planar_plus(cloud->origin, planar_scaled(place, cloud->unit));
}

bool find_point_lines(Workspaces spaces, Points scene, const LineQuery *query, Detections *lines)
{
    double least = CLAMP(query->min_score, LEAST_LINE_SCORE, DEFAULT_CURVE_SCORE);
    CurveSearch search = {spaces, least, .detections = lines};
    if (!find_bands(&search, scene, query->tolerance, true))
        return false;
    Line *items = lines->items = ALLOCATE(spaces.host, Line, search.bands.count);
    FOR_EACH_ITEM (band, search.bands) {
        const Strip *strip = &band->strip;
        Strip around = strip_resized(strip, length_of(strip), 2 * length_of(strip));
        Axis axis = strip->curve.axis;
        axis.centre = unframed(&search.cloud, axis.centre);
        if (band->name && is_running(spaces.host) && !is_circular(&strip->curve) &&
            !find_related(&search, around, leaves_scrap, band))
            items[lines->count++] =
                line_along(&axis, strip->from * search.cloud.unit, strip->to * search.cloud.unit,
                           band_confidence(band));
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
    Circle *items = circles->items = ALLOCATE(spaces.host, Circle, search.bands.count);
    FOR_EACH_ITEM (band, search.bands) {
        if (!band->name || !is_running(spaces.host) || !is_circular(&band->strip.curve))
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
