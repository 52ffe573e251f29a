"""The five shortest paths across New York, with pgRouting's pgr_KSP as the peer."""

from dataclasses import replace

from ..workload import Bench, Statement, Workload, as_json
from .graphs import ROADS, like_pgrouting, time_pgrouting

ENDS_AND_COUNT = "100000, 200000, 5"


def time_ours(bench: Bench, name: str, query: str) -> object:
    """A call that does not ask for the hierarchy would otherwise get it while it is timed."""
    sample = bench.time("auto", Statement(query, "SET irregpu.enable_hierarchy = off"))
    bench.record(f"irregpu, {name}", sample)
    return sample.answer


def own_paths(method: str) -> str:
    return f"""SELECT count(*), sum(distance) FROM gpu_paths('{ROADS.name}', {ENDS_AND_COUNT},
        options => {as_json({"method": method})}) WHERE edge IS NULL"""


def five_paths(bench: Bench) -> None:
    """Only lengths are compared. Those of gpu_paths are its own, since it counts parallel edges."""
    lengths = f"""SELECT count(*), sum(agg_cost)
        FROM gpu_KSP('SELECT * FROM {ROADS.name}', {ENDS_AND_COUNT}) WHERE edge = -1"""
    ours = time_ours(bench, "gpu_KSP", lengths)
    searched = time_ours(bench, "gpu_paths", own_paths("auto"))
    bench.check_same([searched, time_ours(bench, "gpu_paths, hierarchy", own_paths("hierarchy"))])
    if bench.with_peers:
        peer = like_pgrouting("pgr_KSP", "node, agg_cost", ROADS, ENDS_AND_COUNT)
        with bench.if_available("pgRouting"):
            ends = replace(peer, rows=f"{peer.rows} WHERE edge = -1")
            bench.check_same([ours, time_pgrouting(bench, ends).answer])


def workloads() -> list[Workload]:
    return [Workload("new_york_paths", "the five shortest paths, resident", [ROADS], five_paths)]
