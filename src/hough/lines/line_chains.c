/* Chains pieces across tiles, from the longest outwards, refitting the line at each. */
#include "hough/lines/line_chains.h"

#include <stdlib.h>

#define PIECES_AT_ONCE 32

#define MOST_GAP 28.0
#define MOST_FLIPPED_GAP 10.0 /* where light and dark change sides, as on a chessboard */
#define GAP_COST 0.5
#define STEP_COST 5.0  /* letters and blades of grass line up, but not well */
#define MOST_LOSS 24.0 /* of evidence, since the chain was at its best */

#define BEARINGS_PER_DEGREE (65536 / DEGREES_PER_TURN)
#define MOST_TILT (12 * BEARINGS_PER_DEGREE)
#define MOST_STEP 1.4 /* sideways, from a piece to the next */
#define MOST_FLIPPED_STEP 0.9
#define STEP_PER_GAP 0.02
#define MOST_STRAY 1.5 /* of a piece's far end. A line may bend a little, but has no corners: */
#define STRAY_PER_ADVANCE 0.06 /* from where the chain's end points */
#define STRAY_PER_LENGTH 0.04  /* and from the whole line */
#define HEADING_MEMORY 30.0    /* the length over which an end's direction is taken */

/* Between these turns, in radians, a curve is what bends as a circle within the picture does. */
#define LEAST_CURVE_TURN 0.05
#define MOST_LINE_TURN 0.35
#define TURN_PER_DEVIATION 27.0 /* an arc's turn times its length, over its deviation from a line  \
                                 */

/* How a piece lies that carries an arc on from a chain's end. */
#define ONWARD_TILT (40 * BEARINGS_PER_DEGREE)
#define ONWARD_GAP 16.0
#define ONWARD_STEP 8.0
#define SIDE_BOW 1.0 /* what its round corners give a short side */

/* Where strokes cross at a shallow angle, an edge turns from one into the other. */
#define LEAST_CORNER_STRAY 1.5
#define LEAST_ARM 48     /* points */
#define CORNER_GAIN 28.0 /* how much better two lines fit than one. For an arc it is 16 */

typedef struct Chain {
    Segment segment;
    uint16_t bearing; /* of its seed */
    double bearings;  /* the sum of its points', from that one */
    Place twist;      /* the sum of their products with the places */
    uint32_t link_count;
    uint32_t forward_count; /* the seed and the links towards end 1, which come first */
    Place headings[2];      /* at its ends, both in the direction of its axis */
} Chain;

typedef struct Chainer {
    const LineVote *vote;
    const uint16_t *bearings;
    const bool *is_taken;
    uint32_t *links;
    uint32_t room; /* for links, less those given back */
    bool is_cut_short;
} Chainer;

/* A piece as the next link. Its distances are outwards from the chain's end. */
typedef struct Link {
    uint32_t piece;
    double gap;
    double advance;
    double step;
    double cost;
    Place far_end;
} Link;

static Place place_of(Vector vector)
{
    return (Place){vector.x, vector.y};
}

static Moments moments_of(const Piece *piece)
{
    double count = piece->count;
    Moments own = {count, 0, 0, count * piece->xx, count * piece->xy, count * piece->yy};
    return moments_moved(own, place_of(piece->centre));
}

static void add_piece(Chainer *chainer, Chain *chain, uint32_t index)
{
    const Piece *piece = &chainer->vote->pieces[index];
    double count = piece->count;
    Segment *segment = &chain->segment;
    moments_add(&segment->moments, moments_of(piece));
    segment->axis = axis_of(&segment->moments, segment->axis.direction);
    double tilt = (int16_t)(2 * (piece->bearing - chain->bearing)) / 2.0;
    chain->bearings += count * tilt;
    chain->twist.x += count * (tilt * piece->centre.x + piece->twist.x);
    chain->twist.y += count * (tilt * piece->centre.y + piece->twist.y);
    chainer->links[chain->link_count++] = index;
}

static bool has_link(const Chainer *chainer, const Chain *chain, uint32_t index)
{
    bool has = false;
    for (uint32_t i = 0; i < chain->link_count; i++)
        has |= chainer->links[i] == index;
    return has;
}

