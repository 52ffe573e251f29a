/*
 * Verifies and refines a candidate, level by level. Each point of the stencil finds the nearest
 * edge along its normal, and the pose moves by least squares on the distances to those edges'
 * tangents.
 */
#pragma once

#include "common/atomics.h"
#include "common/team.h"
#include "engine/pass.h"
#include "hough/shapes/shape.h"

BEGIN_C_LINKAGE

#define SEARCH_REACH 3
#define LEAST_COSINE 0.8F
#define MOST_FITS 6
#define FIRST_CUTOFF 4.0F /* pixels, beyond which an edge has no weight; it falls with each fit */
#define LAST_CUTOFF 1.25F
#define LEAST_TOLERANCE                                                                            \
    0.5F /* an edge within the tolerance scores in full, and at twice it not at all */
#define SUM_UNIT 0x1p20F

/* Before the score's own level, a candidate goes on with this share of min_score. */
#define PASSING_SHARE 0.8F

enum { FIT_X, FIT_Y, FIT_ANGLE, FIT_SCALE, UNKNOWNS };
enum {
    SUM_RIGHT = UNKNOWNS * (UNKNOWNS + 1) / 2,
    SUM_COSINES = SUM_RIGHT + UNKNOWNS,
    SUM_SUPPORT,
    SUMS = SUM_SUPPORT + 2
};

typedef struct Refining {
    Hunt hunt;
    Candidate *candidates;
    Candidate *passed;
    uint32_t *passed_count;
} Refining;

/* A stencil laid over a field. */
typedef struct Overlay {
    const Field *field;
    Stencil stencil;
    Vector origin;
    Vector turn;
    float size;   /* the field's pixels for one of the template's */
    float radius; /* in the field's pixels */
    float tolerance;
    float sign;
} Overlay;

PORTABLE float within(float value, float least, float most)
{
    return LESSER(GREATER(value, least), most);
}

/* How far along the normal the likeliest edge lies, or FIRST_CUTOFF if there is none. */
PORTABLE float seek_edge(const Field *field, Vector place, Vector normal, float *cosine)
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
            slopes[i] * slopes[i] < LEAST_COSINE * LEAST_COSINE * squares[i])
            continue;
        float steps =
            (float)(i - SEARCH_REACH - 1) + top_between(slopes[i - 1], slopes[i], slopes[i + 1]);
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

PORTABLE void add_point(const Overlay *overlay, uint32_t number, float cutoff, int64_t *sums)
{
    StencilPoint point = overlay->stencil.points[number];
    Vector arm = turned(point.place, overlay->turn);
    Vector normal = turned(point.normal, overlay->turn);
    Vector place = {overlay->origin.x + arm.x * overlay->size,
                    overlay->origin.y + arm.y * overlay->size};
    Vector lighter = {normal.x * overlay->sign, normal.y * overlay->sign};
    float cosine = 0;
    float distance = seek_edge(overlay->field, place, lighter, &cosine) * overlay->sign;
    float closeness = within(2 - fabsf(distance) / overlay->tolerance, 0, 1);
    sums[SUM_COSINES] += (int32_t)(cosine * closeness * SUM_UNIT);
    int64_t bit = (int64_t)(number < SUPPORT_POINTS && closeness > 0.5F) << number / 2 % 62;
    sums[SUM_SUPPORT] += number % 2 ? 0 : bit;
    sums[SUM_SUPPORT + 1] += number % 2 ? bit : 0;
    if (fabsf(distance) >= cutoff)
        return;

    /* The angle and the scale are measured by how far they move the farthest point. */
    float lever = overlay->size / overlay->radius;
    float effects[UNKNOWNS] = {normal.x, normal.y, (arm.x * normal.y - arm.y * normal.x) * lever,
                               dot(arm, normal) * lever};
    float nearness = 1 - distance * distance / (cutoff * cutoff);
    float weight = nearness * nearness * point.weight * SUM_UNIT;
    for (int i = 0, sum = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            sums[sum++] += (int32_t)(weight * effects[i] * effects[j]);
        sums[SUM_RIGHT + i] += (int32_t)(weight * effects[i] * distance);
    }
}

/* A little damping leaves alone what the edges do not tell, such as the angle of a ring. */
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

