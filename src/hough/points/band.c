/*
 * A band is a line or a circle whose marks come at an even rate between two ends, with normal
 * scatter. They are mixed with an even background, and with the marks of the chosen bands.
 * Fitting is by expectation and maximization: each mark is weighed by the band's share of the
 * density where it is, and the ends, the curve and the scatter are fitted to those weights. On a
 * real curve that settles. On noise it fades, and on a clump or the chord of a circle the band
 * swells until it is too stubby to be a curve.
 *
 * The a-contrario test is local, after Lezama, Morel, Randall and Grompone von Gioi ("A contrario
 * 2D point alignment detection", 2015). By chance, the marks of a wider window around the band
 * would be spread evenly across it, so the number in the band is binomial. Marks that another band
 * explains are no evidence, unless the band has a part of its case without them.
 */
#include "hough/points/band.h"

#include "hough/equations.h"

/* A band is at most so much denser than the background, so that a few strays cannot widen it. */
#define MOST_ODDS 50

#define CORE_WIDTHS 0.6                     /* in which a faint band is most significant */
#define EDGE_WIDTHS ((CORE_WIDTHS + 1) / 2) /* midway from there to its width */
#define MOST_LOBES 4     /* of an imperfect circle. A polygon that is as round has 7 or more. */
#define GAP_SPACINGS 4.0 /* a longer gap is a hole, since only 2% of random gaps are as long */
#define CROWDING 8       /* marks this many times closer than their mean spacing are at one place */
#define MOST_WINDOW 256  /* widths, so that three points in a row, however exact, are no line */
#define VARIANTS 16      /* about as many widths and windows are tried for each set of anchors */

/* Every `stride`-th mark near a band. Those within its tails come first, in order along it. */
typedef struct Sample {
    NearMark *marks;
    uint32_t count;
    uint32_t inner;
    uint32_t stride;
} Sample;

static int compare_positions(const void *left, const void *right)
{
    const NearMark *a = left;
    const NearMark *b = right;
    return COMPARE_OR(a->position, b->position, COMPARE(a->mark, b->mark));
}

/* Of a band's own marks, at an offset from its curve. */
static double density_at(const Band *band, double offset)
{
    double scale = DEVIATIONS / band->strip.width;
    return band->count / length_of(&band->strip) * scale / sqrt(RADIANS_PER_TURN) *
           exp(-offset * offset * scale * scale / 2);
}

static bool is_between_ends(const Strip *strip, const NearMark *mark)
{
    return mark->position >= strip->from && mark->position <= strip->to;
}

/* It takes every `stride`-th mark, or fewer if that would be more than `most`. */
static Sample take_sample(const Fitter *fitter, const Strip *strip, Strip around, uint32_t stride,
                          uint32_t most)
{
    NearMark *near = fitter->near;
    uint32_t count;
    while ((count = cloud_gather(fitter->cloud, &around, stride, most, near)) > most)
        stride *= 2;
    Sample sample = {near, count, 0, stride};
    Band all = {*strip, .count = 0};
    for (uint32_t i = 0; i < count; i++)
        if (fabs(near[i].offset) <= TAIL_WIDTHS * strip->width) {
            NearMark inner = near[i];
            near[i] = near[sample.inner];
            near[sample.inner++] = inner;
            all.count += stride * is_between_ends(strip, &inner);
        }
    /* A mark is taken if other bands are half as dense there as this one is, or is at its edge. */
    for (uint32_t i = 0; i < count; i++) {
        double claimed = fitter->claims[near[i].mark].density;
        double offset = LESSER(fabs(near[i].offset), EDGE_WIDTHS * strip->width);
        near[i].is_taken = claimed > 0 && 2 * claimed > density_at(&all, offset);
    }
    if (most <= LARGE_SAMPLE)
        merge_sort(near, near + count, sample.inner, sizeof *near, compare_positions);
    return sample;
}

/*
 * Counts the free marks in a strip, and on each side as far as `reach`. The sides are measured
 * short of the ends, where a wall that turns a corner would fill them.
 */
