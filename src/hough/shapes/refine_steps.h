/*
 * Verifies and refines a candidate, level by level, in the manner of iterative closest point.
 *
 * Each point of the edge model looks for an edge along its normal. The pose then takes a
 * Gauss-Newton step on the distances to those edges' tangents. Tukey's biweight, with a cutoff that
 * narrows from step to step, keeps wrong edges from pulling it.
 */
#pragma once

#include "common/atomics.h"
#include "common/team.h"
#include "engine/pass.h"
#include "hough/shapes/shape.h"

/* An edge is sought this many pixels to each side, and its gradient must be near the normal. */
#define SEARCH_REACH 3
#define MIN_COSINE 0.8F
#define MAX_FITS 6
#define FIRST_CUTOFF 4.0F /* pixels, beyond which an edge has no weight; it falls with each fit */
#define LAST_CUTOFF 1.25F

/* An edge within the tolerance scores in full, and one at twice the tolerance not at all. */
#define MIN_TOLERANCE 0.5F

/* The sums are in fixed point, so that their order cannot change them. */
#define SUM_UNIT 0x1p20F

/* On levels coarser than the score's, a candidate needs only this share of min_score. */
#define PASSING_SHARE 0.8F

/* The sums are the normal equations' lower triangle and right side, the score, and the support. */
enum { FIT_X, FIT_Y, FIT_ANGLE, FIT_SCALE, UNKNOWNS };
enum { SUM_RIGHT = UNKNOWNS * (UNKNOWNS + 1) / 2 };
enum { SUM_COSINES = SUM_RIGHT + UNKNOWNS, SUM_SUPPORT, SUMS = SUM_SUPPORT + 2 };

typedef struct Refinement {
    ShapeSearch search;
    Candidate *candidates;
    Candidate *passed;
    uint32_t *passed_count;
} Refinement;

/* An edge model at a pose, on one level of the scene. */
typedef struct PosedModel {
    const GradientField *field;
    EdgeModel model;
    Vec2f origin;
    Vec2f rotation;
    float size;   /* the level's pixels per pixel of the template */
    float radius; /* in the level's pixels */
    float tolerance;
    float sign;
} PosedModel;

PORTABLE float clamp_float(float value, float least, float most)
{
    return LESSER(GREATER(value, least), most);
}

/*
 * The distance along the normal to the likeliest edge, strong and near, or FIRST_CUTOFF for none.
 */
PORTABLE float seek_edge(const GradientField *field, Vec2f place, Vec2f normal, float *cosine)
{
    int32_t dx = fabsf(normal.x) >= fabsf(normal.y);
    int32_t x = (int32_t)floorf(place.x + 0.5F);
    int32_t y = (int32_t)floorf(place.y + 0.5F);
    float slopes[2 * SEARCH_REACH + 3];
    float squares[2 * SEARCH_REACH + 3];
    for (int32_t i = 0; i < 2 * SEARCH_REACH + 3; i++) {
        Gradient gradient = gradient_at(field, x + (i - SEARCH_REACH - 1) * dx,
                                        y + (i - SEARCH_REACH - 1) * (1 - dx));
        slopes[i] = (float)gradient.x * normal.x + (float)gradient.y * normal.y;
        squares[i] = (float)gradient_square(gradient);
    }
    float least = (float)field->floor;
    float to_pixel = ((float)x - place.x) * normal.x + ((float)y - place.y) * normal.y;
    float nearest = FIRST_CUTOFF;
    float best = 0;
    for (int32_t i = 1; i < 2 * SEARCH_REACH + 2; i++) {
        if (slopes[i] < least || slopes[i] <= slopes[i - 1] || slopes[i] < slopes[i + 1] ||
            slopes[i] * slopes[i] < MIN_COSINE * MIN_COSINE * squares[i])
            continue;
        float steps =
            (float)(i - SEARCH_REACH - 1) + parabola_peak(slopes[i - 1], slopes[i], slopes[i + 1]);
        float distance = to_pixel + steps * (dx ? normal.x : normal.y);
        float merit = slopes[i] / (2 + distance * distance);
        if (merit > best) {
            best = merit;
            nearest = distance;
            *cosine = slopes[i] / sqrtf(squares[i]);
        }
    }
    return nearest;
}

