#include "hough/points/figure_fit.h"

#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"

#define MOST_FITS 20
#define GRACE_FITS 3 /* before a band must stand out */
#define LEAST_EVIDENCE 2.0
#define MISSHAPEN_EVIDENCE 200.0
#define PLATEAU_GAIN 1.12 /* of inliers, from a wider band; a curve gains far more */
#define CREPT_WIDTHS 2.0

/* A figure's band is compared with flanks 4, 16 or more times as wide, if it is that slender. */
#define NEAR_FLANK 4
#define FAR_FLANK 16
#define FEW_SPOTS 256 /* among which flanks may be wider still */
#define FLANK_PER_LENGTH 0.25
#define FLANK_PER_RADIUS 0.4
#define LEAST_CONTRAST 2.0 /* of densities, against the denser of the near flanks */

/* Offsets are counted in classes, two to an octave, from half the present width up. */
#define OFFSET_CLASSES 21
#define TRIED_WIDTHS 5

#define BODY_PARTS 64
#define SHAPE_SECTORS 16
#define MOST_SYSTEMATIC 0.4 /* of the offsets' variance, unless it is slight: */
#define SLIGHT_PER_LENGTH 0.002
#define SLIGHT_PER_RADIUS 0.03
#define SLIGHT_PER_RIVAL 0.005 /* radii, in a search for lines, so polygons keep their sides */
#define MOST_VEER 0.5          /* the slope beyond which it is a corner */
#define MOST_GAP 4.0           /* on a circle, in the mean gaps of a full one */
#define MOST_RADIUS_PER_FOCUS 16.0

static Vec2d near_place(const Fitter *fitter, NearSpot near)
{
    return fitter->cloud->spots[near.spot].place;
}

static uint32_t freedoms_of(const FigureFit *fit)
{
    return fit->figure.radius > 0 ? 3 : 2;
}

/* Along a line, or round a circle in turns. */
static double position_of(const Locus *figure, Vec2d place)
{
    if (figure->radius == 0)
        return along_axis(&figure->axis, place);
    Vec2d centre = figure->axis.centre;
    return bearing_of((float)(place.x - centre.x), (float)(place.y - centre.y)) / 65536.0;
}

bool is_on_figure(const Fitter *fitter, const FigureFit *fit, NearSpot near, double widths)
{
    if (fabs(near.offset) > widths * fit->width)
        return false;
    double along = along_axis(&fit->figure.axis, near_place(fitter, near));
    return fit->figure.radius > 0 || (along >= fit->from && along <= fit->to);
}

static bool is_free_within(const Fitter *fitter, const FigureFit *fit, NearSpot near, double widths)
{
    return !fitter->owners[near.spot] && is_on_figure(fitter, fit, near, widths);
}

static void count_inliers(const Fitter *fitter, FigureFit *fit)
{
    fit->inliers = 0;
    for (uint32_t i = 0; i < fitter->near_count; i++)
        fit->inliers += is_free_within(fitter, fit, fitter->near[i], 1);
}

/* Sorts the positions of evenly picked inliers into the samples. Returns how many. */
static uint32_t sample_positions(Fitter *fitter, FigureFit *fit)
{
    count_inliers(fitter, fit);
    size_t stride = divide_up(fit->inliers, FIT_SAMPLES);
    uint32_t count = 0;
    for (uint32_t i = 0, seen = 0; i < fitter->near_count; i++)
        if (is_free_within(fitter, fit, fitter->near[i], 1) && seen++ % stride == 0)
            fitter->samples[count++] =
                position_of(&fit->figure, near_place(fitter, fitter->near[i]));
    qsort(fitter->samples, count, sizeof(double), compare_reals);
    return count;
}

/* The span that sorted positions would have at their usual spacing. That of clumps is short. */
static double body_of(const double *positions, uint32_t count)
{
    uint32_t stride = GREATER(LESSER(count / 4, 4), (uint32_t)divide_up(count, BODY_PARTS));
    double gaps[BODY_PARTS];
    uint32_t parts = 0;
    for (uint32_t i = stride; i < count; i += stride)
        gaps[parts++] = positions[i] - positions[i - stride];
    qsort(gaps, parts, sizeof *gaps, compare_reals);
    return parts ? gaps[parts / 2] / stride * (count - 1) : 0;
}