static double count_free(const Sample *sample, const Strip *strip, double reach, double sides[2])
{
    double span = strip->to - strip->from;
    Strip middle = strip_resized(strip, reach, -fmin(2 * strip->width, span / LENGTH_PER_WIDTH));
    double inside = sides[0] = sides[1] = 0;
    for (const NearMark *mark = sample->marks; mark < sample->marks + sample->count; mark++)
        if (!mark->is_taken && fabs(mark->offset) <= strip->width)
            inside += is_between_ends(strip, mark);
        else if (!mark->is_taken && fabs(mark->offset) <= reach && is_between_ends(&middle, mark))
            sides[mark->offset > 0] += span / (middle.to - middle.from);
    return inside;
}

/* By how much two counts differ, beyond the error of counting. */
static double imbalance_of(const double sides[2])
{
    return fmax(fabs(sides[0] - sides[1]) - sqrt(sides[0] + sides[1]), 0);
}

/* How many times denser the band is at a mark than all else, up to `most` on its curve. */
static double odds_of(const Fitter *fitter, const Band *band, const NearMark *mark, double most)
{
    double background = fmax(band->background, density_at(band, 0) / most);
    return density_at(band, mark->offset) / (background + fitter->claims[mark->mark].density);
}

/*
 * Narrows a sample to the run of marks that makes the band likeliest, by Kadane's algorithm. Each
 * mark gains the logarithm of the densities' ratio, and each mean spacing of length loses 1.
 */
static void choose_run(const Fitter *fitter, Stage stage, Band *band, Sample *sample)
{
    double most_odds = stage == LAST_FIT ? INFINITY : MOST_ODDS;
    /* Marks thin out along a scanned curve, so a fit at its dense end must expect fewer beyond. */
    double thinning = stage == FULL_FIT ? 1.0 / 2 : 1;
    double rate = band->count / sample->stride / length_of(&band->strip) * thinning;
    double best = 0;
    double sum = 0;
    Sample all = *sample;
    for (uint32_t i = 0, first = 0; i < all.inner; i++) {
        sum -= i > 0 ? rate * (all.marks[i].position - all.marks[i - 1].position) : 0;
        if (sum <= 0) {
            sum = 0;
            first = i;
        }
        sum += log(1 + odds_of(fitter, band, &all.marks[i], most_odds) * thinning);
        if (sum > best) {
            best = sum;
            band->gain = sum * all.stride;
            *sample = (Sample){all.marks + first, i + 1 - first, i + 1 - first, all.stride};
        }
    }
}

/*
 * Fits y = a + b x + c (x^2 + y^2), in a frame that touches the curve in the middle of the run.
 * That is linear, is a circle however flat or whole, and is a line if c is held at 0.
 */
static bool fit_curve(const Fitter *fitter, const Band *band, const Sample *run, Curve *curve)
{
    double unit = length_of(&band->strip);
    Axis frame =
        tangent_of(curve, (run->marks[0].position + run->marks[run->inner - 1].position) / 2);
    Equations rows = {{0}};
    for (NearMark *near = run->marks; near < run->marks + run->inner; near++) {
        Vec2d at = fitter->cloud->marks.items[near->mark].at;
        double x = along_axis(&frame, at) / unit;
        double y = -across_axis(&frame, at) / unit;
        double odds = odds_of(fitter, band, near, MOST_ODDS);
        near->weight = (float)(odds / (1 + odds));
        double square = is_circular(curve) ? x * x + y * y : 0;
        double bend = is_circular(curve) ? square * unit / (2 * curve->radius) : 0;

        equations_add(rows, (double[]){1, x, square, 0, y - bend}, near->weight);
    }
    equations_eliminate(rows, FLT_EPSILON * FLT_EPSILON);
    double terms[UNKNOWNS] = {0};
    for (int i = CIRCLE_FREEDOMS - 1; i >= 0; i--)
        terms[i] = equations_solve(rows, i, terms);
    double a = terms[0] * unit;
    double b = terms[1];
    if (!is_circular(curve)) {
        curve->axis = (Axis){planar_plus(frame.centre, planar_times(planar(0, a), frame.direction)),
                             planar_unit(planar_times(planar(1, b), frame.direction))};
        return isfinite(b);
    }
    double half = 1 / (2 * terms[2] / unit + 1 / curve->radius);
    Vec2d centre = planar_times(planar(-b * half, half), frame.direction);
    *curve = (Curve){{planar_plus(frame.centre, centre), planar_unit(planar_scaled(centre, -1))},
                     sqrt(planar_dot(centre, centre) - 2 * a * half)};
    return curve->radius > 0 && curve->radius < unit / SLIGHT_FOR_LINE;
}

