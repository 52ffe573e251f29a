/*
 * A band is a strip along a line or a circle. Fitting it repeats three steps: find the run of marks
 * that is likeliest to be a curve's, fit the curve to them by least squares, and set the width to
 * three standard deviations of their offsets. On a real curve that settles. On noise, a clump, or a
 * chord of a circle, the marks fill whatever width they are given, and the band swells until it is
 * too stubby to be a curve.
 *
 * The a-contrario test is local, after Lezama, Morel, Randall and Grompone von Gioi ("A contrario
 * 2D point alignment detection", 2015). By chance, the marks of a wider window around the band
 * would be spread evenly across it, so the number in the band is binomial. Rounding moves a mark by
 * up to half a step of the lattice, so the band counts as that much wider.
 */
#include "hough/points/band.h"

#include <float.h>
#include <stdlib.h>

#include "common/ordering.h"
#include "hough/lines/line_fit.h"
#include "hough/significance.h"

#define FLANK_WIDTHS 8    /* for measuring the background; wider flanks meet more curves */
#define MOST_SAMPLED 4096 /* marks near a band, which fix its width to about 1% */
#define MOST_FITS 24      /* a length can triple in each, so only a band that wavers needs more */
#define SETTLED 0.03      /* a change of width or length that is within the error of measuring it */
#define LENGTH_PER_WIDTH                                                                           \
    9                    /* at least, and half of it for a radius. Anything stubbier is a clump. */
#define GAP_SPACINGS 4.0 /* a longer gap is a hole, since only 2% of random gaps are as long */
#define LEAST_HOLE                                                                                 \
    (1.0 / 64)          /* of a circle. Dense points leave smaller ones between scan lines.        \
                         */
#define CROWDING 8      /* marks this many times closer than their mean spacing are at one place */
#define MOST_WINDOW 256 /* widths, so that three points in a row, however exact, are no line */
#define VARIANTS 16     /* about as many widths and windows are tried for each set of anchors */
#define MORE_MARKS 1.2  /* two fits whose counts differ by less are of the same marks */

/* The marks near a band. Those within its width, its inliers, come first. */
typedef struct Sample {
    NearMark *marks;
    uint32_t count;
    uint32_t inliers;
    uint32_t stride;
} Sample;

static int compare_positions(const void *left, const void *right)
{
    const NearMark *a = left;
    const NearMark *b = right;
    return COMPARE_OR(a->position, b->position, COMPARE(a->mark, b->mark));
}

static double length_of(const Strip *strip)
{
    double length = strip->to - strip->from;
    return is_circular(&strip->curve) ? fmin(length, RADIANS_PER_TURN * strip->curve.radius)
                                      : length;
}

/* How far an arc bows from its chord. */
static double sagitta_of(const Strip *arc)
{
    return arc->curve.radius * (1 - cos(length_of(arc) / arc->curve.radius / 2));
}

/* Takes every `stride`-th mark of a strip, or fewer if that would be more than `most`. */
static Sample take_sample(const Fitter *fitter, const Band *band, Strip strip, uint32_t stride,
                          uint32_t most)
{
    NearMark *near = fitter->near;
    uint32_t count;
    while ((count = cloud_gather(fitter->cloud, &strip, stride, most, near)) > most)
        stride *= 2;
    Sample sample = {near, count, 0, stride};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t owner = fitter->owners[near[i].mark];
        near[i].is_taken = owner != NO_OWNER && owner != band->owner;
        if (fabs(near[i].offset) <= band->strip.width) {
            NearMark inlier = near[i];
            near[i] = near[sample.inliers];
            near[sample.inliers++] = inlier;
        }
    }
    return sample;
}

static bool is_free_along(const Strip *strip, const NearMark *mark)
{
    return !mark->is_taken && mark->position >= strip->from && mark->position <= strip->to;
}

