/* Grows a proposed figure over its points, finds its width, and weighs it against chance. */
#pragma once

#include "hough/figure_cloud.h"
#include "hough/line_fit.h"

#define FIT_SAMPLES 1024

typedef struct FigureFit {
    Locus figure;
    double width; /* how far to either side its points lie */
    Focus focus;
    double from; /* a line's ends, along its axis */
    double to;
    double evidence; /* the logarithm of the odds against chance */
    double share;    /* of a circle's circumference */
    uint32_t inliers;
} FigureFit;

typedef struct Fitter {
    const SpotCloud *cloud;
    Monitor *monitor;
    double tolerance; /* or 0 to find each figure's own */
    uint32_t *owners; /* for each spot, 1 + the number of the figure that took it, or 0 */
    NearSpot *near;   /* those of the last fit */
    uint32_t near_count;
    double samples[FIT_SAMPLES];
} Fitter;

typedef enum Verdict {
    VERDICT_CHANCE,
    VERDICT_MISSHAPEN, /* its points are no accident, but have another shape */
    VERDICT_FIGURE
} Verdict;

/* It starts from the figure, the width and the focus, and counts only spots without an owner. */
Verdict fit_figure(Fitter *fitter, FigureFit *fit);

/* Whether a spot that is near the fit is within so many of its widths, and between its ends. */
bool is_on_figure(const Fitter *fitter, const FigureFit *fit, NearSpot near, double widths);
