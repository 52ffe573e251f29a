/*
 * Fits a candidate to the edges, level by level, in the manner of iterative closest point, and then
 * gathers the evidence for it.
 *
 * Each point of the edge model looks for an edge along its normal. The pose then takes a
 * Gauss-Newton step on the distances to those edges' tangents. Tukey's biweight, with a cutoff that
 * narrows from step to step, keeps wrong edges from pulling it. The evidence is what each point
 * then finds at the pose, and what it finds at a random place nearby.
 */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "common/team.h"
#include "hough/equations.h"
#include "hough/shapes/shape.h"

#define NO_EDGE (SEARCH_REACH + 1.0F)

/* Its gradient may be 37 degrees off the normal, as those beside a corner are. */
#define MIN_COSINE 0.8F

/* A weight and the product that it multiplies are both in fixed point. */
#define SUM_UNIT ((float)FIXED_UNIT * FIXED_UNIT)

/* Chance is sampled within a shape's average radius on the score's level. */
#define CHANCE_REACH (SCORED_RADIUS + SCORED_RADIUS / 2.0F)

/*
 * A thin part could slide and stretch its way onto the clutter beside it. So a rough fit holds the
 * scale with this share of the points' pull, which a change of the whole outline overcomes.
 */
#define SCALE_DAMPING 0.2

/* The sums are the normal equations' lower triangle and right side, and the score. */
enum {
    SUM_RIGHT = UNKNOWNS * (UNKNOWNS + 1) / 2,
    SUM_SCORE = SUM_RIGHT + UNKNOWNS,
    SUM_WEIGHT,
    SUMS
};

typedef struct Refinement {
    ShapeSearch search;
    Candidate *candidates;
    Evidence *passed;
    uint32_t *passed_count;
} Refinement;

/* An edge model at a pose, on one level of the scene. */
typedef struct PosedModel {
    const GradientField *field;
    EdgeModel model;
    Vec2f origin;
    Vec2f rotation;
    float size;      /* the level's pixels per pixel of the template */
    float radius;    /* in the level's pixels */
    float tolerance; /* an edge so near counts in full, and one twice as far not at all */
    float sign;
    bool takes_reversed;
} PosedModel;

typedef struct Sighting {
    float distance; /* along the normal, or NO_EDGE */
    float fit;      /* the cubed cosine with the normal, less if distant; negative if reversed */
    float slope;
} Sighting;

PORTABLE PosedModel pose_model(const ShapeSearch *search, const Candidate *candidate,
                               uint32_t level)
{
    float size = candidate->pose.scale / (float)(1U << level);
    float radius = size * search->models.radius;
    PosedModel posed = {&search->pyramid.fields[level],
                        model_for(&search->models, candidate->pose.scale, level),
                        magnified(candidate->pose.place, 1 / (float)(1U << level)),
                        direction_of(candidate->pose.angle),
                        size,
                        radius,
                        GREATER(TOLERANCE_RADII * radius, EDGE_TOLERANCE),
                        candidate->sign,
                        search->takes_reversed};
    return posed;
}

/* A template's edgel in the level's pixels. Its normal points to where it should be lighter. */
PORTABLE Edgel in_scene(const PosedModel *posed, Edgel edge)
{
    Edgel there = {moved(posed->origin, posed->size, rotated(edge.place, posed->rotation)),
                   scaled(rotated(edge.normal, posed->rotation), posed->sign)};
    return there;
}

/* The gradient along the normal, at the nearest pixel. */
PORTABLE float slope_at(const PosedModel *posed, Edgel edge)
{
    Gradient gradient =
        gradient_at(posed->field, (int32_t)rintf(edge.place.x), (int32_t)rintf(edge.place.y));
    return dot(vec2f(gradient.x, gradient.y), edge.normal);
}