/* Counts the free marks on each side of a band that are outside it, but within `reach`. */
static void count_flanks(const Sample *sample, const Strip *strip, double reach, double sides[2])
{
    sides[0] = sides[1] = 0;
    for (uint32_t i = sample->inliers; i < sample->count; i++) {
        const NearMark *mark = &sample->marks[i];
        sides[mark->offset > 0] += fabs(mark->offset) <= reach && is_free_along(strip, mark);
    }
}

/* A run is marks in a band that no other band has taken. */
static Sample run_of(NearMark *marks, uint32_t count, uint32_t stride)
{
    Sample run = {marks, .stride = stride};
    for (uint32_t i = 0; i < count; i++)
        if (!marks[i].is_taken)
            marks[run.inliers++] = marks[i];
    return run;
}

static double gap_before(const Sample *sample, uint32_t i)
{
    return i > 0 ? sample->marks[i].position - sample->marks[i - 1].position : INFINITY;
}

/* How much of a new place a mark is. Marks that crowd together, as in a clump, count less. */
static double novelty_of(const Sample *sample, uint32_t i, double spacing)
{
    return fmin(CROWDING * gap_before(sample, i) / spacing, 1);
}

/*
 * Finds, by Kadane's algorithm, the run of inliers that is likeliest to come at the band's rate
 * and not the background's: each mark gains the logarithm of the two rates' ratio, and each mean
 * spacing of length loses 1. `background` is how many marks chance puts in the present strip.
 * Another band's marks gain nothing, but they half excuse the hole that it made where it crossed.
 */
static Sample choose_run(const Sample *sample, const Strip *strip, double background)
{
    double count = 0;
    for (uint32_t i = 0; i < sample->inliers; i++)
        count += is_free_along(strip, &sample->marks[i]);
    double spacing = length_of(strip) / count;
    double gain = fmin(log(1 + count / background), GAP_SPACINGS);
    double best = 0;
    double sum = 0;
    uint32_t begin = 0;
    uint32_t end = 0;
    for (uint32_t i = 0, first = 0; i < sample->inliers && count > 0; i++) {
        bool is_taken = sample->marks[i].is_taken;
        sum -= gap_before(sample, i) / spacing / (is_taken ? 2 : 1);
        if (sum <= 0) {
            sum = 0;
            first = i;
        }
        sum += is_taken ? 0 : gain * novelty_of(sample, i, spacing);
        if (sum > best) {
            best = sum;
            begin = first;
            end = i + 1;
        }
    }
    return run_of(sample->marks + begin, end - begin, sample->stride);
}

static Vec2d place_of(const Fitter *fitter, const NearMark *near)
{
    return fitter->cloud->marks.items[near->mark].at;
}

/* Tukey's biweight, by which the marks of the next side of a polygon hardly tilt a line. */
static double weight_of(const NearMark *near, const Strip *strip)
{
    double room =
        fmax(1 - near->offset * near->offset / (strip->width * strip->width), FLT_EPSILON);
    return room * room;
}

static void add_place(Moments *sums, Vec2d at, double weight)
{
    Vec2d weighed = planar_scaled(at, weight);
    moments_add(sums, (Moments){weight, weighed.x, weighed.y, weighed.x * at.x, weighed.x * at.y,
                                weighed.y * at.y});
}

static bool refit_line(const Fitter *fitter, const Sample *run, Vec2d middle, Strip *strip)
{
    Moments sums = {0};
    for (const NearMark *near = run->marks; near < run->marks + run->inliers; near++)
        add_place(&sums, planar_minus(place_of(fitter, near), middle), weight_of(near, strip));
    Axis *axis = &strip->curve.axis;
    *axis = axis_of(&sums, axis->direction);
    axis->centre = planar_plus(axis->centre, middle);
    return true;
}

