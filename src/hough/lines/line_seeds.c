/*
 * Chains take their pieces in the order of their seeds. Threads draft those of the next seeds from
 * the pieces that are free. If all that a draft tried are still free in its turn, it would choose
 * them again, so it stands. The few others grow anew, and the threads' number cannot show.
 */
#include "engine/threads.h"
#include "hough/lines/line_chains.h"

#define LONGEST_PIECE 96
#define MOST_LINKS 4096
#define DRAFT_LINKS 64

#define SEEDS_PER_TASK 4
#define SEEDS_PER_ROUND 256
#define LEAST_HELPERS 2 /* with fewer, the drafts that are thrown away undo the gain */

typedef struct Draft {
    uint32_t seed;
    Growth growth;
    uint32_t links[DRAFT_LINKS];
} Draft;

typedef struct Chaining {
    Workspace *host;
    ChainStock stock;
    Draft *drafts;
    uint32_t draft_count;
    Scratch room;
    Segments segments;
} Chaining;

/* A counting sort, longest first and then by tile. Returns how many are long enough. */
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
    return places[LONGEST_PIECE - LEAST_SEED];
}

static void draft_chains(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Chaining *chaining = context;
    Range range = task_range(task, SEEDS_PER_TASK, chaining->draft_count);
    for (Draft *draft = chaining->drafts + range.begin; draft < chaining->drafts + range.end;
         draft++)
        draft->growth = grow_from_seed(&chaining->stock, draft->seed, draft->links, DRAFT_LINKS);
}

static bool still_stands(const Draft *draft, const bool *is_taken)
{
    bool stands = !draft->growth.is_cut_short;
    for (uint32_t i = 0; i < draft->growth.link_count; i++)
        stands &= !is_taken[draft->links[i]];
    for (uint32_t i = draft->growth.first_given_back; i < DRAFT_LINKS; i++)
        stands &= !is_taken[draft->links[i]];
    return stands;
}

static void accept_chain(Chaining *chaining, const Growth *growth, const uint32_t *links)
{
    Segments *segments = &chaining->segments;
    for (uint32_t i = 0; i < growth->link_count; i++)
        chaining->stock.is_taken[links[i]] = true;
    for (uint32_t i = 0; i < growth->segment_count; i++) {
        Segment segment = growth->segments[i];
        segment.number = segments->count;
        if (segment.evidence >= chaining->stock.least_evidence)
            segments->items[segments->count++] = segment;
    }
}

static bool run_round(Chaining *chaining)
{
    Segments *segments = &chaining->segments;
    uint32_t count = chaining->draft_count;
    segments->items = EXTEND(chaining->host, &chaining->room, Segment, segments->count,
                             segments->count + 2 * count);
    bool has_drafts = threads_idle() >= LEAST_HELPERS;
    if (!segments->items ||
        !parallel_for(workspace_monitor(chaining->host),
                      has_drafts ? divide_up(count, SEEDS_PER_TASK) : 0, draft_chains, chaining))
        return false;
    uint32_t links[MOST_LINKS];
    for (const Draft *draft = chaining->drafts; draft < chaining->drafts + count; draft++) {
        if (chaining->stock.is_taken[draft->seed])
            continue;
        if (has_drafts && still_stands(draft, chaining->stock.is_taken)) {
            accept_chain(chaining, &draft->growth, draft->links);
        } else {
            Growth growth = grow_from_seed(&chaining->stock, draft->seed, links, MOST_LINKS);
            accept_chain(chaining, &growth, links);
        }
    }
    return true;
}

bool chain_pieces(Workspace *host, const LineVote *vote, uint32_t piece_count,
                  double least_evidence, double sure_evidence, Segments *segments)
{
    ChainStock stock = {vote,
                        ALLOCATE(host, uint16_t, piece_count),
                        ALLOCATE_ZEROED(host, bool, piece_count),
                        hypot(vote->map.width, vote->map.height),
                        least_evidence,
                        sure_evidence};
    Chaining chaining = {host, stock, .drafts = ALLOCATE(host, Draft, SEEDS_PER_ROUND)};
    uint32_t *seeds = ALLOCATE(host, uint32_t, piece_count);
    if (!stock.bearings || !stock.is_taken || !chaining.drafts || !seeds)
        return false;
    for (uint32_t i = 0; i < piece_count; i++)
        stock.bearings[i] = vote->pieces[i].bearing;
    for (uint32_t next = 0, count = order_seeds(vote, piece_count, seeds); next < count;) {
        for (chaining.draft_count = 0; next < count && chaining.draft_count < SEEDS_PER_ROUND;
             next++)
            if (!stock.is_taken[seeds[next]])
                chaining.drafts[chaining.draft_count++].seed = seeds[next];
        if (!run_round(&chaining))
            return false;
    }
    *segments = chaining.segments;
    RELEASE(host, seeds, chaining.drafts, stock.is_taken, stock.bearings);
    return true;
}