/* Finds the nearest edge. A stronger one beside it may as well be clutter. */
PORTABLE Sighting seek_edge(const PosedModel *posed, Edgel edge)
{
    enum { MIDDLE = SEARCH_REACH + 1, SAMPLES = 2 * MIDDLE + 1 };
    Vec2f normal = edge.normal;
    int32_t dx = fabsf(normal.x) >= fabsf(normal.y);
    Vec2f pixel = {rintf(edge.place.x), rintf(edge.place.y)};
    float slopes[SAMPLES];
    float squares[SAMPLES];
    for (int32_t i = 0; i < SAMPLES; i++) {
        Gradient gradient = gradient_at(posed->field, (int32_t)pixel.x + (i - MIDDLE) * dx,
                                        (int32_t)pixel.y + (i - MIDDLE) * (1 - dx));
        slopes[i] = (float)gradient.x * normal.x + (float)gradient.y * normal.y;
        squares[i] = (float)gradient_square(gradient);
    }
    /* The peaks are found without branches, which noise would make unpredictable. */
    uint32_t peaks = 0;
    for (int32_t i = 1; i + 1 < SAMPLES; i++) {
        float slope = slopes[i];
        peaks |= (uint32_t)(((posed->takes_reversed ? fabsf(slope) : slope) >=
                             (float)posed->field->floor) &
                            (slope * (slope - slopes[i - 1]) > 0) &
                            (slope * (slope - slopes[i + 1]) >= 0) &
                            (slope * slope >= MIN_COSINE * MIN_COSINE * squares[i]))
                 << i;
    }
    float to_pixel = dot(moved(pixel, -1, edge.place), normal);
    Sighting seen = {NO_EDGE, 0, 0};
    for (; peaks; peaks &= peaks - 1) {
        int32_t i = lowest_bit(peaks);
        float slope = fabsf(slopes[i]);
        float sign = copysignf(1, slopes[i]);
        float steps =
            (float)(i - MIDDLE) + parabola_peak(sign * slopes[i - 1], slope, sign * slopes[i + 1]);
        float distance = to_pixel + steps * (dx ? normal.x : normal.y);
        Sighting other = {distance, slopes[i] / sqrtf(squares[i]), slope};
        seen = fabsf(distance) < fabsf(seen.distance) ? other : seen;
    }
    seen.fit *= seen.fit * seen.fit * CLAMP(2 - fabsf(seen.distance) / posed->tolerance, 0, 1);
    return seen;
}

PORTABLE void add_point(const PosedModel *posed, const ModelPoint *point, float pull, float cutoff,
                        int64_t *sums)
{
    Edgel edge = in_scene(posed, point->edge);
    Sighting seen = seek_edge(posed, edge);
    sums[SUM_SCORE] += (int32_t)(fabsf(seen.fit) * point->weight * SUM_UNIT);
    sums[SUM_WEIGHT] += (int32_t)(point->weight * SUM_UNIT);
    if (fabsf(seen.distance) >= cutoff)
        return;

    /* The angle and the scale are measured by how far they move the farthest point. */
    Vec2f arm = scaled(moved(edge.place, -1, posed->origin), 1 / posed->radius);
    Vec2f normal = edge.normal;
    float jacobian[UNKNOWNS] = {normal.x, normal.y, arm.x * normal.y - arm.y * normal.x,
                                dot(arm, normal)};
    float nearness = 1 - seen.distance * seen.distance / (cutoff * cutoff);
    float weight = nearness * nearness * pull * SUM_UNIT;
    for (int i = 0, sum = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            sums[sum++] += (int32_t)(weight * jacobian[i] * jacobian[j]);
        sums[SUM_RIGHT + i] += (int32_t)(weight * jacobian[i] * seen.distance);
    }
}

/*
 * Moves the pose, and returns how far in the level's pixels. The scale and the angle are solved
 * first and kept in range, and then the place to suit them. A little damping leaves alone what the
 * edges do not determine, such as the angle of a ring.
 */
PORTABLE float move_pose(const ShapeSearch *search, const PosedModel *posed, const int64_t *sums,
                         bool is_fine, Pose *pose)
{
    Equations rows;
    for (int i = 0, sum = 0; i < UNKNOWNS; i++) {
        for (int j = 0; j <= i; j++)
            rows[i][j] = rows[j][i] = (double)sums[sum++];
        rows[i][UNKNOWNS] = (double)sums[SUM_RIGHT + i];
    }
    double pull = rows[MOVE_X][MOVE_X] + rows[MOVE_Y][MOVE_Y];
    rows[MOVE_SCALE][MOVE_SCALE] += is_fine ? 0 : SCALE_DAMPING * pull;
    equations_eliminate(rows, DAMPING * pull + 1);
    const float pixel = pose->scale / posed->size;
    const float units[UNKNOWNS] = {pixel, pixel, 1 / (posed->radius * (float)RADIANS_PER_TURN),
                                   pose->scale / posed->radius};
    float *values[UNKNOWNS] = {&pose->place.x, &pose->place.y, &pose->angle, &pose->scale};
    double moves[UNKNOWNS] = {0};
    float distance = 0;
    for (int i = UNKNOWNS - 1; i >= 0; i--) {
        float move = (float)equations_solve(rows, i, moves);
        float value = *values[i] + CLAMP(move, -NO_EDGE, NO_EDGE) * units[i];
        if (i == MOVE_SCALE)
            value = CLAMP(value, search->min_scale, search->max_scale);
        else if (i == MOVE_ANGLE && !search->any_angle)
            value = CLAMP(value, search->min_angle, search->max_angle);
        moves[i] = (value - *values[i]) / units[i];
        *values[i] = value;
        distance += fabsf((float)moves[i]);
    }
    return distance;
}