/* Fits the curve, the ends and the width to a run, whose marks are then measured from them. */
static bool fit_strip(const Fitter *fitter, const Sample *run, Band *band)
{
    Strip strip = {band->strip.curve, 0, INFINITY, -INFINITY};
    if (run->inner <= freedoms_of(&strip.curve) || !fit_curve(fitter, band, run, &strip.curve))
        return false;
    double squares = 0;
    double weights = 0;
    for (NearMark *near = run->marks; near < run->marks + run->inner; near++) {
        Vec2d at = fitter->cloud->marks.items[near->mark].at;
        near->offset = offset_from(&strip.curve, at);
        near->position = position_on(&strip.curve, at);
        strip_extend(&strip, near->position);
        squares += near->weight * near->offset * near->offset;
        weights += near->weight;
    }
    /* A few marks understate their scatter, so their band is wider, as Student's t is. A row of a
     * lattice has no scatter, but stands for all that lies within a step. */
    double free = weights - freedoms_of(&strip.curve);
    double width = DEVIATIONS * sqrt(squares / free) * (1 + 1 / free);
    strip.width = fitter->tolerance > 0
                      ? fmax(band->strip.width / 2, fitter->tolerance)
                      : fmax(width, fitter->cloud->rounding + fitter->cloud->resolution);
    if (!(free > 0 && strip.to > strip.from))
        return false;
    band->strip = strip;
    band->count = weights * run->stride;
    return true;
}

static bool fit_once(const Fitter *fitter, Stage stage, Band *band, Sample *run)
{
    const Strip *strip = &band->strip;
    Strip around = strip_resized(strip, FLANK_WIDTHS * strip->width, length_of(strip));
    *run = take_sample(fitter, strip, around, GREATER(run->stride / 2, 1), LARGE_SAMPLE);
    /* The emptier flank is the background, since another curve may run in the other. */
    double sides[2];
    double inside = count_free(run, strip, around.width, sides);
    double by_chance = (sides[0] + sides[1] - imbalance_of(sides) + 1) / (FLANK_WIDTHS - 1);
    if (inside < by_chance + 2 * sqrt(by_chance) + freedoms_of(&strip->curve) - 1)
        return false;
    band->count = (inside - by_chance) * run->stride;
    band->background = by_chance * run->stride / (2 * strip->width * length_of(strip));
    choose_run(fitter, stage, band, run);
    return fit_strip(fitter, run, band);
}

static bool is_slender(const Strip *strip, double length)
{
    return length >= LENGTH_PER_WIDTH * strip->width &&
           !(is_circular(&strip->curve) && strip->curve.radius < 2 * strip->width);
}

/*
 * Fits until the width and the length change by less than a sample's error. A length can double in
 * each fit, so only a band that wavers needs more of them than a float has bits. It is judged once
 * it has had two fits to grow in.
 */
static bool converge(const Fitter *fitter, Stage stage, Band *band, Sample *run)
{
    const Strip *strip = &band->strip;
    for (int fits = 1; is_running(fitter->cloud->host); fits++) {
        Strip before = *strip;
        if (!fit_once(fitter, stage, band, run) ||
            (fits > 1 && !is_slender(strip, 2 * length_of(strip))))
            return false;
        double change = fmax(fabs(strip->width / before.width - 1),
                             fabs(length_of(strip) / length_of(&before) - 1));
        if (fits >= (stage == ROUGH_FIT ? MAX_FITS / 2 : FLT_MANT_DIG) ||
            change < 1 / (2 * sqrt(SAMPLE_SIZE)))
            return true;
    }
    return false;
}

/* The length of a run's holes. Another band's marks fill them too. */
static double holes_in(const Sample *run, double spacing, double least)
{
    double holes = 0;
    for (uint32_t i = 1; i < run->inner; i++) {
        double gap = run->marks[i].position - run->marks[i - 1].position;
        holes += gap > fmax(GAP_SPACINGS * spacing, least) ? gap - spacing : 0;
    }
    return holes;
}

/*
 * Von Neumann's ratio of steps to offsets shows any drift. A smooth one shows in fewer marks, by
 * the first few harmonics of the band's length.
 */