static void weigh_link(const Chainer *chainer, const Chain *chain, int end, uint32_t index,
                       Link *best)
{
    const Piece *piece = &chainer->vote->pieces[index];
    const Segment *segment = &chain->segment;
    bool is_flipped = (uint16_t)(piece->bearing - chain->bearing + 16384) > 32768;
    Axis tip = {segment->ends[end], chain->headings[end]};
    Place near = place_of(piece->ends[end == is_flipped]);
    Place far = place_of(piece->ends[end != is_flipped]);
    double outwards = end ? 1 : -1;
    double gap = outwards * along_axis(&tip, near);
    double advance = outwards * along_axis(&tip, far);
    if (advance <= 0 || gap > (is_flipped ? MOST_FLIPPED_GAP : MOST_GAP) || piece->covered == 0 ||
        (is_flipped && gap < -PIXELS_PER_STRETCH))
        return;
    double step = across_axis(&tip, near);
    if (gap < 0)
        step += (across_axis(&tip, far) - step) * -gap / (advance - gap);
    if (fabs(step) > (is_flipped ? MOST_FLIPPED_STEP : MOST_STEP) + STEP_PER_GAP * GREATER(gap, 0))
        return;
    double length = advance - outwards * along_axis(&tip, segment->ends[!end]);
    double stray = fabs(across_axis(&segment->axis, far));
    if (stray > MOST_STRAY + STRAY_PER_LENGTH * length ||
        fabs(across_axis(&tip, far)) > MOST_STRAY + STRAY_PER_ADVANCE * advance)
        return;
    double cost = GREATER(gap, 0) + 4 * fabs(step) + fabs(across_axis(&tip, far)) -
                  LESSER(piece->covered, advance) / 8;
    if (cost < best->cost && !has_link(chainer, chain, index))
        *best = (Link){index, gap, advance, fabs(step), cost, far};
}

static int32_t tile_at(double coordinate, int32_t count)
{
    return clamp_index((int32_t)((coordinate + 0.5) * (1.0 / LINE_TILE)), count);
}

/* A bit for each. Branches on so many would mostly be guessed wrong. */
static uint32_t free_and_parallel(const Chainer *chainer, uint32_t first, uint32_t end,
                                  uint16_t least)
{
    uint32_t bits = 0;
    for (uint32_t i = first; i < LESSER(end, first + PIECES_AT_ONCE); i++) {
        uint32_t is_parallel = ((chainer->bearings[i] - least) & 32767) <= 2 * (int)MOST_TILT;
        bits |= (is_parallel & !chainer->is_taken[i]) << (i - first);
    }
    return bits;
}

static Link next_link(const Chainer *chainer, const Chain *chain, int end)
{
    const LineVote *vote = chainer->vote;
    Axis tip = {chain->segment.ends[end], chain->headings[end]};
    Place a = tip.centre;
    Place b = place_on_axis(&tip, end ? MOST_GAP : -MOST_GAP);
    int32_t left = tile_at(LESSER(a.x, b.x) - 2, vote->columns);
    int32_t right = tile_at(GREATER(a.x, b.x) + 2, vote->columns);
    int32_t bottom = tile_at(GREATER(a.y, b.y) + 2, vote->rows);
    uint16_t bearing = bearing_of((float)tip.direction.y, (float)-tip.direction.x);
    uint16_t least = (uint16_t)(bearing - (int)MOST_TILT);
    Link best = {.cost = INFINITY};
    for (int32_t y = tile_at(LESSER(a.y, b.y) - 2, vote->rows); y <= bottom; y++)
        for (int32_t x = left; x <= right; x++) {
            TilePieces tile = vote->tiles[y * vote->columns + x];
            for (uint32_t first = tile.first, last = first + tile.count; first < last;
                 first += PIECES_AT_ONCE)
                for (uint32_t bits = free_and_parallel(chainer, first, last, least); bits;
                     bits &= bits - 1)
                    weigh_link(chainer, chain, end, first + __builtin_ctz(bits), &best);
        }
    return best;
}

static void move_end(Chain *chain, int end, Place to)
{
    Axis tip = {chain->segment.ends[end], chain->headings[end]};
    Place behind = place_on_axis(&tip, end ? -HEADING_MEMORY : HEADING_MEMORY);
    Place way = {to.x - behind.x, to.y - behind.y};
    double length = (end ? 1 : -1) * sqrt(way.x * way.x + way.y * way.y);
    chain->headings[end] = (Place){way.x / length, way.y / length};
    chain->segment.ends[end] = to;
}

/* Links after the chain's best are given back, and moved to the end of the room. */
static void extend_chain(Chainer *chainer, Chain *chain, int end)
{
    Chain trial = *chain;
    while (trial.segment.evidence > chain->segment.evidence - MOST_LOSS) {
        chainer->is_cut_short |= trial.link_count == chainer->room;
        if (trial.link_count == chainer->room)
            break;
        Link link = next_link(chainer, &trial, end);
        if (isinf(link.cost))
            break;

        add_piece(chainer, &trial, link.piece);
        double share = chainer->vote->pieces[link.piece].covered / (link.advance - link.gap);
        double covered = LESSER(share, 1) * (link.advance - GREATER(link.gap, 0));
        trial.segment.evidence +=
            covered - GAP_COST * (link.advance - covered) - STEP_COST * link.step;
        move_end(&trial, end, link.far_end);
        if (trial.segment.evidence > chain->segment.evidence)
            *chain = trial;
    }

    while (trial.link_count > chain->link_count)
        chainer->links[--chainer->room] = chainer->links[--trial.link_count];
}