/* One Gauss-Newton step. False if it diverges. Positions are then measured from the middle. */
static bool refit_circle(const Fitter *fitter, const Sample *run, Vec2d middle, Strip *strip)
{
    Curve *circle = &strip->curve;
    Moments ways = {0};
    Vec2d pull = {0, 0};
    double offsets = 0;
    for (const NearMark *near = run->marks; near < run->marks + run->inliers; near++) {
        Vec2d way = planar_scaled(planar_minus(place_of(fitter, near), circle->axis.centre),
                                  1 / (circle->radius + near->offset));
        add_place(&ways, way, 1);
        pull = planar_plus(pull, planar_scaled(way, near->offset));
        offsets += near->offset;
    }
    double xx = ways.count * ways.xx - ways.x * ways.x;
    double xy = ways.count * ways.xy - ways.x * ways.y;
    double yy = ways.count * ways.yy - ways.y * ways.y;
    pull = planar(ways.count * pull.x - ways.x * offsets, ways.count * pull.y - ways.y * offsets);
    Vec2d move = planar_scaled(planar(pull.x * yy - pull.y * xy, pull.y * xx - pull.x * xy),
                               1 / (xx * yy - xy * xy));
    Vec2d centre = planar_plus(circle->axis.centre, move);
    double radius = circle->radius + (offsets - move.x * ways.x - move.y * ways.y) / ways.count;
    if (!(radius > circle->radius / 2 && radius < 4 * circle->radius))
        return false;
    *circle = (Curve){{centre, planar_unit(planar_minus(middle, centre))}, radius};
    return true;
}

/* Fits the curve and the ends to a run, whose offsets and positions are then from the new curve. */
static bool refit(const Fitter *fitter, const Sample *run, Band *band)
{
    Strip *strip = &band->strip;
    const Curve *curve = &strip->curve;
    if (run->inliers <= freedoms_of(curve))
        return false;
    Vec2d middle =
        place_on(curve, (run->marks[0].position + run->marks[run->inliers - 1].position) / 2);
    if (!(is_circular(curve) ? refit_circle : refit_line)(fitter, run, middle, strip))
        return false;
    strip->from = INFINITY;
    strip->to = -INFINITY;
    for (NearMark *near = run->marks; near < run->marks + run->inliers; near++) {
        near->offset = offset_from(curve, place_of(fitter, near));
        near->position = position_on(curve, place_of(fitter, near));
        strip->from = fmin(strip->from, near->position);
        strip->to = fmax(strip->to, near->position);
    }
    band->count = run->inliers;
    return strip->to > strip->from;
}

/* Measures the scatter of a run, less that of the `background` marks that it holds by chance. */
static void measure_scatter(const Sample *run, double background, Band *band)
{
    double squares = 0;
    double steps = 0;
    double roots = 0;
    double step_roots = 0;
    for (uint32_t i = 0; i < run->inliers; i++) {
        double step = run->marks[i].offset - run->marks[i ? i - 1 : 1].offset;
        squares += run->marks[i].offset * run->marks[i].offset;
        steps += step * step;
        roots += sqrt(fabs(run->marks[i].offset));
        step_roots += sqrt(fabs(step));
    }
    /* The background's offsets are even, with a mean square of a third of the width's. It is only
     * an estimate, so it may halve the scatter and no more. */
    double free = run->inliers - freedoms_of(&band->strip.curve);
    double own = squares - background * band->strip.width * band->strip.width / 3;
    band->scatter = sqrt(fmax(own / (free - background), squares / free / 4));
    /* Von Neumann's ratio is 1 if the offsets are independent, and less if they drift. The same
     * ratio of roots is less exact, but an outlier in a wide band hardly moves it. */
    band->drift = squares > 0 ? fmax(1 - steps / squares / 2, 0) : 0;
    band->roughness = squares > 0 ? band->scatter * pow(step_roots / roots, 2) * M_SQRT1_2 : 0;
}

/* The drift that real things have, or that rounding gives, and that is therefore no fault. */
static double slight_drift(const Fitter *fitter, const Strip *strip)
{
    return fmax(is_circular(&strip->curve) ? SLIGHT_FOR_CIRCLE * strip->curve.radius
                                           : SLIGHT_FOR_LINE * length_of(strip),
                fitter->cloud->lattice.step / 2);
}

