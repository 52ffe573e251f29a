/*
 * Proposing poses of a template of points, its pattern, on either device. Lengths are in radii of
 * the template. A base, which is two of its points, is laid on two of the scene's, and its other
 * points vote on that pose.
 */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "hough/points/mark_cover.h"

#define MOST_BASES LONG_BITS /* a bit for each of their ends fits in a word */
#define MOST_VOTERS 32       /* more would seldom change a vote's outcome */

/* A turn is an angle and a scale as one complex number. */
typedef struct Placement {
    Vec2d place;
    Vec2d turn;
} Placement;

/* Work counts in distances taken. A pose takes about two for each voter. */
#define WORK_PER_TRIAL (2 * MOST_VOTERS)
#define MOST_POSES 0x1p32 /* which take a CPU minutes */

typedef struct Base {
    uint32_t first; /* both are in the sample */
    uint32_t second;
    uint32_t last_voter; /* counts begin all over, so that no missing stretch fails every base */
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

/* A distance that grows with a copy's scale, between two bounds. */
typedef struct Tolerance {
    double per_scale;
    double least;
    double most;
} Tolerance;

typedef struct PatternSearch {
    Marks sample;    /* of the template. Its first few, however many, are spread all over it. */
    bool either_way; /* opposite normals agree */
    PoseRange range;
    Tolerance vote_tolerance;
    uint32_t voters;                     /* the first of the sample */
    uint8_t least_ayes[MOST_VOTERS + 1]; /* for a count to go on, by how many have voted */
    Base *bases;
    uint32_t base_count;
    double reach;       /* of the longest base */
    double anchor_work; /* to lay the bases at an average point, in distances taken */

    MarkGrid thinned;    /* the scene's points that votes are taken from */
    MarkGrid neighbours; /* the same, in cells for the reach */
    MarkCover cover;     /* of the same, by the greatest tolerance of a vote */

    uint32_t first;      /* of the anchors of this pass */
    uint32_t lanes;      /* that share an anchor */
    uint64_t *proposals; /* the best of each anchor: its weight and base, and then its partner */
    int64_t *votes;
} PatternSearch;

PORTABLE Vec2d placed(Placement placement, Vec2d point)
{
    return planar_plus(placement.place, planar_times(point, placement.turn));
}

PORTABLE double tolerance_at(Tolerance tolerance, Vec2d turn)
{
    double length = tolerance.per_scale * planar_length(turn);
    return CLAMP(length, tolerance.least, tolerance.most);
}

/* The nearest turn that the query allows. */
PORTABLE Vec2d within_range(const PoseRange *range, Vec2d turn)
{
    double scale = planar_length(turn);
    if (!(scale > 0))
        return planar_scaled(range->middle, range->min_scale);
    double allowed = CLAMP(scale, range->min_scale, range->max_scale);
    Vec2d off = planar_times(turn, planar(range->middle.x, -range->middle.y));
    if (off.x >= range->half.x * scale)
        return planar_scaled(turn, allowed / scale);
    Vec2d end = planar(range->half.x, off.y < 0 ? -range->half.y : range->half.y);
    return planar_scaled(planar_times(range->middle, end), allowed);
}

PORTABLE bool normals_agree(const PatternSearch *search, const Mark *own, Vec2d turn,
                            const Mark *seen)
{
    if (!has_normal(own) || !has_normal(seen))
        return true;
    double along = planar_dot(planar_times(widened(own->normal), turn), widened(seen->normal));
    return (along > 0 || search->either_way) &&
           along * along >= NORMALS_AGREE * planar_dot(turn, turn);
}

/* The nearest mark that matches a point of the template, or NULL. */
PORTABLE const Mark *match_of(const PatternSearch *search, const MarkGrid *grid, const Mark *own,
                              Placement placement, double tolerance)
{
    Vec2d at = placed(placement, own->at);
    const Mark *match = NULL;
    double nearest = tolerance * tolerance;
    GridWalk walk = walk_around(grid, at, tolerance);
    for (uint32_t i; walk_on(grid, &walk, &i);) {
        const Mark *seen = &grid->marks.items[i];
        double square = squared_distance(seen->at, at);
        if (square <= nearest && normals_agree(search, own, placement.turn, seen)) {
            nearest = square;
            match = seen;
        }
    }
    return match;
}

PORTABLE Placement lay_base(const PatternSearch *search, const Base *base, Vec2d first,
                            Vec2d second)
{
    const Mark *own = search->sample.items;
    Vec2d turn =
        within_range(&search->range, planar_times(planar_minus(second, first), base->inverse));
    Vec2d ends = planar_times(planar_plus(own[base->first].at, own[base->second].at), turn);
    Placement placement = {planar_scaled(planar_minus(planar_plus(first, second), ends), 1.0 / 2),
                           turn};
    return placement;
}

/*
 * Counts the votes from the one after `voter`, and gives up with 0 once too many are against. A
 * near point's vote weighs more. Without a tolerance it is a screen, which asks only the cover.
 */
PORTABLE uint32_t weigh_votes(const PatternSearch *search, Placement placement, double tolerance,
                              uint32_t voter, int64_t *asked)
{
    uint32_t ayes = 0;
    uint32_t weight = 1;
    uint32_t i = 0;
    for (; i < search->voters && ayes >= search->least_ayes[i]; i++) {
        voter = voter + 1 < search->voters ? voter + 1 : 0;
        const Mark *own = &search->sample.items[voter];
        Vec2d at = placed(placement, own->at);
        const Mark *seen = NULL;
        if (tolerance == 0)
            ayes += is_covered(&search->cover, at);
        else
            seen = match_of(search, &search->thinned, own, placement, tolerance);
        if (seen) {
            double room = 1 - M_SQRT1_2 * squared_distance(seen->at, at) / (tolerance * tolerance);
            weight += (uint32_t)(FIXED_UNIT * room);
            ayes++;
        }
    }
    *asked += i;
    return ayes >= search->least_ayes[i] ? weight : 0;
}

PORTABLE uint32_t try_base(const PatternSearch *search, const Base *base, const Mark *first,
                           const Mark *second, int64_t *asked)
{
    const Mark *own = search->sample.items;
    Placement placement = lay_base(search, base, first->at, second->at);
    if (search->cover.words && !weigh_votes(search, placement, 0, base->last_voter, asked))
        return 0;
    double tolerance = tolerance_at(search->vote_tolerance, placement.turn);
    bool fits =
        distance_of(placed(placement, own[base->first].at), first->at) <= tolerance * M_SQRT1_2 &&
        normals_agree(search, &own[base->first], placement.turn, first) &&
        normals_agree(search, &own[base->second], placement.turn, second);
    return fits ? weigh_votes(search, placement, tolerance, base->last_voter, asked) : 0;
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
            for (uint32_t number = 0; number < search->base_count; number++) {
                const Base *base = &search->bases[number];
                if (square < base->least_square || square > base->most_square)
                    continue;
                uint32_t weight = try_base(search, base, first, second, &asked);
                if (weight)
                    best = GREATER(best, ranked(weight * MOST_BASES + number, i));
            }
        }
    if (best)
        atomic_raise64(&search->proposals[anchor], best);
    if (asked)
        atomic_add64(search->votes, asked);
}

#define PATTERN_PASSES(PASS) PASS(INDEX, propose_at_anchor, PatternSearch)
PATTERN_PASSES(DECLARE_PASS)
