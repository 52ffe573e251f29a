/*
 * Looks at how crowded a scene is, to state the chance model, choose the tolerance and bound the
 * work. The tests are the pairs of the scene's points that a base fits. By chance, each other point
 * of the template then has a match if one of the scene's falls in its disc, so their number is
 * binomial. The default tolerance is the largest at which the default score is still meaningful.
 */
#include "hough/points/lattice.h"
#include "hough/points/pattern.h"
#include "hough/significance.h"

#define SURVEYED_POINTS (SAMPLE_SIZE / 2) /* still give a density to within a tenth */
#define MAX_SCENE_RADII 1e11              /* beyond it, a double cannot hold the least tolerance */
#define LEAST_TOLERANCE 1e-6      /* the number of a cell this small still fits in 64 bits */
#define MOST_CHANCE_PER_POINT 0.2 /* above it, clutter pulls a fit off its copy */

/* Where chance allows more, the tolerance is these shares of the template's spacing or radius. */
#define OUTLINE_PER_SPACING 0.75 /* a point may lie between two samples, and be noisy too */
#define OUTLINE_LEAST 0.01       /* a finely sampled outline is not more exact for that */
#define OUTLINE_MOST 0.1         /* for a scene that is sampled more coarsely than the template */
#define CONSTELLATION_PER_SPACING 0.3 /* the discs of neighbours then stay apart */

/* A pose from one base has the errors of its ends too, which doubles a point's variance. */
#define ROUGH_TOLERANCE M_SQRT2

static const Mark *surveyed_mark(Marks marks, uint32_t i)
{
    return &marks.items[marks.count <= SURVEYED_POINTS ? i : random_bits(1, i) % marks.count];
}

static double share_with_normals(Marks marks)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < marks.count; i++)
        count += has_normal(&marks.items[i]);
    return (double)count / marks.count;
}

static bool measure_crowd(Workspace *host, Marks scene, Pattern *pattern)
{
    const PatternSearch *search = &pattern->search;
    double reach = pattern->base_length * sqrt(search->range.min_scale * search->range.max_scale);
    MarkGrid grid;
    if (!mark_grid_build(host, scene, reach, &grid))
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
        if (!is_running(host))
            return false;
    }
    /* A sixth of random normals agree, but those of real scenes are seldom random. So
     * about a third are taken to, or half if they may point either way. */
    double checked = share_with_normals(scene) * share_with_normals(pattern->points);
    double agreeing = search->either_way ? 1 - checked / 2 : 1 - checked * M_SQRT1_2;
    /* A few points with whole coordinates were typed in and not rounded, so they are exact. */
    double rounding = scene.count > SURVEYED_POINTS ? rounding_of_marks(scene) : 0;
    double area = M_PI * reach * reach;
    pattern->crowd = (Crowd){scene.count * sum / surveyed / area, agreeing * squares / sum / area,
                             sqrt(median_of_lengths(nearest, surveyed)), rounding};
    RELEASE(host, grid.marks.items, grid.starts);
    return true;
}

/* On a lattice, however small a disc is, it may be right on a site, which stands for a cell. */
static double chance_within(const Crowd *crowd, double distance)
{
    return -expm1(-crowd->density *
                  (M_PI * distance * distance + crowd->rounding * crowd->rounding));
}

double pattern_significance(const Pattern *pattern, double share, double distance)
{
    const PatternSearch *search = &pattern->search;
    double least = search->range.min_scale;
    double most = search->range.max_scale;
    distance = fmax(distance, LEAST_TOLERANCE);
    /* Points of an outline whose discs overlap hit or miss together. */
    double apart = pattern->is_outline ? fmin(pattern->spacing * most / (2 * distance), 1) : 1;
    double points = fmax(floor(fmin(pattern->points.count * apart, search->sample.count)),
                         LEAST_MATCHED_POINTS);
    double matched = ceil(share * points * (1 - DBL_EPSILON * points));
    /* A base's far end is in a ring, whose width is its range of lengths. */
    double width =
        pattern->base_length * (most - least) + 2 * (2 * distance + pattern->crowd.rounding);
    double tests = pattern->crowd.anchors * search->base_count * M_PI * pattern->base_length *
                   (most + least) * width;
    /* Fitting brings in points that lie somewhat beyond the distance from a base's pose. */
    double chance = ROUGH_TOLERANCE * chance_within(&pattern->crowd, distance);
    return significance_of(log(tests), log_binomial_tail(points - 2, matched - 2, chance));
}

static Tolerance infer_tolerance(const Pattern *pattern)
{
    const PoseRange *range = &pattern->search.range;
    const Crowd *crowd = &pattern->crowd;
    Tolerance own = {.per_scale = fmin(CONSTELLATION_PER_SPACING * pattern->spacing, NEAR_RADII)};
    if (pattern->is_outline)
        own = (Tolerance){fmax(OUTLINE_PER_SPACING * pattern->spacing, OUTLINE_LEAST),
                          fmin(crowd->spacing, OUTLINE_MOST * sqrt(range->min_scale)), 0};
    own.most = fmax(fmax(own.per_scale * range->max_scale, own.least), LEAST_TOLERANCE);
    /* Three points are meaningful only if they are exact, which must not be asked of four. */
    double share =
        fmin(fmax(DEFAULT_SHAPE_SCORE, (LEAST_MATCHED_POINTS + 1.0) / pattern->points.count), 1);
    /* Rounding moves a point by up to half of a cell's diagonal, so less would lose true copies. */
    double least = fmax(crowd->rounding * M_SQRT1_2, LEAST_TOLERANCE);
    while (own.most > least && (chance_within(crowd, own.most) > MOST_CHANCE_PER_POINT ||
                                !is_meaningful(pattern_significance(pattern, share, own.most))))
        own.most = fmax(own.most * RIVAL_SHARE, least);
    return own;
}

