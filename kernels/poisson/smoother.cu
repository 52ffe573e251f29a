/* The smoother: a block to a tile. */
#include "common/launch.cuh"
#include "poisson/multigrid/smoother.h"

namespace
{

template <Leg leg, bool is_flat, bool is_finest, bool varies>
__global__ void __launch_bounds__(SMOOTHER_THREADS, 2)
    smooth_kernel(const __grid_constant__ Smoothing pass)
{
    __shared__ SharedCells shared;
    OwnCells cells;
    smooth_tile(&pass, blockIdx.x, Variant{leg, is_flat, is_finest, varies}, &cells, &shared);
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
