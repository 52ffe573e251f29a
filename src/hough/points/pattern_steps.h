/*
 * Finding a template of points, its pattern, among a scene's. Lengths are in radii of the template.
 * A base, which is two of its points, is laid on two of the scene's, and other points vote on that.
 */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "hough/points/mark_cover.h"

#define MOST_BASES 64
#define MOST_VOTERS 32
#define LEAST_MATCHED_POINTS 3
#define POINTS_PER_RUN 256
#define FITTING_ROUNDS 10

/* The squared cosine of 30 degrees. */
#define NORMALS_AGREE 0.75

/* A point of an outline may slide along it. This much of a hold keeps a circle's fit regular. */
#define SLIDING_WEIGHT 0.01

typedef struct Placement {
    Vec2d place;
    Vec2d turn;
} Placement;

typedef struct Base {
    uint32_t first; /* both are in the sample */
    uint32_t second;
    uint32_t last_voter; /* each base's count begins elsewhere */
    Vec2d inverse;       /* of its span */
    double least_square; /* of its length in the scene */
    double most_square;
} Base;

typedef struct PoseRange {
    double min_scale;
    double max_scale;
    Vec2d middle; /* the direction of the middle angle */
    Vec2d half;   /* that of half of the range */
} PoseRange;

/* For a copy at scale s, it is s times `a_scale`, but from `least` to `most`. */
typedef struct Leeway {
    double a_scale;
    double least;
    double most;
} Leeway;

typedef struct PatternSearch {
    Marks points;
    Marks sample;  /* each of its beginnings is spread over the template */
    Vec2d *across; /* for each of the sample: the direction across an outline, or zero */
    bool is_outline;
    bool either_way; /* opposite normals agree */
    PoseRange range;
    Leeway tolerance;
    Leeway vote_tolerance;
    uint32_t voters;                     /* the first of the sample */
    uint8_t least_ayes[MOST_VOTERS + 1]; /* for a count to go on, by how many have voted */
    Base *bases;
    uint32_t base_count;
    double reach;       /* of the longest base */
    double anchor_work; /* to lay the bases at an average point, in distances taken */

    MarkGrid scene;
    MarkGrid thinned;    /* the points that votes are taken from */
    MarkGrid neighbours; /* the same, in cells for the reach */
    MarkCover cover;     /* of the same, by the greatest tolerance of a vote */

    uint32_t first;      /* of the items of this pass */
    uint32_t lanes;      /* that share an anchor */
    uint64_t *proposals; /* the best of each of the neighbours: its weight, base and partner */
    int64_t *votes;
    Placement *candidates;
    uint32_t *matched; /* each candidate's points */
    double *misfits;   /* the mean square of its sample's distances */
} PatternSearch;

PORTABLE Vec2d placed(Placement placement, Vec2d point)
{
    Vec2d offset = planar_times(point, placement.turn);
    return planar(placement.place.x + offset.x, placement.place.y + offset.y);
}

PORTABLE double leeway_at(Leeway leeway, Vec2d turn)
{
    double length = leeway.a_scale * sqrt(planar_dot(turn, turn));
    return LESSER(GREATER(length, leeway.least), leeway.most);
}

/* The nearest turn that the query allows. */
PORTABLE Vec2d within_range(const PoseRange *range, Vec2d turn)
{
    double scale = sqrt(planar_dot(turn, turn));
    if (!(scale > 0))
        return planar_scaled(range->middle, range->min_scale);
    double allowed = LESSER(GREATER(scale, range->min_scale), range->max_scale);
    Vec2d off = planar_times(turn, planar(range->middle.x, -range->middle.y));
    if (off.x >= range->half.x * scale)
        return planar_scaled(turn, allowed / scale);
    Vec2d end = planar(range->half.x, off.y < 0 ? -range->half.y : range->half.y);
    return planar_scaled(planar_times(range->middle, end), allowed);
}

