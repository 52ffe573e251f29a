"""Measures how fast memory is copied. As a program, it prints the `host` or `gpu` rates as JSON.

A copy within one memory counts the bytes read and those written; one across the bus counts once.
"""

import ctypes
import functools
import json
import math
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

HOST_MEMORY = "host memory, GB/s"
HOST_ONE_THREAD = "host memory on one thread, GB/s"
TO_GPU = "pinned memory to the GPU, GB/s"
FROM_GPU = "the GPU to pinned memory, GB/s"
GPU_MEMORY = "GPU memory, GB/s"

# Both are well beyond the caches.
HOST_BYTES = 512 << 20
GPU_BYTES = 256 << 20
TRIES = 4
COPIES_PER_TRY = 8


def best_rate(size: int, move: Callable[[], object]) -> float:
    seconds = math.inf
    for _ in range(TRIES):
        began = time.perf_counter()
        move()
        seconds = min(seconds, time.perf_counter() - began)
    return size / seconds / 1e9


def host_rates() -> dict[str, float]:
    buffers = [ctypes.create_string_buffer(HOST_BYTES) for _ in range(2)]
    source, target = map(ctypes.addressof, buffers)
    threads = len(os.sched_getaffinity(0))
    share = HOST_BYTES // threads // 4096 * 4096
    copies = min(threads, COPIES_PER_TRY)  # so that waking the threads counts for little

    def copy_share(start: int) -> None:
        for _ in range(copies):
            ctypes.memmove(target + start, source + start, share)

    with ThreadPoolExecutor(threads) as pool:
        starts = range(0, share * threads, share)
        # Pages that were never written would all be the one page of zeros.
        list(pool.map(lambda start: ctypes.memset(source + start, 1, share), starts))
        size = 2 * share * threads * copies
        together = best_rate(size, lambda: list(pool.map(copy_share, starts)))
    alone = best_rate(2 * HOST_BYTES, lambda: ctypes.memmove(target, source, HOST_BYTES))
    return {HOST_MEMORY: max(together, alone), HOST_ONE_THREAD: alone}


@functools.cache
def cuda_driver() -> Callable[..., None]:
    """Calls a function of the driver's API by its name, on the first card."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with CUDA error {status}")

    card, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(card), 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), card)
    call("cuCtxSetCurrent", context)
    return call


def gpu_rates() -> dict[str, float]:
    """The end of the process frees everything."""
    call, pinned = cuda_driver(), ctypes.c_void_p()
    first, second, size = ctypes.c_uint64(), ctypes.c_uint64(), ctypes.c_size_t(GPU_BYTES)
    call("cuMemAllocHost_v2", ctypes.byref(pinned), size)
    call("cuMemAlloc_v2", ctypes.byref(first), size)
    call("cuMemAlloc_v2", ctypes.byref(second), size)

    def rate(function: str, target: object, source: object) -> float:
        def copy() -> None:
            for _ in range(COPIES_PER_TRY):
                call(function, target, source, size)
            call("cuCtxSynchronize")

        return best_rate(COPIES_PER_TRY * GPU_BYTES, copy)

    return {
        TO_GPU: rate("cuMemcpyHtoD_v2", first, pinned),
        FROM_GPU: rate("cuMemcpyDtoH_v2", pinned, first),
        GPU_MEMORY: 2 * rate("cuMemcpyDtoD_v2", second, first),
    }


if __name__ == "__main__":
    print(json.dumps({"host": host_rates, "gpu": gpu_rates}[sys.argv[1]]()))
