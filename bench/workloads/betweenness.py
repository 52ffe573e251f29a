"""Betweenness, with NetworKit as the peer."""

from dataclasses import replace
from functools import partial

from ..workload import Bench, Sample, Statement, Table, Workload
from .analysis_peers import (
    networkit,
    networkit_graph,
    read_edges,
    record_networkit,
    time_devices,
    time_networkit,
)
from .graphs import RMAT, ROADS

# The mean length of a path varies less than this from one sample of sources to another.
SAMPLE_TOLERANCE = 0.5


def totals(table: Table, samples: int | None, *, by_cost: bool) -> str:
    """Sums of whole numbers, so that their order cannot show."""
    costs = "" if by_cost else ", cost_column => ''"
    return f"""SELECT count(*), sum(betweenness::bigint), max(betweenness)
        FROM gpu_betweenness('{table.name}', samples => {samples or "NULL"}{costs})"""


def record(bench: Bench, device: str, sample: Sample) -> None:
    job = sample.job
    each = job["compute_ms"] / job["searches"]
    figures = {
        "lanes": job["lanes"],
        "ms a source": each,
        "s for all": each * job["vertices"] / 1e3,
    }
    bench.record(f"irregpu {device}", sample, figures)


def sampled(table: Table, samples: int, bench: Bench, *, by_cost: bool) -> None:
    """NetworKit draws other sources, so only the size of its total can be compared."""
    found = time_devices(bench, totals(table, samples, by_cost=by_cost))
    for device, sample in found.items():
        record(bench, device, sample)
    if not bench.with_peers:
        return
    with bench.if_available("NetworKit"):
        estimate = networkit().centrality.EstimateBetweenness
        graph = networkit_graph(read_edges(bench.cluster, table), weighted=by_cost)
        theirs = time_networkit(bench, lambda: estimate(graph, samples, False, True))
        ratio = sum(theirs.answer.scores()) / float(found[bench.devices[0]].answer[0][1])
        record_networkit(bench, "EstimateBetweenness", theirs, {"its total to ours": ratio})
        bench.check(abs(ratio - 1) < SAMPLE_TOLERANCE, f"NetworKit's total is {ratio} of ours")


def exact(bench: Bench) -> None:
    """The CPU would take minutes over so many sources, so it checks the total from a few."""
    if "gpu" not in bench.devices:
        bench.note("Skipped: it needs a GPU")
        return
    few = time_devices(replace(bench, repetition=replace(bench.repetition, runs=1)), FEW_ON_ROADS)
    sample = bench.time("gpu", Statement(totals(ROADS, None, by_cost=True)), warm=True)
    record(bench, "gpu", sample)
    ratio = float(sample.answer[0][1]) / float(few["gpu"].answer[0][1])
    bench.check(abs(ratio - 1) < SAMPLE_TOLERANCE, f"the total is {ratio} of a small sample's")


FEW_ON_ROADS = totals(ROADS, 64, by_cost=True)


def workloads() -> list[Workload]:
    return [
        Workload(
            "rmat_betweenness",
            "betweenness by hops from 16 sources of rmat",
            [RMAT],
            partial(sampled, RMAT, 16, by_cost=False),
        ),
        Workload(
            "new_york_betweenness",
            "betweenness by cost from 64 sources in New York",
            [ROADS],
            partial(sampled, ROADS, 64, by_cost=True),
        ),
        Workload(
            "new_york_exact_betweenness",
            "exact betweenness by cost in New York",
            [ROADS],
            exact,
        ),
    ]
