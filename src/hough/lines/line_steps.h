/*
 * The vote for lines, for both devices.
 *
 * Each tile has its own (theta, rho) accumulator, which fits in a block's shared memory. An edge
 * point votes only for the angles near its gradient's. It then chooses the fullest cell that it
 * voted for, and the points that chose a cell are its inliers. So a point counts for one line only,
 * which takes the place of non-maximum suppression. A cell with enough inliers is a piece of a
 * line.
 */
#pragma once

#include "common/atomics.h"
#include "hough/edges/edges.h"
#include "hough/line_fit.h"
#include "hough/team_counters.h"

/*
 * The accumulator of such a tile fits a block's shared memory. It has a bin for each pixel of the
 * tile's diagonal, and rows that turn its corners by about one. They span a full turn, so that the
 * two edges of a stroke stay apart.
 */
#define LINE_TILE 64
#define LINE_CELLS (THETA_ROWS * RHO_BINS)
#define WORDS_PER_TILE (LINE_TILE * LINE_TILE / WORD_BITS)
#define RHO_BINS ((int)(LINE_TILE + LINE_TILE / 2))
#define BEARINGS_PER_ROW (BEARINGS_PER_TURN / 2 / LINE_TILE)
#define THETA_ROWS ((int)(BEARINGS_PER_TURN / BEARINGS_PER_ROW))

/* A point votes for a whole one of the DIRECTIONS around its own, as a jagged edge needs. */
#define MAX_PIECE_TILT (BEARINGS_PER_TURN / DIRECTIONS / 2)
#define ROW_REACH ((int)(MAX_PIECE_TILT / BEARINGS_PER_ROW))

/* A wider bar is an object with two edges. The end of a narrower one must not begin a line. */
#define WIDEST_STROKE 12
#define MIN_SEED_LENGTH WIDEST_STROKE
#define MIN_INLIERS (MIN_SEED_LENGTH / 2) /* since a tile's border may halve that */

/* Sums count in these parts of a pixel, so that they fit 32 bits. */
#define PIECE_UNIT 16

/* Sums over a cell's inliers: of 1, of x, y and their products, of tilts, and of those reversed. */
enum { OF_1, OF_X, OF_Y, OF_XX, OF_XY, OF_YY, OF_TILT, OF_REVERSED, PIECE_SUMS };

typedef struct PieceSums {
    uint64_t bins; /* a bit for each length of SLACK along the line that has an inlier */
    uint32_t key;  /* its tile, and then its cell */
    int32_t sums[PIECE_SUMS];
} PieceSums;

/*
 * A straight edge: a piece, or a chain of them. After merging, it may be a stroke, or several on
 * one line. Lengths are in pixels.
 */
typedef struct Segment {
    Moments moments;
    Axis axis; /* whose normal is about the bearing */
    Vec2d ends[2];
    double support;   /* the length that has an edge, less a share of a chain's gaps */
    double polarity;  /* the share of its points that face its bearing, less that of the others */
    double deviation; /* how far its edges may lie from the axis */
    uint32_t key;     /* which decides ties, since threads list the pieces in any order */
    uint16_t bearing;
    bool is_taken; /* by a chain */
} Segment;

typedef struct TilePieces {
    uint32_t first;
    uint32_t count;
} TilePieces;

typedef struct LineVote {
    EdgeMap map;
    int32_t columns;
    int32_t rows;
    TilePieces *tiles;
    uint32_t *piece_count;
    PieceSums *sums;
    Segment *pieces;
    Segment **ahead; /* on the host, with room for all: the pieces ahead of a chain's end */
} LineVote;

typedef struct __attribute__((aligned(8))) TileAccumulator {
    /* Votes, then inliers, then 1 + the piece's number. */
    uint16_t cells[LINE_CELLS];
    uint16_t choices[LINE_TILE * LINE_TILE];
    Vec2f normals[THETA_ROWS];
    uint16_t pieces[LINE_TILE * LINE_TILE / MIN_INLIERS]; /* their cells */
    int32_t piece_count;
    uint32_t first;
} TileAccumulator;

typedef enum TileStage { STAGE_VOTE, STAGE_CHOOSE, STAGE_COUNT, STAGE_SUM } TileStage;

PORTABLE Vec2f tile_centre(const LineVote *vote, int32_t tile)
{
    int32_t row = tile / vote->columns;
    return magnified(vec2f((float)(tile % vote->columns), (float)row), LINE_TILE);
}

