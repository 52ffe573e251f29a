/* A prepared template, and what the steps of a search for it share (see find_shapes.c). */
#pragma once

#include "hough/votes/voting.h"

/* A shape is scored on the level where its radius is from this to twice as many pixels. */
#define SCORED_RADIUS 32
#define COARSE_RADIUS (SCORED_RADIUS >> 1) /* the same for the coarse vote, a level higher */

/* An edge counts in full within this share of the radius, as real parts of one kind differ. */
#define TOLERANCE_RADII 0.025F

/* The gradient's filter blurs so many pixels together, so that nearer edges are not independent. */
#define BLUR_PIXELS (TAP_REACH + 1)

/* Noise and the pixel grid turn the normals of a straight edge by up to 14 degrees. */
#define STRAIGHT_COSINE 0.97F

/* Corners and noise give so many of a part's edges the wrong contrast or sharpness. */
#define STRAY_SHARE 0.025F

/* Its place is from the shape's origin, in the template's own pixels. */
typedef struct Edgel {
    Vec2f place;
    Vec2f normal;
} Edgel;

/* Where the outline leaves a point's tangent. It is all zero if the outline ends before that.
 * Its places are from the point. */
typedef struct Bend {
    Edgel turned; /* a point of the outline just after the bend */
    Vec2f beyond; /* a place on the tangent, as far after it */
} Bend;

typedef struct ModelPoint {
    Edgel edge;
    float pull; /* in a fine fit, at most 1; it is more for a strong edge, which noise moves less */
    float weight; /* in the score, at most 1; less for a faint edge, a straight one, and a sliver */
    /* Only the first SAMPLE_SIZE of a model have the rest. */
    float trials; /* how many independent trials it stands for */
    Bend bends[2];
    bool escapes; /* its contour runs off the template, or into its transparent part */
} ModelPoint;

/* The points are ordered so that any number of the first are an even sample of all. */
typedef struct EdgeModel {
    ModelPoint *items;
    uint32_t count;
} EdgeModel;

/* The last model is empty, or has the points that tell a nearly symmetric shape's angle. */
enum { TELLING = MAX_LEVELS };

typedef struct EdgeModels {
    EdgeModel items[TELLING + 1]; /* first the edges of each level of the template */
    uint32_t count;               /* of those */
    float radius;                 /* of the farthest point */
    float escaping;               /* the share of the points whose contours run off the template */
    Vec2f pivot;                  /* the centre of symmetry */
} EdgeModels;

/* If so many points run off its border, a template is a patch of a picture, with no outline. */
#define PATCH_SHARE 0.8F

/* One reading of what the part in a template is (see shape_prepare.c). */
typedef struct Outline {
    EdgeModels on_host;
    EdgeModels on_device;
    Vec2f centre; /* of the template, from the origin, which is the middle of its edges */
    bool may_be_tight;
} Outline;

enum { AS_SHOWN, ON_DARK, ON_LIGHT, READINGS };

struct Shape {
    Outline outlines[READINGS]; /* only the first has models unless the crop may be tight */
    bool has_transparency;
};

/* A pose in the pixels of the whole scene. */
typedef struct Candidate {
    Pose pose;
    float sign;     /* -1 if light and dark are swapped */
    uint32_t level; /* at which the pose is good to about a pixel */
    float score;
} Candidate;

typedef LIST(Candidate) Candidates;

/* What a point has found. */
typedef struct Support {
    int8_t fit;       /* up to INT8_MAX; negative if the edge's contrast is reversed */
    uint8_t contrast; /* the edge's strength, in octaves */
    bool is_exact;
} Support;

/* The edge that a point has found, by which it can be claimed. It has no padding to leave unset. */
typedef struct Spot {
    int16_t x; /* in the pixels of the score's level */
    int16_t y;
    /* The template's normal there, or if contours escape, the way that faces the shape's middle. */
    uint16_t direction;
} Spot;

typedef struct Evidence {
    Candidate candidate;
    Support found[SAMPLE_SIZE];
    Support by_chance[SAMPLE_SIZE]; /* the same for each point at a random place nearby */
    Spot spots[SAMPLE_SIZE];
} Evidence;

/* The query, as the steps take it. Angles are in turns. */
typedef struct ShapeSearch {
    Pyramid pyramid;
    EdgeModels models;
    float min_angle;
    float max_angle;
    float min_scale;
    float max_scale;
    float min_score;
    bool any_angle;
    bool takes_reversed;  /* stretches of the outline may have the opposite contrast */
    bool takes_negatives; /* and so may all of it */
} ShapeSearch;

/* The coarsest level on which something of this size still has `least` pixels, or level 0. */
PORTABLE uint32_t level_for(float size, float least)
{
    uint32_t level = 0;
    while (level + 1 < MAX_LEVELS && size >= least * (float)(2U << level))
        level++;
    return level;
}

/* Finer levels would show an enlarged shape no sharper than its template is. */
PORTABLE uint32_t finest_level(const EdgeModels *models, float scale)
{
    return LESSER(level_for(scale, (float)M_SQRT1_2),
                  level_for(models->radius * scale, COARSE_RADIUS));
}

/* The level below the coarse vote's, so that the score forgives the same share of any size. */
PORTABLE uint32_t scoring_level(const EdgeModels *models, float scale)
{
    return GREATER(level_for(models->radius * scale, SCORED_RADIUS), finest_level(models, scale));
}

/* The edge model whose detail is nearest to that of the shape at this scale, on this level. */
PORTABLE EdgeModel model_for(const EdgeModels *models, float scale, uint32_t level)
{
    uint32_t model = level_for((float)(1U << level) / scale, (float)M_SQRT1_2);
    return models->items[LESSER(model, models->count - 1)];
}

PORTABLE uint32_t nearest_direction(Vec2f normal)
{
    return (bearing_of(normal.x, normal.y) * 2 * DIRECTIONS / BEARINGS_PER_TURN + 1) / 2 %
           DIRECTIONS;
}

/* The coarse vote of the method `auto`. It adds to the candidates and to the count of votes. */
bool propose_by_coarse_vote(Workspace *device, const ShapeSearch *search, Candidates *candidates,
                            uint64_t *votes);

/* A level of a picture that has the template in its middle. */
typedef struct TemplateLevel {
    const GradientField *field;
    float step;        /* the template's pixels per pixel of the level */
    float margin;      /* around the template, in its pixels */
    float overhang;    /* how far beyond the centres of its outermost pixels an edge may lie */
    const Image *size; /* the template, whose pixels are not read */
    const Image *mask; /* its alpha, or NULL if every pixel counts */
    float least;       /* the strength that an edge needs, which the tracing sets */
} TemplateLevel;

/* The places are from the template's corner. */
bool trace_model(Workspace *scratch, Workspace *lasting, TemplateLevel *level, EdgeModel *model);

/* Builds a template's pyramid. It changes the picture's grey, if that shows a shadow. */
bool build_without_shadow(Workspace *scratch, Image *picture, int32_t margin, uint32_t levels,
                          Pyramid *pyramid);

/* Fills in the telling points and `pivot`, from the template's own pyramid and the origin's place
 * in it. */
bool find_symmetry(Workspace *host, const Pyramid *pyramid, Vec2f origin, EdgeModels *models);

/* The candidates that are objects, on the host. */
typedef struct Objects {
    const Outline *outline;
    Candidates found;
    double significance; /* of all, added as squares so that many weak ones count little */
} Objects;

/* The evidence is on the host. */
bool select_objects(Workspace *host, const Outline *outline, const ShapeSearch *search,
                    Evidence *evidence, uint32_t count, Objects *objects);