/*
 * A rough fit seeks the best score. It ends within half a pixel, which the next level's search can
 * reach, or when it falls short. A fine one goes by the strong edges, and takes more points and a
 * tenth of that. The score is from before the last step.
 */
PORTABLE void fit_at_level(const ShapeSearch *search, bool is_fine, Candidate *candidate)
{
    float cutoff = NO_EDGE;
    for (int fit = 0; fit < MAX_FITS; fit++) {
        PosedModel posed = pose_model(search, candidate, candidate->level);
        uint32_t count = LESSER(posed.model.count, is_fine ? 2 * SAMPLE_SIZE : TEAM_THREADS);
        int64_t sums[SUMS] = {0};
        FOR_EACH_IN_TEAM (number, count) {
            const ModelPoint *point = &posed.model.items[number];
            add_point(&posed, point, is_fine ? point->pull : point->weight, cutoff, sums);
        }
        team_add(sums, SUMS);
        candidate->score = (float)sums[SUM_SCORE] / (float)sums[SUM_WEIGHT];
        float move = move_pose(search, &posed, sums, is_fine, &candidate->pose);
        bool is_hopeless = !is_fine && candidate->score < PASSING_SHARE * search->min_score;
        if (fit > 0 && (is_hopeless || move < (is_fine ? 0.05F : 0.5F)))
            break;
        cutoff = (cutoff + 1) / 2;
    }
}

/* Takes a candidate down the pyramid to the score's level, unless it falls short on the way. */
PORTABLE bool descend(const ShapeSearch *search, Candidate *candidate)
{
    for (;; candidate->level--) {
        fit_at_level(search, false, candidate);
        if (candidate->score < PASSING_SHARE * search->min_score)
            return false;
        if (candidate->level <= scoring_level(&search->models, candidate->pose.scale))
            return true;
    }
}

PORTABLE void descend_to_finest(const ShapeSearch *search, Candidate *candidate)
{
    while (candidate->level > finest_level(&search->models, candidate->pose.scale)) {
        candidate->level--;
        fit_at_level(search, false, candidate);
    }
}

/*
 * An edge that runs straight on, where the outline turns and no edge does, is that of something
 * else. This tells the end of a bar from a rectangle that is partly hidden.
 */
PORTABLE bool runs_on(const PosedModel *posed, const ModelPoint *point, const Bend *bend,
                      Sighting seen)
{
    Edgel beyond = {moved(point->edge.place, 1, bend->beyond),
                    scaled(point->edge.normal, copysignf(1, seen.fit))};
    Edgel turned = {moved(point->edge.place, 1, bend->turned.place), bend->turned.normal};
    beyond = in_scene(posed, beyond);
    float least = STRENGTH_SHARE * seen.slope;
    return dot(turned.normal, turned.normal) > 0 && slope_at(posed, beyond) > least &&
           fabsf(slope_at(posed, in_scene(posed, turned))) <=
               GREATER(STRENGTH_SHARE * least, (float)posed->field->floor) &&
           seek_edge(posed, beyond).fit >= MIN_COSINE;
}

/* A place near another, and within the picture. */
PORTABLE float random_place(float near, int32_t side, uint16_t bits)
{
    float least = CLAMP(near - CHANCE_REACH, 0, (float)side);
    float most = CLAMP(near + CHANCE_REACH, 0, (float)side);
    return least + (most - least) * (float)bits / (float)UINT16_MAX;
}

PORTABLE Support support_of(const PosedModel *posed, Sighting seen)
{
    Support support = {(int8_t)rintf(seen.fit * INT8_MAX), 0,
                       fabsf(seen.fit) > STRAIGHT_COSINE &&
                           DEVIATIONS * fabsf(seen.distance) < posed->tolerance};
    for (uint32_t slope = (uint32_t)seen.slope / GRADIENT_UNIT; slope; slope /= 2)
        support.contrast++;
    return support;
}