PORTABLE uint32_t cell_of_vote(const TileAccumulator *votes, EdgePoint point, int32_t row_offset)
{
    uint32_t nearest = (point.bearing + BEARINGS_PER_ROW / 2) / BEARINGS_PER_ROW;
    uint32_t row = (nearest + THETA_ROWS + row_offset) % THETA_ROWS;
    /* Opposite rows are exact mirrors, also for a point on the border of two bins. */
    int32_t bin =
        (int32_t)(dot(point.place, votes->normals[row % (THETA_ROWS / 2)]) + RHO_BINS / 2.0F);
    return row * RHO_BINS + (row < THETA_ROWS / 2 ? bin : RHO_BINS - 1 - bin);
}

/* A cell's votes are added to the next cell's, since a line may lie between the two. */
PORTABLE uint32_t votes_at(const TileAccumulator *votes, uint32_t cell)
{
    return votes->cells[cell] + votes->cells[cell + 1];
}

/* The cell of the same line, for edges that face the other way. */
PORTABLE uint32_t opposite_cell(uint32_t cell)
{
    return (cell / RHO_BINS + THETA_ROWS / 2) % THETA_ROWS * RHO_BINS + RHO_BINS - 2 -
           cell % RHO_BINS;
}

PORTABLE uint16_t fullest_cell(const TileAccumulator *votes, EdgePoint point, bool faces_either_way)
{
    uint32_t best = 0;
    for (int32_t row_offset = -ROW_REACH; row_offset <= ROW_REACH; row_offset++) {
        uint32_t own = cell_of_vote(votes, point, row_offset);
        for (uint32_t cell = own - 1; cell <= own; cell++) {
            uint32_t other = faces_either_way ? opposite_cell(cell) : cell;
            best = GREATER(best, (votes_at(votes, cell) + votes_at(votes, other)) << 16 |
                                     LESSER(cell, other));
        }
    }
    return (uint16_t)best;
}

/* Where light and dark change sides along a line, as on a chessboard, both kinds are one piece. */
PORTABLE uint16_t best_cell(const TileAccumulator *votes, EdgePoint point)
{
    uint16_t cell = fullest_cell(votes, point, false);
    uint32_t own = votes_at(votes, cell);
    uint32_t other = votes_at(votes, opposite_cell(cell));
    return 2 * LESSER(own, other) > GREATER(own, other) ? fullest_cell(votes, point, true) : cell;
}

/* The angle from one bearing to another, or to its opposite if that is nearer. */
PORTABLE int32_t tilt_between(int32_t from, int32_t to)
{
    return (int16_t)(2 * (to - from)) / 2;
}

PORTABLE bool is_opposite(int32_t a, int32_t b)
{
    return tilt_between(a, b) != (int16_t)(b - a);
}

PORTABLE void add_inlier(PieceSums *piece, const TileAccumulator *votes, EdgePoint point,
                         int32_t row)
{
    Vec2f normal = votes->normals[row];
    float along = normal.x * point.place.y - normal.y * point.place.x;
    int32_t x = (int32_t)rintf(point.place.x * PIECE_UNIT);
    int32_t y = (int32_t)rintf(point.place.y * PIECE_UNIT);
    int32_t bearing = row * BEARINGS_PER_ROW;
    const int32_t terms[PIECE_SUMS] = {1,
                                       x,
                                       y,
                                       x * x,
                                       x * y,
                                       y * y,
                                       tilt_between(bearing, point.bearing),
                                       is_opposite(bearing, point.bearing)};
    counter_set_bit(&piece->bins, (uint32_t)(along * (1 / SLACK) + 32));
    for (int i = 0; i < PIECE_SUMS; i++)
        counter_add(&piece->sums[i], terms[i]);
}

PORTABLE void visit_tile(const LineVote *vote, int32_t tile, TileAccumulator *votes,
                         TileStage stage)
{
    const EdgeMap *map = &vote->map;
    Vec2f centre = tile_centre(vote, tile);
    FOR_EACH_IN_TEAM (i, WORDS_PER_TILE) {
        int32_t column = tile % vote->columns * 2 + (int32_t)i % 2;
        int32_t y = tile / vote->columns * LINE_TILE + (int32_t)i / 2;
        if (column >= map->words_per_row || y >= map->height)
            continue;
        size_t word = (size_t)y * map->words_per_row + column;
        uint16_t *choice = &votes->choices[i];
        for (uint32_t ridge = first_ridge(map, word); ridge < map->ends[word];
             ridge++, choice += WORDS_PER_TILE) {
            EdgePoint point = map->points[ridge];
            point.place = moved(point.place, -1, centre);
            if (point.strength == 0)
                continue;
            if (stage == STAGE_VOTE)
                for (int32_t row_offset = -ROW_REACH; row_offset <= ROW_REACH; row_offset++)
                    counter_increment(votes->cells, cell_of_vote(votes, point, row_offset));
            else if (stage == STAGE_CHOOSE)
                *choice = best_cell(votes, point);
            else if (stage == STAGE_COUNT &&
                     counter_increment(votes->cells, *choice) == MIN_INLIERS - 1)
                votes->pieces[counter_add(&votes->piece_count, 1)] = *choice;
            else if (stage == STAGE_SUM && votes->cells[*choice])
                add_inlier(&vote->sums[votes->first + votes->cells[*choice] - 1], votes, point,
                           *choice / RHO_BINS);
        }
    }
    team_wait();
}

