/*
 * Lines and circles among points. In each round the device proposes figures among the points that
 * are left, and the host fits them, best first. A figure that holds takes its points.
 */
#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"
#include "engine/cpu.h"
#include "hough/circles/circle_rims.h"
#include "hough/points/figure_fit.h"

#define MOST_ROUNDS 48
#define LEAST_WINDOW 16
#define TRIALS_PER_SIZE (1U << 15) /* of window, in a round; fewer for the kind not asked for */
#define LEAST_TRIALS 8             /* a window */
#define MOST_LINE_TRIALS 512
#define MOST_CIRCLE_TRIALS 4096
#define LEAST_TRIAL_MERIT 3.0 /* and the logarithm of the number of windows */

#define LEAST_SWEPT 256
#define MOST_SWEPT 65536
#define SWEEP_REACH 1.6
#define LEAST_SWEEP_MERIT 12.0

#define CHANCE_MARGIN 6.0
#define LEAST_LINE_SCORE 0.3 /* below these, figures would take the points of better ones */
#define LEAST_CIRCLE_SHARE 0.2
#define RIVAL_CHANCES 1.5 /* what a figure of the kind that was not asked for needs */
#define RIVAL_EVIDENCE_PER_SPOT 1.0
#define LEAST_RIVAL_SHARE 0.08
#define TAKEN_WIDTHS 1.5
#define SAME_WIDTHS 3.0

FIGURE_PASSES(DEFINE_CPU_PASS)

typedef struct Proposal {
    FigureFit fit;
    double merit;
    uint32_t number;
    uint32_t anchor_count;
    uint32_t anchors[3];
} Proposal;

typedef struct FigureSearch {
    Workspaces spaces;
    double least_score;
    SpotCloud cloud;
    Fitter fitter;

    Spot *left; /* the spots without an owner, and their numbers */
    uint32_t *left_numbers;
    uint32_t left_count;
    Scratch proposals;
    uint32_t proposal_count;
    Scratch figures;
    uint32_t figure_count;
    Detections *detections;
} FigureSearch;

static bool propose(FigureSearch *search, Proposal proposal)
{
    proposal.number = search->proposal_count++;
    Proposal *all = EXTEND(search->spaces.host, &search->proposals, Proposal, proposal.number,
                           search->proposal_count);
    if (all)
        all[proposal.number] = proposal;
    return all != NULL;
}

static bool propose_trial(FigureSearch *search, const Trials *trials, uint32_t number)
{
    Trial trial;
    if (!draw_trial(trials, number, &trial))
        return true;
    judge_trial(trials, &trial);
    Focus focus = {trials->spots[trial.anchors[0]].place, 3 * trial.span};
    for (uint32_t i = 0; i < 2; i++) {
        Vec2d end = trials->spots[trial.first + i * (trials->window - 1)].place;
        focus.radius = GREATER(focus.radius, distance_of(focus.centre, end));
    }
    Proposal proposal = {
        {trial.figure, trial.width, .focus = focus}, trial.merit, .anchor_count = trials->anchors};
    proposal.fit.source = (bit_length(trials->window) - 1) / 2 * 2 + trials->anchors - 2;
    for (uint32_t i = 0; i < trials->anchors; i++)
        proposal.anchors[i] = search->left_numbers[trial.anchors[i]];
    return propose(search, proposal);
}

static bool try_windows(FigureSearch *search, const Spot *spots, uint32_t window, uint32_t anchors,
                        uint32_t round)
{
    Workspace *device = search->spaces.device;
    size_t windows = divide_up(search->left_count - window, window / 2) + 1;
    size_t most = anchors == 2 ? MOST_LINE_TRIALS : MOST_CIRCLE_TRIALS;
    size_t share =
        TRIALS_PER_SIZE / windows / ((anchors == 3) == search->fitter.wants_circles ? 1 : 4);
    uint32_t each = LEAST_TRIALS;
    while (2 * each <= LESSER(LESSER(most, 16 * (size_t)window), share))
        each *= 2;
    size_t groups = windows * divide_up(each, TRIALS_PER_GROUP);
    Trials trials = {spots,
                     search->left_count,
                     anchors,
                     window,
                     each,
                     (uint64_t)round << 32 | window,
                     search->fitter.tolerance,
                     ALLOCATE_ZEROED(device, uint64_t, groups)};
    if (!trials.bests || !RUN_PASS(device, run_trial, &trials, windows * each))
        return false;
    uint64_t *bests = DOWNLOAD(device, search->spaces.host, uint64_t, trials.bests, groups);
    RELEASE(device, trials.bests);
    if (!bests)
        return false;
    trials.spots = search->left;
    double least = (LEAST_TRIAL_MERIT + log((double)windows)) * MERIT_UNIT;
    for (size_t i = 0; i < groups; i++)
        if ((double)(bests[i] >> 32) >= least &&
            !propose_trial(search, &trials, (uint32_t)bests[i]))
            return false;
    search->detections->votes += windows * each * LESSER(window, MOST_VOTERS);
    RELEASE(search->spaces.host, bests);
    return true;
}

