/* A prepared template, and what the steps of a search for it share (see find_shapes.c). */
#pragma once

#include "hough/votes/voting.h"

/*
 * An edge model has the template's edges at one size. Each is sqrt(2) times smaller than the last.
 */
#define MAX_EDGE_MODELS (2 * MAX_LEVELS)
#define MIN_SHAPE_RADIUS 5 /* in a scene's pixels */

#define OUTLINE_RADIUS 64 /* cells */
#define OUTLINE_SIDE (2 * OUTLINE_RADIUS + 1)
#define DIRECTIONS 16

/* Its place is from the shape's origin, in the template's own pixels. */
typedef struct ModelPoint {
    Vec2f place;
    Vec2f normal;
    /* In a fit, at most 1; it is more for a strong edge, which noise moves less. */
    float weight;
} ModelPoint;

/* The points are ordered so that any number of the first are an even sample of all. */
typedef struct EdgeModel {
    const ModelPoint *points;
    uint32_t count;
} EdgeModel;

typedef struct EdgeModels {
    EdgeModel items[MAX_EDGE_MODELS];
    uint32_t count;
    float radius; /* of the farthest point */
} EdgeModels;

struct Shape {
    EdgeModels on_host;
    EdgeModels on_device;
    Vec2f centre; /* of the template, from the origin, which is the middle of its edges */
    bool has_transparency;
    /*
     * A grid over the square that the radius spans, with a bit for each direction of an edge
     * nearby.
     */
    uint16_t outline[OUTLINE_SIDE][OUTLINE_SIDE];
};

#define SUPPORT_POINTS 124

/* A pose in the pixels of the whole scene. */
typedef struct Candidate {
    Pose pose;
    float sign;     /* -1 if light and dark are swapped */
    uint32_t level; /* at which the pose is good to about a pixel */
    float score;
    uint32_t model;      /* the edge model that gave the score */
    uint64_t support[2]; /* which of its first points have an edge: the even, the odd */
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
    bool any_angle;
} PoseBounds;

typedef struct ShapeSearch {
    Pyramid pyramid;
    EdgeModels models;
    PoseBounds bounds;
    bool either_polarity;
} ShapeSearch;

/* The coarse vote is on the level where the shape's radius is from this to twice as many pixels. */
#define COARSE_RADIUS 16

/*
 * The score's level is chosen likewise, so that it tolerates the same share of the size in any
 * picture.
 */
#define SCORING_RADIUS 80

/* The coarsest level on which something of this size still has `least` pixels, or level 0. */
PORTABLE uint32_t level_for(float size, float least)
{
    uint32_t level = 0;
    while (level + 1 < MAX_LEVELS && size >= least * (float)(2U << level))
        level++;
    return level;
}

/* The edge model whose detail is nearest to that of the shape at this scale, on this level. */
PORTABLE uint32_t model_for(const EdgeModels *models, float scale, uint32_t level)
{
    const float quarter_octave = 1.18920712F;
    float shrinking = (float)(1U << level) / scale;
    uint32_t model = 0;
    for (; model + 1 < models->count && shrinking > quarter_octave; model++)
        shrinking /= quarter_octave * quarter_octave;
    return model;
}

PORTABLE Vec2f place_at_level(Vec2f place, uint32_t level)
{
    float size = (float)(1U << level);
    Vec2f there = {(place.x + 0.5F) / size - 0.5F, (place.y + 0.5F) / size - 0.5F};
    return there;
}

PORTABLE Vec2f place_in_scene(Vec2f place, uint32_t level)
{
    float size = (float)(1U << level);
    Vec2f there = {(place.x + 0.5F) * size - 0.5F, (place.y + 0.5F) * size - 0.5F};
    return there;
}

PORTABLE uint32_t nearest_direction(Vec2f normal)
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

/* The coarse vote of the method `auto`. It sets the count of votes in the detections. */
bool propose_by_coarse_vote(Workspaces spaces, const ShapeSearch *search, Candidates *candidates,
                            Detections *detections);

/*
 * Makes a match of the best of all candidates that rest on the same edges. Reorders the candidates.
 */
bool keep_distinct(Workspace *host, const Shape *shape, const Image *scene, Candidate *candidates,
                   uint32_t count, const ShapeQuery *query, Detections *matches);
