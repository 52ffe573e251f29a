/*
 * Grows one chain of pieces from a seed, greedily, first at one end and then at the other.
 *
 * Each step links the cheapest free piece that continues the chain, and refits the line. A link
 * adds its covered length to the chain's support, less a cost for its gap and its sideways step.
 * Growth may pass a poor stretch, but the chain ends where its support was greatest. A finished
 * chain is split if it turned at a crossing, and dropped if it is a curve. Lengths are in pixels.
 */
#include <stdlib.h>

#include "hough/lines/line_segments.h"

/* A chain looks this far ahead and behind: past a letter that hides it, but under half a tile. */
#define LOOKOUT 28.0

#define GAP_COST 0.5  /* so a dashed line holds if over a third of it is drawn */
#define STEP_COST 5.0 /* because letters and blades of grass line up, but not exactly */

/* A line may bend by this many radians, as those on a photographed page do, but has no corners. */
#define MAX_BEND 0.06

/*
 * A chain that turns by more radians than this is a curve. One that turns by less, but more than a
 * line may bend, is a curve if its radius is less than the picture's diagonal.
 */
#define MAX_LINE_TURN 0.35

/* For an arc: its turn times its length, over its standard deviation from a line, is sqrt(720). */
#define ARC_TURN_FACTOR 27.0

/* How much better two lines must fit than one to make a corner. An arc gives 16. */
#define CORNER_GAIN 28.0

typedef struct Chain {
    Segment segment;
    uint16_t bearing; /* of its seed */
    double bearings;  /* the sum of its points' bearings, relative to the seed's */
    Vec2d bearing_xy; /* the sums of those times x and times y */
    uint32_t link_count;
    uint32_t forward_count; /* the seed and the links towards end 1, which come first */
    Vec2d headings[2];      /* at its ends, both in the direction of its axis */
} Chain;

typedef struct ChainBuilder {
    const LineVote *vote;
    const uint16_t *bearings;
    const bool *is_taken;
    uint32_t *links;
    uint32_t capacity; /* of `links`, less the rejected ones at its end */
    bool is_cut_short;
} ChainBuilder;

/*
 * A piece as the next link. `gap` and `advance` are the distances outwards from the chain's end to
 * the piece's two ends, and `step` is its distance sideways.
 */
typedef struct Link {
    uint32_t piece;
    double gap;
    double advance;
    double step;
    double cost;
    Vec2d far_end;
} Link;

static Vec2d to_double(Vec2f vector)
{
    return (Vec2d){vector.x, vector.y};
}

static Moments moments_of(const Piece *piece)
{
    double count = piece->count;
    Moments own = {count, 0, 0, count * piece->xx, count * piece->xy, count * piece->yy};
    return moments_translated(own, to_double(piece->centre));
}

static void add_piece(ChainBuilder *builder, Chain *chain, uint32_t index)
{
    const Piece *piece = &builder->vote->pieces[index];
    double count = piece->count;
    Segment *segment = &chain->segment;
    moments_add(&segment->moments, moments_of(piece));
    segment->axis = axis_of(&segment->moments, segment->axis.direction);
    double tilt = tilt_between(chain->bearing, piece->bearing);
    double polarity =
        is_opposite(chain->bearing, piece->bearing) ? -piece->polarity : piece->polarity;
    segment->polarity += (polarity - segment->polarity) * count / segment->moments.count;
    chain->bearings += count * tilt;
    chain->bearing_xy.x += count * (tilt * piece->centre.x + piece->bearing_xy.x);
    chain->bearing_xy.y += count * (tilt * piece->centre.y + piece->bearing_xy.y);
    builder->links[chain->link_count++] = index;
}

static bool has_link(const ChainBuilder *builder, const Chain *chain, uint32_t index)
{
    bool has = false;
    for (uint32_t i = 0; i < chain->link_count; i++)
        has |= builder->links[i] == index;
    return has;
}