PORTABLE void clear_cells(TileAccumulator *votes)
{
    FOR_EACH_IN_TEAM (cell, LINE_CELLS)
        votes->cells[cell] = 0;
    team_wait();
}

/* A team takes one tile. */
PORTABLE void vote_in_tile(const LineVote *vote, size_t index)
{
    TEAM_SHARED TileAccumulator votes;
    int32_t tile = (int32_t)index;
    FOR_EACH_IN_TEAM (row, THETA_ROWS)
        votes.normals[row] = direction_of((float)row / THETA_ROWS);
    if (leads_team())
        votes.piece_count = 0;
    clear_cells(&votes);
    visit_tile(vote, tile, &votes, STAGE_VOTE);
    visit_tile(vote, tile, &votes, STAGE_CHOOSE);
    clear_cells(&votes);
    visit_tile(vote, tile, &votes, STAGE_COUNT);
    if (leads_team()) {
        vote->tiles[tile].first = votes.first = atomic_add32(vote->piece_count, votes.piece_count);
        vote->tiles[tile].count = votes.piece_count;
    }
    clear_cells(&votes);
    FOR_EACH_IN_TEAM (i, (uint32_t)votes.piece_count) {
        vote->sums[votes.first + i].key = tile * LINE_CELLS + votes.pieces[i];
        votes.cells[votes.pieces[i]] = (uint16_t)(i + 1);
    }
    team_wait();
    visit_tile(vote, tile, &votes, STAGE_SUM);
}

/* Turns a piece's integer sums into its moments and ends, in the level's pixels. */
PORTABLE void fit_piece(const LineVote *vote, size_t index)
{
    const PieceSums found = vote->sums[index];
    const int32_t *sums = found.sums;
    int32_t row = (int32_t)found.key / RHO_BINS % THETA_ROWS;
    const double unit = 1.0 / PIECE_UNIT;
    Moments own = {(double)sums[OF_1],        sums[OF_X] * unit,         sums[OF_Y] * unit,
                   sums[OF_XX] * unit * unit, sums[OF_XY] * unit * unit, sums[OF_YY] * unit * unit};
    Vec2d centre = widened(tile_centre(vote, (int32_t)found.key / LINE_CELLS));
    Vec2d way = widened(direction_of((float)row / THETA_ROWS + 0.25F));
    Segment piece = {};
    piece.moments = moments_translated(own, centre);
    piece.axis = axis_of(&piece.moments, way);
    piece.polarity = 1 - 2.0 * sums[OF_REVERSED] / sums[OF_1];
    /* Runs of under three bins are texture, or other edges that cross the line. */
    uint64_t runs = found.bins & found.bins >> 1 & found.bins >> 2;
    runs |= runs << 1 | runs << 2;
    /* Where the sides change, another edge crosses and hides this one for up to three bins. */
    for (int32_t i = 0; i < 3 && fabs(piece.polarity) < 0.5; i++)
        runs |= runs << 1 & runs >> (3 - i);
    double middle = planar_dot(planar_minus(piece.axis.centre, centre), way);
    for (int32_t end = 0; end < 2; end++) {
        int32_t bit = end ? 63 : 0;
        while (runs && !(runs >> bit & 1))
            bit += end ? -1 : 1;
        piece.ends[end] = place_on_axis(&piece.axis, (float)(bit + end - 32) * SLACK - middle);
    }
    piece.support = (float)count_long_bits(runs) * SLACK;
    piece.key = found.key;
    piece.bearing = (uint16_t)(row * BEARINGS_PER_ROW + sums[OF_TILT] / sums[OF_1]);
    vote->pieces[index] = piece;
}

#define LINE_PASSES(PASS)                                                                          \
    PASS(TEAM, vote_in_tile, LineVote)                                                             \
    PASS(INDEX, fit_piece, LineVote)
LINE_PASSES(DECLARE_PASS)