PORTABLE bool normals_agree(const PatternSearch *search, Vec2f own, Vec2d turn, Vec2f seen)
{
    if (dot(own, own) == 0 || dot(seen, seen) == 0)
        return true;
    double along = planar_dot(planar_times(planar(own.x, own.y), turn), planar(seen.x, seen.y));
    return (along > 0 || search->either_way) &&
           along * along >= NORMALS_AGREE * planar_dot(turn, turn);
}

/* The nearest mark that matches a point of the template, or with `any` the first. NULL if none. */
PORTABLE const Mark *match_of(const PatternSearch *search, const MarkGrid *grid, const Mark *own,
                              Placement placement, double tolerance, bool any)
{
    Vec2d at = placed(placement, own->at);
    const Mark *match = NULL;
    double nearest = tolerance * tolerance;
    GridWalk walk = walk_around(grid, at, tolerance);
    for (uint32_t i; !(any && match) && walk_on(grid, &walk, &i);) {
        const Mark *seen = &grid->marks.items[i];
        double square = squared_distance(seen->at, at);
        if (square <= nearest && normals_agree(search, own->normal, placement.turn, seen->normal)) {
            nearest = square;
            match = seen;
        }
    }
    return match;
}

PORTABLE Placement lay_base(const PatternSearch *search, const Base *base, Vec2d first,
                            Vec2d second)
{
    Vec2d own = search->sample.items[base->first].at;
    Vec2d span = planar_minus(search->sample.items[base->second].at, own);
    Vec2d seen = planar_minus(second, first);
    Vec2d turn = within_range(&search->range, planar_times(seen, base->inverse));
    Vec2d middle = planar_times(planar(own.x + span.x / 2, own.y + span.y / 2), turn);
    Placement placement = {planar(first.x + seen.x / 2 - middle.x, first.y + seen.y / 2 - middle.y),
                           turn};
    return placement;
}

PORTABLE uint32_t next_voter(const PatternSearch *search, uint32_t voter)
{
    return voter + 1 == search->voters ? 0 : voter + 1;
}

/* The count, with an aye from all who might give one. Nearly every pose ends here. */
PORTABLE bool passes_screen(const PatternSearch *search, Placement placement, uint32_t voter,
                            int64_t *asked)
{
    uint32_t ayes = 0;
    uint32_t i = 0;
    while (i < search->voters && ayes >= search->least_ayes[i]) {
        voter = next_voter(search, voter);
        ayes += is_covered(&search->cover, placed(placement, search->sample.items[voter].at));
        i++;
    }
    *asked += i;
    return ayes >= search->least_ayes[i];
}

/* A near point's vote weighs more. The count stops, at 0, once too many have voted against. */
PORTABLE uint32_t weigh_votes(const PatternSearch *search, Placement placement, double tolerance,
                              uint32_t voter, int64_t *asked)
{
    uint32_t ayes = 0;
    uint32_t weight = 0;
    for (uint32_t i = 1; i <= search->voters; i++) {
        voter = next_voter(search, voter);
        const Mark *own = &search->sample.items[voter];
        const Mark *seen = match_of(search, &search->thinned, own, placement, tolerance, false);
        ++*asked;
        if (seen) {
            double square = squared_distance(seen->at, placed(placement, own->at));
            weight += 1024 - (uint32_t)(768 * square / (tolerance * tolerance));
            ayes++;
        } else if (ayes < search->least_ayes[i]) {
            return 0;
        }
    }
    return weight;
}