/* A few marks understate their scatter, so their band is wider, as Student's t is. */
static double width_for(const Fitter *fitter, const Band *band)
{
    double free = band->count - freedoms_of(&band->strip.curve);
    return fitter->tolerance > 0
               ? fmax(band->strip.width / 2, fitter->tolerance)
               : fmax(DEVIATIONS * band->scatter * (1 + 2 / free), fitter->cloud->resolution);
}

static bool is_slender(const Strip *strip, double length)
{
    return fmin(length, is_circular(&strip->curve) ? 2 * strip->curve.radius : length) >=
           LENGTH_PER_WIDTH * strip->width;
}

static Strip chord_of(const Strip *arc)
{
    Vec2d first = place_on(&arc->curve, arc->from);
    Vec2d span = planar_minus(place_on(&arc->curve, arc->to), first);
    return (Strip){{{first, planar_unit(span)}, 0}, arc->width, 0, planar_length(span)};
}

/* Takes the three steps once. `distinct` gets the strip if it stands out from its flanks. */
static bool fit_once(const Fitter *fitter, Band *band, Sample *run, Strip *distinct)
{
    Strip *strip = &band->strip;
    double length = length_of(strip);
    double next_row = M_SQRT2 * fitter->cloud->lattice.step;
    Strip around = strip_resized(strip, fmax(FLANK_WIDTHS * strip->width, next_row), length);
    Sample sample = take_sample(fitter, band, around, GREATER(run->stride / 2, 1), MOST_SAMPLED);
    qsort(sample.marks, sample.inliers, sizeof *sample.marks, compare_positions);
    double flanks[2];
    double rows[2];
    count_flanks(&sample, strip, around.width, flanks);
    count_flanks(&sample, &around, next_row, rows);
    double per_flank = strip->width / (around.width - strip->width);
    *run = choose_run(&sample, strip, (flanks[0] + flanks[1] + 1) * per_flank);
    if (run->inliers > 2 * (flanks[0] + flanks[1]))
        *distinct = *strip;
    if (!refit(fitter, run, band))
        return false;
    /* The emptier flank is the background, since another curve may run in the other. */
    double background = 2 * fmin(flanks[0], flanks[1]) * per_flank * length_of(strip) / length;
    if (run->inliers <= freedoms_of(&strip->curve) + background + 2 * sqrt(background))
        return false;
    measure_scatter(run, background, band);
    strip->width = width_for(fitter, band);
    /* One row of a lattice has no scatter, but it is no line if the next rows are as full. */
    if (fitter->tolerance == 0 && 2 * (rows[0] + rows[1]) > run->inliers)
        strip->width = fmax(strip->width, next_row);
    return true;
}

/* Fits until the band settles. It is judged only once it has had two fits to grow in. */
static bool converge(const Fitter *fitter, Band *band, Sample *run, Strip *distinct)
{
    Strip *strip = &band->strip;
    for (int fits = 1; monitor_running(fitter->cloud->monitor); fits++) {
        Strip before = *strip;
        if (!fit_once(fitter, band, run, distinct))
            return false;
        if (fits > 2 && is_circular(&strip->curve) && sagitta_of(strip) < strip->width)
            *strip = chord_of(strip);
        else if (fits > 2 && !is_slender(strip, 2 * length_of(strip)))
            return false;
        else if (fits >= MOST_FITS || (fabs(strip->width / before.width - 1) < SETTLED &&
                                       fabs(length_of(strip) / length_of(&before) - 1) < SETTLED))
            return true;
    }
    return false;
}

/* How much of a gap is a hole, in a curve with this mean spacing. */
static double hole_in(double gap, double spacing, double least)
{
    return gap > fmax(GAP_SPACINGS * spacing, least) ? gap - spacing : 0;
}

