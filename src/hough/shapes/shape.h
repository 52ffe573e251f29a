/* A prepared template, and the steps of a search for it. */
#pragma once

#include "hough/votes/voting.h"

BEGIN_C_LINKAGE

/* Each stencil has the edges of the template as it looks sqrt(2) times smaller than the last. */
#define MAX_STENCILS (2 * MAX_LEVELS)
#define MIN_SHAPE_RADIUS 5 /* in a scene's pixels */

#define OUTLINE_RADIUS 64 /* cells */
#define OUTLINE_SIDE (2 * OUTLINE_RADIUS + 1)
#define DIRECTIONS 16

/* Its place is from the shape's origin, in the template's own pixels. */
typedef struct StencilPoint {
    Vector place;
    Vector normal;
    float weight; /* in a fit, at most 1: noise moves a strong edge less */
} StencilPoint;

/* The points come in an order in which the first few, however many, are an even sample. */
typedef struct Stencil {
    const StencilPoint *points;
    uint32_t count;
} Stencil;

typedef struct Stencils {
    Stencil items[MAX_STENCILS];
    uint32_t count;
    float radius; /* of the farthest point */
} Stencils;

struct Shape {
    Stencils on_host;
    Stencils on_device;
    Vector centre; /* the template's, from the origin, which is the middle of its edges */
    bool has_transparency;
    /* Over the square that the radius spans: a bit for each direction that an edge nearby has. */
    uint16_t outline[OUTLINE_SIDE][OUTLINE_SIDE];
};

#define SUPPORT_POINTS 124

/* A pose in the pixels of the whole scene. */
typedef struct Candidate {
    Pose pose;
    float sign;     /* -1 if light and dark are swapped */
    uint32_t level; /* at which the pose is good to about a pixel */
    float score;
    uint32_t stencil;    /* behind the score */
    uint64_t support[2]; /* which of that stencil's first points have an edge; half in each */
} Candidate;

/* On the device. */
typedef struct Candidates {
    Candidate *items;
    uint32_t count;
} Candidates;

/* The query, as the steps take it. Angles are in turns. */
typedef struct PoseBounds {
    float min_angle;
    float max_angle;
    float min_scale;
    float max_scale;
    float min_score;
    bool turns_freely;
} PoseBounds;

typedef struct Hunt {
    Pyramid pyramid;
    Stencils stencils;
    PoseBounds bounds;
    bool either_polarity;
} Hunt;

/* Votes are taken where the shape's radius is from this to twice as many pixels. */
#define COARSE_RADIUS 16

/* Likewise for the score, so that it forgives the same share of the size in any picture. */
#define SCORING_RADIUS 80

/* The last level at which something of this size is still at least `least` pixels, or level 0. */
PORTABLE uint32_t level_for(float size, float least)
{
    uint32_t level = 0;
    while (level + 1 < MAX_LEVELS && size >= least * (float)(2U << level))
        level++;
    return level;
}

PORTABLE uint32_t stencil_for(const Stencils *stencils, float scale, uint32_t level)
{
    const float quarter_octave = 1.18920712F;
    float shrinking = (float)(1U << level) / scale;
    uint32_t stencil = 0;
    for (; stencil + 1 < stencils->count && shrinking > quarter_octave; stencil++)
        shrinking /= quarter_octave * quarter_octave;
    return stencil;
}

PORTABLE Vector place_at_level(Vector place, uint32_t level)
{
    float size = (float)(1U << level);
    Vector there = {(place.x + 0.5F) / size - 0.5F, (place.y + 0.5F) / size - 0.5F};
    return there;
}

PORTABLE Vector place_in_scene(Vector place, uint32_t level)
{
    float size = (float)(1U << level);
    Vector there = {(place.x + 0.5F) * size - 0.5F, (place.y + 0.5F) * size - 0.5F};
    return there;
}

PORTABLE uint32_t nearest_direction(Vector normal)
{
    const uint32_t width = 65536 / DIRECTIONS;
    return (bearing_of(normal.x, normal.y) + width / 2) / width % DIRECTIONS;
}

/* A bit for each of the directions within about 25 degrees. */
PORTABLE uint16_t near_directions(uint16_t bearing)
{
    const uint32_t width = 65536 / DIRECTIONS;
    const uint32_t reach = 4600;
    uint32_t bits = 0;
    for (uint32_t i = (65536 + bearing - reach + width - 1) / width;
         i <= (65536 + bearing + reach) / width; i++)
        bits |= 1U << i % DIRECTIONS;
    return (uint16_t)bits;
}

/* The coarse vote of the method `auto`. It adds to the findings' votes. */
bool propose_by_gathering(Site site, const Hunt *hunt, Candidates *candidates, Findings *findings);

/* Keeps the best of those that rest on the same edges, as matches. Reorders the candidates. */
bool keep_distinct(Workspace *host, const Shape *shape, const Image *scene, Candidate *candidates,
                   uint32_t count, const ShapeQuery *query, Findings *matches);

END_C_LINKAGE
