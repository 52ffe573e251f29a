/* Looks at how crowded a scene is, to choose the tolerance and to bound the work. */
#include "hough/points/pattern.h"

#define SURVEYED_POINTS 128
#define CROWD_REACH 1.5
#define MAX_SCENE_RADII 1e11
#define LEAST_TOLERANCE 1e-6
#define MOST_TOLERANCE 0.5 /* at the least scale */

#define WORK_PER_TRIAL 64
#define MAX_PATTERN_WORK 0x1p38

/* Chance should give a match with this score, whatever min_score is, in few searches. */
#define CHANCE_SCORE 0.6
#define CHANCE_MATCHES 0.01
#define MOST_CHANCE_PER_POINT 0.2
#define MOST_INDEPENDENT_POINTS 200

/* Where chance allows more, the tolerance is these shares of the template's spacing or radius. */
#define OUTLINE_PER_SPACING 0.75
#define OUTLINE_LEAST 0.01
#define OUTLINE_MOST_FOR_SCENE 0.04
#define CONSTELLATION_PER_SPACING 0.3
#define CONSTELLATION_MOST 0.05

/* A pose from one base is rougher than a fitted one, and the voters are only a sample. */
#define ROUGH_TOLERANCE 1.5
#define VOTE_SHARE_PER_SCORE 0.75
#define AYES_IN_ARREARS 2.5 /* that a count may be behind that share */
#define VOTERS_PER_BASE 7

/* A point's part of a cover takes about as long to make as this many trials. */
#define TRIALS_TO_COVER 8

typedef struct Crowd {
    uint32_t points;
    double density; /* around the average point */
    double dense;   /* around the average neighbour, which is where chance matches arise */
    double spacing;
    double agreeing; /* the chance that two normals agree */
} Crowd;

static const Mark *surveyed_mark(Marks marks, uint32_t i)
{
    return &marks.items[marks.count <= SURVEYED_POINTS ? i : random_bits(1, i) % marks.count];
}

static double share_with_normals(Marks marks)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < marks.count; i++)
        count += dot(marks.items[i].normal, marks.items[i].normal) > 0;
    return (double)count / marks.count;
}

static bool measure_crowd(Workspace *host, Marks scene, const PatternSearch *search, Crowd *crowd)
{
    double reach = CROWD_REACH * sqrt(search->range.min_scale * search->range.max_scale);
    MarkGrid grid;
    if (!mark_grid_build(host, scene, reach, &grid, NULL))
        return false;
    uint32_t surveyed = LESSER(scene.count, SURVEYED_POINTS);
    double nearest[SURVEYED_POINTS];
    double sum = 0;
    double squares = 0;
    for (uint32_t i = 0; i < surveyed; i++) {
        Vec2d at = surveyed_mark(scene, i)->at;
        double count = 0;
        nearest[i] = reach * reach;
        GridWalk walk = walk_around(&grid, at, reach);
        for (uint32_t other; walk_on(&grid, &walk, &other);) {
            double square = squared_distance(grid.marks.items[other].at, at);
            count += square <= reach * reach;
            nearest[i] = square > 0 ? LESSER(nearest[i], square) : nearest[i];
        }
        sum += count;
        squares += count * count;
        if (!monitor_running(workspace_monitor(host)))
            return false;
    }
    /* A sixth of random normals agree, but those of real scenes are seldom random. */
    double checked = share_with_normals(scene) * share_with_normals(search->points);
    double area = M_PI * reach * reach;
    *crowd = (Crowd){scene.count, sum / surveyed / area, squares / sum / area,
                     sqrt(median_of_lengths(nearest, surveyed)),
                     1 - checked * (search->either_way ? 1.0 / 3 : 2.0 / 3)};
    RELEASE(host, grid.marks.items, grid.starts);
    return true;
}

static double chance_of_at_least(int needed, int tries, double chance)
{
    double term = pow(1 - chance, tries);
    double sum = 0;
    for (int count = 0; count <= tries; count++) {
        sum += count >= needed ? term : 0;
        term *= (tries - count) / (count + 1.0) * chance / (1 - chance);
    }
    return sum;
}