PORTABLE uint32_t try_base(const PatternSearch *search, uint32_t number, const Mark *first,
                           const Mark *second, int64_t *asked)
{
    const Base *base = &search->bases[number];
    const Mark *own = search->sample.items;
    Placement placement = lay_base(search, base, first->at, second->at);
    if (search->cover.words && !passes_screen(search, placement, base->last_voter, asked))
        return 0;
    double tolerance = leeway_at(search->vote_tolerance, placement.turn);
    return squared_distance(placed(placement, own[base->first].at), first->at) <=
                       tolerance * tolerance * 4 / 9 &&
                   normals_agree(search, own[base->first].normal, placement.turn, first->normal) &&
                   normals_agree(search, own[base->second].normal, placement.turn, second->normal)
               ? weigh_votes(search, placement, tolerance, base->last_voter, asked)
               : 0;
}

/* Lays each base's first point on one of the scene's, its anchor, and the second on all others. */
PORTABLE void propose_at_anchor(const PatternSearch *search, size_t item)
{
    const MarkGrid *grid = &search->neighbours;
    uint32_t anchor = search->first + (uint32_t)(item / search->lanes);
    const Mark *first = &grid->marks.items[anchor];
    uint64_t best = 0;
    int64_t asked = 0;
    GridWalk walk = walk_around(grid, first->at, search->reach);
    while (walk_to_bucket(grid, &walk))
        for (uint32_t i = walk.next + (uint32_t)(item % search->lanes); i < walk.end;
             i += search->lanes) {
            const Mark *second = &grid->marks.items[i];
            double square = squared_distance(first->at, second->at);
            if (i == anchor || square > search->reach * search->reach)
                continue;
            for (uint32_t base = 0; base < search->base_count; base++) {
                if (square < search->bases[base].least_square ||
                    square > search->bases[base].most_square)
                    continue;
                uint64_t weight = try_base(search, base, first, second, &asked);
                if (weight)
                    best = GREATER(best, weight << 40 | (uint64_t)base << 32 | i);
            }
        }
    if (best)
        atomic_raise64(&search->proposals[anchor], best);
    if (asked)
        atomic_add64(search->votes, asked);
}

/* Least squares for a change of x, y, the angle and the scale's logarithm. */
typedef struct PoseEquations {
    double rows[4][5];
    double squares;
    double weights;
} PoseEquations;

/* Asks that a point which is `arm` from the centre moves by `miss`, as seen along `direction`. */
PORTABLE void add_pose_equation(PoseEquations *equations, Vec2d arm, Vec2d miss, Vec2d direction,
                                double weight)
{
    double terms[5] = {direction.x, direction.y, direction.y * arm.x - direction.x * arm.y,
                       planar_dot(direction, arm), planar_dot(direction, miss)};
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 5; column++)
            equations->rows[row][column] += weight * terms[row] * terms[column];
}

/* Tukey's weights, which are 0 from the cutoff on, keep clutter beside a missing point out. */
PORTABLE PoseEquations gather_equations(const PatternSearch *search, Placement placement,
                                        double tolerance, double cutoff)
{
    PoseEquations equations = {{{0}}, 0, 0};
    for (uint32_t i = 0; i < search->sample.count; i++) {
        const Mark *own = &search->sample.items[i];
        const Mark *seen = match_of(search, &search->scene, own, placement, tolerance, false);
        if (!seen)
            continue;
        Vec2d arm = planar_times(own->at, placement.turn);
        Vec2d miss = planar_minus(planar_minus(seen->at, placement.place), arm);
        Vec2d across = planar_scaled(planar_times(search->across[i], placement.turn),
                                     1 / sqrt(planar_dot(placement.turn, placement.turn)));
        bool slides = planar_dot(across, across) > 0;
        double square =
            slides ? planar_dot(across, miss) * planar_dot(across, miss) : planar_dot(miss, miss);
        double room = GREATER(1 - square / (cutoff * cutoff), 0);
        double hold = search->is_outline ? SLIDING_WEIGHT : 1;
        add_pose_equation(&equations, arm, miss, planar(1, 0), room * room * hold);
        add_pose_equation(&equations, arm, miss, planar(0, 1), room * room * hold);
        if (slides)
            add_pose_equation(&equations, arm, miss, across, room * room);
        equations.squares += room * room * square;
        equations.weights += room * room;
    }
    return equations;
}