/* Makes a piece the best link, if it continues the chain and costs less than the best so far. */
static void consider_link(const ChainBuilder *builder, const Chain *chain, int end, uint32_t index,
                          Link *best)
{
    const Piece *piece = &builder->vote->pieces[index];
    const Segment *segment = &chain->segment;
    bool is_flipped = is_opposite(chain->bearing, piece->bearing);
    Axis tip = {segment->ends[end], chain->headings[end]};
    Vec2d near = to_double(piece->ends[end == is_flipped]);
    Vec2d far = to_double(piece->ends[end != is_flipped]);
    double outwards = end ? 1 : -1;
    double gap = outwards * along_axis(&tip, near);
    double advance = outwards * along_axis(&tip, far);
    if (advance <= 0 || gap > (is_flipped ? MIN_SEED_LENGTH : LOOKOUT) || piece->covered == 0 ||
        (is_flipped && gap < -SLACK))
        return;
    double step = across_axis(&tip, near);
    if (gap < 0)
        step += (across_axis(&tip, far) - step) * -gap / (advance - gap);
    if (fabs(step) > (is_flipped ? SLACK / 2 : SLACK) + DRIFT * GREATER(gap, 0))
        return;
    double length = advance - outwards * along_axis(&tip, segment->ends[!end]);
    double deviation = fabs(across_axis(&segment->axis, far));
    if (deviation > SLACK + MAX_BEND * length ||
        fabs(across_axis(&tip, far)) > SLACK + MAX_BEND * advance)
        return;
    double cost = GREATER(gap, 0) + 4 * fabs(step) + fabs(across_axis(&tip, far)) -
                  LESSER(piece->covered, advance) / 8;
    if (cost < best->cost && !has_link(builder, chain, index))
        *best = (Link){index, gap, advance, fabs(step), cost, far};
}

static int32_t tile_at(double coordinate, int32_t count)
{
    return clamp_index((int32_t)((coordinate + 0.5) * (1.0 / LINE_TILE)), count);
}

/*
 * Gives a bit for each piece that is free and parallel, since branches would mostly be
 * mispredicted.
 */
static uint32_t free_and_parallel(const ChainBuilder *builder, uint32_t first, uint32_t end,
                                  uint16_t least)
{
    uint32_t bits = 0;
    for (uint32_t i = first; i < LESSER(end, first + UINT32_WIDTH); i++) {
        uint32_t is_parallel = ((builder->bearings[i] - least) & INT16_MAX) <= 2 * MAX_PIECE_TILT;
        bits |= (is_parallel & !builder->is_taken[i]) << (i - first);
    }
    return bits;
}

static Link next_link(const ChainBuilder *builder, const Chain *chain, int end)
{
    const LineVote *vote = builder->vote;
    Axis tip = {chain->segment.ends[end], chain->headings[end]};
    Vec2d a = tip.centre;
    Vec2d b = place_on_axis(&tip, end ? LOOKOUT : -LOOKOUT);
    int32_t left = tile_at(LESSER(a.x, b.x) - 2, vote->columns);
    int32_t right = tile_at(GREATER(a.x, b.x) + 2, vote->columns);
    int32_t bottom = tile_at(GREATER(a.y, b.y) + 2, vote->rows);
    uint16_t bearing = bearing_of((float)tip.direction.y, (float)-tip.direction.x);
    uint16_t least = (uint16_t)(bearing - MAX_PIECE_TILT);
    Link best = {.cost = INFINITY};
    for (int32_t y = tile_at(LESSER(a.y, b.y) - 2, vote->rows); y <= bottom; y++)
        for (int32_t x = left; x <= right; x++) {
            TilePieces tile = vote->tiles[y * vote->columns + x];
            for (uint32_t first = tile.first, last = first + tile.count; first < last;
                 first += UINT32_WIDTH)
                for (uint32_t bits = free_and_parallel(builder, first, last, least); bits;
                     bits &= bits - 1)
                    consider_link(builder, chain, end, first + __builtin_ctz(bits), &best);
        }
    return best;
}

