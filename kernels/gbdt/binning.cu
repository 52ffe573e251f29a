/* The binning passes on a GPU. */
#include "common/launch.cuh"
#include "gbdt/binning/ops.h"

#define DEFINE_GPU_VALUE_PASS(step, Type)                                                          \
    struct step##_step {                                                                           \
        static __device__ void run(const Type *arguments, const Chunk *chunk, uint32_t row)        \
        {                                                                                          \
            FOR_EACH_VALUE (present, &arguments->source, chunk, row)                               \
                step(arguments, chunk->first_row + row, present.feature, &present.value, 1);       \
        }                                                                                          \
    };                                                                                             \
    VALUE_SIGNATURE(gpu_##step, Type)                                                              \
    {                                                                                              \
        return row_pass<step##_step>(workspace, arguments, input);                                 \
    }

BINNING_PASSES(DEFINE_GPU_PASS)
