"""XGBoost through its C API, so that any build of its library will do, with or without CUDA."""

import ctypes
import functools
import importlib.util
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from ..machine import cores
from ..workload import Sample, UnavailableError, ms_since

LIBRARY_VARIABLE = "XGBOOST_LIBRARY"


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


@dataclass(frozen=True)
class Arrays:
    """Float32 values in memory: the features by row, and the labels."""

    features: bytes
    labels: bytes

    @property
    def rows(self) -> int:
        return len(self.labels) // 4

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.features) // len(self.labels)

    def matrix(self) -> bytes:
        return interface(address_of(self.features), *self.shape)

    def label_column(self) -> bytes:
        return interface(address_of(self.labels), self.rows)

    @contextmanager
    def matrix_on_gpu(self) -> Iterator[bytes]:
        cuda, address, size = cuda_driver(), ctypes.c_uint64(), ctypes.c_size_t(len(self.features))
        cuda("cuMemAlloc_v2", ctypes.byref(address), size)
        try:
            cuda("cuMemcpyHtoD_v2", address, self.features, size)
            yield interface(address.value, *self.shape, stream=1)
        finally:
            cuda("cuMemFree_v2", address)


def address_of(data: bytes) -> int | None:
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value


def interface(address: int | None, *shape: int, **more: int) -> bytes:
    """NumPy's array interface, of which CUDA's is an extension."""
    described = {"data": [address, True], "shape": shape, "typestr": "<f4", "version": 3}
    return json.dumps(described | more).encode()


@functools.cache
def library() -> ctypes.CDLL:
    package = importlib.util.find_spec("xgboost")
    packaged = package and package.origin and Path(package.origin).parent / "lib/libxgboost.so"
    path = os.environ.get(LIBRARY_VARIABLE, packaged)
    if not path:
        raise UnavailableError(f"XGBoost is not installed, and {LIBRARY_VARIABLE} is not set")
    loaded = ctypes.CDLL(str(path))
    loaded.XGBGetLastError.restype = ctypes.c_char_p
    return loaded


def call(function: str, *arguments: object) -> None:
    if getattr(library(), function)(*arguments) != 0:
        raise RuntimeError(library().XGBGetLastError().decode())


def version() -> str:
    parts = [ctypes.c_int() for _ in range(3)]
    library().XGBoostVersion(*map(ctypes.byref, parts))
    return ".".join(str(part.value) for part in parts)


def require_cuda() -> None:
    facts = ctypes.c_char_p()
    call("XGBuildInfo", ctypes.byref(facts))
    if not json.loads(facts.value or "{}").get("USE_CUDA"):
        raise UnavailableError(f"this XGBoost has no CUDA; name one that has in {LIBRARY_VARIABLE}")


@contextmanager
def booster(*matrices: ctypes.c_void_p) -> Iterator[ctypes.c_void_p]:
    handle = ctypes.c_void_p()
    listed = (ctypes.c_void_p * len(matrices))(*matrices)
    call("XGBoosterCreate", listed, ctypes.c_uint64(len(matrices)), ctypes.byref(handle))
    try:
        yield handle
    finally:
        call("XGBoosterFree", handle)


def set_parameters(handle: ctypes.c_void_p, parameters: Mapping[str, object]) -> None:
    for name, value in parameters.items():
        call("XGBoosterSetParam", handle, name.encode(), str(value).encode())


def quantile_matrix(arrays: Arrays, threads: int, *, on_gpu: bool) -> ctypes.c_void_p:
    """A QuantileDMatrix, which is binned as it is read. It takes its one batch from callbacks.

    It bins values where they lie, so for a GPU they are copied there first.
    """
    set_data = "XGProxyDMatrixSetData" + ("CudaArrayInterface" if on_gpu else "Dense")
    proxy, matrix = ctypes.c_void_p(), ctypes.c_void_p()
    call("XGProxyDMatrixCreate", ctypes.byref(proxy))
    batches = [arrays]

    def reset(_: int) -> None:
        batches[:] = [arrays]

    def give_next(_: int) -> int:
        if not batches:
            return 0
        call(set_data, proxy, values)
        call("XGDMatrixSetInfoFromInterface", proxy, b"label", batches.pop().label_column())
        return 1

    callbacks = (
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(reset),
        ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(give_next),
    )
    settings = json.dumps({"missing": float("nan"), "nthread": threads, "max_bin": 256}).encode()
    create = "XGQuantileDMatrixCreateFromCallback"
    with arrays.matrix_on_gpu() if on_gpu else nullcontext(arrays.matrix()) as values:
        call(create, None, proxy, None, *callbacks, settings, ctypes.byref(matrix))
    call("XGDMatrixFree", proxy)
    return matrix


def plain_matrix(arrays: Arrays, threads: int) -> ctypes.c_void_p:
    matrix = ctypes.c_void_p()
    settings = json.dumps({"missing": float("nan"), "nthread": threads}).encode()
    call("XGDMatrixCreateFromDense", arrays.matrix(), settings, ctypes.byref(matrix))
    call("XGDMatrixSetInfoFromInterface", matrix, b"label", arrays.label_column())
    return matrix


def time_training(arrays: Arrays, parameters: Mapping[str, object], rounds: int) -> Sample:
    """Its answer is the time to the end of the first tree, and the loss, which is not timed."""
    threads = cores()
    began = time.perf_counter()
    if parameters["tree_method"] == "exact":
        matrix = plain_matrix(arrays, threads)
    else:
        matrix = quantile_matrix(arrays, threads, on_gpu=parameters["device"] == "cuda")
    with booster(matrix) as handle:
        set_parameters(handle, {**parameters, "nthread": threads})
        call("XGBoosterUpdateOneIter", handle, 0, matrix)
        set_up_ms = ms_since(began)
        for number in range(1, rounds):
            call("XGBoosterUpdateOneIter", handle, number, matrix)
        total_ms = ms_since(began)
        line = ctypes.c_char_p()
        names = (ctypes.c_char_p * 1)(b"train")
        one = ctypes.c_uint64(1)
        call(
            "XGBoosterEvalOneIter", handle, 0, ctypes.byref(matrix), names, one, ctypes.byref(line)
        )
        loss = float((line.value or b"").split(b":")[-1])
    call("XGDMatrixFree", matrix)
    return Sample(total_ms, (set_up_ms, loss))


def time_prediction(arrays: Arrays, model: str) -> Sample:
    """One thread, straight from the array."""
    with booster() as handle:
        text = model.encode()
        call("XGBoosterLoadModelFromBuffer", handle, text, ctypes.c_uint64(len(text)))
        set_parameters(handle, {"nthread": 1})
        asked = {"type": 0, "training": False, "iteration_begin": 0, "iteration_end": 0}
        settings = json.dumps(asked | {"strict_shape": False, "missing": float("nan")}).encode()
        shape, dimensions = ctypes.POINTER(ctypes.c_uint64)(), ctypes.c_uint64()
        values = ctypes.POINTER(ctypes.c_float)()
        results = map(ctypes.byref, (shape, dimensions, values))
        began = time.perf_counter()
        call("XGBoosterPredictFromDense", handle, arrays.matrix(), settings, None, *results)
        return Sample(ms_since(began), sum(values[: arrays.rows]))
