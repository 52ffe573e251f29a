/* Grows a seed into the band that its marks lie in, and tests that against chance. */
#pragma once

#include "hough/points/cloud.h"
#include "hough/significance.h"

/* In widths. No mark of a band lies beyond, so curves that are closer cannot be told apart. */
#define TAIL_WIDTHS 1.4

/* Of a band's variance. Less drift may be a polygon's corners, or a neighbour that is not yet
 * explained. */
#define SLIGHT_SHARE 0.35

/* How far real things are out of shape, as a standard deviation over the length or the radius. */
#define SLIGHT_FOR_LINE 0.002  /* a bend of under 2 degrees */
#define SLIGHT_FOR_CIRCLE 0.03 /* an oval whose axes differ by 9%; a hexagon has 0.04 */

/* Its strip's width is DEVIATIONS times its marks' scatter. */
typedef struct Band {
    Strip strip;
    double count;      /* of the marks that it explains */
    double background; /* the density of those that nothing explains */
    double gain;       /* the logarithm of how much likelier it makes the marks */
    double evidence;   /* minus the logarithm of the chance of so many marks */
    double needed;     /* the evidence at which it is meaningful */
    double drift;      /* the share of its marks' variance that follows their position along it */
    double smooth;     /* the part of that which is a slight bow, or a few slight lobes */
    uint32_t name;     /* 1 + its place in the search's list while it is chosen, or else 0 */
    struct Band *next; /* of those that were looked up together */
} Band;

/* What the chosen bands say of a mark. */
typedef struct Claim {
    double density; /* of their marks, where it is */
    uint32_t bands; /* that reach it */
    uint32_t names; /* their sum, which is the name of a band that has the mark to itself */
} Claim;

typedef struct Fitter {
    const Cloud *cloud;
    double tolerance; /* the width of every band, or 0 to find each one's own */
    Claim *claims;
    NearMark *near; /* room for every mark, and for sorting a sample */
} Fitter;

/*
 * A rough fit stops early, before it can creep round a corner that no band claims yet. A last one
 * may reach for far marks, because all that belong to other curves are claimed by then.
 */
typedef enum Stage { ROUGH_FIT, FULL_FIT, LAST_FIT } Stage;

/* Fits a band, starting from its strip. False if its marks form no line or circle. */
bool band_fit(const Fitter *fitter, Stage stage, Band *band);

/* Fits the curve to all its marks, and to those at its corners. band_fit takes only a sample. */
void band_polish(const Fitter *fitter, Band *band);

/* Adds a band to its marks' claims if the sign is 1, and takes it out again if it is -1. */
void band_claim(const Fitter *fitter, const Band *band, int sign);

/* How much shorter the unclaimed marks' description is with a band than as such a background. */
double band_worth(const Fitter *fitter, const Band *band, double background);

/* The share of a circle that is not holes. */
double band_share_of_circle(const Fitter *fitter, const Band *band);

static inline double slight_drift(const Strip *strip)
{
    return is_circular(&strip->curve) ? SLIGHT_FOR_CIRCLE * strip->curve.radius
                                      : SLIGHT_FOR_LINE * length_of(strip);
}

/* It drifts, and not as an imperfect curve does. */
static inline bool is_doubtful(const Band *band)
{
    return band->drift > 2 * band->smooth;
}

/* It is one curve that is slightly out of shape. A part of a circle cannot show that. */
static inline bool is_imperfect(const Band *band)
{
    return band->smooth > SLIGHT_SHARE && !is_doubtful(band) &&
           length_of(&band->strip) > 5 * band->strip.curve.radius;
}

/* A line's score, which is a half where it becomes meaningful. */
static inline double band_confidence(const Band *band)
{
    return band->evidence / (band->evidence + band->needed);
}