/* How many samples at one end are likelier to be background than line. The rates are a length. */
static uint32_t count_strays(const double *end, ptrdiff_t step, uint32_t most, double rate,
                             double background)
{
    double gain = log(1 + rate / background);
    double best = 0;
    uint32_t strays = 0;
    for (uint32_t i = 1; i <= most; i++) {
        double length = fabs(end[step * i] - end[0]);
        double saved = (rate - background) * length - gain * i;
        if (saved > best && i <= 2 + 3 * background * length) {
            best = saved;
            strays = i;
        }
    }
    return strays;
}

/* Returns the length of the line's body, which its outermost points cannot stretch. */
static double find_ends(Fitter *fitter, FigureFit *fit)
{
    fit->from = -INFINITY;
    fit->to = INFINITY;
    uint32_t count = sample_positions(fitter, fit);
    const double *samples = fitter->samples;
    uint32_t quarter = count / 4;
    double middle = count < 3 ? 0 : samples[count - 1 - quarter] - samples[quarter];
    if (middle <= 0)
        return 0;
    double flanks = 0.1;
    for (uint32_t i = 0; i < fitter->near_count; i++)
        flanks += is_free_within(fitter, fit, fitter->near[i], FAR_FLANK) &&
                  fabs(fitter->near[i].offset) > 2 * fit->width;
    double background =
        flanks / (FAR_FLANK - 2) * count / fit->inliers / (samples[count - 1] - samples[0]);
    double rate = (count - 1 - 2 * quarter) / middle;
    uint32_t before = count_strays(samples, 1, quarter, rate, background);
    uint32_t after = count_strays(samples + count - 1, -1, quarter, rate, background);
    /* Points between the samples may lie a little further out. */
    double margin = count < fit->inliers ? 8 / rate : fit->width;
    fit->from = samples[before] - margin;
    fit->to = samples[count - 1 - after] + margin;
    return LESSER((count - 1) / rate, body_of(samples, count));
}

/* A circle ends at its widest gap. Returns the length of the part that has points. */
static double find_arc(Fitter *fitter, FigureFit *fit)
{
    uint32_t count = sample_positions(fitter, fit);
    const double *turns = fitter->samples;
    double widest = 0;
    fit->share = count > 0;
    for (uint32_t i = 0; i < count; i++) {
        double gap = i ? turns[i] - turns[i - 1] : turns[0] + 1 - turns[count - 1];
        if (gap > MOST_GAP / count && gap > 1.0 / 64)
            fit->share -= gap - 1.0 / count;
        if (gap > widest) {
            widest = gap;
            fit->from = turns[i];
            fit->to = turns[i] + 1 - gap;
        }
    }
    return LESSER(fit->share, body_of(turns, count)) * RADIANS_PER_TURN * fit->figure.radius;
}

/* By the binomial distribution, with the band's share of the width as each point's chance. */
static double evidence_of(double inside, double outside, double flank)
{
    double all = inside + outside;
    if (inside * flank <= all)
        return 0;
    return inside * log(inside * flank / all) +
           (outside > 0 ? outside * log(outside / all / (1 - 1 / flank)) : 0);
}

/* How many free spots on each side are within each class's offset. */
static void count_offsets(const Fitter *fitter, const FigureFit *fit,
                          double within[2][OFFSET_CLASSES])
{
    memset(within, 0, sizeof(double[2][OFFSET_CLASSES]));
    for (uint32_t i = 0; i < fitter->near_count; i++) {
        NearSpot near = fitter->near[i];
        if (!is_free_within(fitter, fit, near, INFINITY))
            continue;
        double ratio = 2 * near.offset / fit->width;
        int class = ratio * ratio <= 1 ? 0 : (int)(bits_of_double(ratio * ratio) >> 52) - 1022;
        if (class < OFFSET_CLASSES)
            within[near.offset > 0][class]++;
    }
    for (int i = 1; i < OFFSET_CLASSES; i++) {
        within[0][i] += within[0][i - 1];
        within[1][i] += within[1][i - 1];
    }
}