static bool sweep_thetas(FigureSearch *search, const Spot *spots)
{
    Workspace *device = search->spaces.device;
    uint32_t stride = (uint32_t)divide_up(search->left_count, MOST_SWEPT);
    const uint32_t sections = SWEEP_THETAS * SWEEP_SECTIONS;
    Sweep sweep = {spots, search->left_count / stride, stride,
                   GREATER(2 * SWEEP_REACH / SWEEP_BINS, search->fitter.tolerance),
                   ALLOCATE_ZEROED(device, uint64_t, sections)};
    if (!sweep.bests || !RUN_PASS(device, sweep_theta, &sweep, SWEEP_THETAS))
        return false;
    uint64_t *bests = DOWNLOAD(device, search->spaces.host, uint64_t, sweep.bests, sections);
    RELEASE(device, sweep.bests);
    if (!bests)
        return false;
    for (uint32_t i = 0; i < sections; i++) {
        double merit = (double)(bests[i] >> 32) / MERIT_UNIT;
        /* The theta after the last is the first, with its rhos reversed. */
        uint32_t before = i >= SWEEP_SECTIONS ? i - SWEEP_SECTIONS : sections - 1 - i;
        uint32_t after = i + SWEEP_SECTIONS < sections ? i + SWEEP_SECTIONS : sections - 1 - i;
        if (merit < LEAST_SWEEP_MERIT || bests[before] > bests[i] || bests[after] > bests[i])
            continue;
        double rho = ((uint32_t)bests[i] - SWEEP_BINS / 2.0) * sweep.bin;
        FigureFit fit = {swept_line(i / SWEEP_SECTIONS, rho), sweep.bin,
                         .focus.radius = SWEEP_REACH};
        if (!propose(search, (Proposal){fit, .merit = merit * MOST_VOTERS / sweep.voters}))
            return false;
    }
    search->detections->votes += (uint64_t)sweep.voters * SWEEP_THETAS;
    RELEASE(search->spaces.host, bests);
    return true;
}

static bool propose_all(FigureSearch *search, uint32_t round)
{
    search->proposal_count = search->left_count = 0;
    for (uint32_t i = 0; i < search->cloud.count; i++)
        if (!search->fitter.owners[i]) {
            search->left[search->left_count] = search->cloud.spots[i];
            search->left_numbers[search->left_count++] = i;
        }
    if (search->left_count < 3)
        return true;
    const Spot *spots = UPLOAD(search->spaces.device, Spot, search->left, search->left_count);
    bool done = spots != NULL;
    for (uint64_t size = LEAST_WINDOW, window = 0; done && window < search->left_count; size *= 4) {
        window = LESSER(size, search->left_count);
        done = try_windows(search, spots, (uint32_t)window, 2, round) &&
               try_windows(search, spots, (uint32_t)window, 3, round);
    }
    if (!search->fitter.wants_circles && search->left_count >= LEAST_SWEPT)
        done = done && sweep_thetas(search, spots);
    RELEASE(search->spaces.device, spots);
    return done;
}

static bool is_same_figure(const FigureFit *old, const FigureFit *fit)
{
    const Locus *figure = &fit->figure;
    double reach = SAME_WIDTHS * GREATER(old->width, fit->width);
    if (old->inliers == 0 || (figure->radius > 0) != (old->figure.radius > 0))
        return false;
    if (figure->radius > 0)
        return distance_of(figure->axis.centre, old->figure.axis.centre) +
                   fabs(figure->radius - old->figure.radius) <=
               reach;
    return fabs(offset_from(&old->figure, place_on_axis(&figure->axis, fit->from))) <= reach &&
           fabs(offset_from(&old->figure, place_on_axis(&figure->axis, fit->to))) <= reach;
}

