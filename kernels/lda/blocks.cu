#include "lda/blocks.cuh"

namespace
{

size_t shared_bytes(BlockShape shape)
{
    return shape.table_bytes + shape.threads * shape.bytes_per_thread;
}

} // namespace

bool launch_blocks(Workspace *workspace, BlockKernel kernel, const Sweep *sweep, ItemRange share,
                   BlockShape shape)
{
    if (share.first == share.end)
        return true;
    const DeviceStatus *card = &workspace_device(workspace)->status;
    int most = 0;
    cudaFuncAttributes declared;
    if (!gpu_check(workspace, cudaFuncGetAttributes(&declared, kernel)) ||
        !gpu_check(workspace, cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                                     card->ordinal)))
        return false;
    size_t room = most - declared.sharedSizeBytes;
    while (shape.threads < MAX_BLOCK_THREADS &&
           room / GREATER(shared_bytes(shape), 1) * shape.threads < MAX_BLOCK_THREADS)
        shape.threads *= 2;
    while (shape.threads > WARP && shared_bytes(shape) > room)
        shape.threads /= 2;
    if (shared_bytes(shape) > room)
        return monitor_refuse(workspace_monitor(workspace), SQLSTATE_OUT_OF_MEMORY,
                              "Use fewer topics, or set irregpu.device to auto.",
                              "%u topics do not fit in the shared memory of an %s",
                              sweep->topic_count, card->name);

    /* All jobs share the kernel's limit on shared memory, so each sets it to the same maximum. */
    int at_once = 0;
    if (!gpu_check(workspace, cudaFuncSetAttribute(
                                  kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room)) ||
        !gpu_check(workspace, cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                                  &at_once, kernel, shape.threads, shared_bytes(shape))))
        return false;
    unsigned wave = GREATER(at_once, 1) * gpu_multiprocessors(workspace);
    return launch_with_shared(workspace, kernel, LESSER(wave, share.end - share.first),
                              shape.threads, shared_bytes(shape), *sweep, share);
}

bool launch_on_pieces(Workspace *workspace, BlockKernel kernel, const Sweep *sweep,
                      uint32_t *counters, size_t table_bytes, size_t bytes_per_thread)
{
    uint32_t large = sweep->chunk.large_piece_count;
    return launch_blocks(workspace, kernel, sweep, {0, large, counters},
                         {LARGE_PIECE_THREADS, table_bytes, bytes_per_thread}) &&
           launch_blocks(workspace, kernel, sweep,
                         {large, sweep->chunk.piece_count, counters ? counters + 1 : nullptr},
                         {SMALL_PIECE_THREADS, table_bytes, bytes_per_thread});
}