static bool chance_would_match(const Pattern *pattern, const Crowd *crowd, double tolerance)
{
    const PatternSearch *search = &pattern->search;
    double chance = -expm1(-crowd->dense * crowd->agreeing * M_PI * tolerance * tolerance);
    double least = search->range.min_scale;
    double most = search->range.max_scale;
    /* Points of an outline whose discs overlap hit or miss together. */
    double apart = search->is_outline ? fmin(pattern->spacing * most / (2 * tolerance), 1) : 1;
    int points = (int)fmax(fmin(search->points.count * apart, MOST_INDEPENDENT_POINTS),
                           LEAST_MATCHED_POINTS);
    int needed = (int)fmax(ceil(CHANCE_SCORE * points), LEAST_MATCHED_POINTS);
    double ring =
        M_PI * CROWD_REACH * (most + least) * (CROWD_REACH * (most - least) + 4 * tolerance);
    double trials = (double)crowd->points * search->base_count * crowd->density * ring;
    /* Fitting brings in points that lie somewhat beyond the tolerance of a base's pose. */
    return chance > MOST_CHANCE_PER_POINT ||
           trials * chance_of_at_least(needed - 2, points - 2, 1.5 * chance) > CHANCE_MATCHES;
}

static Leeway infer_tolerance(const Pattern *pattern, const Crowd *crowd)
{
    const PatternSearch *search = &pattern->search;
    Leeway leeway = {fmin(CONSTELLATION_PER_SPACING * pattern->spacing, CONSTELLATION_MOST), 0, 0};
    if (search->is_outline)
        leeway = (Leeway){
            fmax(OUTLINE_PER_SPACING * pattern->spacing, OUTLINE_LEAST),
            fmin(crowd->spacing, OUTLINE_MOST_FOR_SCENE * sqrt(search->range.min_scale)), 0};
    leeway.most = fmax(leeway.a_scale * search->range.max_scale, leeway.least);
    while (leeway.most > LEAST_TOLERANCE && chance_would_match(pattern, crowd, leeway.most))
        leeway.most *= 0.95;
    leeway.most = fmax(leeway.most, LEAST_TOLERANCE);
    return leeway;
}

static bool choose_tolerances(Workspace *host, Marks scene, const ShapeQuery *query,
                              Pattern *pattern)
{
    PatternSearch *search = &pattern->search;
    double given = query->tolerance / pattern->radius;
    if (given > MOST_TOLERANCE * query->min_scale || (given > 0 && given < LEAST_TOLERANCE))
        return monitor_refuse(
            workspace_monitor(host), SQLSTATE_INVALID_VALUE,
            "It is in the points' units. Leave it out to have it inferred.",
            "tolerance %s does not suit this template: it must be from %.3g to %.3g",
            spell_real(query->tolerance).text, LEAST_TOLERANCE * pattern->radius,
            MOST_TOLERANCE * query->min_scale * pattern->radius);
    Crowd crowd;
    if (!measure_crowd(host, scene, search, &crowd))
        return false;
    Leeway inferred = infer_tolerance(pattern, &crowd);
    Leeway own = search->tolerance = given > 0 ? (Leeway){0, given, given} : inferred;
    /* An outline's base never lies right on the scene's points, however small the tolerance. */
    search->vote_tolerance =
        search->is_outline
            ? (Leeway){inferred.a_scale, fmax(inferred.least, given), fmax(inferred.most, given)}
            : (Leeway){ROUGH_TOLERANCE * own.a_scale, ROUGH_TOLERANCE * own.least,
                       ROUGH_TOLERANCE * own.most};
    return true;
}

static void plan_votes(PatternSearch *search, double min_score)
{
    uint32_t voters = search->voters = LESSER(search->sample.count, MOST_VOTERS);
    double share = VOTE_SHARE_PER_SCORE * min_score;
    double needed = fmax(share * voters, LEAST_MATCHED_POINTS);
    for (uint32_t i = 0; i <= voters; i++)
        search->least_ayes[i] =
            (uint8_t)ceil(fmax(fmax(needed - (voters - i), share * i - AYES_IN_ARREARS), 0));
    for (uint32_t i = 0; i < search->base_count; i++)
        search->bases[i].last_voter = VOTERS_PER_BASE * i % GREATER(voters, 1);
}

