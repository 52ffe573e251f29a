/* Grows a seed into the band that its marks lie in, and tests that against chance. */
#pragma once

#include "hough/points/cloud.h"

#define DEVIATIONS 3.0 /* in a band's width, which then holds 99.7% of normal scatter */

/* How far real things are out of shape, as a standard deviation over the length or the radius. */
#define SLIGHT_FOR_LINE 0.002  /* a bend of under 2 degrees */
#define SLIGHT_FOR_CIRCLE 0.03 /* an oval whose axes differ by 9%; a hexagon has 0.04 */

/* A mark's owner is one of these, or 1 + the number of the band that explains it. */
#define NO_OWNER 0
#define SHARED_OWNER UINT32_MAX

typedef struct Band {
    Strip strip;
    uint32_t owner;   /* its own number as an owner, once it is accepted */
    uint32_t count;   /* of the marks that it was fitted to */
    double scatter;   /* their standard deviation from the curve */
    double roughness; /* their scatter from their neighbours, if the drift is slight */
    double drift;     /* the share of their variance that follows their position along it */
    double evidence;  /* minus the logarithm of the chance of so many marks */
    double needed;    /* the evidence at which it is meaningful */
    bool drifts;      /* it is measurably out of shape, as a circle through an octagon is */
    bool has_parts;   /* it took in another band on the same curve */
} Band;

typedef struct Fitter {
    const Cloud *cloud;
    double tolerance; /* the width of every band, or 0 to find each one's own */
    bool wants_circles;
    uint32_t *owners;
    NearMark *near; /* room for every mark */
} Fitter;

/*
 * Fits the marks that no other band owns, starting from the band's strip. False if they form no
 * line or circle. The strip is then the last that stood out from its flanks.
 */
bool band_fit(const Fitter *fitter, Band *band);

/* Fits an accepted band again, now that all the others have their marks, and returns its score. */
double band_finish(const Fitter *fitter, Band *band);

/* Lengthens a strip so that it reaches the ends of another on the same curve. */
void strip_include(Strip *strip, const Strip *other);

/* A line's score, which is a half where it becomes meaningful. */
static inline double band_confidence(const Band *band)
{
    return band->evidence / (band->evidence + band->needed);
}
