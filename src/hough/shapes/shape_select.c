/*
 * Decides which candidates are objects, by the test of hough/significance.h.
 *
 * The chance model is the candidate's own neighbourhood: a point finds an edge as often as points
 * at random places there do. Faint edges are everywhere in a photograph and strong ones are rare,
 * so the test is made at each contrast, with and without the edges whose contrast is reversed, and
 * with only those that fit exactly.
 *
 * Candidates are taken best first, and each object claims the edges along its outline. Those that
 * follow must be meaningful, and reach min_score, on the edges that are left. Parts may overlap and
 * interlock, so their boxes could not tell a second object from a second pose of the first.
 *
 * A template whose contours run off its border may show slivers of its neighbours, and then lies on
 * their edges as they do on its own. So its claim fails where the neighbour has a better one.
 */
#include <stdlib.h>

#include "common/ordering.h"
#include "engine/sort.h"
#include "hough/shapes/shape.h"
#include "hough/significance.h"

/* A gradient is under 2^7 grey levels a pixel. */
#define CONTRASTS 8

/* Even bars that are packed side by side have their middles farther apart than this. */
#define SAME_PLACE_RADII 0.25F

/* A part may lie mostly on something darker, but a negative has only stray edges the right way. */
#define UNREVERSED_SHARE 0.25

typedef struct Ranked Ranked;
struct Ranked {
    Candidate candidate;
    const Evidence *evidence;
    const Ranked *next; /* object in its bucket */
};

/* The objects so far, by square buckets as wide as the largest can be. */
typedef struct Claims {
    const Outline *outline;
    const Ranked **buckets;
    float bucket_size;
    int32_t columns;
    int32_t rows;
} Claims;

static int best_first(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    int by_place =
        COMPARE_OR(a->pose.place.y, b->pose.place.y, COMPARE(a->pose.place.x, b->pose.place.x));
    int by_turn = COMPARE_OR(a->pose.angle, b->pose.angle, COMPARE(a->pose.scale, b->pose.scale));
    int by_rest = COMPARE_OR(a->sign, b->sign, COMPARE(a->level, b->level));
    return COMPARE_OR(b->score, a->score, by_place ? by_place : by_turn ? by_turn : by_rest);
}

static EdgeModel weighed_model(const EdgeModels *models, float scale)
{
    EdgeModel model = model_for(models, scale, scoring_level(models, scale));
    return (EdgeModel){model.points, LESSER(model.count, WEIGHED_POINTS)};
}

/* Slivers of a template's neighbours are meant to lie on other objects, so they keep their edges.
 */
static float score_of(EdgeModel model, const Evidence *all, const Evidence *left)
{
    float sum = 0;
    float most = 0;
    for (uint32_t i = 0; i < model.count; i++) {
        const ModelPoint *point = &model.points[i];
        sum += point->weight * fabsf((float)(point->escapes ? all : left)->found[i].fit);
        most += point->weight * INT8_MAX;
    }
    return sum / most;
}

/* Whether an edge clearly lies between a candidate and an object, or far nearer to the former. */
static bool is_contested(const Outline *outline, Vec2f from_candidate, Vec2f from_object,
                         Vec2f normal)
{
    bool is_between =
        dot(from_candidate, normal) * dot(from_object, normal) < -BLUR_PIXELS * BLUR_PIXELS;
    bool is_nearer = 2 * dot(from_candidate, from_candidate) < dot(from_object, from_object);
    return outline->escaping > 0 && (is_between || (is_nearer && outline->escaping < TIGHT_SHARE));
}

/*
 * Takes an object's edges from a candidate's evidence. A template that cuts through its part shows
 * only some sides of it, so this returns false for a candidate in the same place, whatever its
 * edges.
 */
