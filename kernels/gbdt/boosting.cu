/* The boosting passes on a GPU. */
#include "common/launch.cuh"
#include "gbdt/boosting/ops.h"

namespace
{

struct WalkTrees {
    static __device__ void run(const Prediction *prediction, const Chunk *chunk, uint32_t row)
    {
        const Forest &forest = prediction->forest;
        double *margins = prediction->margins + chunk->first_row + row;
        for (uint32_t tree = 0; tree < forest.tree_count; tree++) {
            uint32_t at = forest.roots[tree].step;
            for (Step step = forest.steps[at]; step.left != at; step = forest.steps[at]) {
                uint32_t feature = step_feature(&step);
                double of_source =
                    value_at(&prediction->source, chunk, row, forest_source(&forest, feature));
                at = step.left +
                     step_goes_right(&step, forest.sets, forest_value(&forest, feature, of_source));
            }
            margins[forest.roots[tree].output * prediction->rows] += forest.leaves[at];
        }
    }
};

} // namespace

bool gpu_add_trees(Workspace *workspace, const Prediction *prediction, const Input *input)
{
    return row_pass<WalkTrees>(workspace, prediction, input);
}

BOOSTING_PASSES(DEFINE_GPU_PASS)