static void measure_drift(const Cloud *cloud, const Sample *run, Band *band)
{
    double squares = 0;
    double steps = 0;
    Vec2d harmonics[MOST_LOBES] = {0};
    for (uint32_t i = 0; i < run->inner; i++) {
        const NearMark *near = &run->marks[i];
        squares += near->offset * near->offset;
        steps += pow(near->offset - run->marks[i ? i - 1 : 1].offset, 2);
        Vec2d turn = widened(direction_of((float)(near->position / length_of(&band->strip))));
        Vec2d wave = planar(near->offset, 0);
        for (int k = 0; k < MOST_LOBES; k++)
            harmonics[k] = planar_plus(harmonics[k], wave = planar_times(wave, turn));
    }
    band->drift = band->smooth = 0;
    /* Rounding makes a staircase of an exact curve, with up to this much scatter. */
    if (sqrt(8 * squares / run->inner) < cloud->rounding + cloud->resolution)
        return;
    /* Harmonics overlap where marks are uneven, so their sizes would overstate what they explain.
     */
    double rest = 0;
    for (const NearMark *near = run->marks; near < run->marks + run->inner; near++) {
        Vec2d turn = widened(direction_of((float)(near->position / length_of(&band->strip))));
        Vec2d wave = planar(2.0 / run->inner, 0);
        double miss = near->offset;
        for (int k = 0; k < MOST_LOBES; k++)
            miss -= planar_dot(harmonics[k], wave = planar_times(wave, turn));
        rest += miss * miss;
    }
    double free = run->inner - freedoms_of(&band->strip.curve) - 1;
    double smooth = 1 - fmax(rest / squares, 1.0 / run->inner);
    double log_tail = fmax(free - 2 * MOST_LOBES, 0) * log(1 - smooth) / 2;
    band->smooth = is_meaningful(significance_of(2 * MOST_LOBES, log_tail)) ? smooth : 0;
    /* A scene has many lines, and one that is lost to a chance drift has nothing in its place. */
    double log_tests = is_circular(&band->strip.curve) ? 0 : log(cloud->marks.count);
    double drift = fmax(1 - steps / squares / 2, 0);
    bool drifts = is_meaningful(significance_of(log_tests, -free * drift * drift / 2));
    band->drift = fmax(drifts ? drift : 0, band->smooth);
}

/* Whether a settled band is only clumps, or is out of shape. It leaves its own marks in the run. */
static bool is_misshapen(const Fitter *fitter, Sample *run, Band *band)
{
    const Strip *strip = &band->strip;
    double length = length_of(strip);
    double covered = length - holes_in(run, length * run->stride / band->count, 0);
    double radius = strip->curve.radius;
    run->inner = 0;
    for (uint32_t i = 0; i < run->count; i++)
        if (!run->marks[i].is_taken && fabs(run->marks[i].offset) <= strip->width)
            run->marks[run->inner++] = run->marks[i];
    if (run->inner <= freedoms_of(&strip->curve) ||
        !is_slender(strip, fitter->tolerance > 0 ? 2 * covered : covered))
        return true;
    /* Some short arc fits any line that is slightly bent, and any two pieces of lines. */
    if (is_short_arc(strip) && (covered < length * M_SQRT1_2 ||
                                length * length / (8 * radius) <
                                    fmax(2 * strip->width, DEVIATIONS * SLIGHT_FOR_LINE * length)))
        return true;
    measure_drift(fitter->cloud, run, band);
    if (strip->width / DEVIATIONS * sqrt(band->drift) <= slight_drift(strip))
        return false;
    band->smooth = 0;
    return fitter->tolerance == 0 && band->drift > SLIGHT_SHARE;
}

/*
 * The evidence of the marks within so many widths, each of which counts as this share of one. It
 * takes the best of the windows, each twice as wide as the last, up to the band's length.
 */
