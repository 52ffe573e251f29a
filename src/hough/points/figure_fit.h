/* Grows a proposed figure over its points, finds its width, and weighs it against chance. */
#pragma once

#include "hough/lines/line_fit.h"
#include "hough/points/figure_cloud.h"

#define FIT_SAMPLES 1024
#define MOST_FAILURES 3

typedef struct FigureFit {
    Locus figure;
    double width; /* how far to either side its points lie */
    Focus focus;
    double from; /* its ends: along a line's axis, or round a circle in turns */
    double to;
    double evidence; /* the logarithm of the odds against chance */
    double share;    /* of a circle's circumference */
    uint32_t inliers;
    uint32_t source; /* under 32: the way and the size of window that proposed it */
    bool is_held;    /* its width may not grow */
} FigureFit;

typedef struct Fitter {
    const SpotCloud *cloud;
    Monitor *monitor;
    double tolerance;   /* or 0 to find each figure's own */
    uint32_t *owners;   /* for each spot, 1 + the number of the figure that took it, or 0 */
    uint64_t *failures; /* for each spot, two bits a source: how many of its fits failed there */
    bool wants_circles; /* the other kind is fitted too, so that its points make no false figures */
    NearSpot *near;     /* those of the last fit */
    uint32_t near_count;
    double samples[FIT_SAMPLES];
} Fitter;

/* Giving up on a spot keeps a long curve from being fitted over and over. */
static inline bool is_given_up(const Fitter *fitter, const FigureFit *fit, uint32_t spot)
{
    return (fitter->failures[spot] >> 2 * fit->source & MOST_FAILURES) == MOST_FAILURES;
}

/*
 * It starts from the figure, the width and the focus, and counts only spots without an owner. False
 * if they are there by chance, or have another shape.
 */
bool fit_figure(Fitter *fitter, FigureFit *fit);

/* Whether a spot that is near the fit is within so many of its widths, and between its ends. */
bool is_on_figure(const Fitter *fitter, const FigureFit *fit, NearSpot near, double widths);
