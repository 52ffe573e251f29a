/*
 * The vote for circles' centres (see circles.c).
 *
 * An octave of radii is voted on by tiles of cells. A team has one tile's accumulators to itself,
 * one for each radius, and takes the votes of the patches near it. Cells grow with the radius,
 * since an error in a gradient's direction misses a far centre by more.
 */
#pragma once

#include "hough/circles/patch_steps.h"
#include "hough/team_counters.h"

/*
 * An octave's radii, in cells. The nine cells of a peak then take the votes that miss by 15 to 25
 * degrees, as do those from the narrow gaps between discs.
 */
#define FIRST_RADIUS 3.25F
#define OCTAVE_RADII 4 /* which are then under a cell apart */

/* The accumulators of a tile fill most of a block's 48 kB of shared memory. */
#define TILE_CELLS 48
#define TILE_MARGIN 2 /* the cells around a peak's nine are its background */
#define TILE_SIDE (TILE_CELLS + 2 * TILE_MARGIN)
#define OUTER_CELLS OCTAVE_RADII /* beyond the picture, for circles that its border cuts */

#define MIN_VOTES (POINTS_PER_FREEDOM * CIRCLE_FREEDOMS) /* however small the circle */

typedef struct Octave {
    int32_t level;
    int32_t cell;    /* in the level's pixels */
    int32_t columns; /* of tiles */
    uint32_t end;    /* the number of tiles up to its last */
} Octave;

/* A circle in a level's pixels, with the kind of edge that it follows. */
typedef struct Hoop {
    Vec2f centre;
    float radius;
    float reach;    /* how far from it edges are sought */
    float width;    /* the standard deviation of its edge's blur */
    float strength; /* the mean length of its edge's gradient */
    float scatter;  /* the root mean square of its edge's offsets. A miss counts as a pixel. */
    int32_t level;
    int32_t sign; /* 1 if the outside is lighter, -1 if it is darker, or 0 for either */
} Hoop;

/* The counts of a whole search. */
typedef struct Tally {
    int64_t edges;
    int64_t votes;
    uint32_t peaks; /* including those that there was no room for */
    uint32_t rims;
} Tally;

typedef struct CentreVote {
    Patches edges;
    Octave octaves[2 * MAX_LEVELS];
    float least_share; /* of a circumference, that has to have an edge */
    Hoop *peaks;       /* in any order */
    uint32_t room;
    struct Rim *rims; /* in any order, with room for one from each peak */
    Tally *tally;
} CentreVote;

/* By radius, row and column. The low 16 bits count votes for dark circles, and the high for light.
 */
typedef int32_t TileVotes[OCTAVE_RADII * TILE_SIDE * TILE_SIDE];

/* The step to the next octave's first is half as long again as those within one. */
PORTABLE float radius_in_cells(int32_t number)
{
    return FIRST_RADIUS * (1 + (float)number * (1 / (OCTAVE_RADII + 0.5F)));
}

/* The voter is at `place` among the tile's cells. */
PORTABLE void cast_votes(Vec2f place, Voter voter, TileVotes votes)
{
    float beyond = GREATER(fabsf(place.x - TILE_SIDE / 2.0F), fabsf(place.y - TILE_SIDE / 2.0F));
    if (beyond > TILE_SIDE / 2.0F + radius_in_cells(OCTAVE_RADII - 1))
        return;
    int32_t cells[2 * OCTAVE_RADII];
    for (int32_t i = 0; i < 2 * OCTAVE_RADII; i++) {
        float length = radius_in_cells(i / 2) * (float)(i % 2 * 2 - 1) * (1.0F / INT8_MAX);
        float x = place.x + length * (float)voter.dx;
        float y = place.y + length * (float)voter.dy;
        int32_t is_inside = (x >= 0) & (x < TILE_SIDE) & (y >= 0) & (y < TILE_SIDE);
        cells[i] = is_inside ? (int32_t)y * TILE_SIDE + (int32_t)x : -1;
    }
    for (int32_t i = 0; i < 2 * OCTAVE_RADII; i++)
        if (cells[i] >= 0)
            counter_add(&votes[i / 2 * TILE_SIDE * TILE_SIDE + cells[i]], 1 << i % 2 * 16);
}

/* The tile's first cell begins at `corner`, in the level's pixels. Returns how many edges voted. */
PORTABLE int64_t gather_votes(const Patches *edges, const Octave *octave, Vec2f corner,
                              TileVotes votes)
{
    const Level *level = &edges->levels[octave->level];
    float cell = (float)octave->cell;
    float before = (radius_in_cells(OCTAVE_RADII - 1) * cell + 1) / PATCH_SIDE;
    float after = before + TILE_SIDE * cell / PATCH_SIDE;
    int32_t left = clamp_index((int32_t)(corner.x / PATCH_SIDE - before), level->columns);
    int32_t top = clamp_index((int32_t)(corner.y / PATCH_SIDE - before), level->rows);
    int32_t wide = clamp_index((int32_t)(corner.x / PATCH_SIDE + after), level->columns) + 1 - left;
    int32_t tall = clamp_index((int32_t)(corner.y / PATCH_SIDE + after), level->rows) + 1 - top;
    int64_t voted = 0;
    FOR_EACH_IN_TEAM (i, (uint32_t)(wide * tall)) {
        int32_t column = left + (int32_t)i % wide;
        int32_t row = top + (int32_t)i / wide;
        size_t patch = level->first_patch + row * level->columns + column;
        Vec2f from =
            scaled(moved(corner, -PATCH_SIDE, vec2f((float)column, (float)row)), -1 / cell);
        const Voter *voters = &edges->voters[patch * (size_t)PATCH_PIXELS];
        int32_t count = edges->counts[patch];
        for (int32_t k = 0; k < count; k++)
            cast_votes(moved(from, 1 / cell, vec2f(voters[k].x, voters[k].y)), voters[k], votes);
        voted += count;
    }
    team_add(&voted, 1);
    return voted;
}