static double evidence_within(const Fitter *fitter, const Band *band, double widths, double share,
                              uint32_t stride, bool counts_taken)
{
    Strip window = strip_resized(&band->strip, widths * band->strip.width, 0);
    Sample sample = take_sample(fitter, &band->strip, window, stride, UINT32_MAX);
    Strip strip = strip_resized(&window, fitter->cloud->resolution, 0);
    for (const NearMark *near = sample.marks; near < sample.marks + sample.count; near++)
        if (counts_taken || !near->is_taken)
            strip.width = fmax(strip.width, fabs(near->offset) + fitter->cloud->resolution);
    /* Rounding moves a mark by up to half a step, so the band counts as that much wider. */
    double width = strip.width + fitter->cloud->rounding / 2;
    double widest = fmin(length_of(&strip) / 2, MOST_WINDOW * width);
    widest = is_circular(&strip.curve) ? fmin(widest, strip.curve.radius) : widest;
    window.width = 0;
    double density = 0;
    double outside = 0;
    double evidence = 0;
    for (double reach = width; reach < widest && outside * stride < FLANK_WIDTHS * band->count;) {
        reach = fmin(2 * reach, widest);
        if (reach > window.width) {
            window.width = fmin(FLANK_WIDTHS * reach, widest);
            sample = take_sample(fitter, &band->strip, window, stride, UINT32_MAX);
            for (uint32_t i = 0; counts_taken && i < sample.count; i++)
                sample.marks[i].is_taken = false;
        }
        /* Where the points end, a window is empty for that reason alone. So the fuller side stands
         * for both, and a narrower window for a wider one, less the error of counting. */
        double sides[2];
        double inside =
            round(share * count_free(&sample, &strip, reach, sides)) - freedoms_of(&strip.curve);
        outside = share * (sides[0] + sides[1] + imbalance_of(sides));
        density = fmax(density, (outside - 2 * sqrt(outside)) / (reach - width));
        outside = round(fmax(outside, density * (reach - width)));
        evidence = fmax(evidence, -log_binomial_tail(inside + outside, inside, width / reach));
    }
    return evidence;
}

/*
 * How many marks come together, as those of a clump do. It is the
 * variance of their counts in short stretches, over that of independent marks, less its error.
 */
static double clumping_of(const Sample *run, const Strip *strip)
{
    double stretch = fmax(2 * strip->width, length_of(strip) / run->inner / GAP_SPACINGS);
    double squares = 0;
    double last = 0;
    for (uint32_t i = 0, number = 1; i < run->inner; number++) {
        double count = 0;
        for (; i < run->inner && run->marks[i].position < strip->from + number * stretch; i++)
            count++;
        squares += number > 1 ? (count - last) * (count - last) : 0;
        last = count;
    }
    return fmax(squares / (2 * run->inner) - 2 / sqrt(run->inner), 1);
}

/*
 * The logarithm of the number of tests. Once a curve has its first anchor, the others are among the
 * marks around it, so there are few small curves. Each size has a lesser share of the false alarms.
 */
static double log_tests_of(const Fitter *fitter, const Strip *strip, uint32_t stride)
{
    double length = length_of(strip);
    double reach = is_circular(&strip->curve) ? fmin(length, strip->curve.radius) : length;
    Sample around =
        take_sample(fitter, strip, strip_resized(strip, reach, length / 2), stride, SAMPLE_SIZE);
    double marks = fitter->cloud->marks.count;
    double rarity = log(fmax(marks / fmax(around.count * around.stride, 1), 1));
    uint32_t anchors = freedoms_of(&strip->curve);
    return log_choose(marks, anchors) - (anchors - 1) * rarity + log(VARIANTS * (1 + rarity));
}

static void weigh_evidence(const Fitter *fitter, const Sample *run, Band *band)
{
    /* Repeated shots of one place are too few to show as clumps, so marks that crowd count less. */
    double places = 1;
    for (uint32_t i = 1; i < run->inner; i++) {
        double gap = run->marks[i].position - run->marks[i - 1].position;
        places += fmin(CROWDING * fabs(gap) * run->inner / length_of(&band->strip), 1);
    }
    double share = fmin(1 / clumping_of(run, &band->strip), places / run->inner);
    /* Among many outliers, a band's core stands out more than the whole of it. */
    band->evidence = fmax(evidence_within(fitter, band, 1, share, run->stride, false),
                          evidence_within(fitter, band, CORE_WIDTHS, share, run->stride, false));
    band->needed = log_tests_of(fitter, &band->strip, run->stride) + LEAST_SIGNIFICANCE;
    /* A mark at a corner or a crossing is on both curves, but such marks alone make no third. */
    if (band->evidence < band->needed && 3 * band->evidence > band->needed) {
        Band whole = *band;
        band_polish(fitter, &whole);
        band->evidence =
            fmax(band->evidence, evidence_within(fitter, &whole, 1, share, run->stride, true));
    }
    /* The marks that were not sampled count only once the sample has made the case. */
    if (band->evidence > band->needed)
        band->evidence *= run->stride;
    /* Some of a wider curve's marks are in a row by chance, but gain little from their own band. */
    band->evidence = fmin(band->evidence, 2 * band->gain);
}