static void stretch_bases(PatternSearch *search)
{
    double least = search->range.min_scale;
    double most = search->range.max_scale;
    for (uint32_t i = 0; i < search->base_count; i++) {
        Base *base = &search->bases[i];
        Vec2d span = planar_minus(search->sample.items[base->second].at,
                                  search->sample.items[base->first].at);
        base->inverse = planar_scaled(planar(span.x, -span.y), 1 / planar_dot(span, span));
        double length = sqrt(planar_dot(span, span));
        double slack = search->is_outline ? 0.7 : 2 / ROUGH_TOLERANCE;
        double shortest =
            fmax(length * least - slack * leeway_at(search->vote_tolerance, planar(least, 0)), 0);
        double longest = length * most + slack * leeway_at(search->vote_tolerance, planar(most, 0));
        base->least_square = shortest * shortest;
        base->most_square = longest * longest;
        search->reach = fmax(search->reach, longest);
    }
}

static bool check_work(Workspace *host, PatternSearch *search)
{
    const MarkGrid *grid = &search->neighbours;
    uint32_t surveyed = LESSER(grid->marks.count, SURVEYED_POINTS);
    double limit = MAX_PATTERN_WORK / grid->marks.count * surveyed;
    double work = 0;
    for (uint32_t i = 0; i < surveyed && work <= limit; i++) {
        Vec2d at = surveyed_mark(grid->marks, i)->at;
        GridWalk walk = walk_around(grid, at, search->reach);
        for (uint32_t other; walk_on(grid, &walk, &other); work++) {
            double square = squared_distance(grid->marks.items[other].at, at);
            for (uint32_t base = 0; base < search->base_count; base++)
                work += WORK_PER_TRIAL * (square >= search->bases[base].least_square &&
                                          square <= search->bases[base].most_square);
        }
    }
    search->anchor_work = work / surveyed;
    return work <= limit ||
           monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED,
                          "Narrow the range of scales, or search a part of the points at a time.",
                          "too many of the scene's %u points lie within the template's reach of "
                          "each other",
                          search->scene.marks.count);
}

static bool check_extent(Workspace *host, Points scene, const Pattern *pattern)
{
    for (const Point *point = scene.items; point < scene.items + scene.count; point++)
        if (!(fmax(fabs(point->x - pattern->origin.x), fabs(point->y - pattern->origin.y)) /
                  pattern->radius <=
              MAX_SCENE_RADII))
            return monitor_refuse(workspace_monitor(host), SQLSTATE_OUT_OF_RANGE,
                                  "Both tables must be in the same units.",
                                  "the point (%s, %s) is too far from the others for a template "
                                  "of radius %.3g",
                                  spell_real(point->x).text, spell_real(point->y).text,
                                  pattern->radius);
    return true;
}

bool pattern_survey(Workspace *host, Points scene, const ShapeQuery *query, Pattern *pattern)
{
    PatternSearch *search = &pattern->search;
    pattern->origin = planar(scene.items[scene.count / 2].x, scene.items[scene.count / 2].y);
    Marks marks;
    if (!check_extent(host, scene, pattern) ||
        !marks_of_points(host, scene, pattern->origin, pattern->radius, &marks) ||
        !choose_tolerances(host, marks, query, pattern))
        return false;
    stretch_bases(search);
    plan_votes(search, query->min_score);
    double finest = leeway_at(search->vote_tolerance, planar(query->min_scale, 0));
    double cell = 3 * search->vote_tolerance.most;
    Marks thinned = {0};
    bool done = marks_thin(host, marks,
                           fmax(finest * (search->is_outline ? 0.7 : 0.2), LEAST_TOLERANCE / 8),
                           &thinned) &&
                mark_grid_build(host, marks, cell, &search->scene, NULL) &&
                mark_grid_build(host, thinned, cell, &search->thinned, NULL) &&
                mark_grid_build(host, thinned, search->reach, &search->neighbours, NULL);
    RELEASE(host, marks.items, thinned.items);
    return done && check_work(host, search) &&
           (search->anchor_work < TRIALS_TO_COVER * WORK_PER_TRIAL ||
            mark_cover_build(host, search->thinned.marks, search->vote_tolerance.most,
                             &search->cover));
}
