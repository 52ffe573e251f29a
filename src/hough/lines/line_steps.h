/*
 * The vote for lines, for both devices. Each tile has an accumulator of its own, which fits in a
 * block's shared memory, and in which a short line is not drowned by the rest of the picture. Each
 * edge point then backs the best cell that it voted for, and a cell's backers are a piece of a
 * line.
 */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "hough/edges/edges.h"
#include "hough/tally.h"

BEGIN_C_LINKAGE

#define LINE_TILE 64
#define WORDS_PER_TILE (LINE_TILE * LINE_TILE / WORD_PIXELS)

/* The rows span a full turn, so that the two edges of a stroke stay apart. */
#define THETA_ROWS 128
#define BEARINGS_PER_ROW (65536 / THETA_ROWS)
#define RHO_BINS 96
#define ROW_REACH 4 /* a jagged edge's gradients stray this far */

#define LEAST_BACKERS 6
#define PIECE_UNIT 16.0F        /* sums are in these parts of a pixel */
#define BEARINGS_PER_UNIT 16    /* and in this many bearings */
#define PIXELS_PER_STRETCH 1.5F /* more than lies between the points of an unbroken edge */

/* Over a cell's backers, with u along its line, v across it, and b the bearing less the row's. */
typedef struct PieceSums {
    uint64_t stretches; /* a bit for each that has a backer */
    int32_t tile;
    int32_t cell;
    int32_t count, u, v, b, uu, uv, vv, ub;
} PieceSums;

typedef struct Piece {
    Vector ends[2];
    Vector centre;
    float xx, xy, yy; /* the covariances of its points */
    Vector twist;     /* those of their places with their bearings */
    float covered;    /* the length of its unbroken runs */
    uint16_t count;
    uint16_t bearing;
} Piece;

typedef struct TilePieces {
    uint32_t first; /* this depends on the threads' order, but the order within a tile does not */
    uint32_t count;
} TilePieces;

typedef struct LineVote {
    EdgeMap map;
    int32_t columns;
    int32_t rows;
    TilePieces *tiles;
    uint32_t *piece_count;
    PieceSums *sums;
    Piece *pieces;
} LineVote;

typedef struct __attribute__((aligned(8))) TileTally {
    uint16_t cells[THETA_ROWS * RHO_BINS]; /* votes, then backers, then 1 + the piece's number */
    uint16_t choices[LINE_TILE * LINE_TILE];
    Vector normals[THETA_ROWS];
    int32_t row_pieces[THETA_ROWS];
    uint32_t first;
} TileTally;

typedef enum TileStage { STAGE_VOTE, STAGE_CHOOSE, STAGE_BACK, STAGE_SUM } TileStage;

PORTABLE Vector tile_centre(const LineVote *vote, int32_t tile)
{
    int32_t row = tile / vote->columns;
    Vector centre = {(float)(tile % vote->columns * LINE_TILE) + (LINE_TILE - 1) / 2.0F,
                     (float)(row * LINE_TILE) + (LINE_TILE - 1) / 2.0F};
    return centre;
}

PORTABLE uint32_t cell_of_vote(const TileTally *tally, EdgePoint point, int32_t turn)
{
    uint32_t nearest = (point.bearing + BEARINGS_PER_ROW / 2) / BEARINGS_PER_ROW;
    uint32_t row = (nearest + THETA_ROWS + turn) % THETA_ROWS;
    return row * RHO_BINS + (int32_t)(dot(point.place, tally->normals[row]) + RHO_BINS / 2.0F);
}

/* A cell stands for itself and the next, since a line may lie between them. */
PORTABLE uint16_t best_cell(const TileTally *tally, EdgePoint point)
{
    uint32_t best = 0;
    for (int32_t turn = -ROW_REACH; turn <= ROW_REACH; turn++) {
        uint32_t cell = cell_of_vote(tally, point, turn);
        uint32_t lower = (uint32_t)(tally->cells[cell - 1] + tally->cells[cell]) << 16 | (cell - 1);
        uint32_t upper = (uint32_t)(tally->cells[cell] + tally->cells[cell + 1]) << 16 | cell;
        best = GREATER(best, GREATER(lower, upper));
    }
    return (uint16_t)best;
}

