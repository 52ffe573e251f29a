/* Scan, sort and unique, through CUB. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "common/launch.cuh"

namespace
{

/* CUB is called twice: to size its scratch memory, then to work. */
template <typename Call> bool with_scratch(Workspace *workspace, Call call)
{
    cudaStream_t stream = gpu_stream(workspace);
    size_t bytes = 0;
    if (!gpu_check(workspace, call(nullptr, bytes, stream)))
        return false;
    void *scratch = workspace_allocate(workspace, bytes);
    bool done = scratch && gpu_check(workspace, call(scratch, bytes, stream));
    workspace_release(workspace, scratch);
    return done;
}

} // namespace

bool gpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count)
{
    return with_scratch(workspace, [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, numbers, numbers,
                                             static_cast<int>(count), stream);
    });
}

bool gpu_sort_unique(Workspace *workspace, uint64_t *keys, size_t *count, int bits)
{
    int items = static_cast<int>(*count);
    uint64_t *spare = ALLOCATE(workspace, uint64_t, items);
    size_t *kept = ALLOCATE(workspace, size_t, 1);
    cub::DoubleBuffer<uint64_t> buffers(keys, spare);
    auto sort = [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, buffers, items, 0, bits, stream);
    };
    auto unique = [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceSelect::Unique(scratch, bytes, buffers.Current(), buffers.Alternate(),
                                         kept, items, stream);
    };
    bool done = spare && kept && with_scratch(workspace, sort) && with_scratch(workspace, unique) &&
                workspace_copy(workspace, count, kept, sizeof *count) &&
                (buffers.Alternate() == keys ||
                 workspace_copy(workspace, keys, spare, *count * sizeof *keys));
    workspace_release(workspace, spare);
    workspace_release(workspace, kept);
    return done;
}