static double widest_flank(const Fitter *fitter)
{
    return fitter->cloud->count <= FEW_SPOTS ? FAR_FLANK * FAR_FLANK : FAR_FLANK;
}

/* Takes the best of the widths around the present one. Returns whether that band stands out. */
static bool choose_width(const Fitter *fitter, FigureFit *fit, double room)
{
    double within[2][OFFSET_CLASSES];
    count_offsets(fitter, fit, within);
    double present = fit->width;
    bool stands_out = false;
    fit->evidence = 0;
    for (int i = 0; i < TRIED_WIDTHS; i++) {
        double width = ldexp(i % 2 ? M_SQRT2 : 1, i / 2 - 1) * present;
        bool is_asked = fitter->tolerance > 0 && present == fitter->tolerance;
        if (is_asked ? i != 2 : width < fitter->cloud->resolution || (fit->is_held && i > 2))
            continue;
        double inside = within[0][i] + within[1][i];
        for (int flank = NEAR_FLANK, k = i + 4; flank <= widest_flank(fitter); flank *= 4, k += 4) {
            if (flank * width > room && !(is_asked && flank == NEAR_FLANK))
                break;
            double below = within[0][k] - within[0][i];
            double above = within[1][k] - within[1][i];
            /* Where the points end, one flank is empty for that reason alone. */
            double outside = below + above + GREATER(fabs(below - above) - sqrt(below + above), 0);
            double evidence = evidence_of(inside - freedoms_of(fit), outside, flank);
            if (evidence <= fit->evidence)
                continue;
            double denser =
                GREATER(within[0][i + 4] - within[0][i], within[1][i + 4] - within[1][i]);
            stands_out = inside / 2 >= LEAST_CONTRAST * denser / (NEAR_FLANK - 1);
            fit->evidence = evidence;
            fit->width = width;
        }
    }
    return stands_out;
}

static void refit_line(const Fitter *fitter, FigureFit *fit)
{
    Axis *axis = &fit->figure.axis;
    Vec2d middle = place_on_axis(axis, (fit->from + fit->to) / 2);
    Moments sums = {0};
    for (uint32_t i = 0; i < fitter->near_count; i++)
        if (is_free_within(fitter, fit, fitter->near[i], 1)) {
            Vec2d place = near_place(fitter, fitter->near[i]);
            double x = place.x - middle.x;
            double y = place.y - middle.y;
            moments_add(&sums, (Moments){1, x, y, x * x, x * y, y * y});
        }
    if (sums.count < 2)
        return;
    *axis = axis_of(&sums, axis->direction);
    axis->centre = (Vec2d){axis->centre.x + middle.x, axis->centre.y + middle.y};
    fit->focus = (Focus){middle, 2 * (fit->to - fit->from)};
}

/* One step of Gauss and Newton. False if the circle is lost. */
static bool refit_circle(const Fitter *fitter, FigureFit *fit)
{
    Locus *circle = &fit->figure;
    Moments ways = {0};
    Vec2d pull = {0, 0};
    double offsets = 0;
    for (uint32_t i = 0; i < fitter->near_count; i++) {
        NearSpot near = fitter->near[i];
        double distance = circle->radius + near.offset;
        if (!is_free_within(fitter, fit, near, 1) || distance <= 0)
            continue;
        double x = (near_place(fitter, near).x - circle->axis.centre.x) / distance;
        double y = (near_place(fitter, near).y - circle->axis.centre.y) / distance;
        moments_add(&ways, (Moments){1, x, y, x * x, x * y, y * y});
        pull = (Vec2d){pull.x + x * near.offset, pull.y + y * near.offset};
        offsets += near.offset;
    }
    double xx = ways.count * ways.xx - ways.x * ways.x;
    double xy = ways.count * ways.xy - ways.x * ways.y;
    double yy = ways.count * ways.yy - ways.y * ways.y;
    pull = (Vec2d){ways.count * pull.x - ways.x * offsets, ways.count * pull.y - ways.y * offsets};
    double determinant = xx * yy - xy * xy;
    if (determinant <= 0)
        return false;
    Vec2d move = {(pull.x * yy - pull.y * xy) / determinant,
                  (pull.y * xx - pull.x * xy) / determinant};
    circle->axis.centre = (Vec2d){circle->axis.centre.x + move.x, circle->axis.centre.y + move.y};
    circle->radius += (offsets - move.x * ways.x - move.y * ways.y) / ways.count;
    fit->focus.radius = LESSER(2 * fit->focus.radius, 4 * circle->radius);
    return circle->radius > 0 && circle->radius < MOST_RADIUS_PER_FOCUS * fit->focus.radius;
}

