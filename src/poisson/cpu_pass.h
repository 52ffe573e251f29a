/* The passes of cell_pass.h on the CPU. */
#pragma once

#include "engine/cpu.h"
#include "poisson/cell_pass.h"

typedef struct PiecePass {
    const void *arguments;
    Pieces pieces;
    uint32_t count;
    uint32_t per_task; /* more than one if grids are small */
} PiecePass;

/* Allocates room for the terms of any pass over these grids. False on failure. */
bool pieces_open(Workspace *device, uint32_t grids, uint32_t grid_cells, Pieces *pieces);

bool cpu_piece_pass(Workspace *workspace, Task task, const void *arguments, Pieces pieces, int sums,
                    int count);

#define DEFINE_CPU_PIECE_PASS(step, Type)                                                          \
    static VECTORIZED void step##_task(const void *context, size_t task, unsigned lane)            \
    {                                                                                              \
        (void)lane;                                                                                \
        const PiecePass pass = *(const PiecePass *)context;                                        \
        const Type arguments = *(const Type *)pass.arguments;                                      \
        Range range = task_range(task, pass.per_task, pass.count);                                 \
        for (size_t number = range.begin; number < range.end; number++) {                          \
            Terms total = {{0}};                                                                   \
            step##_piece(&arguments, piece_at(&pass.pieces, number, CPU_PIECE_CELLS), &total);     \
            pass.pieces.partial[number] = total;                                                   \
        }                                                                                          \
    }                                                                                              \
    PIECE_SIGNATURE(cpu_##step, Type)                                                              \
    {                                                                                              \
        return cpu_piece_pass(workspace, step##_task, arguments, pieces, step##_sums,              \
                              step##_terms);                                                       \
    }