bool band_fit(const Fitter *fitter, Stage stage, Band *band)
{
    Sample run = {.stride = 1};
    if (!converge(fitter, stage, band, &run))
        return false;
    if (is_misshapen(fitter, &run, band)) {
        /* An arc that is too flat may be a line that no other seed has found. */
        Strip *strip = &band->strip;
        if (length_of(strip) > strip->curve.radius / 2)
            return false;
        double middle = (strip->from + strip->to) / 2;
        Curve tangent = {tangent_of(&strip->curve, middle), 0};
        *strip = (Strip){tangent, strip->width, strip->from - middle, strip->to - middle};
        return band_fit(fitter, stage, band);
    }
    weigh_evidence(fitter, &run, band);
    return true;
}

void band_polish(const Fitter *fitter, Band *band)
{
    /* The mark at a corner is on two curves, and may have gone to the other. */
    Strip reach = strip_resized(&band->strip, TAIL_WIDTHS * band->strip.width,
                                2 * length_of(&band->strip) / band->count);
    Sample all = take_sample(fitter, &band->strip, reach, 1, UINT32_MAX);
    fit_strip(fitter, &all, band);
}

/* Lists a band's marks in the fitter's room. Those at its ends have scatter along it too. */
static uint32_t gather_own(const Fitter *fitter, const Strip *strip)
{
    Strip reach = strip_resized(strip, TAIL_WIDTHS * strip->width, strip->width);
    return cloud_gather(fitter->cloud, &reach, 1, UINT32_MAX, fitter->near);
}

void band_claim(const Fitter *fitter, const Band *band, int sign)
{
    uint32_t count = gather_own(fitter, &band->strip);
    for (const NearMark *near = fitter->near; near < fitter->near + count; near++) {
        /* Real errors have longer tails than normal ones, and no other band should grow by them. */
        double density =
            density_at(band, fmin(fabs(near->offset), EDGE_WIDTHS * band->strip.width));
        Claim *claim = &fitter->claims[near->mark];
        claim->bands += sign;
        claim->names += sign * band->name;
        claim->density = claim->bands > 0 ? fmax(claim->density + sign * density, 0) : 0;
    }
}

double band_worth(const Fitter *fitter, const Band *band, double background)
{
    uint32_t count = gather_own(fitter, &band->strip);
    /*
     * An imperfect line is credited with the scatter that its waves explain. Short arcs follow an
     * imperfect circle closer than its few waves do, so it gets that credit once for each of them.
     */
    double waves = is_imperfect(band) ? -log(1 - band->smooth) / 2 : 0;
    double credit = is_circular(&band->strip.curve) ? MOST_LOBES * waves : waves;
    /* The band's own description is the choice of the marks that fix it. */
    double worth = -log_choose(fitter->cloud->marks.count, freedoms_of(&band->strip.curve));
    for (const NearMark *near = fitter->near; near < fitter->near + count; near++) {
        double odds = density_at(band, near->offset) / background;
        double unclaimed = background / (background + fitter->claims[near->mark].density);
        worth += unclaimed * (log(1 + odds) + odds / (1 + odds) * (credit - 1));
    }
    return worth;
}

double band_share_of_circle(const Fitter *fitter, const Band *band)
{
    double whole = RADIANS_PER_TURN * band->strip.curve.radius;
    /* Its fit may have ended at a gap. But what goes on from a short arc may be an ellipse. */
    double margin = is_short_arc(&band->strip) ? 0 : length_of(&band->strip) / 4;
    Strip reach = strip_resized(&band->strip, TAIL_WIDTHS * band->strip.width, margin);
    Sample all = take_sample(fitter, &band->strip, reach, 1, LARGE_SAMPLE);
    if (all.count == 0)
        return 0;
    /* The last gap leads round to the first mark. Those between scan lines are under a sector. */
    all.marks[all.inner++].position = all.marks[0].position + whole;
    return 1 - holes_in(&all, whole / all.count, whole / SECTORS) / whole;
}
