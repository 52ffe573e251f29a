/*
 * Chains the pieces into straight segments. The longest free piece is the next seed, and its chain
 * grows greedily, first at one end and then at the other.
 *
 * Each step links the cheapest free piece that continues the chain, and refits the line. A link
 * adds the length of its edge to the chain's support, less a cost for its gap and its sideways
 * step. Growth may pass a poor stretch, but the chain ends where its support was greatest. A chain
 * never turns, so it goes straight over a crossing, and a line that bends is several chains until
 * they are merged. A finished chain is dropped if it is part of a curve.
 */
#include <stdlib.h>

#include "hough/lines/line_segments.h"

/* A chain looks this far ahead: past a letter that hides it, but under half a tile. */
#define LOOKOUT (LINE_TILE / 2.0 - SEARCH_REACH)

#define GAP_COST 0.5  /* so a dashed line holds if over a third of it is drawn */
#define STEP_COST 5.0 /* because letters and blades of grass line up, but not exactly */

#define CORNER_TILT (BEARINGS_PER_TURN / 10) /* an octagon's corners turn by more */

/* A piece as seen from a chain's end: its far end, and how far out its two ends are. */
typedef struct Link {
    Segment *piece;
    Vec2d far;
    double gap;
    double advance;
    double step; /* sideways */
} Link;

/* It points out of the chain. */
static Axis tip_of(const Segment *chain, int end)
{
    return (Axis){chain->ends[end], planar_scaled(chain->axis.direction, end ? 1 : -1)};
}

static int32_t tile_at(double coordinate, int32_t count)
{
    return clamp_index((int32_t)(coordinate / LINE_TILE), count);
}

/* Lists the pieces in the tiles ahead of an end that are parallel to within a tilt. */
static uint32_t list_ahead(const LineVote *vote, const Segment *chain, Axis tip, int32_t tilt)
{
    Vec2d a = tip.centre;
    Vec2d b = place_on_axis(&tip, LOOKOUT);
    uint32_t count = 0;
    for (int32_t y = tile_at(LESSER(a.y, b.y) - SLACK, vote->rows);
         y <= tile_at(GREATER(a.y, b.y) + 2 * SLACK, vote->rows); y++)
        for (int32_t x = tile_at(LESSER(a.x, b.x) - SLACK, vote->columns);
             x <= tile_at(GREATER(a.x, b.x) + 2 * SLACK, vote->columns); x++) {
            TilePieces tile = vote->tiles[y * vote->columns + x];
            /* A branch here would mostly be mispredicted. */
            for (uint32_t i = 0; i < tile.count; i++) {
                Segment *piece = vote->ahead[count] = &vote->pieces[tile.first + i];
                count += abs(tilt_between(chain->bearing, piece->bearing)) <= tilt;
            }
        }
    return count;
}

static Link link_to(const Axis *tip, Segment *piece)
{
    const Vec2d *ends = piece->ends;
    bool is_reversed = along_axis(tip, ends[0]) > along_axis(tip, ends[1]);
    return (Link){piece, ends[!is_reversed], along_axis(tip, ends[is_reversed]),
                  along_axis(tip, ends[!is_reversed]), fabs(across_axis(tip, ends[is_reversed]))};
}

/* Finds the cheapest free piece that continues a chain. It has no piece if there is none. */
static Link find_link(const LineVote *vote, const Segment *chain, int end)
{
    Axis tip = tip_of(chain, end);
    Link best = {0};
    double least = INFINITY;
    for (uint32_t i = list_ahead(vote, chain, tip, MAX_PIECE_TILT); i-- > 0;) {
        Link link = link_to(&tip, vote->ahead[i]);
        double gap = GREATER(link.gap, 0);
        /* An edge that faces the other way is more likely the far side of a stroke. */
        bool is_flipped = is_opposite(chain->bearing, link.piece->bearing);
        if (link.piece->is_taken || link.piece->support == 0 || link.advance <= 0 ||
            gap > (is_flipped ? MIN_SEED_LENGTH : LOOKOUT) || (is_flipped && link.gap < -SLACK) ||
            link.step > SLACK + DRIFT * gap ||
            fabs(across_axis(&chain->axis, link.far)) > SLACK + DRIFT * link.advance / 2)
            continue;
        double cost = GAP_COST * gap + STEP_COST * link.step;
        if (!best.piece || COMPARE_OR(cost, least, COMPARE(best.piece->key, link.piece->key)) < 0) {
            least = cost;
            best = link;
        }
    }
    return best;
}