/* Whether the offsets follow the position, as those of a square from a circle, or are in clumps. */
static bool is_misshapen(const Fitter *fitter, const FigureFit *fit)
{
    bool is_circle = fit->figure.radius > 0;
    int sectors = (int)LESSER(GREATER(fit->inliers / 3, 1), SHAPE_SECTORS);
    double counts[SHAPE_SECTORS] = {0};
    double sums[SHAPE_SECTORS] = {0};
    double squares = 0;
    for (uint32_t i = 0; i < fitter->near_count; i++) {
        NearSpot near = fitter->near[i];
        if (!is_free_within(fitter, fit, near, 1))
            continue;
        double position = position_of(&fit->figure, near_place(fitter, near));
        double share =
            (position + (is_circle && position < fit->from) - fit->from) / (fit->to - fit->from);
        int sector = LESSER((int)(share * sectors), sectors - 1);
        counts[sector]++;
        sums[sector] += near.offset;
        squares += near.offset * near.offset;
    }
    double between = 0;
    int used = 0;
    for (int i = 0; i < sectors; i++) {
        between += counts[i] > 0 ? sums[i] * sums[i] / counts[i] : 0;
        used += counts[i] > 0;
    }
    if (4 * used <= sectors)
        return true;
    double systematic = between - used * (squares - between) / GREATER(fit->inliers - used, 1);
    bool is_wanted = is_circle == fitter->wants_circles;
    /* The arcs of a nearly round figure would pass for lines, so it too must take its points. */
    double slight = is_circle ? SLIGHT_PER_RIVAL * fit->figure.radius : 0;
    if (is_wanted)
        slight = is_circle ? SLIGHT_PER_RADIUS * fit->figure.radius
                           : SLIGHT_PER_LENGTH * (fit->to - fit->from);
    bool is_excused =
        (is_wanted && fitter->tolerance > 0) || systematic <= slight * slight * fit->inliers;
    return !is_excused && systematic > MOST_SYSTEMATIC * squares;
}

/* Whether the points go on past both of a line's ends, and veer to one side: it is a tangent. */
static bool is_tangent(const Fitter *fitter, const FigureFit *fit)
{
    double veering[2][2] = {{0}};
    for (uint32_t i = 0; i < fitter->near_count; i++) {
        NearSpot near = fitter->near[i];
        double along = along_axis(&fit->figure.axis, near_place(fitter, near));
        double beyond = GREATER(fit->from - along, along - fit->to);
        double aside = fabs(near.offset);
        if (beyond > 0 && beyond < (fit->to - fit->from) / 2 &&
            aside < fit->width + MOST_VEER * beyond)
            veering[near.offset > 0][along > fit->to]++;
    }
    double least = GREATER(fit->inliers / 6.0, 2);
    for (int side = 0; side < 2; side++)
        if (veering[side][0] >= least + 2 * veering[!side][0] &&
            veering[side][1] >= least + 2 * veering[!side][1])
            return true;
    return false;
}

/* A line ends at its outermost points, or at a corner just beyond that another line took. */
static void settle_ends(const Fitter *fitter, FigureFit *fit)
{
    FigureFit longer = *fit;
    double spacing = (fit->to - fit->from) / (fit->inliers - 1);
    longer.from -= 2.5 * spacing + 3 * fit->width;
    longer.to += 2.5 * spacing + 3 * fit->width;
    double from = INFINITY;
    double to = -INFINITY;
    for (uint32_t i = 0; i < fitter->near_count; i++) {
        NearSpot near = fitter->near[i];
        if (is_on_figure(fitter, fitter->owners[near.spot] ? &longer : fit, near, 1.5)) {
            double along = along_axis(&fit->figure.axis, near_place(fitter, near));
            from = LESSER(from, along);
            to = GREATER(to, along);
        }
    }
    fit->from = from;
    fit->to = to;
}