PORTABLE uint32_t votes_around(const int32_t *cell, int32_t reach)
{
    uint32_t sum = 0;
    for (int32_t dy = -reach; dy <= reach; dy++)
        for (int32_t dx = -reach; dx <= reach; dx++)
            sum += (uint32_t)cell[dy * TILE_SIDE + dx];
    return sum;
}

/* In half votes. Those of the other sign count half, since a circle may lie on light and dark. */
PORTABLE int32_t votes_for(uint32_t both, bool is_light)
{
    return (int32_t)((both >> 16 << is_light) + ((both & UINT16_MAX) << !is_light));
}

/*
 * Whether the nine cells around one have enough votes above the sixteen around them, and more than
 * the nine around any neighbour. More is taken off than even clutter puts there, so that a line's
 * votes cancel. At least a third of the votes have the peak's sign.
 */
PORTABLE bool is_peak(const int32_t *cell, bool is_light, int32_t least, Vec2f *centroid)
{
    uint32_t both = votes_around(cell, 1);
    int32_t votes = votes_for(both, is_light);
    if (5 * votes < 4 * votes_for(both, !is_light))
        return false;
    int32_t around = votes_for(votes_around(cell, TILE_MARGIN) - both, is_light);
    bool is = (float)votes - PASSING_SHARE * (float)around >= (float)least;
    for (int32_t i = 0; is && i < 9; i++) {
        int32_t dx = i % 3 - 1;
        int32_t dy = i / 3 - 1;
        const int32_t *other = cell + (dy * TILE_SIDE + dx);
        is = votes_for(votes_around(other, 1), is_light) + (other < cell) <= votes;
        *centroid = moved(*centroid, (float)votes_for(*other, is_light) / (float)votes,
                          vec2f((float)dx, (float)dy));
    }
    return is;
}

PORTABLE void list_peaks_in_row(const CentreVote *vote, const Octave *octave, Vec2f corner,
                                const TileVotes votes, int32_t number, int32_t y)
{
    float cell = (float)octave->cell;
    float radius = radius_in_cells(number) * cell;
    float least_edge = PASSING_SHARE * vote->least_share * (float)RADIANS_PER_TURN * radius;
    int32_t least = 2 * GREATER((int32_t)least_edge, MIN_VOTES);
    const int32_t *row = &votes[(size_t)(number * TILE_SIDE + y) * TILE_SIDE];
    /* Few cells have enough votes, which a vectorized loop shows quickly. */
    uint64_t rich = 0;
    for (int64_t x = TILE_MARGIN; x < TILE_SIDE - TILE_MARGIN; x++) {
        uint32_t both = votes_around(row + x, 1);
        rich |= (uint64_t)(GREATER(votes_for(both, false), votes_for(both, true)) >= least) << x;
    }
    for (int32_t x = 0; rich >> x; x++)
        for (int32_t sign = -1; sign <= 1 && rich >> x & 1; sign += 2) {
            Vec2f at = {(float)x + 0.5F, (float)y + 0.5F};
            if (!is_peak(row + x, sign < 0, least, &at))
                continue;
            Hoop peak = {moved(corner, cell, at), radius, GREATER(cell, SLACK), 0, 0, 0,
                         octave->level,           sign};
            uint32_t place = atomic_add32(&vote->tally->peaks, 1);
            if (place < vote->room)
                vote->peaks[place] = peak;
        }
}

/* A team takes one tile. */
PORTABLE void vote_for_centres(const CentreVote *vote, size_t index)
{
    TEAM_SHARED TileVotes votes;
    const Octave *octave = vote->octaves;
    int32_t tile = (int32_t)index;
    for (; index >= octave->end; octave++)
        tile = (int32_t)(index - octave->end);
    int32_t left = tile % octave->columns * TILE_CELLS - TILE_MARGIN - OUTER_CELLS;
    int32_t top = tile / octave->columns * TILE_CELLS - TILE_MARGIN - OUTER_CELLS;
    Vec2f corner = {(float)(left * octave->cell), (float)(top * octave->cell)};
    FOR_EACH_IN_TEAM (cell, OCTAVE_RADII * TILE_SIDE * TILE_SIDE)
        votes[cell] = 0;
    team_wait();
    int64_t voted = gather_votes(&vote->edges, octave, corner, votes);
    if (voted < MIN_VOTES)
        return;
    if (leads_team())
        atomic_add64(&vote->tally->votes, voted * 2 * OCTAVE_RADII);
    FOR_EACH_IN_TEAM (i, OCTAVE_RADII * TILE_CELLS)
        list_peaks_in_row(vote, octave, corner, votes, (int32_t)i / TILE_CELLS,
                          (int32_t)i % TILE_CELLS + TILE_MARGIN);
}
