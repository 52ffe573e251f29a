/*
 * Chains the pieces into straight segments. The longest free piece is the next seed, and its chain
 * grows greedily, first at one end and then at the other.
 *
 * Each step links the cheapest free piece that continues the chain, and refits the line. A link
 * adds its covered length to the chain's support, less a cost for its gap and its sideways step.
 * Growth may pass a poor stretch, but the chain ends where its support was greatest. A chain never
 * turns, so it goes straight over a crossing, and a line that bends is several chains until they
 * are merged. A finished chain is dropped if it is part of a curve.
 */
#include <stdlib.h>

#include "hough/lines/line_segments.h"

/* A chain looks this far ahead: past a letter that hides it, but under half a tile. */
#define LOOKOUT (LINE_TILE / 2.0 - SEARCH_REACH)

#define GAP_COST 0.5  /* so a dashed line holds if over a third of it is drawn */
#define STEP_COST 5.0 /* because letters and blades of grass line up, but not exactly */

#define CORNER_TILT (BEARINGS_PER_TURN / 10) /* an octagon's corners turn by more */

typedef struct Chain {
    Segment segment;
    uint16_t bearing; /* of its seed */
} Chain;

typedef struct Chaining {
    const LineVote *vote;
    bool *is_taken;
    uint32_t *near;  /* the pieces ahead of an end */
    uint32_t *tried; /* the links since the support was greatest */
} Chaining;

/* A piece as seen from a chain's end: its far end, and how far out its two ends are. */
typedef struct Link {
    uint32_t piece;
    Vec2d far;
    double gap;
    double advance;
    double step; /* sideways */
} Link;

static void add_piece(const Chaining *chaining, Chain *chain, uint32_t index)
{
    const Piece *piece = &chaining->vote->pieces[index];
    double count = piece->moments.count;
    Segment *segment = &chain->segment;
    segment->moments = moments_plus(segment->moments, piece->moments);
    segment->axis = axis_of(&segment->moments, segment->axis.direction);
    double polarity =
        is_opposite(chain->bearing, piece->bearing) ? -piece->polarity : piece->polarity;
    segment->polarity += (polarity - segment->polarity) * count / segment->moments.count;
    chaining->is_taken[index] = true;
}

/* It points out of the chain. */
static Axis tip_of(const Chain *chain, int end)
{
    return (Axis){chain->segment.ends[end],
                  planar_scaled(chain->segment.axis.direction, end ? 1 : -1)};
}

static int32_t tile_at(double coordinate, int32_t count)
{
    return clamp_index((int32_t)(coordinate / LINE_TILE), count);
}

/* Lists the pieces in the tiles ahead of an end that are parallel to within a tilt. */
static uint32_t list_ahead(const Chaining *chaining, const Chain *chain, Axis tip, int32_t tilt)
{
    const LineVote *vote = chaining->vote;
    Vec2d a = tip.centre;
    Vec2d b = place_on_axis(&tip, LOOKOUT);
    uint32_t count = 0;
    for (int32_t y = tile_at(LESSER(a.y, b.y) - SLACK, vote->rows);
         y <= tile_at(GREATER(a.y, b.y) + 2 * SLACK, vote->rows); y++)
        for (int32_t x = tile_at(LESSER(a.x, b.x) - SLACK, vote->columns);
             x <= tile_at(GREATER(a.x, b.x) + 2 * SLACK, vote->columns); x++) {
            TilePieces tile = vote->tiles[y * vote->columns + x];
            /* A branch here would mostly be mispredicted. */
            for (uint32_t i = tile.first; i < tile.first + tile.count; i++) {
                chaining->near[count] = i;
                count += abs(tilt_between(chain->bearing, vote->pieces[i].bearing)) <= tilt;
            }
        }
    return count;
}

static Link link_to(const Chaining *chaining, const Axis *tip, uint32_t index)
{
    const Vec2d *ends = chaining->vote->pieces[index].ends;
    bool is_reversed = along_axis(tip, ends[0]) > along_axis(tip, ends[1]);
    return (Link){index, ends[!is_reversed], along_axis(tip, ends[is_reversed]),
                  along_axis(tip, ends[!is_reversed]), fabs(across_axis(tip, ends[is_reversed]))};
}

/* Finds the cheapest free piece that continues a chain. False if there is none. */
static bool find_link(const Chaining *chaining, const Chain *chain, int end, Link *best)
{
    Axis tip = tip_of(chain, end);
    double least = INFINITY;
    for (uint32_t i = list_ahead(chaining, chain, tip, MAX_PIECE_TILT); i-- > 0;) {
        const Piece *piece = &chaining->vote->pieces[chaining->near[i]];
        if (chaining->is_taken[chaining->near[i]] || piece->covered == 0)
            continue;
        Link link = link_to(chaining, &tip, chaining->near[i]);
        double gap = GREATER(link.gap, 0);
        /* An edge that faces the other way is more likely the far side of a stroke. */
        bool is_flipped = is_opposite(chain->bearing, piece->bearing);
        if (link.advance <= 0 || gap > (is_flipped ? MIN_SEED_LENGTH : LOOKOUT) ||
            (is_flipped && link.gap < -SLACK) || link.step > SLACK + DRIFT * gap ||
            fabs(across_axis(&chain->segment.axis, link.far)) > SLACK + DRIFT * link.advance / 2)
            continue;
        double cost = GAP_COST * gap + STEP_COST * link.step;
        if (cost < least ||
            (cost == least && piece->key > chaining->vote->pieces[best->piece].key)) {
            least = cost;
            *best = link;
        }
    }
    return least < INFINITY;
}