/* A figure that is found again, in the tails of its scatter or beyond a gap, only grows. */
static bool extend_known(FigureSearch *search, const FigureFit *fit)
{
    Fitter *fitter = &search->fitter;
    fitter->near_count = spots_near(&search->cloud, &fit->figure, 2 * SAME_WIDTHS * fit->width,
                                    (Focus){.radius = INFINITY}, fitter->near);
    for (uint32_t i = 0, last = 0; i < fitter->near_count; i++) {
        uint32_t owner = fitter->owners[fitter->near[i].spot];
        if (owner == 0 || owner == last || owner > search->figure_count)
            continue;
        last = owner;
        FigureFit *old = (FigureFit *)search->figures.memory + owner - 1;
        if (!is_same_figure(old, fit))
            continue;
        for (int end = 0; end < 2 && fit->width <= SAME_WIDTHS * old->width; end++) {
            Vec2d place = place_on_axis(&fit->figure.axis, end ? fit->to : fit->from);
            old->from = LESSER(old->from, along_axis(&old->figure.axis, place));
            old->to = GREATER(old->to, along_axis(&old->figure.axis, place));
        }
        return true;
    }
    return false;
}

/* The evidence that the best of all the figures through the points can have by chance. */
static double chance_of(const FigureSearch *search, const FigureFit *fit)
{
    return (fit->figure.radius > 0 ? 3 : 2) * log(search->cloud.count) + CHANCE_MARGIN;
}

static double score_of(const FigureSearch *search, const FigureFit *fit)
{
    return fit->figure.radius > 0 ? fit->share
                                  : fit->evidence / (fit->evidence + chance_of(search, fit));
}

static bool is_spent(const Fitter *fitter, const Proposal *proposal)
{
    uint32_t worn = 0;
    for (uint32_t i = 0; i < proposal->anchor_count; i++) {
        if (fitter->owners[proposal->anchors[i]])
            return true;
        worn += is_given_up(fitter, &proposal->fit, proposal->anchors[i]);
    }
    return worn > 0 && worn == proposal->anchor_count;
}

static bool is_convincing(const FigureSearch *search, const FigureFit *fit)
{
    bool is_circle = fit->figure.radius > 0;
    if (is_circle != search->fitter.wants_circles)
        return fit->evidence >= RIVAL_CHANCES * chance_of(search, fit) &&
               fit->evidence >= RIVAL_EVIDENCE_PER_SPOT * fit->inliers &&
               (!is_circle || fit->share >= LEAST_RIVAL_SHARE);
    return score_of(search, fit) >= search->least_score &&
           (!is_circle || fit->evidence >= chance_of(search, fit));
}

static bool settle_proposal(FigureSearch *search, FigureFit fit, bool *has_taken)
{
    Fitter *fitter = &search->fitter;
    bool holds = fit_figure(fitter, &fit) && is_convincing(search, &fit);
    search->detections->candidates++;
    for (uint32_t i = 0; i < fitter->near_count; i++) {
        NearSpot near = fitter->near[i];
        if (fitter->owners[near.spot] || fabs(near.offset) > TAKEN_WIDTHS * fit.width)
            continue;
        if (!holds)
            fitter->failures[near.spot] += (uint64_t)!is_given_up(fitter, &fit, near.spot)
                                           << 2 * fit.source;
        else if (is_on_figure(fitter, &fit, near, TAKEN_WIDTHS))
            fitter->owners[near.spot] = search->figure_count + 1;
    }
    if (!holds)
        return monitor_running(fitter->monitor);
    /* A figure of the other kind is worth another round only if it hid much. */
    *has_taken |=
        (fit.figure.radius > 0) == fitter->wants_circles || fit.inliers >= search->left_count / 16;
    /* Its spots have its number, so a figure that is known keeps a place with no inliers. */
    if (extend_known(search, &fit))
        fit.inliers = 0;
    FigureFit *all = EXTEND(search->spaces.host, &search->figures, FigureFit, search->figure_count,
                            search->figure_count + 1);
    if (all)
        all[search->figure_count++] = fit;
    return all != NULL;
}

static int compare_proposals(const void *left, const void *right)
{
    const Proposal *a = left;
    const Proposal *b = right;
    return COMPARE_OR(b->merit, a->merit, COMPARE(a->number, b->number));
}

