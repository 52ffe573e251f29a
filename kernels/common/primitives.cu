/* Scan, sort and unique, through CUB. */
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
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

constexpr int PAIR_THREADS = 128;
constexpr int PAIRS_PER_THREAD = 7;
constexpr int TILE_PAIRS = PAIR_THREADS * PAIRS_PER_THREAD;

/* Leaves the sum of each whole tile in the place of the next one. */
__global__ void __launch_bounds__(PAIR_THREADS)
    sum_tiles_kernel(const longlong2 *pairs, longlong2 *carries)
{
    using Reduce = cub::BlockReduce<longlong2, PAIR_THREADS>;
    __shared__ Reduce::TempStorage storage;
    longlong2 own[PAIRS_PER_THREAD];
    cub::LoadDirectStriped<PAIR_THREADS>(threadIdx.x, pairs + size_t{blockIdx.x} * TILE_PAIRS, own);
    longlong2 sum = Reduce(storage).Reduce(own, AddPairs());
    if (threadIdx.x == 0)
        carries[blockIdx.x + 1] = sum;
}

__global__ void __launch_bounds__(PAIR_THREADS)
    scan_tiles_kernel(longlong2 *pairs, size_t count, const longlong2 *carries)
{
    using Load =
        cub::BlockLoad<longlong2, PAIR_THREADS, PAIRS_PER_THREAD, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store =
        cub::BlockStore<longlong2, PAIR_THREADS, PAIRS_PER_THREAD, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<longlong2, PAIR_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ union {
        Load::TempStorage load;
        Store::TempStorage store;
    } exchange;
    __shared__ Scan::TempStorage storage;
    size_t first = size_t{blockIdx.x} * TILE_PAIRS;
    int valid = static_cast<int>(LESSER(count - first, size_t{TILE_PAIRS}));
    longlong2 own[PAIRS_PER_THREAD];
    Load(exchange.load).Load(pairs + first, own, valid, longlong2{0, 0});
    if (threadIdx.x == 0)
        own[0] = AddPairs()(own[0], carries[blockIdx.x]);
    Scan(storage).InclusiveScan(own, own, AddPairs());
    __syncthreads();
    Store(exchange.store).Store(pairs + first, own, valid);
}

} // namespace

bool gpu_accumulate(Workspace *workspace, uint32_t *numbers, size_t count)
{
    return with_scratch(workspace, [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, numbers, numbers,
                                             static_cast<int>(count), stream);
    });
}

/* CUB's one-pass scan takes twice as long on items of 16 bytes, so it only joins the tiles. */
bool gpu_accumulate_pairs(Workspace *workspace, int64_t *pairs, size_t count)
{
    auto *items = reinterpret_cast<longlong2 *>(pairs);
    size_t tiles = GREATER(divide_up(count, TILE_PAIRS), 1);
    longlong2 *carries = ALLOCATE_ZEROED(workspace, longlong2, tiles);
    auto join = [&](void *scratch, size_t &bytes, cudaStream_t stream) {
        return cub::DeviceScan::InclusiveScan(scratch, bytes, carries, carries, AddPairs(),
                                              static_cast<int>(tiles), stream);
    };
    bool done = carries &&
                launch(workspace, sum_tiles_kernel, tiles - 1, PAIR_THREADS, items, carries) &&
                (tiles <= 2 || with_scratch(workspace, join)) &&
                launch(workspace, scan_tiles_kernel, tiles, PAIR_THREADS, items, count, carries);
    workspace_release(workspace, carries);
    return done;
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
