/*
 * Passes over every cell that leave a few sums and maxima for each grid. A grid is cut into pieces
 * of a fixed size, whose terms are combined in a fixed order, so the threads cannot show.
 */
#pragma once

#include "engine/pass.h"
#include "poisson/stencil.h"

#define MOST_TERMS 7
#define PIECE_THREADS 256
#define GPU_PIECE_CELLS 2048
#define CPU_PIECE_CELLS 8192
#define CPU_RUN_CELLS 256
#define CPU_LANES 8

/* A pass has `sums` sums, and then maxima of numbers that are not negative, `count` in all. */
typedef struct Terms {
    double of[MOST_TERMS];
} Terms;

typedef struct Pieces {
    uint32_t grids;
    uint32_t grid_cells;
    Terms *partial; /* room for GPU_PIECE_CELLS to a piece */
    Terms *totals;  /* for each grid */
} Pieces;

typedef struct Piece {
    uint32_t grid;
    size_t begin;
    size_t end;
} Piece;

PORTABLE Piece piece_at(const Pieces *pieces, uint32_t number, uint32_t piece_cells)
{
    uint32_t per_grid = (pieces->grid_cells + piece_cells - 1) / piece_cells;
    uint32_t grid = number / per_grid;
    size_t first = (size_t)grid * pieces->grid_cells;
    uint32_t begin = (number - grid * per_grid) * piece_cells;
    Piece piece = {grid, first + begin, first + LESSER(begin + piece_cells, pieces->grid_cells)};
    return piece;
}

PORTABLE double combine_term(double total, double term, bool is_sum)
{
    return is_sum ? total + term : GREATER(term, total);
}

PORTABLE void combine_terms(Terms *total, const Terms *terms, int sums, int count)
{
    UNROLLED
    for (int i = 0; i < MOST_TERMS; i++)
        if (i < count)
            total->of[i] = combine_term(total->of[i], terms->of[i], i < sums);
}

/* A step may look two rows away. */
PORTABLE bool piece_needs_guards(const Stencil *stencil, Piece piece)
{
    size_t reach = 2 * (size_t)GREATER(stencil->row_step, 1);
    return piece.begin < reach || piece.end + reach > stencil_cells(stencil);
}

/* Adds `terms` at each `item` of the piece to `*total`. On a GPU it takes this thread's share. */
#ifdef __CUDACC__
#define COMBINE_OVER_PIECE(total, piece, item, terms, sums, count)                                 \
    for (size_t first = (piece).begin + PIECE_THREAD; first < (piece).end;                         \
         first += 4 * PIECE_THREADS) {                                                             \
        int turns = first + 3 * PIECE_THREADS < (piece).end ? 4 : 0;                               \
        UNROLLED                                                                                   \
        for (int turn = 0; turn < 4 && turns; turn++) {                                            \
            size_t item = first + turn * PIECE_THREADS;                                            \
            Terms found = terms;                                                                   \
            combine_terms(total, &found, sums, count);                                             \
        }                                                                                          \
        for (size_t item = first; !turns && item < (piece).end; item += PIECE_THREADS) {           \
            Terms found = terms;                                                                   \
            combine_terms(total, &found, sums, count);                                             \
        }                                                                                          \
    }
#ifdef __CUDA_ARCH__
#define PIECE_THREAD threadIdx.x
#else
#define PIECE_THREAD 0
#endif
#else
/* The terms are kept for a run at a time, so that both loops can be vectorized. */
#define COMBINE_OVER_PIECE(total, piece, item, terms, sums, count)                                 \
    for (size_t first = (piece).begin; first < (piece).end; first += CPU_RUN_CELLS) {              \
        double run[MOST_TERMS][CPU_RUN_CELLS];                                                     \
        size_t length = LESSER((piece).end - first, CPU_RUN_CELLS);                                \
        INDEPENDENT                                                                                \
        for (size_t turn = 0; turn < length; turn++) {                                             \
            size_t item = first + turn;                                                            \
            Terms found = terms;                                                                   \
            UNROLLED                                                                               \
            for (int i = 0; i < (count); i++)                                                      \
                run[i][turn] = found.of[i];                                                        \
        }                                                                                          \
        UNROLLED                                                                                   \
        for (int i = 0; i < (count); i++)                                                          \
            (total)->of[i] = combine_run((total)->of[i], run[i], length, i < (sums));              \
    }

PORTABLE double combine_run(double total, const double *run, size_t length, bool is_sum)
{
    double lanes[CPU_LANES] = {0};
    size_t whole = length / CPU_LANES * CPU_LANES;
    for (size_t at = 0; at < whole; at += CPU_LANES)
        for (int lane = 0; lane < CPU_LANES; lane++)
            lanes[lane] = combine_term(lanes[lane], run[at + lane], is_sum);
    for (size_t at = whole; at < length; at++)
        total = combine_term(total, run[at], is_sum);
    for (int lane = 0; lane < CPU_LANES; lane++)
        total = combine_term(total, lanes[lane], is_sum);
    return total;
}
#endif

#define PIECE_SIGNATURE(name, Type)                                                                \
    bool name(Workspace *workspace, const Type *arguments, Pieces pieces)

/* Makes `Terms step(const Type *, size_t index)` fit for a pass of the kind PIECE. */
#define DECLARE_INDEX_TERMS(step, Type, sums, count)                                               \
    enum { step##_sums = (sums), step##_terms = (count) };                                         \
    PORTABLE void step##_piece(const Type *arguments, Piece piece, Terms *total)                   \
    {                                                                                              \
        COMBINE_OVER_PIECE(total, piece, index, step(arguments, index), sums, count)               \
    }

/* The same for `Terms step(const Type *, Place)`. The type has a member `stencil`. */
#define DECLARE_CELL_TERMS(step, Type, sums, count)                                                \
    enum { step##_sums = (sums), step##_terms = (count) };                                         \
    PORTABLE void step##_cells(const Type *arguments, Piece piece, Terms *total, bool guarded,     \
                               bool varies)                                                        \
    {                                                                                              \
        Place place = {piece.grid, 0, arguments->stencil.weights[piece.grid], guarded, varies};    \
        COMBINE_OVER_PIECE(total, piece, cell, (place.cell = cell, step(arguments, place)), sums,  \
                           count)                                                                  \
    }                                                                                              \
    PORTABLE void step##_piece(const Type *arguments, Piece piece, Terms *total)                   \
    {                                                                                              \
        bool varies = arguments->stencil.resistivity != NULL;                                      \
        if (piece_needs_guards(&arguments->stencil, piece))                                        \
            step##_cells(arguments, piece, total, true, varies);                                   \
        else if (varies)                                                                           \
            step##_cells(arguments, piece, total, false, true);                                    \
        else                                                                                       \
            step##_cells(arguments, piece, total, false, false);                                   \
    }
