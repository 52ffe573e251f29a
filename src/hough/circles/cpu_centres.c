/*
 * The vote for centres on the CPU. A task has a strip of one band's cells to itself, and takes the
 * votes of the edges near it. So it needs no atomics, and all the bands are one loop.
 */
#include <string.h>

#include "engine/cpu.h"
#include "hough/circles/circle_steps.h"

#define STRIP_ROWS 96
#define LANES_BYTES ((size_t)64 << 20) /* for the strips of all threads */
#define VOTERS_AT_ONCE 64
#define CELLS_AT_ONCE 256

typedef struct Strips {
    const CentreVote *bands;
    size_t *ends; /* the strips up to the end of each band */
    uint32_t *cells;
    size_t cells_per_lane; /* the first is for votes that miss the strip */
} Strips;

/* How many ridges there are above a row of cells. */
static uint32_t ridges_above(const CentreVote *vote, float row)
{
    float y = LESSER((row - CENTRE_MARGIN) * vote->cell, (float)vote->map.height);
    return y < 1 ? 0 : vote->map.ends[(int32_t)y * vote->map.words_per_row - 1];
}

PORTABLE void cast_votes(const CentreVote *vote, const EdgePoint *points, uint32_t count)
{
    /* The fields are in separate arrays, so that the second loop is vectorized. */
    float xs[VOTERS_AT_ONCE];
    float ys[VOTERS_AT_ONCE];
    int32_t bearings[VOTERS_AT_ONCE];
    uint32_t voters = 0;
    for (uint32_t i = 0; i < count; i++) {
        xs[voters] = points[i].place.x;
        ys[voters] = points[i].place.y;
        bearings[voters] = points[i].bearing;
        voters += points[i].strength > 0;
    }
    int32_t chosen[2 * RADII_PER_BAND][VOTERS_AT_ONCE];
    for (uint32_t i = 0; i < voters; i++) {
        CentreVoter voter = centre_voter(vote, (Vec2f){xs[i], ys[i]}, bearings[i]);
        for (int32_t number = 0; number < 2 * RADII_PER_BAND; number++)
            chosen[number][i] = cell_voted_for(vote, voter, number);
    }
    for (uint32_t i = 0; i < voters; i++)
        for (int32_t number = 0; number < 2 * RADII_PER_BAND; number++)
            vote->cells[chosen[number][i]] += weight_of_vote(number);
}

/* Only cells with enough votes in and around them are looked at one by one. */
PORTABLE void find_centres_from(const CentreVote *vote, ptrdiff_t first, ptrdiff_t count)
{
    const uint32_t *above = vote->cells + first - 1 - vote->columns;
    const uint32_t *middle = above + vote->columns;
    const uint32_t *below = middle + vote->columns;
    int32_t lows[CELLS_AT_ONCE + 2];
    int32_t highs[CELLS_AT_ONCE + 2];
    for (ptrdiff_t i = 0; i < count + 2; i++) {
        lows[i] = (int32_t)((above[i] & 0xffff) + (middle[i] & 0xffff) + (below[i] & 0xffff));
        highs[i] = (int32_t)((above[i] >> 16) + (middle[i] >> 16) + (below[i] >> 16));
    }
    int32_t least = (int32_t)ceilf(min_peak_votes(vote));
    bool has_enough[CELLS_AT_ONCE];
    for (ptrdiff_t i = 0; i < count; i++)
        has_enough[i] = GREATER(lows[i] + lows[i + 1] + lows[i + 2],
                                highs[i] + highs[i + 1] + highs[i + 2]) >= least;
    for (const bool *at = has_enough; (at = memchr(at, true, has_enough + count - at)); at++)
        find_centres(vote, first + (at - has_enough));
}

static VECTORIZED void vote_in_strip(const void *context, size_t task)
{
    const Strips *strips = context;
    size_t band = 0;
    while (strips->ends[band] <= task)
        band++;
    CentreVote vote = strips->bands[band];
    vote.first_row = (int32_t)(task - (band ? strips->ends[band - 1] : 0)) * STRIP_ROWS;
    vote.rows = LESSER(STRIP_ROWS + 2 * PEAK_REACH, vote.rows - vote.first_row);
    vote.cells = strips->cells + task_lane() * strips->cells_per_lane + 1;
    memset(vote.cells, 0, (size_t)vote.rows * vote.columns * sizeof *vote.cells);

    /* Votes come from this far: the largest radius, and two cells for rounding. */
    float reach = vote.first_radius + (RADII_PER_BAND - 1) + 2;
    uint32_t end = ridges_above(&vote, (float)(vote.first_row + vote.rows) + reach);
    for (uint32_t ridge = ridges_above(&vote, (float)vote.first_row - reach); ridge < end;
         ridge += VOTERS_AT_ONCE)
        cast_votes(&vote, vote.map.points + ridge, LESSER(VOTERS_AT_ONCE, end - ridge));

    ptrdiff_t last = (ptrdiff_t)(vote.rows - PEAK_REACH) * vote.columns;
    for (ptrdiff_t cell = (ptrdiff_t)PEAK_REACH * vote.columns; cell < last; cell += CELLS_AT_ONCE)
        find_centres_from(&vote, cell, LESSER(CELLS_AT_ONCE, last - cell));
}

bool cpu_vote_in_bands(Workspace *workspace, const CentreVote *bands, size_t count)
{
    Strips strips = {bands, ALLOCATE(workspace, size_t, count), .cells_per_lane = 1};
    if (!strips.ends)
        return false;
    size_t tasks = 0;
    for (size_t band = 0; band < count; band++) {
        size_t rows = LESSER(STRIP_ROWS + 2 * PEAK_REACH, bands[band].rows);
        strips.cells_per_lane = GREATER(strips.cells_per_lane, 1 + rows * bands[band].columns);
        strips.ends[band] = tasks += divide_up(bands[band].rows - 2 * PEAK_REACH, STRIP_ROWS);
    }
    size_t lanes = divide_up(LANES_BYTES, strips.cells_per_lane * sizeof *strips.cells);
    lanes = LESSER(lanes, LESSER(threads_limit(), tasks));
    strips.cells = ALLOCATE(workspace, uint32_t, lanes * strips.cells_per_lane);
    bool done = strips.cells && parallel_for_lanes(workspace_monitor(workspace), lanes, tasks,
                                                   vote_in_strip, &strips);
    RELEASE(workspace, strips.cells, strips.ends);
    return done;
}