PORTABLE void add_point(const PosedModel *posed, uint32_t number, float cutoff, int64_t *sums)
{
    ModelPoint point = posed->model.points[number];
    Vec2f arm = rotated(point.place, posed->rotation);
    Vec2f normal = rotated(point.normal, posed->rotation);
    Vec2f place = {posed->origin.x + arm.x * posed->size, posed->origin.y + arm.y * posed->size};
    Vec2f lighter = {normal.x * posed->sign, normal.y * posed->sign};
    float cosine = 0;
    float distance = seek_edge(posed->field, place, lighter, &cosine) * posed->sign;
    float closeness = clamp_float(2 - fabsf(distance) / posed->tolerance, 0, 1);
    sums[SUM_COSINES] += (int32_t)(cosine * closeness * SUM_UNIT);
    int64_t bit = (int64_t)(number < SUPPORT_POINTS && closeness > 0.5F) << number / 2 % 62;
    sums[SUM_SUPPORT] += number % 2 ? 0 : bit;
    sums[SUM_SUPPORT + 1] += number % 2 ? bit : 0;
    if (fabsf(distance) >= cutoff)
        return;

    /* The angle and the scale are measured by how far they move the farthest point. */
    float lever = posed->size / posed->radius;
    float jacobian[UNKNOWNS] = {normal.x, normal.y, (arm.x * normal.y - arm.y * normal.x) * lever,
                                dot(arm, normal) * lever};
    float nearness = 1 - distance * distance / (cutoff * cutoff);
    float weight = nearness * nearness * point.weight * SUM_UNIT;
    for (int i = 0, sum = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            sums[sum++] += (int32_t)(weight * jacobian[i] * jacobian[j]);
        sums[SUM_RIGHT + i] += (int32_t)(weight * jacobian[i] * distance);
    }
}

/*
 * Solves the normal equations for the unknowns that are not pinned. A little damping leaves alone
 * what the edges do not determine, such as the angle of a ring.
 */
