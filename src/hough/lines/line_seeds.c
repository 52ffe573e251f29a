/*
 * Grows the chains of all seeds, in parallel but as if one after another.
 *
 * Chains take their pieces in the order of their seeds. Threads grow the chains of the next seeds
 * speculatively, from the pieces that are free. If every piece that such a chain tried is still
 * free in its turn, it would choose the same ones again, so it is accepted. The few others are
 * grown again. So the number of threads cannot change the result.
 */
#include "engine/cpu.h"
#include "hough/lines/line_segments.h"

#define LONGEST_PIECE RHO_BINS
#define MAX_LINKS 4096       /* eight in each tile along the largest picture */
#define SPECULATIVE_LINKS 64 /* few chains have more, and those are grown again */

#define SEEDS_PER_TASK 4    /* enough to outweigh handing it out */
#define SEEDS_PER_ROUND 256 /* more would collide, and fewer leave threads idle */

typedef struct Speculation {
    uint32_t seed;
    GrownChain grown;
    uint32_t links[SPECULATIVE_LINKS];
} Speculation;

typedef struct Chaining {
    Workspace *host;
    PiecePool pool;
    Speculation *attempts;
    uint32_t attempt_count;
    Scratch segment_memory;
    Segments segments;
} Chaining;

/* A counting sort of the pieces, longest first and then by tile. Returns how many can be seeds. */
static uint32_t order_seeds(const LineVote *vote, uint32_t piece_count, uint32_t *seeds)
{
    uint32_t places[LONGEST_PIECE + 2] = {0};
    for (uint32_t i = 0; i < piece_count; i++)
        places[LONGEST_PIECE + 1 - (int)vote->pieces[i].covered]++;
    for (int i = 1; i <= LONGEST_PIECE; i++)
        places[i] += places[i - 1];
    for (int32_t t = 0; t < vote->columns * vote->rows; t++)
        for (uint32_t i = vote->tiles[t].first, k = 0; k < vote->tiles[t].count; i++, k++)
            seeds[places[LONGEST_PIECE - (int)vote->pieces[i].covered]++] = i;
    return places[LONGEST_PIECE - MIN_SEED_LENGTH];
}

static void grow_speculatively(const Chaining *chaining, Span span)
{
    FOR_EACH_IN_SPAN (i, span) {
        Speculation *attempt = &chaining->attempts[i];
        attempt->grown =
            grow_from_seed(&chaining->pool, attempt->seed, attempt->links, SPECULATIVE_LINKS);
    }
}
DEFINE_HOST_PASS(SPAN, grow_speculatively, Chaining, SEEDS_PER_TASK)

static bool is_still_valid(const Speculation *attempt, const bool *is_taken)
{
    bool is_valid = !attempt->grown.is_cut_short;
    for (uint32_t i = 0; i < attempt->grown.link_count; i++)
        is_valid &= !is_taken[attempt->links[i]];
    for (uint32_t i = attempt->grown.first_rejected; i < SPECULATIVE_LINKS; i++)
        is_valid &= !is_taken[attempt->links[i]];
    return is_valid;
}

static void accept_chain(Chaining *chaining, const GrownChain *grown, const uint32_t *links)
{
    Segments *segments = &chaining->segments;
    for (uint32_t i = 0; i < grown->link_count; i++)
        chaining->pool.is_taken[links[i]] = true;
    for (uint32_t i = 0; i < grown->segment_count; i++) {
        Segment segment = grown->segments[i];
        segment.number = segments->count;
        if (segment.support >= chaining->pool.min_support)
            segments->items[segments->count++] = segment;
    }
}

static bool run_round(Chaining *chaining)
{
    Segments *segments = &chaining->segments;
    uint32_t count = chaining->attempt_count;
    segments->items = EXTEND(chaining->host, &chaining->segment_memory, Segment, segments->count,
                             segments->count + 2 * count);
    /* With one other thread, the discarded chains cost more than is gained. */
    bool speculates = threads_idle() > 1;
    if (!segments->items ||
        !cpu_grow_speculatively(chaining->host, chaining, speculates ? count : 0))
        return false;
    uint32_t links[MAX_LINKS];
    for (const Speculation *attempt = chaining->attempts; attempt < chaining->attempts + count;
         attempt++) {
        if (chaining->pool.is_taken[attempt->seed])
            continue;
        if (speculates && is_still_valid(attempt, chaining->pool.is_taken)) {
            accept_chain(chaining, &attempt->grown, attempt->links);
        } else {
            GrownChain grown = grow_from_seed(&chaining->pool, attempt->seed, links, MAX_LINKS);
            accept_chain(chaining, &grown, links);
        }
    }
    return true;
}

bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count, double min_support,
                  double sure_support, Segments *segments)
{
    PiecePool pool = {vote,
                      ALLOCATE(host, uint16_t, piece_count),
                      ALLOCATE_ZEROED(host, bool, piece_count),
                      hypot(vote->map.width, vote->map.height),
                      min_support,
                      sure_support};
    Chaining chaining = {host, pool, .attempts = ALLOCATE(host, Speculation, SEEDS_PER_ROUND)};
    uint32_t *seeds = ALLOCATE(host, uint32_t, piece_count);
    if (!pool.bearings || !pool.is_taken || !chaining.attempts || !seeds)
        return false;
    for (uint32_t i = 0; i < piece_count; i++)
        pool.bearings[i] = vote->pieces[i].bearing;
    for (uint32_t next = 0, count = order_seeds(vote, piece_count, seeds); next < count;) {
        for (chaining.attempt_count = 0; next < count && chaining.attempt_count < SEEDS_PER_ROUND;
             next++)
            if (!pool.is_taken[seeds[next]])
                chaining.attempts[chaining.attempt_count++].seed = seeds[next];
        if (!run_round(&chaining))
            return false;
    }
    *segments = chaining.segments;
    RELEASE(host, seeds, chaining.attempts, pool.is_taken, pool.bearings);
    return true;
}