PORTABLE void add_backer(PieceSums *sums, const TileTally *tally, EdgePoint point, int32_t row)
{
    Vector normal = tally->normals[row];
    float along = normal.x * point.place.y - normal.y * point.place.x;
    int32_t u = (int32_t)floorf(along * PIECE_UNIT + 0.5F);
    int32_t v = (int32_t)floorf(dot(point.place, normal) * PIECE_UNIT + 0.5F);
    int32_t b = (int16_t)(point.bearing - row * BEARINGS_PER_ROW) / BEARINGS_PER_UNIT;
    tally_mark(&sums->stretches, (uint32_t)(along * (1 / PIXELS_PER_STRETCH) + 32));
    tally_add(&sums->count, 1);
    tally_add(&sums->u, u);
    tally_add(&sums->v, v);
    tally_add(&sums->b, b);
    tally_add(&sums->uu, u * u);
    tally_add(&sums->uv, u * v);
    tally_add(&sums->vv, v * v);
    tally_add(&sums->ub, u * b);
}

PORTABLE void visit_tile(const LineVote *vote, int32_t tile, TileTally *tally, TileStage stage)
{
    const EdgeMap *map = &vote->map;
    Vector centre = tile_centre(vote, tile);
    FOR_EACH_IN_TEAM (i, WORDS_PER_TILE) {
        int32_t x = tile % vote->columns * LINE_TILE + (int32_t)i % 2 * WORD_PIXELS;
        int32_t y = tile / vote->columns * LINE_TILE + (int32_t)i / 2;
        bool is_inside = x < map->width && y < map->height;
        uint32_t bits = is_inside ? map->kept[y * map->words_per_row + x / WORD_PIXELS] : 0;
        for (uint16_t *choice = &tally->choices[i]; bits;
             bits &= bits - 1, choice += WORDS_PER_TILE) {
            EdgePoint point = map->points[edge_at(map, x + lowest_bit(bits), y)];
            point.place.x -= centre.x;
            point.place.y -= centre.y;
            if (stage == STAGE_VOTE)
                for (int32_t turn = -ROW_REACH; turn <= ROW_REACH; turn++)
                    tally_count(tally->cells, cell_of_vote(tally, point, turn));
            else if (stage == STAGE_CHOOSE)
                *choice = best_cell(tally, point);
            else if (stage == STAGE_BACK)
                tally_count(tally->cells, *choice);
            else if (tally->cells[*choice])
                add_backer(&vote->sums[tally->first + tally->cells[*choice] - 1], tally, point,
                           *choice / RHO_BINS);
        }
    }
    tally_settle();
}

PORTABLE void clear_cells(TileTally *tally)
{
    FOR_EACH_IN_TEAM (cell, THETA_ROWS * RHO_BINS)
        tally->cells[cell] = 0;
    tally_settle();
}

PORTABLE void number_pieces(const LineVote *vote, int32_t tile, TileTally *tally)
{
    FOR_EACH_IN_TEAM (row, THETA_ROWS) {
        int32_t count = 0;
        for (uint32_t cell = row * RHO_BINS; cell < (row + 1) * RHO_BINS; cell++) {
            tally->cells[cell] = tally->cells[cell] >= LEAST_BACKERS;
            count += tally->cells[cell];
        }
        tally->row_pieces[row] = count;
    }
    tally_settle();
    if (leads_team()) {
        int32_t count = 0;
        for (int32_t row = 0; row < THETA_ROWS; row++) {
            int32_t more = tally->row_pieces[row];
            tally->row_pieces[row] = more ? count : -1;
            count += more;
        }
        vote->tiles[tile].first = tally->first = atomic_add32(vote->piece_count, count);
        vote->tiles[tile].count = count;
    }
    tally_settle();
    FOR_EACH_IN_TEAM (row, THETA_ROWS) {
        int32_t number = tally->row_pieces[row];
        for (uint32_t cell = row * RHO_BINS; number >= 0 && cell < (row + 1) * RHO_BINS; cell++)
            if (tally->cells[cell]) {
                vote->sums[tally->first + number].tile = tile;
                vote->sums[tally->first + number].cell = (int32_t)cell;
                tally->cells[cell] = (uint16_t)++number;
            }
    }
    tally_settle();
}