static bool is_worn_out(const Fitter *fitter, const FigureFit *fit)
{
    int64_t balance = 0;
    for (uint32_t i = 0; i < fitter->near_count; i++)
        if (!fitter->owners[fitter->near[i].spot] && fabs(fitter->near[i].offset) <= fit->width)
            balance += is_given_up(fitter, fit, fitter->near[i].spot) ? 1 : -3;
    return balance >= 0;
}

/*
 * With a stride, it fits a sample of the spots. `plateau` gets the first fit whose wider band
 * gained next to nothing, unless it has one.
 */
static bool converge(Fitter *fitter, FigureFit *fit, uint32_t *stride, FigureFit *plateau)
{
    bool is_circle = fit->figure.radius > 0;
    bool stands_out = false;

    for (int round = 0, steady = 0;; round++) {
        if (fitter->tolerance > 0)
            fit->width = GREATER(fit->width / 2, fitter->tolerance);
        double reach = 2 * widest_flank(fitter) * fit->width;
        fitter->near_count =
            stride ? sample_spots_near(fitter->cloud, &fit->figure, reach, fit->focus, stride,
                                       fitter->near)
                   : spots_near(fitter->cloud, &fit->figure, reach, fit->focus, fitter->near);
        if (stride && round == 0 && is_worn_out(fitter, fit))
            return false;
        uint32_t before = fit->inliers;
        double width_before = fit->width;
        double room =
            FLANK_PER_LENGTH * (is_circle ? find_arc(fitter, fit) : find_ends(fitter, fit));
        if (is_circle)
            room = LESSER(room, FLANK_PER_RADIUS * fit->figure.radius);
        if (room == 0 || !monitor_running(fitter->monitor))
            return false;
        stands_out = choose_width(fitter, fit, room);
        if (fit->evidence < LEAST_EVIDENCE || (!stands_out && round >= GRACE_FITS))
            return false;
        count_inliers(fitter, fit);
        if (plateau->width == 0 && stands_out && fit->width > width_before &&
            fit->inliers >= before && fit->inliers <= PLATEAU_GAIN * before)
            *plateau = *fit;
        bool is_whole = !is_circle || fit->focus.radius > 3 * fit->figure.radius;
        bool is_same = fabs((double)fit->inliers - before) <= before / 1000.0;
        steady = is_whole && is_same ? steady + 1 : 0;
        if (steady == 2 || round == MOST_FITS)
            break;
        if (!is_circle)
            refit_line(fitter, fit);
        else if (!refit_circle(fitter, fit))
            return false;
    }
    if (is_circle)
        find_arc(fitter, fit);
    if (!stands_out || fit->inliers <= freedoms_of(fit) || fit->to <= fit->from ||
        is_misshapen(fitter, fit) || (!is_circle && is_tangent(fitter, fit)))
        return false;
    if (!is_circle)
        settle_ends(fitter, fit);
    return true;
}

/* Most proposals fail, and a sample shows that as well as all the spots do. */
static bool fit_sample_first(Fitter *fitter, FigureFit *fit, FigureFit *plateau)
{
    uint32_t stride = 1;
    if (converge(fitter, fit, &stride, plateau))
        return stride == 1 || converge(fitter, fit, NULL, plateau);
    /* All the spots of a figure of another shape are listed, to be given up on. */
    if (stride > 1 && fit->evidence >= MISSHAPEN_EVIDENCE)
        fitter->near_count =
            spots_near(fitter->cloud, &fit->figure, 2 * fit->width, fit->focus, fitter->near);
    return false;
}

bool fit_figure(Fitter *fitter, FigureFit *fit)
{
    FigureFit plateau = {0};
    if (fit_sample_first(fitter, fit, &plateau))
        return true;
    if (fit->figure.radius > 0 || plateau.width == 0 || fit->width < CREPT_WIDTHS * plateau.width)
        return false;
    /* At a slight bend, a line's band creeps wider along the next line until it fits neither. */
    *fit = plateau;
    fit->is_held = true;
    return fit_sample_first(fitter, fit, &plateau);
}
