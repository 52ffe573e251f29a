"""What the workloads of graph analysis share: a table's edges in NumPy, SciPy and NetworKit.

A peer gets its graph ready-made, and is timed on the algorithm alone. Its vertices are numbered
from 0 in the order of their ids, which is the order of irregpu's rows.
"""

import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from harness import Cluster

from ..machine import cores
from ..records import Figure
from ..workload import Bench, Sample, Statement, Table, module, time_call

# What COPY's binary format has before its rows and after them, in bytes.
COPY_HEADER, COPY_TRAILER = 19, 2


@dataclass(frozen=True, eq=False)
class Edges:
    """A table's rows, as arrays."""

    ids: Any  # of the vertices, ascending
    tails: Any
    heads: Any
    costs: Any


def read_numbers(cluster: Cluster, query: str, *types: str) -> list[Any]:
    """Each column as an array. The types are NumPy's, such as "i4" and "f8". No value is NULL."""
    numpy = module("numpy")
    psql = [str(cluster.bindir / "psql"), "-Xqc", f"COPY ({query}) TO STDOUT (FORMAT binary)"]
    data = subprocess.check_output(psql, env=cluster.environment)
    row = ",".join([">i2", *(f">i4,>{each}" for each in types)])
    rows = numpy.frombuffer(memoryview(data)[COPY_HEADER:-COPY_TRAILER], row)
    return [rows[f"f{2 * place + 2}"].astype(each) for place, each in enumerate(types)]


@cache
def read_edges(cluster: Cluster, table: Table, cost: str = "cost") -> Edges:
    """`cost` is an expression. The ids must be integers from 0 up, with few gaps."""
    numpy = module("numpy")
    query = f"SELECT source::int, target::int, ({cost})::float8 FROM {table.name}"
    sources, targets, costs = read_numbers(cluster, query, "i4", "i4", "f8")
    is_vertex = numpy.zeros(max(sources.max(), targets.max()) + 1, bool)
    is_vertex[sources] = is_vertex[targets] = True
    numbers = numpy.cumsum(is_vertex) - 1
    return Edges(numpy.flatnonzero(is_vertex), numbers[sources], numbers[targets], costs)


@cache
def simple_edges(edges: Edges) -> Edges:
    """No loops, and each joined pair once, with the lesser vertex first and the least cost."""
    numpy, count = module("numpy"), len(edges.ids)
    kept = edges.tails != edges.heads
    tails, heads = edges.tails[kept], edges.heads[kept]
    pairs = numpy.minimum(tails, heads) * count + numpy.maximum(tails, heads)
    order = numpy.argsort(pairs)
    pairs = pairs[order]
    starts = numpy.flatnonzero(numpy.diff(pairs, prepend=-1))
    costs = numpy.minimum.reduceat(edges.costs[kept][order], starts)
    lesser, greater = numpy.divmod(pairs[starts], count)
    return Edges(edges.ids, lesser, greater, costs)


def networkit() -> Any:
    kit = module("networkit")
    kit.setNumberOfThreads(cores())
    return kit


@cache
def networkit_graph(edges: Edges, *, weighted: bool) -> Any:
    """The simple undirected graph. Making a large one takes long, so workloads share it."""
    kit, simple = networkit(), simple_edges(edges)
    graph = kit.Graph(len(edges.ids), weighted=weighted)
    graph.addEdges((simple.costs, (simple.tails.astype("u8"), simple.heads.astype("u8"))))
    return graph


def time_networkit(bench: Bench, make: Callable[[], Any]) -> Sample:
    """Times the `run` of the algorithm that is made. The answer is that algorithm."""
    return bench.repetition.median(lambda: time_call(make().run), warm=True)


def record_networkit(
    bench: Bench, name: str, sample: Sample, figures: Mapping[str, Figure] | None = None
) -> None:
    bench.record(f"NetworKit, {name}", sample, figures, is_peer=True)


def time_devices(bench: Bench, query: str) -> dict[str, Sample]:
    """On the resident graph. The query should aggregate, and the devices must give the same."""
    samples = {}
    for device in bench.devices:
        bench.run(query, device)
        samples[device] = bench.time(device, Statement(query), warm=True)
    bench.check_same([sample.answer for sample in samples.values()])
    return samples
