"""The five shortest paths across New York, with pgRouting's pgr_KSP as the peer."""

from dataclasses import replace

from ..workload import Bench, Statement, Workload, as_json
from .graphs import ROADS, like_pgrouting, time_pgrouting

ENDS_AND_COUNT = "100000, 200000, 5"


def five_paths(bench: Bench) -> None:
    """Equally long paths may differ, so only their lengths are compared."""
    lengths = f"""SELECT count(*), sum(agg_cost)
        FROM gpu_KSP('SELECT * FROM {ROADS.name}', {ENDS_AND_COUNT}) WHERE edge = -1"""
    guided = f"""SELECT count(*), sum(distance) FROM gpu_paths('{ROADS.name}', {ENDS_AND_COUNT},
        options => {as_json({"method": "hierarchy"})}) WHERE edge IS NULL"""
    statements = {
        "gpu_KSP": Statement(lengths, "SET irregpu.enable_hierarchy = off"),
        "gpu_paths, hierarchy": Statement(guided),
    }
    answers = []
    for name, statement in statements.items():
        sample = bench.time("auto", statement)
        bench.record(f"irregpu, {name}", sample)
        answers.append(sample.answer)
    if bench.with_peers:
        peer = like_pgrouting("pgr_KSP", "node, agg_cost", ROADS, ENDS_AND_COUNT)
        with bench.if_available("pgRouting"):
            ends = replace(peer, rows=f"{peer.rows} WHERE edge = -1")
            answers.append(time_pgrouting(bench, ends).answer)
    bench.check_same(answers)


def workloads() -> list[Workload]:
    return [Workload("new_york_paths", "the five shortest paths, resident", [ROADS], five_paths)]