static void extend_chain(const Chaining *chaining, Chain *chain, int end)
{
    Chain trial = *chain;
    uint32_t tried = 0;
    Link link = {0};
    while (trial.segment.support > chain->segment.support - LOOKOUT &&
           find_link(chaining, &trial, end, &link)) {
        add_piece(chaining, &trial, link.piece);
        chaining->tried[tried++] = link.piece;
        double share = chaining->vote->pieces[link.piece].covered / (link.advance - link.gap);
        double covered = LESSER(share, 1) * (link.advance - GREATER(link.gap, 0));
        trial.segment.support +=
            covered - GAP_COST * (link.advance - covered) - STEP_COST * link.step;
        trial.segment.ends[end] = link.far;
        if (trial.segment.support > chain->segment.support) {
            *chain = trial;
            tried = 0;
        }
    }
    while (tried > 0)
        chaining->is_taken[chaining->tried[--tried]] = false;
}

static Chain grow_chain(const Chaining *chaining, uint32_t seed)
{
    const Piece *piece = &chaining->vote->pieces[seed];
    Vec2f normal = direction_of((float)piece->bearing / BEARINGS_PER_TURN);
    Chain chain = {.segment = {.axis.direction = {-normal.y, normal.x},
                               .ends = {piece->ends[0], piece->ends[1]}},
                   .bearing = piece->bearing};
    add_piece(chaining, &chain, seed);
    double length = segment_length(&chain.segment);
    chain.segment.support = piece->covered - GAP_COST * GREATER(length - piece->covered, 0);
    extend_chain(chaining, &chain, 1);
    extend_chain(chaining, &chain, 0);
    return chain;
}

/* Whether the edge goes on past an end, without a corner, or may do so out of sight. */
static bool edge_continues(const Chaining *chaining, const Chain *chain, int end)
{
    Axis tip = tip_of(chain, end);
    Vec2d beyond = place_on_axis(&tip, MIN_SEED_LENGTH / 2.0);
    const EdgeMap *map = &chaining->vote->map;
    bool continues =
        LESSER(beyond.x, beyond.y) < 0 || beyond.x > map->width || beyond.y > map->height;
    for (uint32_t i = list_ahead(chaining, chain, tip, CORNER_TILT); i-- > 0;) {
        const Piece *piece = &chaining->vote->pieces[chaining->near[i]];
        Link link = link_to(chaining, &tip, chaining->near[i]);
        continues |= piece->covered > 0 && !is_opposite(chain->bearing, piece->bearing) &&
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
static bool is_straight(const Chaining *chaining, const Chain *chain, double sure_support)
{
    const EdgeMap *map = &chaining->vote->map;
    double length = segment_length(&chain->segment);
    int open_ends = edge_continues(chaining, chain, 0) + edge_continues(chaining, chain, 1);
    double allowed = fmax(length / hypot(map->width, map->height),
                          open_ends ? MAX_BEND : fmax(4 / length, MAX_BEND));
    return (open_ends < 2 || chain->segment.support >= sure_support) &&
           M_SQRT1_2 * segment_turn(&chain->segment) <= allowed;
}

bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count, double min_support,
                  double sure_support, Segments *segments)
{
    Chaining chaining = {vote, ALLOCATE_ZEROED(host, bool, piece_count),
                         ALLOCATE(host, uint32_t, piece_count),
                         ALLOCATE(host, uint32_t, piece_count)};
    uint32_t *seeds = ALLOCATE(host, uint32_t, piece_count);
    uint64_t *keys = ALLOCATE(host, uint64_t, piece_count);
    if (!chaining.is_taken || !chaining.near || !chaining.tried || !seeds || !keys)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < piece_count; i++) {
        seeds[count] = i;
        keys[count] =
            (uint64_t)(UINT8_MAX - (int)vote->pieces[i].covered) << WORD_BITS | vote->pieces[i].key;
        count += vote->pieces[i].covered >= MIN_SEED_LENGTH;
    }
    if (!workspace_sort_pairs(host, keys, seeds, count, WORD_BITS + bit_length(UINT8_MAX)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (chaining.is_taken[seeds[i]])
            continue;
        Chain chain = grow_chain(&chaining, seeds[i]);
        bool is_kept =
            chain.segment.support >= min_support && is_straight(&chaining, &chain, sure_support);
        if (!is_running(host) || (is_kept && !APPEND(host, *segments, chain.segment)))
            return false;
    }
    return true;
}