static bool exclude(const Outline *outline, const Candidate *object, const Candidate *candidate,
                    EdgeModel model, Evidence *evidence)
{
    float radius = outline->on_host.radius * object->pose.scale;
    Vec2f apart = moved(candidate->pose.place, -1, object->pose.place);
    if (length_of(apart) > radius + outline->on_host.radius * candidate->pose.scale)
        return true;
    Vec2f shift = rotated(apart, direction_of(-object->pose.angle));
    Vec2f rotation = direction_of(candidate->pose.angle - object->pose.angle);
    Vec2f centre = moved(shift, candidate->pose.scale, rotated(outline->centre, rotation));
    if (outline->escaping > 0 &&
        length_of(moved(centre, -object->pose.scale, outline->centre)) < SAME_PLACE_RADII * radius)
        return false;
    for (uint32_t i = 0; i < model.count; i++) {
        Vec2f arm = rotated(model.points[i].edge.place, scaled(rotation, candidate->pose.scale));
        Vec2f place = moved(shift, 1, arm);
        Vec2f cell = scaled(place, SCORING_RADIUS / radius);
        uint32_t claimed =
            outline
                ->footprint[clamp_index((int32_t)rintf(cell.y) + SCORING_RADIUS, FOOTPRINT_SIDE)]
                           [clamp_index((int32_t)rintf(cell.x) + SCORING_RADIUS, FOOTPRINT_SIDE)];
        Vec2f normal = rotated(model.points[i].edge.normal, rotation);
        if (!evidence->found[i].fit || !claimed || length_of(place) > radius + BLUR_PIXELS ||
            is_contested(outline, arm, place, normal))
            continue;
        /* The edge is the object's if the two templates agree on it, or the picture does. */
        uint32_t direction = nearest_direction(normal);
        bool is_opposed = (float)evidence->found[i].fit * candidate->sign * object->sign < 0;
        if ((claimed >> direction | claimed >> (direction ^ is_opposed * DIRECTIONS / 2)) & 1)
            evidence->found[i].fit = 0;
    }
    return true;
}

/* The edges that a test counts. A small shape in a crowded picture may pass only the last. */
typedef enum Counted { EITHER_CONTRAST, SAME_CONTRAST, EXACT_EDGES, COUNTINGS } Counted;

static double credit_of(Support support, Counted counted)
{
    if (counted == EXACT_EDGES)
        return support.is_exact && support.fit != 0;
    return (double)(counted == EITHER_CONTRAST ? abs(support.fit) : GREATER(support.fit, 0)) /
           INT8_MAX;
}

/* The least chance, at any contrast, of so many edges that have it or more. */
static double log_chance_of(EdgeModel model, const Evidence *evidence, Counted counted)
{
    double trials = 0;
    double successes[CONTRASTS] = {0};
    double hits[CONTRASTS] = {0};
    for (uint32_t i = 0; i < model.count; i++) {
        Support found = evidence->found[i];
        /* A piece of edge that is exact all along is so at both its ends, which is two trials. */
        double stands_for = (counted == EXACT_EDGES ? 2.0 : 1.0) * model.points[i].trials;
        trials += stands_for;
        successes[found.contrast] += stands_for * credit_of(found, counted);
    }
    for (uint32_t i = 0; i < WEIGHED_POINTS; i++)
        hits[evidence->by_chance[i].contrast] += credit_of(evidence->by_chance[i], counted);
    double least = 0;
    double stronger = 0;
    double lucky = 1;
    for (int contrast = CONTRASTS - 1; contrast >= 0; contrast--) {
        stronger += successes[contrast];
        lucky += hits[contrast];
        /* The chance is only estimated, so it is taken one hit and one deviation higher. */
        double chance = (lucky + sqrt(lucky)) / WEIGHED_POINTS;
        least = fmin(least, log_binomial_tail(round(trials), floor(stronger), chance));
    }
    return least;
}

static bool is_negative(EdgeModel model, const Evidence *evidence)
{
    double excess = 0;
    for (const Support *found = evidence->found; found < evidence->found + model.count; found++)
        excess += credit_of(*found, SAME_CONTRAST) -
                  UNREVERSED_SHARE * credit_of(*found, EITHER_CONTRAST);
    return excess < 0;
}

