"""PageRank and spanning forests, with NetworKit, cuSPARSE and SciPy as the peers."""

from functools import partial
from typing import Any

from ..workload import Bench, Sample, Table, UnavailableError, Workload, module, time_call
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
from .graphs import GRID, RMAT, generated

DAMPING = 0.85
TOLERANCE = 1e-10  # irregpu's default
PRODUCTS = 100  # are timed together, since one takes less than a millisecond


def time_ranks(bench: Bench, name: str, call: str) -> None:
    """An iteration's time includes its part of all else that the call computes."""
    query = f"SELECT count(*), sum(hashfloat8extended(rank, vertex)) FROM {call}"
    for device, sample in time_devices(bench, query).items():
        iterations = sample.job["iterations"]
        each = round(sample.job["compute_ms"] / iterations, 3)
        bench.record(
            f"irregpu {device}{name}", sample, {"iterations": iterations, "ms an iteration": each}
        )


def walk_matrix(edges: Edges, weights: Any) -> Any:
    """It has a row for each head. No vertex of these graphs dangles."""
    count = len(edges.ids)
    leaving = module("numpy").bincount(edges.tails, weights, count)
    entries = weights / leaving[edges.tails], (edges.heads.astype("i4"), edges.tails.astype("i4"))
    return module("scipy.sparse").csr_matrix(entries, (count, count))


def check_ranks(bench: Bench, call: str, matrix: Any) -> None:
    """One step of the walk, by SciPy, must leave them as they are."""
    (ranks,) = read_numbers(bench.cluster, f"SELECT rank FROM {call}", "f8")
    moved = abs(DAMPING * (matrix @ ranks) + (1 - DAMPING) / len(ranks) - ranks).sum()
    bench.check(moved <= 2 * TOLERANCE, f"a step moves the ranks of {call} by {moved:.2g}")


def time_cusparse(bench: Bench, matrix: Any) -> None:
    if "gpu" not in bench.devices:
        raise UnavailableError("it needs a GPU")
    cupy = module("cupy")
    on_gpu = module("cupyx.scipy.sparse").csr_matrix(matrix)
    multiply = module("cupyx.cusparse").spmv
    ranks, product = cupy.ones(matrix.shape[0]), cupy.zeros(matrix.shape[0])

    def products() -> None:
        for _ in range(PRODUCTS):
            multiply(on_gpu, ranks, product)
        cupy.cuda.Device().synchronize()

    each = bench.repetition.median(lambda: time_call(products)).total_ms / PRODUCTS
    figures = {"ms an iteration": round(each, 3)}
    bench.record("cuSPARSE, one product", Sample(each), figures, is_peer=True)


def time_networkit_ranks(bench: Bench, edges: Edges) -> None:
    """It has its own, looser rule for when to stop."""
    rank = partial(networkit().centrality.PageRank, networkit_graph(edges, weighted=False), DAMPING)
    sample = time_networkit(bench, rank)
    iterations = sample.answer.numberOfIterations()
    figures = {"iterations": iterations, "ms an iteration": round(sample.total_ms / iterations, 3)}
    record_networkit(bench, "PageRank", sample, figures)


def rank_vertices(table: Table, bench: Bench) -> None:
    plain = f"gpu_pagerank('{table.name}')"
    weighted = f"gpu_pagerank('{table.name}', weight_column => 'cost')"
    time_ranks(bench, "", plain)
    time_ranks(bench, ", weighted", weighted)
    if not bench.with_peers:
        return
    with bench.if_available("the peers"):
        edges = read_edges(bench.cluster, table)
        check_ranks(bench, plain, walk_matrix(edges, module("numpy").ones(len(edges.costs))))
        matrix = walk_matrix(edges, edges.costs)
        check_ranks(bench, weighted, matrix)
        with bench.if_available("cuSPARSE"):
            time_cusparse(bench, matrix)
        with bench.if_available("NetworKit"):
            time_networkit_ranks(bench, edges)


def span_vertices(table: Table, bench: Bench) -> None:
    """Costs are whole numbers, so all minimum forests have exactly the same total."""
    query = f"""SELECT count(*), sum(cost), sum(hashint8extended(edge, source << 32 | target))
        FROM gpu_spanning_forest('{table.name}')"""
    for device, sample in time_devices(bench, query).items():
        bench.record(f"irregpu {device}", sample)
        found = int(sample.answer[0][0]), float(sample.answer[0][1])
    if not bench.with_peers:
        return
    with bench.if_available("SciPy"):
        edges = simple_edges(read_edges(bench.cluster, table))
        entries = edges.costs, (edges.tails.astype("i4"), edges.heads.astype("i4"))
        matrix = module("scipy.sparse").csr_matrix(entries, (len(edges.ids),) * 2)
        sample = time_call(partial(module("scipy.sparse.csgraph").minimum_spanning_tree, matrix))
        bench.record("SciPy, Kruskal", sample, is_peer=True)
        bench.check_same([found, (sample.answer.nnz, sample.answer.sum())])
    with bench.if_available("NetworKit"):
        kit = networkit()
        graph = networkit_graph(read_edges(bench.cluster, table), weighted=True)
        sample = time_networkit(bench, partial(kit.graph.KruskalMSF, graph))
        record_networkit(bench, "Kruskal", sample)
        bench.check_same([found[1], sample.answer.getTotalWeight()])


def workloads() -> list[Workload]:
    tables = {
        RMAT: "R-MAT, 67 M arcs",
        GRID: "a grid, 16.8 M arcs",
        generated("rmat_18", "rmat", 18): "R-MAT, 4.2 M arcs",
    }
    measures = {
        "pagerank": ("PageRank", rank_vertices),
        "forest": ("a minimum spanning forest", span_vertices),
    }
    return [
        Workload(
            f"{table.name}_{name}",
            f"{what} of {graph}, resident",
            [table],
            partial(measure, table),
            with_ratios=measure is span_vertices,
        )
        for table, graph in tables.items()
        for name, (what, measure) in measures.items()
    ]