PORTABLE void weigh_point(const ShapeSearch *search, const PosedModel *posed, uint32_t number,
                          Evidence *evidence)
{
    const ModelPoint *point = &posed->model.items[number % posed->model.count];
    Edgel edge = in_scene(posed, point->edge);
    Sighting seen = seek_edge(posed, edge);
    if (seen.fit != 0 && (runs_on(posed, point, &point->bends[0], seen) ||
                          runs_on(posed, point, &point->bends[1], seen)))
        seen.fit = 0;
    evidence->found[number] = support_of(posed, seen);
    Vec2f place = moved(edge.place, seen.distance, edge.normal);
    /* Where contours escape, an edge may serve two neighbours, so each claims only its own side. */
    bool faces_out = dot(moved(place, -1, posed->origin), edge.normal) > 0;
    bool is_opposite = search->models.escaping > 0 ? faces_out : posed->sign < 0;
    Spot spot = {(int16_t)clamp_index((int32_t)rintf(place.x), posed->field->width),
                 (int16_t)clamp_index((int32_t)rintf(place.y), posed->field->height),
                 (uint16_t)(nearest_direction(edge.normal) ^ is_opposite * DIRECTIONS / 2)};
    evidence->spots[number] = spot;
    edge.place.x =
        random_place(edge.place.x, posed->field->width, (uint16_t)random_bits(0, number));
    edge.place.y =
        random_place(edge.place.y, posed->field->height, (uint16_t)random_bits(1, number));
    evidence->by_chance[number] = support_of(posed, seek_edge(posed, edge));
}

/* A team takes one candidate, and lists it with its evidence if it passes. */
PORTABLE void refine_candidate(const Refinement *refinement, size_t number)
{
    TEAM_SHARED uint32_t place;
    Candidate candidate = refinement->candidates[number];
    if (!descend(&refinement->search, &candidate))
        return;
    if (leads_team()) {
        place = atomic_add32(refinement->passed_count, 1);
        refinement->passed[place].candidate = candidate;
    }
    team_wait();
    PosedModel posed = pose_model(&refinement->search, &candidate, candidate.level);
    FOR_EACH_IN_TEAM (i, SAMPLE_SIZE)
        weigh_point(&refinement->search, &posed, i, &refinement->passed[place]);
}

/* Turns a pose about the shape's pivot, to the given step of those that divide the range. */
PORTABLE Candidate turned_to(const ShapeSearch *search, Candidate candidate, uint32_t step,
                             uint32_t steps)
{
    Pose *pose = &candidate.pose;
    Vec2f pivot = scaled(search->models.pivot, pose->scale);
    pose->place = moved(pose->place, 1, rotated(pivot, direction_of(pose->angle)));
    pose->angle =
        search->min_angle + (search->max_angle - search->min_angle) * (float)step / (float)steps;
    pose->place = moved(pose->place, -1, rotated(pivot, direction_of(pose->angle)));
    return candidate;
}

/* Tries angles a pixel apart, for the one at which the gradients best follow the telling points. */
PORTABLE Candidate best_turned(const ShapeSearch *search, Candidate candidate)
{
    TEAM_SHARED uint64_t best; /* the sum, and then the step */
    if (leads_team())
        best = 0;
    team_wait();
    float radius = pose_model(search, &candidate, candidate.level).radius;
    uint32_t steps =
        (uint32_t)((search->max_angle - search->min_angle) * (float)RADIANS_PER_TURN * radius) + 1;
    FOR_EACH_IN_TEAM (step, steps + 1) {
        Candidate turned = turned_to(search, candidate, step, steps);
        PosedModel posed = pose_model(search, &turned, turned.level);
        float sum = 0;
        for (uint32_t i = 0; i < search->models.items[TELLING].count; i++) {
            const ModelPoint *point = &search->models.items[TELLING].items[i];
            sum += point->pull * slope_at(&posed, in_scene(&posed, point->edge));
        }
        atomic_raise64(&best, (uint64_t)bits_of_float(GREATER(sum, 0)) << 32 | step);
    }
    team_wait();
    return turned_to(search, candidate, (uint32_t)best, steps);
}

/* Turns a nearly symmetric object to its best angle, and gives any object its fine fit. */
PORTABLE void polish_object(const Refinement *refinement, size_t number)
{
    const ShapeSearch *search = &refinement->search;
    Candidate object = refinement->candidates[number];
    float score = object.score;
    descend_to_finest(search, &object);
    if (search->models.items[TELLING].count) {
        Candidate turned = best_turned(search, object);
        fit_at_level(search, false, &turned);
        fit_at_level(search, false, &object);
        score += GREATER(turned.score - object.score, 0);
        if (turned.score >= RIVAL_SHARE * object.score)
            object = turned;
    }
    fit_at_level(search, true, &object);
    object.score = LESSER(score, 1);
    if (leads_team())
        refinement->candidates[number] = object;
}

#define REFINE_PASSES(PASS)                                                                        \
    PASS(TEAM, refine_candidate, Refinement)                                                       \
    PASS(TEAM, polish_object, Refinement)
REFINE_PASSES(DECLARE_PASS)