static void move_end(Chain *chain, int end, Vec2d to)
{
    Axis tip = {chain->segment.ends[end], chain->headings[end]};
    Vec2d behind = place_on_axis(&tip, end ? -LOOKOUT : LOOKOUT);
    Vec2d way = {to.x - behind.x, to.y - behind.y};
    double length = (end ? 1 : -1) * sqrt(way.x * way.x + way.y * way.y);
    chain->headings[end] = (Vec2d){way.x / length, way.y / length};
    chain->segment.ends[end] = to;
}

/* Links past the greatest support are rejected, and moved to the end of `links`. */
static void extend_chain(ChainBuilder *builder, Chain *chain, int end)
{
    Chain trial = *chain;
    while (trial.segment.support > chain->segment.support - LOOKOUT) {
        builder->is_cut_short |= trial.link_count == builder->capacity;
        if (trial.link_count == builder->capacity)
            break;
        Link link = next_link(builder, &trial, end);
        if (isinf(link.cost))
            break;

        add_piece(builder, &trial, link.piece);
        double share = builder->vote->pieces[link.piece].covered / (link.advance - link.gap);
        double covered = LESSER(share, 1) * (link.advance - GREATER(link.gap, 0));
        trial.segment.support +=
            covered - GAP_COST * (link.advance - covered) - STEP_COST * link.step;
        move_end(&trial, end, link.far_end);
        if (trial.segment.support > chain->segment.support)
            *chain = trial;
    }

    while (trial.link_count > chain->link_count)
        builder->links[--builder->capacity] = builder->links[--trial.link_count];
}

static Chain grow_chain(ChainBuilder *builder, uint32_t seed)
{
    const Piece *piece = &builder->vote->pieces[seed];
    Vec2f normal = direction_of((float)piece->bearing / BEARINGS_PER_TURN);
    Chain chain = {.segment = {.axis.direction = {-normal.y, normal.x},
                               .ends = {to_double(piece->ends[0]), to_double(piece->ends[1])}},
                   .bearing = piece->bearing};
    Segment *segment = &chain.segment;
    add_piece(builder, &chain, seed);
    double length =
        along_axis(&segment->axis, segment->ends[1]) - along_axis(&segment->axis, segment->ends[0]);
    segment->support = piece->covered - GAP_COST * GREATER(length - piece->covered, 0);
    chain.headings[0] = chain.headings[1] = segment->axis.direction;
    extend_chain(builder, &chain, 1);
    chain.forward_count = chain.link_count;
    extend_chain(builder, &chain, 0);
    for (uint32_t i = 0; i < 2 * chain.link_count; i++) {
        Vec2d end = to_double(builder->vote->pieces[builder->links[i / 2]].ends[i % 2]);
        segment->deviation = GREATER(segment->deviation, fabs(across_axis(&segment->axis, end)));
    }
    return chain;
}

/*
 * Rounded corners turn the gradients, and jagged edges scatter the points, but only a curve does
 * both. So the turn is estimated in both ways, and the lesser counts.
 */
static bool is_curve(const Chain *chain, double diagonal, double allowed_bow)
{
    const Segment *segment = &chain->segment;
    const Axis *axis = &segment->axis;
    double length = along_axis(axis, segment->ends[1]) - along_axis(axis, segment->ends[0]);
    double bearing_xy =
        (chain->bearing_xy.x - chain->bearings * axis->centre.x) * axis->direction.x +
        (chain->bearing_xy.y - chain->bearings * axis->centre.y) * axis->direction.y;
    double spread = moments_variance(&segment->moments, axis->direction) * segment->moments.count;
    double by_bearings =
        fabs(bearing_xy) / spread * length * (RADIANS_PER_TURN / BEARINGS_PER_TURN);
    double by_places =
        ARC_TURN_FACTOR * sqrt(moments_variance(&segment->moments, axis_normal(axis))) / length;
    double allowed_turn = GREATER(8 * allowed_bow / length, MAX_BEND);
    return LESSER(by_bearings, by_places) >
           LESSER(GREATER(length / diagonal, allowed_turn), MAX_LINE_TURN);
}