/* The tests are those of each pose that differs from the others by a pixel of the score's level. */
static double significance_of_pose(const ShapeSearch *search, float scale, EdgeModel model,
                                   const Evidence *evidence)
{
    uint32_t level = scoring_level(&search->models, scale);
    const GradientField *field = &search->pyramid.fields[level];
    double radius = search->models.radius * scale / (float)(1U << level);
    double angles = 1 + (search->max_angle - search->min_angle) * RADIANS_PER_TURN * radius;
    double scales = 1 + log((double)search->max_scale / search->min_scale) * radius;
    double tests = (double)COUNTINGS * CONTRASTS * field->width * field->height * angles * scales;
    /* Exact edges tell more poses apart, in x, in y and in the angle. */
    double exact =
        log_chance_of(model, evidence, EXACT_EDGES) + log(EXACTNESS * EXACTNESS * EXACTNESS);
    return significance_of(log(tests),
                           fmin(exact, fmin(log_chance_of(model, evidence, SAME_CONTRAST),
                                            log_chance_of(model, evidence, EITHER_CONTRAST))));
}

static int32_t bucket_along(const Claims *claims, float place, int32_t count)
{
    return clamp_index((int32_t)(place / claims->bucket_size), count);
}

/* Returns the candidate's significance, having listed it in its bucket if it is an object. */
static double judge(const Claims *claims, const ShapeSearch *search, Ranked *ranked)
{
    const Candidate *candidate = &ranked->candidate;
    EdgeModel model = weighed_model(&claims->outline->on_host, candidate->pose.scale);
    Evidence left = *ranked->evidence;
    int32_t column = bucket_along(claims, candidate->pose.place.x, claims->columns);
    int32_t row = bucket_along(claims, candidate->pose.place.y, claims->rows);
    for (int32_t y = GREATER(row - 1, 0); y <= LESSER(row + 1, claims->rows - 1); y++)
        for (int32_t x = GREATER(column - 1, 0); x <= LESSER(column + 1, claims->columns - 1); x++)
            for (const Ranked *object = claims->buckets[y * claims->columns + x]; object;
                 object = object->next) {
                if (!exclude(claims->outline, &object->candidate, candidate, model, &left) ||
                    score_of(model, ranked->evidence, &left) < search->min_score)
                    return 0;
            }
    if (is_negative(model, &left))
        return 0;
    double significance = significance_of_pose(search, candidate->pose.scale, model, &left);
    if (is_meaningful(significance)) {
        ranked->next = claims->buckets[row * claims->columns + column];
        claims->buckets[row * claims->columns + column] = ranked;
    }
    return significance;
}

bool select_objects(Workspace *host, const Outline *outline, const ShapeSearch *search,
                    Candidates candidates, const Evidence *evidence, uint32_t most,
                    Objects *objects)
{
    Claims claims = {outline, .bucket_size = 2 * outline->on_host.radius * search->max_scale};
    claims.columns = (int32_t)((float)search->pyramid.fields->width / claims.bucket_size) + 1;
    claims.rows = (int32_t)((float)search->pyramid.fields->height / claims.bucket_size) + 1;
    claims.buckets = ALLOCATE_ZEROED(host, const Ranked *, claims.columns *claims.rows);
    Ranked *ranked = ALLOCATE(host, Ranked, candidates.count);
    *objects = (Objects){.found.items = ALLOCATE(host, Candidate, candidates.count)};
    if (!claims.buckets || !ranked || !objects->found.items)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < candidates.count; i++) {
        Candidate candidate = candidates.items[i];
        candidate.score = score_of(weighed_model(&outline->on_host, candidate.pose.scale),
                                   &evidence[i], &evidence[i]);
        if (candidate.score >= search->min_score)
            ranked[count++] = (Ranked){candidate, &evidence[i], NULL};
    }
    if (!sort_items(host, ranked, count, sizeof *ranked, best_first))
        return false;
    for (uint32_t i = 0; i < count && (!most || objects->found.count < most); i++) {
        if (!monitor_running(workspace_monitor(host)))
            return false;
        double significance = judge(&claims, search, &ranked[i]);
        if (is_meaningful(significance)) {
            objects->found.items[objects->found.count++] = ranked[i].candidate;
            objects->significance = hypot(objects->significance, significance);
        }
    }
    return true;
}
