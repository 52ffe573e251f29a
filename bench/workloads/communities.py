"""Communities and triangles on the resident graph, with NetworKit as the peer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from harness import Cluster, load_csv

from ..loading import data_file
from ..workload import Bench, Table, Workload, module
from .analysis_peers import (
    Edges,
    networkit,
    networkit_graph,
    read_edges,
    read_numbers,
    record_networkit,
    simple_edges,
    time_devices,
    time_networkit,
)
from .graphs import GRID, RMAT


def load_github(cluster: Cluster) -> None:
    path = data_file("graphs/social_github_musae.csv.gz")
    with cluster.connect() as sql:
        load_csv(sql, "github", path)


GITHUB = Table("github", load_github)


def modularity(edges: Edges, labels: Any) -> float:
    numpy = module("numpy")
    ends = labels[edges.tails], labels[edges.heads]
    shares = numpy.bincount(numpy.concatenate(ends)) / (2 * len(edges.tails))
    return float(numpy.mean(ends[0] == ends[1]) - shares @ shares)


def count_pieces(edges: Edges, labels: Any) -> int:
    """The connected components that are left without the edges between communities."""
    kept, count = labels[edges.tails] == labels[edges.heads], len(edges.ids)
    entries = kept[kept], (edges.tails[kept], edges.heads[kept])
    matrix = module("scipy.sparse").coo_array(entries, shape=(count, count))
    return int(module("scipy.sparse.csgraph").connected_components(matrix, directed=False)[0])


def communities(table: Table, bench: Bench, *, must_match_peer: bool = True) -> None:
    call = f"gpu_communities('{table.name}')"
    samples = time_devices(bench, f"SELECT count(*), sum(hashint8(vertex + community)) FROM {call}")
    for device, sample in samples.items():
        names = "modularity", "communities", "iterations"
        bench.record(f"irregpu {device}", sample, {name: sample.job[name] for name in names})
    if not bench.with_peers:
        return
    with bench.if_available("NetworKit"):
        job, edges = samples[bench.devices[0]].job, read_edges(bench.cluster, table)
        (labels,) = read_numbers(bench.cluster, f"SELECT community::int FROM {call}", "i4")
        bench.check(abs(modularity(edges, labels) - job["modularity"]) < 1e-9, "wrong modularity")
        bench.check(count_pieces(edges, labels) == job["communities"], "a community is in pieces")

        kit, graph, simple = (
            networkit(),
            networkit_graph(edges, weighted=False),
            simple_edges(edges),
        )
        sample = time_networkit(bench, lambda: kit.community.PLM(graph))
        partition = sample.answer.getPartition()
        ours = modularity(simple, labels)
        theirs = modularity(simple, module("numpy").array(partition.getVector()))
        figures = {"modularity": theirs, "communities": partition.numberOfSubsets()}
        record_networkit(bench, "PLM", sample, figures)
        bench.note(f"Without loops and repeats, as NetworKit has it, irregpu's is {ours:.4f}.")
        bench.check(ours >= theirs or not must_match_peer, "NetworKit's modularity is higher")


def triangles(table: Table, bench: Bench) -> None:
    call = f"gpu_triangles('{table.name}')"
    query = f"SELECT sum(triangles)::bigint / 3, sum(hashint8(vertex + triangles)) FROM {call}"
    for device, sample in time_devices(bench, query).items():
        bench.record(f"irregpu {device}", sample, {"triangles": int(sample.answer[0][0])})
    if not bench.with_peers:
        return
    with bench.if_available("NetworKit"):
        kit, graph = networkit(), networkit_graph(read_edges(bench.cluster, table), weighted=False)
        (ours,) = read_numbers(bench.cluster, f"SELECT clustering FROM {call}", "f8")
        # Turbo is the mode that NetworKit has for graphs with hubs.
        sample = time_networkit(
            bench, lambda: kit.centrality.LocalClusteringCoefficient(graph, turbo=True)
        )
        record_networkit(bench, "local clustering, turbo", sample)
        is_same = module("numpy").allclose(ours, sample.answer.scores(), rtol=1e-12, atol=0)
        bench.check(is_same, "NetworKit has other clustering coefficients")


def workloads() -> list[Workload]:
    def workload(table: Table, what: str, measure: Callable[[Table, Bench], None]) -> Workload:
        description = f"the {what} of {table.name}, resident"
        return Workload(f"{table.name}_{what}", description, [table], partial(measure, table))

    return [
        workload(RMAT, "communities", communities),
        workload(GITHUB, "communities", communities),
        # PLM takes the vertices in their order, which cuts a grid into nearly perfect squares.
        workload(
            GRID,
            "communities",
            lambda table, bench: communities(table, bench, must_match_peer=False),
        ),
        *(workload(table, "triangles", triangles) for table in (RMAT, GITHUB)),
    ]