/* Whether some piece continues the edge past an end of the chain, within an eighth of a turn. */
static bool edge_continues(const LineVote *vote, const Chain *chain, int end)
{
    Axis tip = {chain->segment.ends[end], chain->segment.axis.direction};
    Vec2d at = tip.centre;
    double outwards = end ? 1 : -1;
    uint16_t bearing = bearing_of((float)tip.direction.y, (float)-tip.direction.x);
    for (int32_t y = tile_at(at.y - LOOKOUT / 2, vote->rows);
         y <= tile_at(at.y + LOOKOUT / 2, vote->rows); y++)
        for (int32_t x = tile_at(at.x - LOOKOUT / 2, vote->columns);
             x <= tile_at(at.x + LOOKOUT / 2, vote->columns); x++) {
            TilePieces tile = vote->tiles[y * vote->columns + x];
            for (uint32_t i = tile.first; i < tile.first + tile.count; i++) {
                const Piece *piece = &vote->pieces[i];
                Vec2d near = to_double(piece->ends[!end]);
                if (abs((int16_t)(piece->bearing - bearing)) <= BEARINGS_PER_TURN / 8 &&
                    piece->covered > 0 && outwards * along_axis(&tip, near) <= LOOKOUT / 2 &&
                    outwards * along_axis(&tip, to_double(piece->ends[end])) > SLACK &&
                    fabs(across_axis(&tip, near)) <= LOOKOUT / 4)
                    return true;
            }
        }
    return false;
}

/*
 * A short arc of a large circle is as straight as a small square's side, but its edge continues at
 * both ends. A side that stands alone may bow by a pixel, where the blur rounds its corners.
 */
static bool is_straight(const LineVote *vote, const Chain *chain, double diagonal,
                        double sure_support)
{
    if (chain->segment.support >= 2 * sure_support)
        return !is_curve(chain, diagonal, 0);
    int open_ends = edge_continues(vote, chain, 0) + edge_continues(vote, chain, 1);
    return (open_ends < 2 || chain->segment.support >= sure_support) &&
           !is_curve(chain, diagonal, open_ends == 0 ? 1 : 0);
}

/* The links in their order from end 0 to end 1. */
static const Piece *piece_along(const ChainBuilder *builder, const Chain *chain, uint32_t place)
{
    uint32_t backward = chain->link_count - chain->forward_count;
    uint32_t link = place < backward ? chain->link_count - 1 - place : place - backward;
    return &builder->vote->pieces[builder->links[link]];
}

static double residual_of(const Moments *moments)
{
    Axis axis = axis_of(moments, (Vec2d){1, 0});
    return moments->count * moments_variance(moments, axis_normal(&axis));
}

/* Returns how many links come before the chain's corner, or 0 if it has none. */
static uint32_t find_corner(const ChainBuilder *builder, const Chain *chain)
{
    const Moments *all = &chain->segment.moments;
    if (chain->segment.deviation < SLACK || all->count < 2 * (LOOKOUT + MIN_SEED_LENGTH))
        return 0;
    double least = residual_of(all) / CORNER_GAIN;
    uint32_t corner = 0;
    Moments head = {0};
    for (uint32_t i = 1; i < chain->link_count; i++) {
        moments_add(&head, moments_of(piece_along(builder, chain, i - 1)));
        Moments tail = {all->count - head.count, all->x - head.x,   all->y - head.y,
                        all->xx - head.xx,       all->xy - head.xy, all->yy - head.yy};
        if (LESSER(head.count, tail.count) < LOOKOUT + MIN_SEED_LENGTH)
            continue;
        double residual = residual_of(&head) + residual_of(&tail);
        if (residual < least) {
            least = residual;
            corner = i;
        }
    }
    return corner;
}