static bool choose_tolerances(Workspace *host, const ShapeQuery *query, Pattern *pattern)
{
    double given = query->tolerance / pattern->radius;
    if (given > query->min_scale / 2 || (given > 0 && given < LEAST_TOLERANCE))
        return monitor_refuse(
            workspace_monitor(host), SQLSTATE_INVALID_VALUE,
            "It is in the points' units. Leave it out to have it inferred.",
            "tolerance %s does not suit this template: it must be from %.3g to %.3g",
            spell_real(query->tolerance).text, LEAST_TOLERANCE * pattern->radius,
            query->min_scale / 2 * pattern->radius);
    Tolerance inferred = infer_tolerance(pattern);
    Tolerance own = pattern->tolerance = given > 0 ? (Tolerance){0, given, given} : inferred;
    /* An outline's base never lies right on the scene's points, however small the tolerance. */
    pattern->search.vote_tolerance =
        pattern->is_outline ? (Tolerance){inferred.per_scale, fmax(inferred.least, given),
                                          fmax(inferred.most, given)}
                            : (Tolerance){ROUGH_TOLERANCE * own.per_scale,
                                          ROUGH_TOLERANCE * own.least, ROUGH_TOLERANCE * own.most};
    return true;
}

/* A count may be behind its share by the standard error of a whole vote. */
static void plan_votes(PatternSearch *search, double min_score)
{
    uint32_t voters = search->voters = LESSER(search->sample.count, MOST_VOTERS);
    double share = PASSING_SHARE * min_score;
    double needed = fmax(share * voters, LEAST_MATCHED_POINTS);
    for (uint32_t i = 0; i <= voters; i++)
        search->least_ayes[i] =
            (uint8_t)ceil(fmax(fmax(needed - (voters - i), share * i - sqrt(MOST_VOTERS) / 2), 0));
    for (uint32_t i = 0; i < search->base_count; i++)
        search->bases[i].last_voter = i * voters / search->base_count;
}

/* Each end of a base may be off by the tolerance. An outline always has a pair that fits better. */
static void stretch_bases(PatternSearch *search, bool is_outline)
{
    double least = search->range.min_scale;
    double most = search->range.max_scale;
    double slack = (is_outline ? 1 : 2) / ROUGH_TOLERANCE;
    for (Base *base = search->bases; base < search->bases + search->base_count; base++) {
        Vec2d span = planar_minus(search->sample.items[base->second].at,
                                  search->sample.items[base->first].at);
        double length = planar_length(span);
        double shortest =
            length * least - slack * tolerance_at(search->vote_tolerance, planar(least, 0));
        double longest =
            length * most + slack * tolerance_at(search->vote_tolerance, planar(most, 0));
        base->inverse = planar_scaled(planar(span.x, -span.y), 1 / planar_dot(span, span));
        base->least_square = shortest > 0 ? shortest * shortest : 0;
        base->most_square = longest * longest;
        search->reach = fmax(search->reach, longest);
    }
}

static bool check_work(Workspace *host, PatternSearch *search, uint32_t points)
{
    const MarkGrid *grid = &search->neighbours;
    uint32_t surveyed = LESSER(grid->marks.count, SURVEYED_POINTS);
    double limit = MOST_POSES * WORK_PER_TRIAL / grid->marks.count * surveyed;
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
                          points);
}

static bool check_extent(Workspace *host, Points scene, const Pattern *pattern)
{
    FOR_EACH_ITEM (point, scene)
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

static void cell_of_mark(const void *item, double cell, Vec2d place[2])
{
    place[0] = planar_scaled(((const Mark *)item)->at, 1 / fmax(cell, LEAST_TOLERANCE));
    place[1] = planar_scaled(widened(((const Mark *)item)->normal), 2);
}

bool pattern_survey(Workspace *host, Points scene, const ShapeQuery *query, Pattern *pattern)
{
    PatternSearch *search = &pattern->search;
    pattern->origin = planar(scene.items[scene.count / 2].x, scene.items[scene.count / 2].y);
    Marks marks;
    if (!check_extent(host, scene, pattern) ||
        !marks_of_points(host, scene, pattern->origin, pattern->radius, &marks) ||
        !measure_crowd(host, marks, pattern) || !choose_tolerances(host, query, pattern))
        return false;
    stretch_bases(search, pattern->is_outline);
    plan_votes(search, query->min_score);
    /* Marks that are so near give the same votes. Any point of an outline will do. */
    double alike = tolerance_at(search->vote_tolerance, planar(search->range.min_scale, 0)) *
                   (pattern->is_outline ? 1 : CONSTELLATION_PER_SPACING) / ROUGH_TOLERANCE;
    /* A disc then touches four cells at most. */
    double cell = 2 * ROUGH_TOLERANCE * search->vote_tolerance.most;
    if (!mark_grid_build(host, marks, cell, &pattern->scene) ||
        !keep_one_per_cell(host, marks.items, &marks.count, sizeof(Mark), cell_of_mark, alike) ||
        !mark_grid_build(host, marks, cell, &search->thinned) ||
        !mark_grid_build(host, marks, search->reach, &search->neighbours))
        return false;
    RELEASE(host, marks.items);
    return check_work(host, search, pattern->scene.marks.count) &&
           (search->anchor_work < BITS_PER_MARK ||
            mark_cover_build(host, search->thinned.marks, search->vote_tolerance.most,
                             &search->cover));
}