/* Returns how far the pose moved, in the field's pixels. It stays within the bounds. */
PORTABLE float move_pose(const PoseBounds *bounds, const Overlay *overlay, const int64_t *sums,
                         Pose *pose)
{
    const float a_turn = overlay->radius * (float)RADIANS_PER_TURN;
    const float a_scale = overlay->radius / pose->scale;
    bool is_pinned[UNKNOWNS] = {false, false, false, bounds->min_scale == bounds->max_scale};
    float moves[UNKNOWNS] = {0};
    float angle = pose->angle;
    float scale = pose->scale;
    for (bool pins_more = true; pins_more;) {
        solve_moves(sums, is_pinned, moves);
        float free_angle =
            pose->angle + within(moves[FIT_ANGLE], -FIRST_CUTOFF, FIRST_CUTOFF) / a_turn;
        float free_scale =
            pose->scale + within(moves[FIT_SCALE], -FIRST_CUTOFF, FIRST_CUTOFF) / a_scale;
        angle = bounds->turns_freely ? free_angle
                                     : within(free_angle, bounds->min_angle, bounds->max_angle);
        scale = within(free_scale, bounds->min_scale, bounds->max_scale);
        pins_more = (angle != free_angle && !is_pinned[FIT_ANGLE]) ||
                    (scale != free_scale && !is_pinned[FIT_SCALE]);
        is_pinned[FIT_ANGLE] |= angle != free_angle;
        is_pinned[FIT_SCALE] |= scale != free_scale;
        moves[FIT_ANGLE] = (angle - pose->angle) * a_turn;
        moves[FIT_SCALE] = (scale - pose->scale) * a_scale;
    }
    pose->place.x +=
        within(moves[FIT_X], -FIRST_CUTOFF, FIRST_CUTOFF) * pose->scale / overlay->size;
    pose->place.y +=
        within(moves[FIT_Y], -FIRST_CUTOFF, FIRST_CUTOFF) * pose->scale / overlay->size;
    pose->angle = angle;
    pose->scale = scale;
    return fabsf(moves[FIT_X]) + fabsf(moves[FIT_Y]) + fabsf(moves[FIT_ANGLE]) +
           fabsf(moves[FIT_SCALE]);
}

/* The score is from before the last move, which was small. */
PORTABLE void fit_at_level(const Hunt *hunt, uint32_t points, float enough, Candidate *candidate)
{
    Pose *pose = &candidate->pose;
    candidate->stencil = stencil_for(&hunt->stencils, pose->scale, candidate->level);
    Stencil stencil = hunt->stencils.items[candidate->stencil];
    stencil.count = LESSER(stencil.count, points);
    float cutoff = FIRST_CUTOFF;
    for (int fit = 0; fit < MOST_FITS; fit++) {
        float size = pose->scale / (float)(1U << candidate->level);
        Overlay overlay = {&hunt->pyramid.fields[candidate->level],
                           stencil,
                           place_at_level(pose->place, candidate->level),
                           direction_of(pose->angle),
                           size,
                           size * hunt->stencils.radius,
                           GREATER(size * hunt->stencils.radius / SCORING_RADIUS, LEAST_TOLERANCE),
                           candidate->sign};
        int64_t sums[SUMS] = {0};
        FOR_EACH_IN_TEAM (number, stencil.count)
            add_point(&overlay, number, cutoff, sums);
        team_add(sums, SUMS);
        candidate->score = (float)sums[SUM_COSINES] / SUM_UNIT / (float)stencil.count;
        candidate->support[0] = sums[SUM_SUPPORT];
        candidate->support[1] = sums[SUM_SUPPORT + 1];
        float moved = move_pose(&hunt->bounds, &overlay, sums, pose);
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

PORTABLE void refine_candidate(const Refining *refining, size_t number)
{
    const Hunt *hunt = &refining->hunt;
    Candidate candidate = refining->candidates[number];
    Candidate scored = candidate;
    bool has_score = false;
    for (uint32_t points = TEAM_THREADS;; candidate.level--) {
        float scale = candidate.pose.scale;
        bool is_last = candidate.level <= finest_level(hunt->stencils.radius, scale);
        bool scores = !has_score &&
                      (is_last ||
                       candidate.level <= level_for(hunt->stencils.radius * scale, SCORING_RADIUS));
        fit_at_level(hunt,
                     is_last  ? 8 * TEAM_THREADS
                     : scores ? 4 * TEAM_THREADS
                              : points,
                     is_last ? 0.02F : 0.3F, &candidate);
        if (!has_score && candidate.score < hunt->bounds.min_score * (scores ? 1 : PASSING_SHARE))
            return;
        scored = scores ? candidate : scored;
        has_score |= scores;
        if (is_last)
            break;
        points = 2 * TEAM_THREADS;
    }
    scored.pose = candidate.pose;
    if (leads_team())
        refining->passed[atomic_add32(refining->passed_count, 1)] = scored;
}

#define REFINE_PASSES(PASS) PASS(TEAM, refine_candidate, Refining)
REFINE_PASSES(DECLARE_PASS)

END_C_LINKAGE