static Segment arm_of(const ChainBuilder *builder, const Chain *chain, uint32_t first, uint32_t end)
{
    const Segment *whole = &chain->segment;
    Segment arm = {.polarity = whole->polarity};
    for (uint32_t i = first; i < end; i++)
        moments_add(&arm.moments, moments_of(piece_along(builder, chain, i)));
    arm.axis = axis_of(&arm.moments, whole->axis.direction);
    arm.ends[0] = arm.ends[1] = arm.axis.centre;
    for (uint32_t i = 2 * first; i < 2 * end; i++) {
        Vec2d place = to_double(piece_along(builder, chain, i / 2)->ends[i % 2]);
        double along = along_axis(&arm.axis, place);
        if (fabs(along) > fabs(along_axis(&arm.axis, arm.ends[along > 0])))
            arm.ends[along > 0] = place;
        arm.deviation = GREATER(arm.deviation, fabs(across_axis(&arm.axis, place)));
    }
    arm.support = whole->support * arm.moments.count / whole->moments.count;
    return arm;
}

/*
 * Whether an arm's edge continues beside the outer half of the other arm, as it does at a crossing
 * and does not at a bend.
 */
static bool continues_past(const LineVote *vote, const Segment *arm, const Segment *other, int end)
{
    const Axis *axis = &arm->axis;
    double outwards = end ? 1 : -1;
    double from = outwards * along_axis(axis, other->axis.centre);
    double to = outwards * along_axis(axis, other->ends[end]);
    uint16_t bearing = bearing_of((float)axis->direction.y, (float)-axis->direction.x);
    for (int along = 0; from + along < to; along += LINE_TILE / 2) {
        Vec2d at = place_on_axis(axis, outwards * (from + along));
        TilePieces tile =
            vote->tiles[tile_at(at.y, vote->rows) * vote->columns + tile_at(at.x, vote->columns)];
        for (uint32_t i = tile.first; i < tile.first + tile.count; i++) {
            const Piece *piece = &vote->pieces[i];
            if (piece->covered >= MIN_SEED_LENGTH &&
                abs((int16_t)(piece->bearing - bearing)) <= MAX_PIECE_TILT &&
                outwards * along_axis(axis, to_double(piece->centre)) >= from &&
                fabs(across_axis(axis, to_double(piece->ends[0]))) <= SLACK &&
                fabs(across_axis(axis, to_double(piece->ends[1]))) <= SLACK)
                return true;
        }
    }
    return false;
}

static bool split_at_crossing(const ChainBuilder *builder, const Chain *chain, Segment arms[2])
{
    uint32_t corner = find_corner(builder, chain);
    if (corner == 0)
        return false;
    arms[0] = arm_of(builder, chain, 0, corner);
    arms[1] = arm_of(builder, chain, corner, chain->link_count);
    return continues_past(builder->vote, &arms[0], &arms[1], 1) ||
           continues_past(builder->vote, &arms[1], &arms[0], 0);
}

GrownChain grow_from_seed(const PiecePool *pool, uint32_t seed, uint32_t *links, uint32_t capacity)
{
    ChainBuilder builder = {pool->vote, pool->bearings, pool->is_taken, links,
                            .capacity = capacity};
    Chain chain = grow_chain(&builder, seed);
    GrownChain grown = {.link_count = chain.link_count,
                        .first_rejected = builder.capacity,
                        .is_cut_short = builder.is_cut_short};
    if (chain.segment.support < pool->min_support)
        return grown;
    if (split_at_crossing(&builder, &chain, grown.segments))
        grown.segment_count = 2;
    else if (is_straight(pool->vote, &chain, pool->diagonal, pool->sure_support))
        grown.segments[grown.segment_count++] = chain.segment;
    return grown;
}