static bool open_search(FigureSearch *search, Points scene, double tolerance)
{
    Workspace *host = search->spaces.host;
    SpotCloud *cloud = &search->cloud;
    if (!spot_cloud_build(host, scene, cloud))
        return false;
    Fitter *fitter = &search->fitter;
    fitter->cloud = cloud;
    fitter->monitor = workspace_monitor(host);
    if (tolerance > 0)
        fitter->tolerance =
            LESSER(GREATER(tolerance / cloud->unit, cloud->resolution), SWEEP_REACH);
    fitter->owners = ALLOCATE_ZEROED(host, uint32_t, cloud->count);
    fitter->near = ALLOCATE(host, NearSpot, cloud->count);
    fitter->failures = ALLOCATE(host, uint64_t, cloud->count);
    search->left = ALLOCATE(host, Spot, cloud->count);
    search->left_numbers = ALLOCATE(host, uint32_t, cloud->count);

    *search->detections = (Detections){.edges = cloud->count};
    return fitter->owners && fitter->near && fitter->failures && search->left &&
           search->left_numbers;
}

static bool find_figures(FigureSearch *search, Points scene, double tolerance)
{
    if (!open_search(search, scene, tolerance))
        return false;
    for (uint32_t round = 0; round < MOST_ROUNDS; round++) {
        if (!propose_all(search, round))
            return false;
        Proposal *proposals = search->proposals.memory;
        if (search->proposal_count > 0)
            qsort(proposals, search->proposal_count, sizeof *proposals, compare_proposals);
        memset(search->fitter.failures, 0, search->cloud.count * sizeof(uint64_t));
        bool has_taken = false;
        for (uint32_t i = 0; i < search->proposal_count; i++)
            if (!is_spent(&search->fitter, &proposals[i]) &&
                !settle_proposal(search, proposals[i].fit, &has_taken))
                return false;
        if (!has_taken)
            return true;
    }
    Error *notice = &search->detections->notice;
    *notice = error_make(SQLSTATE_WARNING, "the search was still finding more after its %d rounds",
                         MOST_ROUNDS);
    error_hint(notice, "Search smaller regions of the table.");
    return true;
}

static Vec2d unframed(const SpotCloud *cloud, Vec2d place)
{
    return (Vec2d){cloud->origin.x + place.x * cloud->unit,
                   cloud->origin.y + place.y * cloud->unit};
}

bool find_point_lines(Workspaces spaces, Points scene, const LineQuery *query, Detections *lines)
{
    double least = LESSER(GREATER(query->min_score, LEAST_LINE_SCORE), DEFAULT_LINE_SCORE);
    FigureSearch search = {spaces, least, .detections = lines};
    if (!find_figures(&search, scene, query->tolerance))
        return false;
    Line *items = lines->items = ALLOCATE(spaces.host, Line, search.figure_count);
    if (!items)
        return false;
    for (uint32_t i = 0; i < search.figure_count; i++) {
        const FigureFit *fit = (const FigureFit *)search.figures.memory + i;
        Axis axis = {unframed(&search.cloud, fit->figure.axis.centre), fit->figure.axis.direction};
        if (fit->inliers > 0 && fit->figure.radius == 0)
            items[lines->count++] = line_along(&axis, fit->from * search.cloud.unit,
                                               fit->to * search.cloud.unit, score_of(&search, fit));
    }
    rank_lines(lines, query);
    return true;
}

bool find_point_circles(Workspaces spaces, Points scene, const CircleQuery *query,
                        Detections *circles)
{
    double least = LESSER(GREATER(query->min_score, LEAST_CIRCLE_SHARE), DEFAULT_CIRCLE_SCORE);
    FigureSearch search = {spaces, least, .fitter.wants_circles = true, .detections = circles};
    if (!find_figures(&search, scene, query->tolerance))
        return false;
    Circle *items = circles->items = ALLOCATE(spaces.host, Circle, search.figure_count);
    if (!items)
        return false;
    for (uint32_t i = 0; i < search.figure_count; i++) {
        const FigureFit *fit = (const FigureFit *)search.figures.memory + i;
        Vec2d centre = unframed(&search.cloud, fit->figure.axis.centre);
        double radius = fit->figure.radius * search.cloud.unit;
        double slack = fit->width * search.cloud.unit;
        if (fit->inliers > 0 && radius > 0 && radius + slack >= query->min_radius &&
            (query->max_radius == 0 || radius - slack <= query->max_radius))
            items[circles->count++] = (Circle){centre.x, centre.y, radius, fit->share};
    }
    rank_circles(circles, query);
    return true;
}