/* Whether a settled band is only clumps, or is out of shape. */
static bool is_misshapen(const Fitter *fitter, const Sample *run, Band *band)
{
    const Strip *strip = &band->strip;
    bool is_circle = is_circular(&strip->curve);
    bool is_asked = fitter->tolerance > 0 && is_circle == fitter->wants_circles;
    double length = length_of(strip);
    double covered = length;
    for (uint32_t i = 1; i < run->inliers; i++)
        covered -= hole_in(gap_before(run, i), length / run->inliers, 0);
    if (!is_slender(strip, is_asked ? 2 * covered : covered))
        return true;
    /* Some short arc fits any line that is slightly bent, and any two pieces of lines. */
    if (is_circle && length < M_PI * strip->curve.radius &&
        (covered < length * M_SQRT1_2 ||
         sagitta_of(strip) < fmax(2 * strip->width, DEVIATIONS * SLIGHT_FOR_LINE * length)))
        return true;
    /* By chance, the drift's share of the variance is normal, with a variance of 1 / count. */
    double share = band->drift;
    double drift = band->scatter * sqrt(share);
    band->drifts = share * sqrt(run->inliers) > 2 && drift > fitter->cloud->lattice.step / 2;
    if (is_asked || drift <= slight_drift(fitter, strip))
        return false;
    band->roughness = band->scatter;
    return 2 * share > 1 && is_meaningful(run->inliers * share * share / 2);
}

/* Takes the best of the windows, each twice as wide as the last, up to the band's length. */
static void weigh_evidence(const Fitter *fitter, const Sample *run, Band *band)
{
    const Cloud *cloud = fitter->cloud;
    Band tight = *band;
    Strip *strip = &tight.strip;
    double places = 0;
    strip->width = 0;
    for (uint32_t i = 0; i < run->inliers; i++) {
        places += novelty_of(run, i, length_of(strip) / run->inliers);
        strip->width = fmax(strip->width, fabs(run->marks[i].offset) + cloud->resolution);
    }
    double inside = round(places) - freedoms_of(&strip->curve);
    double width = strip->width + cloud->lattice.rounding / 2;
    double widest = fmin(length_of(strip) / 2, MOST_WINDOW * width);
    if (is_circular(&strip->curve))
        widest = fmin(widest, strip->curve.radius);
    Strip window = *strip;
    Sample sample = {0};
    double density = 0;
    double outside = 0;
    band->evidence = 0;
    for (double reach = width; reach < widest && outside < FLANK_WIDTHS * inside;) {
        reach = fmin(2 * reach, widest);
        if (reach > window.width) {
            window.width = fmin(FLANK_WIDTHS * reach, widest);
            sample = take_sample(fitter, &tight, window, run->stride, UINT32_MAX);
        }
        /* Where the points end, a window is empty for that reason alone. So the fuller side stands
         * for both, and a narrower window for a wider one, less the error of counting. */
        double sides[2];
        count_flanks(&sample, strip, reach, sides);
        double both = sides[0] + sides[1];
        outside = both + fmax(fabs(sides[0] - sides[1]) - sqrt(both), 0);
        density = fmax(density, (outside - 2 * sqrt(outside)) / (reach - width));
        outside = round(fmax(outside, density * (reach - width)));
        band->evidence =
            fmax(band->evidence, -log_binomial_tail(inside + outside, inside, width / reach));
    }
    band->needed = log_choose(cloud->marks.count, freedoms_of(&strip->curve)) + log(VARIANTS) +
                   LEAST_SIGNIFICANCE;
    /* The marks that were not sampled count only once the sample has made the case. */
    if (band->evidence > band->needed)
        band->evidence *= run->stride;
}

bool band_fit(const Fitter *fitter, Band *band)
{
    Sample run = {.stride = 1};
    Strip distinct = band->strip;
    if (!converge(fitter, band, &run, &distinct) || is_misshapen(fitter, &run, band)) {
        band->strip = distinct;
        return false;
    }
    weigh_evidence(fitter, &run, band);
    return true;
}

