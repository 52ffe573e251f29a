/* The boosted-trees passes on a GPU. */
#include "common/launch.cuh"
#include "gbdt/ops.h"

namespace
{

struct WalkTrees {
    static __device__ void run(const Prediction *prediction, const Chunk *chunk, uint32_t row)
    {
        const Forest &forest = prediction->forest;
        double *margins = prediction->margins + chunk->first_row + row;
        for (uint32_t tree = 0; tree < forest.tree_count; tree++) {
            uint32_t at = forest.roots[tree].step;
            for (Step step = forest.steps[at]; step.left != at; step = forest.steps[at])
                at = step.left + step_goes_right(&step, forest.sets,
                                                 value_at(&prediction->source, chunk, row,
                                                          step_feature(&step)));
            margins[forest.roots[tree].output * prediction->rows] += forest.leaves[at];
        }
    }
};

#define DEFINE_SPAN_STEP(step, Type, ...) DEFINE_STEP(step, Type)

GBDT_ROW_PASSES(DEFINE_STEP)
GBDT_INDEX_PASSES(DEFINE_STEP)
GBDT_SPAN_PASSES(DEFINE_SPAN_STEP)

} // namespace

#define ROW_ENTRY(step, Type) row_pass<step##_step, Type>,
#define INDEX_ENTRY(step, Type) index_pass<step##_step, Type>,
#define SPAN_ENTRY(step, Type, cpu_grain, grain) span_pass<step##_step, Type, grain>,

const GbdtOps *gpu_gbdt_ops(void)
{
    static const GbdtOps ops = {gpu_split_batch, gpu_move_rows, row_pass<WalkTrees, Prediction>,
                                GBDT_ROW_PASSES(ROW_ENTRY) GBDT_INDEX_PASSES(INDEX_ENTRY)
                                    GBDT_SPAN_PASSES(SPAN_ENTRY)};
    return &ops;
}
