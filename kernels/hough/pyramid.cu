/* The pyramid's filters on a GPU. A thread goes down a few rows, and so sums each row once. */
#include "common/launch.cuh"
#include "hough/edges/pyramid.h"

namespace
{

constexpr int ROW_THREADS = 128;   /* whose bytes fill a line of the cache */
constexpr int ROWS_PER_THREAD = 8; /* whose sums still fit a thread's registers */

__device__ int32_t grey_at(const GradientField &field, int32_t plane, int32_t x, int32_t y)
{
    return __ldg(&plane_of(
        &field, plane)[clamp_index(y, field.height) * field.width + clamp_index(x, field.width)]);
}

__global__ void __launch_bounds__(ROW_THREADS) halve_kernel(GradientField from, GradientField to)
{
    auto x = static_cast<int32_t>(blockIdx.x * ROW_THREADS + threadIdx.x);
    auto y = static_cast<int32_t>(blockIdx.y);
    auto plane = static_cast<int32_t>(blockIdx.z);
    auto row_sum = [&](int32_t row) {
        auto along = [&](int32_t i) { return grey_at(from, plane, 2 * x + i, 2 * y + row); };
        return HALVING_TAPS(along);
    };
    if (x < to.width)
        plane_of(&to, plane)[y * to.width + x] =
            static_cast<uint8_t>((HALVING_TAPS(row_sum) + 32) >> 6);
}

__global__ void __launch_bounds__(ROW_THREADS) gradient_kernel(GradientField field)
{
    auto x = static_cast<int32_t>(blockIdx.x * ROW_THREADS + threadIdx.x);
    auto top = static_cast<int32_t>(blockIdx.y * ROWS_PER_THREAD);
    Gradient merged[ROWS_PER_THREAD] = {};
    for (int32_t turn = 0; turn < plane_count(field.planes); turn++) {
        int32_t plane = plane_in_turn(field.planes, turn);
        int32_t blurred[ROWS_PER_THREAD + 2 * TAP_REACH];
        int32_t sloped[ROWS_PER_THREAD + 2 * TAP_REACH];
#pragma unroll
        for (int row = 0; row < ROWS_PER_THREAD + 2 * TAP_REACH; row++) {
            auto along = [&](int32_t i) {
                return grey_at(field, plane, x + i, top + row - TAP_REACH);
            };
            blurred[row] = BLUR_TAPS(field.is_sharp, along);
            sloped[row] = SLOPE_TAPS(field.is_sharp, along);
        }
#pragma unroll
        for (int row = 0; row < ROWS_PER_THREAD; row++) {
            auto of_blurred = [&](int i) { return blurred[row + TAP_REACH + i]; };
            auto of_sloped = [&](int i) { return sloped[row + TAP_REACH + i]; };
            merged[row] = with_plane(field.planes, plane, merged[row],
                                     gradient_of_sums(BLUR_TAPS(field.is_sharp, of_sloped),
                                                      SLOPE_TAPS(field.is_sharp, of_blurred)));
        }
    }
#pragma unroll
    for (int row = 0; row < ROWS_PER_THREAD; row++)
        if (x < field.width && top + row < field.height)
            field.gradients[(top + row) * field.width + x] = merged[row];
}

} // namespace

PYRAMID_PASSES(DEFINE_GPU_PASS)

bool gpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to)
{
    dim3 blocks(divide_up(to->width, ROW_THREADS), to->height, colour_planes(to->planes));
    return launch(workspace, halve_kernel, blocks, ROW_THREADS, *from, *to);
}

bool gpu_filter_gradients(Workspace *workspace, const GradientField *field)
{
    dim3 blocks(divide_up(field->width, ROW_THREADS), divide_up(field->height, ROWS_PER_THREAD));
    return launch(workspace, gradient_kernel, blocks, ROW_THREADS, *field);
}