static Chain grow_chain(Chainer *chainer, uint32_t seed)
{
    const Piece *piece = &chainer->vote->pieces[seed];
    Vector normal = direction_of((float)piece->bearing / 65536);
    Chain chain = {.segment = {.axis.direction = {-normal.y, normal.x},
                               .ends = {place_of(piece->ends[0]), place_of(piece->ends[1])}},
                   .bearing = piece->bearing};
    Segment *segment = &chain.segment;
    add_piece(chainer, &chain, seed);
    double length =
        along_axis(&segment->axis, segment->ends[1]) - along_axis(&segment->axis, segment->ends[0]);
    segment->evidence = piece->covered - GAP_COST * GREATER(length - piece->covered, 0);
    chain.headings[0] = chain.headings[1] = segment->axis.direction;
    extend_chain(chainer, &chain, 1);
    chain.forward_count = chain.link_count;
    extend_chain(chainer, &chain, 0);
    for (uint32_t i = 0; i < 2 * chain.link_count; i++) {
        Place end = place_of(chainer->vote->pieces[chainer->links[i / 2]].ends[i % 2]);
        segment->stray = GREATER(segment->stray, fabs(across_axis(&segment->axis, end)));
    }
    return chain;
}

/* Round corners turn the gradients and jags scatter the points, but only a curve does both. */
static bool is_curve(const Chain *chain, double diagonal, double free_bow)
{
    const Segment *segment = &chain->segment;
    const Axis *axis = &segment->axis;
    double length = along_axis(axis, segment->ends[1]) - along_axis(axis, segment->ends[0]);
    double twist = (chain->twist.x - chain->bearings * axis->centre.x) * axis->direction.x +
                   (chain->twist.y - chain->bearings * axis->centre.y) * axis->direction.y;
    double spread = moments_spread(&segment->moments, axis->direction) * segment->moments.count;
    double by_bearings = fabs(twist) / spread * length * (RADIANS_PER_TURN / 65536);
    double by_places =
        TURN_PER_DEVIATION * sqrt(moments_spread(&segment->moments, axis_normal(axis))) / length;
    double free_turn = GREATER(8 * free_bow / length, LEAST_CURVE_TURN);
    return LESSER(by_bearings, by_places) >
           LESSER(GREATER(length / diagonal, free_turn), MOST_LINE_TURN);
}

static bool goes_on(const LineVote *vote, const Chain *chain, int end)
{
    Axis tip = {chain->segment.ends[end], chain->segment.axis.direction};
    Place at = tip.centre;
    double outwards = end ? 1 : -1;
    uint16_t bearing = bearing_of((float)tip.direction.y, (float)-tip.direction.x);
    for (int32_t y = tile_at(at.y - ONWARD_GAP, vote->rows);
         y <= tile_at(at.y + ONWARD_GAP, vote->rows); y++)
        for (int32_t x = tile_at(at.x - ONWARD_GAP, vote->columns);
             x <= tile_at(at.x + ONWARD_GAP, vote->columns); x++) {
            TilePieces tile = vote->tiles[y * vote->columns + x];
            for (uint32_t i = tile.first; i < tile.first + tile.count; i++) {
                const Piece *piece = &vote->pieces[i];
                Place near = place_of(piece->ends[!end]);
                if (abs((int16_t)(piece->bearing - bearing)) <= ONWARD_TILT && piece->covered > 0 &&
                    outwards * along_axis(&tip, near) <= ONWARD_GAP &&
                    outwards * along_axis(&tip, place_of(piece->ends[end])) > PIXELS_PER_STRETCH &&
                    fabs(across_axis(&tip, near)) <= ONWARD_STEP)
                    return true;
            }
        }
    return false;
}

/* A short stretch of a large circle is as straight as a small square's side, but has no ends. */
static bool is_straight(const LineVote *vote, const Chain *chain, double diagonal,
                        double sure_evidence)
{
    if (chain->segment.evidence >= 2 * sure_evidence)
        return !is_curve(chain, diagonal, 0);
    int open_ends = goes_on(vote, chain, 0) + goes_on(vote, chain, 1);
    return (open_ends < 2 || chain->segment.evidence >= sure_evidence) &&
           !is_curve(chain, diagonal, open_ends == 0 ? SIDE_BOW : 0);
}

/* The links in their order from end 0 to end 1. */
static const Piece *piece_along(const Chainer *chainer, const Chain *chain, uint32_t place)
{
    uint32_t backward = chain->link_count - chain->forward_count;
    uint32_t link = place < backward ? chain->link_count - 1 - place : place - backward;
    return &chainer->vote->pieces[chainer->links[link]];
}