/* A team's step. */
PORTABLE void vote_in_tile(const LineVote *vote, size_t index)
{
    TALLY_MEMORY TileTally tally;
    int32_t tile = (int32_t)index;
    FOR_EACH_IN_TEAM (row, THETA_ROWS)
        tally.normals[row] = direction_of((float)row / THETA_ROWS);
    clear_cells(&tally);
    visit_tile(vote, tile, &tally, STAGE_VOTE);
    visit_tile(vote, tile, &tally, STAGE_CHOOSE);
    clear_cells(&tally);
    visit_tile(vote, tile, &tally, STAGE_BACK);
    number_pieces(vote, tile, &tally);
    visit_tile(vote, tile, &tally, STAGE_SUM);
}

PORTABLE float covariance(int64_t count, int64_t a, int64_t b, int64_t products)
{
    return (float)(count * products - a * b) / (float)(count * count);
}

PORTABLE Vector place_in_tile(Vector centre, Vector normal, float u, float v)
{
    Vector place = {centre.x + v * normal.x - u * normal.y, centre.y + v * normal.y + u * normal.x};
    return place;
}

PORTABLE void shape_piece(const LineVote *vote, size_t index)
{
    PieceSums sums = vote->sums[index];
    int32_t row = sums.cell / RHO_BINS;
    Vector n = direction_of((float)row / THETA_ROWS);
    Vector centre = tile_centre(vote, sums.tile);
    float u = (float)sums.u / (float)sums.count / PIECE_UNIT;
    float v = (float)sums.v / (float)sums.count / PIECE_UNIT;
    float uu = covariance(sums.count, sums.u, sums.u, sums.uu) / (PIECE_UNIT * PIECE_UNIT);
    float uv = covariance(sums.count, sums.u, sums.v, sums.uv) / (PIECE_UNIT * PIECE_UNIT);
    float vv = covariance(sums.count, sums.v, sums.v, sums.vv) / (PIECE_UNIT * PIECE_UNIT);
    float ub = covariance(sums.count, sums.u, sums.b, sums.ub) * (BEARINGS_PER_UNIT / PIECE_UNIT);
    /* Runs of under three stretches are texture, or other edges that cross. */
    uint64_t runs = sums.stretches & sums.stretches >> 1 & sums.stretches >> 2;
    runs |= runs << 1 | runs << 2;
    Piece *piece = &vote->pieces[index];
    for (int32_t end = 0; end < 2; end++) {
        int32_t bit = end ? 63 : 0;
        while (runs && !(runs >> bit & 1))
            bit += end ? -1 : 1;
        float along = (float)(bit + end - 32) * PIXELS_PER_STRETCH;
        piece->ends[end] = place_in_tile(centre, n, along, v + (along - u) * uv / (uu + 1));
    }
    piece->centre = place_in_tile(centre, n, u, v);
    piece->xx = vv * n.x * n.x - 2 * uv * n.x * n.y + uu * n.y * n.y;
    piece->xy = (vv - uu) * n.x * n.y + uv * (n.x * n.x - n.y * n.y);
    piece->yy = vv * n.y * n.y + 2 * uv * n.x * n.y + uu * n.x * n.x;
    piece->twist.x = -ub * n.y;
    piece->twist.y = ub * n.x;
    piece->covered = (float)(count_bits((uint32_t)runs) + count_bits((uint32_t)(runs >> 32))) *
                     PIXELS_PER_STRETCH;
    piece->count = (uint16_t)sums.count;
    piece->bearing = (uint16_t)(row * BEARINGS_PER_ROW + sums.b * BEARINGS_PER_UNIT / sums.count);
}

#define LINE_PASSES(PASS)                                                                          \
    PASS(TEAM, vote_in_tile, LineVote)                                                             \
    PASS(INDEX, shape_piece, LineVote)
LINE_PASSES(DECLARE_PASS)

END_C_LINKAGE
