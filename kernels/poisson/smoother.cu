/* The smoother: a block to a tile. */
#include "common/launch.cuh"
#include "poisson/multigrid/smoother.h"

namespace
{

/*
 * The finest level has half the couplings, which leaves registers for a third block on each
 * multiprocessor. Turing's has threads for only two.
 */
#if __CUDA_ARCH__ >= 800
constexpr int FINEST_BLOCKS = 3;
#else
constexpr int FINEST_BLOCKS = 2;
#endif

template <CycleStage stage, bool is_1d, bool is_finest, bool varies>
__global__ void __launch_bounds__(SMOOTHER_THREADS, is_finest ? FINEST_BLOCKS : 2)
    smooth_kernel(const __grid_constant__ Smoothing pass)
{
    __shared__ SharedCells shared;
    OwnCells cells;
    smooth_tile(&pass, blockIdx.x, Variant{stage, is_1d, is_finest, varies}, &cells, &shared);
}

} // namespace

#define LAUNCH_VARIANT(...)                                                                        \
    case VARIANT_NUMBER(__VA_ARGS__):                                                              \
        return launch(workspace, smooth_kernel<__VA_ARGS__>, smoother_tiles(pass),                 \
                      SMOOTHER_THREADS, *pass);

bool gpu_smooth(Workspace *workspace, const Smoothing *pass)
{
    switch (variant_number(pass)) {
        FOR_EACH_VARIANT(LAUNCH_VARIANT)
    default:
        return gpu_check(workspace, cudaErrorInvalidValue);
    }
}