/* The angle and the scale are solved first and kept in range, and then the place to suit them. */
PORTABLE Placement solve_placement(const PoseRange *range, PoseEquations *equations, Placement from)
{
    double(*rows)[5] = equations->rows;
    for (int pivot = 0; pivot < 4; pivot++) {
        rows[pivot][pivot] += 1e-9;
        for (int row = pivot + 1; row < 4; row++)
            for (int column = 4; column >= pivot; column--)
                rows[row][column] -= rows[row][pivot] / rows[pivot][pivot] * rows[pivot][column];
    }
    double scale = sqrt(planar_dot(from.turn, from.turn));
    double grown = scale * (1 + rows[3][4] / rows[3][3]);
    grown = LESSER(GREATER(grown, range->min_scale), range->max_scale);
    double angle = (rows[2][4] - rows[2][3] * (grown / scale - 1)) / rows[2][2];
    Vec2d change = planar_scaled(planar(1, angle), grown / scale / sqrt(1 + angle * angle));
    Vec2d turn = within_range(range, planar_times(from.turn, change));
    change = planar_scaled(planar_times(turn, planar(from.turn.x, -from.turn.y)),
                           1 / planar_dot(from.turn, from.turn));
    double y = (rows[1][4] - rows[1][2] * change.y - rows[1][3] * (change.x - 1)) / rows[1][1];
    double x = (rows[0][4] - rows[0][1] * y - rows[0][2] * change.y - rows[0][3] * (change.x - 1)) /
               rows[0][0];
    Placement placement = {planar(from.place.x + x, from.place.y + y), turn};
    return placement;
}

PORTABLE void refine_placement(const PatternSearch *search, size_t item)
{
    size_t number = search->first + item;
    Placement placement = search->candidates[number];
    double tolerance = leeway_at(search->vote_tolerance, placement.turn);
    double cutoff = 2 * tolerance;
    double misfit = tolerance * tolerance;
    for (int round = 0; round < FITTING_ROUNDS; round++) {
        PoseEquations equations = gather_equations(search, placement, tolerance, cutoff);
        if (equations.weights < 1)
            break;
        Placement next = solve_placement(&search->range, &equations, placement);
        if (!(squared_distance(next.place, placement.place) < 16 * tolerance * tolerance))
            break;
        placement = next;
        misfit = equations.squares / equations.weights;
        cutoff = GREATER(LESSER(4 * sqrt(misfit), cutoff), 0.7 * cutoff);
    }
    search->candidates[number] = placement;
    search->misfits[number] = misfit;
}

PORTABLE uint32_t runs_of_points(const PatternSearch *search)
{
    return (uint32_t)divide_up(search->points.count, POINTS_PER_RUN);
}

PORTABLE void count_matched_points(const PatternSearch *search, size_t item)
{
    size_t number = search->first + item / runs_of_points(search);
    uint32_t first = (uint32_t)(item % runs_of_points(search)) * POINTS_PER_RUN;
    Placement placement = search->candidates[number];
    double tolerance = leeway_at(search->tolerance, placement.turn);
    uint32_t matched = 0;
    for (uint32_t i = first; i < LESSER(first + POINTS_PER_RUN, search->points.count); i++)
        matched += match_of(search, &search->scene, &search->points.items[i], placement, tolerance,
                            true) != NULL;
    atomic_add32(&search->matched[number], matched);
}

typedef bool PatternPass(Workspace *workspace, const PatternSearch *search, size_t count);

#define PATTERN_PASSES(PASS)                                                                       \
    PASS(INDEX, propose_at_anchor, PatternSearch)                                                  \
    PASS(INDEX, refine_placement, PatternSearch)                                                   \
    PASS(INDEX, count_matched_points, PatternSearch)
PATTERN_PASSES(DECLARE_PASS)