static void extend_chain(const LineVote *vote, Segment *chain, int end)
{
    Segment trial = *chain;
    Link link;
    while (trial.support > chain->support - LOOKOUT &&
           (link = find_link(vote, &trial, end)).piece) {
        Segment *piece = link.piece;
        piece->is_taken = true;
        trial.moments = moments_plus(trial.moments, piece->moments);
        trial.axis = axis_of(&trial.moments, trial.axis.direction);
        double polarity = (is_opposite(trial.bearing, piece->bearing) ? -1 : 1) * piece->polarity;
        trial.polarity += (polarity - trial.polarity) * piece->moments.count / trial.moments.count;
        double share = LESSER(piece->support / (link.advance - link.gap), 1);
        double covered = share * (link.advance - GREATER(link.gap, 0));
        trial.support += covered - GAP_COST * (link.advance - covered) - STEP_COST * link.step;
        trial.ends[end] = link.far;
        if (trial.support > chain->support)
            *chain = trial;
    }
}

/* Whether the edge goes on past an end, without a corner, or may do so out of sight. */
static bool edge_continues(const LineVote *vote, const Segment *chain, int end)
{
    Axis tip = tip_of(chain, end);
    Vec2d beyond = place_on_axis(&tip, MIN_SEED_LENGTH / 2.0);
    bool continues =
        LESSER(beyond.x, beyond.y) < 0 || beyond.x > vote->map.width || beyond.y > vote->map.height;
    for (uint32_t i = list_ahead(vote, chain, tip, CORNER_TILT); i-- > 0;) {
        Link link = link_to(&tip, vote->ahead[i]);
        continues |= link.piece->support > 0 && !is_opposite(chain->bearing, link.piece->bearing) &&
                     link.advance > SLACK && link.gap <= LOOKOUT / 2 && link.step <= LOOKOUT / 4;
    }
    return continues;
}

/*
 * A chain is a curve if it turns by more than a line may bend, on a radius under the picture's
 * diagonal. A short arc of a large circle is as straight as a small square's side, but its edge
 * continues at both ends. A side that stands alone may bow by half a pixel, where blur rounds its
 * corners. Half of the points' variance is put down to a jagged edge, and the rest to the turn.
 */
static bool is_straight(const LineVote *vote, const Segment *chain, double sure_support)
{
    double length = segment_length(chain);
    int open_ends = edge_continues(vote, chain, 0) + edge_continues(vote, chain, 1);
    double allowed = fmax(length / hypot(vote->map.width, vote->map.height),
                          open_ends ? MAX_BEND : fmax(4 / length, MAX_BEND));
    return (open_ends < 2 || chain->support >= sure_support) &&
           M_SQRT1_2 * segment_turn(chain) <= allowed;
}

static int longest_first(const void *left, const void *right)
{
    const Segment *a = *(const Segment *const *)left;
    const Segment *b = *(const Segment *const *)right;
    return COMPARE_OR(b->support, a->support, COMPARE(a->key, b->key));
}

bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count, double min_support,
                  double sure_support, Segments *segments)
{
    LIST(Segment *) seeds = {0};
    for (Segment *piece = vote->pieces; piece < vote->pieces + piece_count; piece++)
        if (piece->support >= MIN_SEED_LENGTH && !APPEND(host, seeds, piece))
            return false;
    if (!sort_items(host, seeds.items, seeds.count, sizeof(Segment *), longest_first))
        return false;
    FOR_EACH_ITEM (seed, seeds) {
        if ((*seed)->is_taken)
            continue;
        (*seed)->is_taken = true;
        Segment chain = **seed;
        chain.support -= GAP_COST * GREATER(segment_length(&chain) - chain.support, 0);
        extend_chain(vote, &chain, 1);
        extend_chain(vote, &chain, 0);
        bool is_kept = chain.support >= min_support && is_straight(vote, &chain, sure_support);
        if (!is_running(host) || (is_kept && !APPEND(host, *segments, chain)))
            return false;
    }
    return true;
}