PORTABLE void solve_moves(const int64_t *sums, const bool *is_pinned, float *moves)
{
    double rows[UNKNOWNS][UNKNOWNS + 1];
    double damping = 2e-3 * (double)(sums[0] + sums[2]) + 1;
    for (int i = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j < UNKNOWNS; j++) {
            int sum = GREATER(i, j) * (GREATER(i, j) + 1) / 2 + LESSER(i, j);
            rows[i][j] = is_pinned[i] ? i == j : (double)sums[sum] + (i == j ? damping : 0);
        }
        rows[i][UNKNOWNS] = is_pinned[i] ? moves[i] : (double)sums[SUM_RIGHT + i];
    }
    for (int pivot = 0; pivot < UNKNOWNS; pivot++)
        for (int i = 0; i < UNKNOWNS; i++) {
            double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
            for (int j = pivot; j <= UNKNOWNS; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    for (int i = 0; i < UNKNOWNS; i++)
        moves[i] = (float)(rows[i][UNKNOWNS] / rows[i][i]);
}

/*
 * Moves the pose, and returns how far in the level's pixels. An angle or scale that would leave its
 * bounds is pinned there, and the rest is solved again.
 */
PORTABLE float move_pose(const PoseBounds *bounds, const PosedModel *posed, const int64_t *sums,
                         Pose *pose)
{
    const float per_turn = posed->radius * (float)RADIANS_PER_TURN;
    const float per_scale = posed->radius / pose->scale;
    bool is_pinned[UNKNOWNS] = {false, false, false, bounds->min_scale == bounds->max_scale};
    float moves[UNKNOWNS] = {0};
    float angle = pose->angle;
    float scale = pose->scale;
    for (bool pins_more = true; pins_more;) {
        solve_moves(sums, is_pinned, moves);
        float free_angle =
            pose->angle + clamp_float(moves[FIT_ANGLE], -FIRST_CUTOFF, FIRST_CUTOFF) / per_turn;
        float free_scale =
            pose->scale + clamp_float(moves[FIT_SCALE], -FIRST_CUTOFF, FIRST_CUTOFF) / per_scale;
        angle = bounds->any_angle ? free_angle
                                  : clamp_float(free_angle, bounds->min_angle, bounds->max_angle);
        scale = clamp_float(free_scale, bounds->min_scale, bounds->max_scale);
        pins_more = (angle != free_angle && !is_pinned[FIT_ANGLE]) ||
                    (scale != free_scale && !is_pinned[FIT_SCALE]);
        is_pinned[FIT_ANGLE] |= angle != free_angle;
        is_pinned[FIT_SCALE] |= scale != free_scale;
        moves[FIT_ANGLE] = (angle - pose->angle) * per_turn;
        moves[FIT_SCALE] = (scale - pose->scale) * per_scale;
    }
    pose->place.x +=
        clamp_float(moves[FIT_X], -FIRST_CUTOFF, FIRST_CUTOFF) * pose->scale / posed->size;
    pose->place.y +=
        clamp_float(moves[FIT_Y], -FIRST_CUTOFF, FIRST_CUTOFF) * pose->scale / posed->size;
    pose->angle = angle;
    pose->scale = scale;
    return fabsf(moves[FIT_X]) + fabsf(moves[FIT_Y]) + fabsf(moves[FIT_ANGLE]) +
           fabsf(moves[FIT_SCALE]);
}

/* The score is from before the last move, which was small. */
PORTABLE void fit_at_level(const ShapeSearch *search, uint32_t points, float enough,
                           Candidate *candidate)
{
    Pose *pose = &candidate->pose;
    candidate->model = model_for(&search->models, pose->scale, candidate->level);
    EdgeModel model = search->models.items[candidate->model];
    model.count = LESSER(model.count, points);
    float cutoff = FIRST_CUTOFF;
    for (int fit = 0; fit < MAX_FITS; fit++) {
        float size = pose->scale / (float)(1U << candidate->level);
        PosedModel posed = {&search->pyramid.fields[candidate->level],
                            model,
                            place_at_level(pose->place, candidate->level),
                            direction_of(pose->angle),
                            size,
                            size * search->models.radius,
                            GREATER(size * search->models.radius / SCORING_RADIUS, MIN_TOLERANCE),
                            candidate->sign};
        int64_t sums[SUMS] = {0};
        FOR_EACH_IN_TEAM (number, model.count)
            add_point(&posed, number, cutoff, sums);
        team_add(sums, SUMS);
        candidate->score = (float)sums[SUM_COSINES] / SUM_UNIT / (float)model.count;
        candidate->support[0] = sums[SUM_SUPPORT];
        candidate->support[1] = sums[SUM_SUPPORT + 1];
        float moved = move_pose(&search->bounds, &posed, sums, pose);
        if (moved < enough && fit > 0)
            break;
        cutoff = GREATER(cutoff * 0.55F, LAST_CUTOFF);
    }
}

/* Finer levels would show an enlarged shape no sharper than its template is. */
PORTABLE uint32_t finest_level(float radius, float scale)
{
    return LESSER(level_for(scale, 0.75F), level_for(radius * scale, COARSE_RADIUS));
}

/* A team takes one candidate down the pyramid, and lists it if it reaches min_score. */
PORTABLE void refine_candidate(const Refinement *refinement, size_t number)
{
    const ShapeSearch *search = &refinement->search;
    Candidate candidate = refinement->candidates[number];
    Candidate scored = candidate;
    bool has_score = false;
    for (uint32_t points = TEAM_THREADS;; candidate.level--) {
        float scale = candidate.pose.scale;
        bool is_last = candidate.level <= finest_level(search->models.radius, scale);
        bool scores = !has_score &&
                      (is_last ||
                       candidate.level <= level_for(search->models.radius * scale, SCORING_RADIUS));
        fit_at_level(search,
                     is_last  ? 8 * TEAM_THREADS
                     : scores ? 4 * TEAM_THREADS
                              : points,
                     is_last ? 0.02F : 0.3F, &candidate);
        if (!has_score && candidate.score < search->bounds.min_score * (scores ? 1 : PASSING_SHARE))
            return;
        scored = scores ? candidate : scored;
        has_score |= scores;
        if (is_last)
            break;
        points = 2 * TEAM_THREADS;
    }
    scored.pose = candidate.pose;
    if (leads_team())
        refinement->passed[atomic_add32(refinement->passed_count, 1)] = scored;
}

#define REFINE_PASSES(PASS) PASS(TEAM, refine_candidate, Refinement)
REFINE_PASSES(DECLARE_PASS)
