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

struct AddPairs {
    __device__ longlong2 operator()(longlong2 a, longlong2 b) const
    {
        return {a.x + b.x, a.y + b.y};
    }
};

} // namespace

bool gpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count)
{
    return with_scratch(workspace, [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, numbers, numbers,
                                             static_cast<int>(count), stream);
    });
}

bool gpu_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count)
{
    auto *items = reinterpret_cast<longlong2 *>(pairs);
    return with_scratch(workspace, [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, items, items, AddPairs(),
                                              static_cast<int>(count), stream);
    });
}

bool gpu_sort_pairs(Workspace *workspace, uint64_t *keys, uint32_t *values, size_t count, int bits)
{
    uint64_t *spare_keys = ALLOCATE(workspace, uint64_t, count);
    uint32_t *spare_values = ALLOCATE(workspace, uint32_t, count);
    cub::DoubleBuffer<uint64_t> key_buffers(keys, spare_keys);
    cub::DoubleBuffer<uint32_t> value_buffers(values, spare_values);
    auto sort = [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers,
                                               static_cast<int>(count), 0, bits, stream);
    };
    bool done = spare_keys && spare_values && with_scratch(workspace, sort) &&
                (key_buffers.Current() == keys ||
                 (workspace_copy(workspace, keys, spare_keys, count * sizeof *keys) &&
                  workspace_copy(workspace, values, spare_values, count * sizeof *values)));
    workspace_release(workspace, spare_values);
    workspace_release(workspace, spare_keys);
    return done;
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
