/* The pyramid's filters on a GPU. A thread goes down a few rows, and so sums each row once. */
#include "common/launch.cuh"
#include "hough/edges/pyramid.h"

namespace
{

constexpr int ROW_THREADS = 128;
constexpr int ROWS_PER_THREAD = 8;

__device__ int32_t grey_at(const GradientField &field, int32_t x, int32_t y)
{
    return __ldg(
        &field.grey[clamp_index(y, field.height) * field.width + clamp_index(x, field.width)]);
}

__global__ void __launch_bounds__(ROW_THREADS) halve_kernel(GradientField from, GradientField to)
{
    auto x = static_cast<int32_t>(blockIdx.x * ROW_THREADS + threadIdx.x);
    auto y = static_cast<int32_t>(blockIdx.y);
    auto row_sum = [&](int32_t row) {
        auto along = [&](int32_t i) { return grey_at(from, 2 * x + i, 2 * y + row); };
        return HALVING_TAPS(along);
    };
    if (x < to.width)
        to.grey[y * to.width + x] = static_cast<uint8_t>((HALVING_TAPS(row_sum) + 32) >> 6);
}

__global__ void __launch_bounds__(ROW_THREADS) gradient_kernel(GradientField field)
{
    auto x = static_cast<int32_t>(blockIdx.x * ROW_THREADS + threadIdx.x);
    auto top = static_cast<int32_t>(blockIdx.y * ROWS_PER_THREAD);
    int32_t blurred[ROWS_PER_THREAD + 2 * TAP_REACH];
    int32_t sloped[ROWS_PER_THREAD + 2 * TAP_REACH];
#pragma unroll
    for (int row = 0; row < ROWS_PER_THREAD + 2 * TAP_REACH; row++) {
        auto along = [&](int32_t i) { return grey_at(field, x + i, top + row - TAP_REACH); };
        blurred[row] = BLUR_TAPS(along);
        sloped[row] = SLOPE_TAPS(along);
    }
#pragma unroll
    for (int row = 0; row < ROWS_PER_THREAD; row++) {
        auto of_blurred = [&](int i) { return blurred[row + TAP_REACH + i]; };
        auto of_sloped = [&](int i) { return sloped[row + TAP_REACH + i]; };
        if (x < field.width && top + row < field.height)
            field.gradients[(top + row) * field.width + x] =
                gradient_of_sums(BLUR_TAPS(of_sloped), SLOPE_TAPS(of_blurred));
    }
}

} // namespace

bool gpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to)
{
    return launch(workspace, halve_kernel, dim3(divide_up(to->width, ROW_THREADS), to->height),
                  ROW_THREADS, *from, *to);
}

bool gpu_filter_gradients(Workspace *workspace, const GradientField *field)
{
    dim3 blocks(divide_up(field->width, ROW_THREADS), divide_up(field->height, ROWS_PER_THREAD));
    return launch(workspace, gradient_kernel, blocks, ROW_THREADS, *field);
}