void strip_include(Strip *strip, const Strip *other)
{
    for (int end = 0; end < 2; end++) {
        double position =
            position_on(&strip->curve, place_on(&other->curve, end ? other->to : other->from));
        strip->from = fmin(strip->from, position);
        strip->to = fmax(strip->to, position);
    }
}

/* The share of a circle that is not holes. Another band's marks fill them too. */
static double share_of_circle(const Fitter *fitter, const Band *band)
{
    double whole = RADIANS_PER_TURN * band->strip.curve.radius;
    Strip strip = strip_resized(&band->strip, band->strip.width, LEAST_HOLE * whole);
    Sample all = take_sample(fitter, band, strip, 1, MOST_SAMPLED);
    qsort(all.marks, all.count, sizeof *all.marks, compare_positions);
    double holes = 0;
    for (uint32_t i = 0; i < all.count; i++) {
        double gap = i > 0 ? gap_before(&all, i)
                           : whole + all.marks[0].position - all.marks[all.count - 1].position;
        holes += hole_in(gap, whole / all.count, LEAST_HOLE * whole);
    }
    return all.count > 0 ? 1 - holes / whole : 0;
}

/*
 * A line's ends move out over marks that other bands have too: to where they were when it was
 * accepted, if the marks go on at nearly its rate, and then to a corner just beyond.
 */
static void reach_corners(const Fitter *fitter, const Strip *accepted, Band *band)
{
    Strip *strip = &band->strip;
    double spacing = length_of(strip) / band->count;
    Strip limits = *strip;
    strip_include(&limits, accepted);
    for (int end = 0; end < 2; end++) {
        Strip beyond = {strip->curve, strip->width, end ? strip->to : limits.from,
                        end ? limits.to : strip->from};
        if (M_SQRT2 * spacing * cloud_gather(fitter->cloud, &beyond, 1, UINT32_MAX, fitter->near) >
            length_of(&beyond))
            strip_include(strip, &beyond);
    }
    Strip longer = strip_resized(strip, strip->width, 2 * (spacing + strip->width));
    uint32_t count = cloud_gather(fitter->cloud, &longer, 1, UINT32_MAX, fitter->near);
    for (uint32_t i = 0; i < count; i++) {
        strip->from = fmin(strip->from, fitter->near[i].position);
        strip->to = fmax(strip->to, fitter->near[i].position);
    }
}

double band_finish(const Fitter *fitter, Band *band)
{
    const Band accepted = *band;
    Strip *strip = &band->strip;
    bool is_circle = is_circular(&strip->curve);
    /* The first fit lets go of marks that a band across its end explains. The second starts twice
     * as large, in case it had settled on a few marks that happen to be close to a curve. */
    for (int scale = 1; scale <= 2; scale++) {
        Band again = accepted;
        again.strip = strip_resized(&accepted.strip, scale * accepted.strip.width,
                                    (scale - 1) * length_of(&accepted.strip) / 2);
        if (band_fit(fitter, &again) && is_circular(&again.strip.curve) == is_circle &&
            (scale == 1
                 ? again.count * MORE_MARKS > band->count
                 : again.count > MORE_MARKS * band->count && again.evidence > band->evidence))
            *band = again;
    }
    band->evidence = fmax(band->evidence, accepted.evidence);
    if (accepted.has_parts)
        strip_include(strip, &accepted.strip);
    if (accepted.has_parts && is_circle)
        *strip = strip_resized(strip, strip->width, M_PI * strip->curve.radius);
    /* The last fit has all the marks and not a sample, and weighs them nearly alike. */
    Sample own =
        take_sample(fitter, band, strip_resized(strip, strip->width, strip->width), 1, UINT32_MAX);
    own = run_of(own.marks, own.inliers, 1);
    Band exact = *band;
    exact.strip.width *= 2;
    if (refit(fitter, &own, &exact))
        *strip = strip_resized(&exact.strip, strip->width, 0);
    if (is_circle)
        return share_of_circle(fitter, band);
    reach_corners(fitter, &accepted.strip, band);
    return band_confidence(band);
}