static double misfit_of(const Moments *moments)
{
    Axis axis = axis_of(moments, (Place){1, 0});
    return moments->count * moments_spread(moments, axis_normal(&axis));
}

/* Returns how many links come before the chain's corner, or 0 if it has none. */
static uint32_t find_corner(const Chainer *chainer, const Chain *chain)
{
    const Moments *all = &chain->segment.moments;
    if (chain->segment.stray < LEAST_CORNER_STRAY || all->count < 2 * LEAST_ARM)
        return 0;
    double least = misfit_of(all) / CORNER_GAIN;
    uint32_t corner = 0;
    Moments head = {0};
    for (uint32_t i = 1; i < chain->link_count; i++) {
        moments_add(&head, moments_of(piece_along(chainer, chain, i - 1)));
        Moments tail = {all->count - head.count, all->x - head.x,   all->y - head.y,
                        all->xx - head.xx,       all->xy - head.xy, all->yy - head.yy};
        if (LESSER(head.count, tail.count) < LEAST_ARM)
            continue;
        double misfit = misfit_of(&head) + misfit_of(&tail);
        if (misfit < least) {
            least = misfit;
            corner = i;
        }
    }
    return corner;
}

static Segment arm_of(const Chainer *chainer, const Chain *chain, uint32_t first, uint32_t end)
{
    const Segment *whole = &chain->segment;
    Segment arm = {0};
    for (uint32_t i = first; i < end; i++)
        moments_add(&arm.moments, moments_of(piece_along(chainer, chain, i)));
    arm.axis = axis_of(&arm.moments, whole->axis.direction);
    arm.ends[0] = arm.ends[1] = arm.axis.centre;
    for (uint32_t i = 2 * first; i < 2 * end; i++) {
        Place place = place_of(piece_along(chainer, chain, i / 2)->ends[i % 2]);
        double along = along_axis(&arm.axis, place);
        if (fabs(along) > fabs(along_axis(&arm.axis, arm.ends[along > 0])))
            arm.ends[along > 0] = place;
        arm.stray = GREATER(arm.stray, fabs(across_axis(&arm.axis, place)));
    }
    arm.evidence = whole->evidence * arm.moments.count / whole->moments.count;
    return arm;
}

/* Whether an arm's edge is found again beside the outer half of the other arm. A fold's is not. */
static bool runs_past(const LineVote *vote, const Segment *arm, const Segment *other, int end)
{
    const Axis *axis = &arm->axis;
    double outwards = end ? 1 : -1;
    double from = outwards * along_axis(axis, other->axis.centre);
    double to = outwards * along_axis(axis, other->ends[end]);
    uint16_t bearing = bearing_of((float)axis->direction.y, (float)-axis->direction.x);
    for (int along = 0; from + along < to; along += LINE_TILE / 2) {
        Place at = place_on_axis(axis, outwards * (from + along));
        TilePieces tile =
            vote->tiles[tile_at(at.y, vote->rows) * vote->columns + tile_at(at.x, vote->columns)];
        for (uint32_t i = tile.first; i < tile.first + tile.count; i++) {
            const Piece *piece = &vote->pieces[i];
            if (piece->covered >= LEAST_SEED &&
                abs((int16_t)(piece->bearing - bearing)) <= MOST_TILT &&
                outwards * along_axis(axis, place_of(piece->centre)) >= from &&
                fabs(across_axis(axis, place_of(piece->ends[0]))) <= MOST_STEP &&
                fabs(across_axis(axis, place_of(piece->ends[1]))) <= MOST_STEP)
                return true;
        }
    }
    return false;
}

static bool split_at_crossing(const Chainer *chainer, const Chain *chain, Segment arms[2])
{
    uint32_t corner = find_corner(chainer, chain);
    if (corner == 0)
        return false;
    arms[0] = arm_of(chainer, chain, 0, corner);
    arms[1] = arm_of(chainer, chain, corner, chain->link_count);
    return runs_past(chainer->vote, &arms[0], &arms[1], 1) ||
           runs_past(chainer->vote, &arms[1], &arms[0], 0);
}

Growth grow_from_seed(const ChainStock *stock, uint32_t seed, uint32_t *links, uint32_t room)
{
    Chainer chainer = {stock->vote, stock->bearings, stock->is_taken, links, .room = room};
    Chain chain = grow_chain(&chainer, seed);
    Growth growth = {.link_count = chain.link_count,
                     .first_given_back = chainer.room,
                     .is_cut_short = chainer.is_cut_short};
    if (chain.segment.evidence < stock->least_evidence)
        return growth;
    if (split_at_crossing(&chainer, &chain, growth.segments))
        growth.segment_count = 2;
    else if (is_straight(stock->vote, &chain, stock->diagonal, stock->sure_evidence))
        growth.segments[growth.segment_count++] = chain.segment;
    return growth;
}
