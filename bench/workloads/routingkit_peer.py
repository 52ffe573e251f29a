"""RoutingKit's customizable contraction hierarchy, on one core and with no SQL.

Its own order needs coordinates, which the tables lack, so it is given that of METIS. The times
include its Python binding's copies of lists.
"""

import statistics
from collections.abc import Iterator, Sequence
from typing import Any

from ..workload import Bench, Sample, module, time_call

ROWS_PER_FETCH = 1_000_000


def read_arcs(bench: Bench, table: str) -> Any:
    """Tails, heads and costs, which are whole numbers. Vertex 0 has no arcs."""
    numpy = module("numpy")
    row = "concat_ws(' ', source, target, cost::bigint, reverse_cost::bigint)"
    pieces = bench.run(f"SELECT string_agg({row}, ' ') FROM {table} GROUP BY id / {ROWS_PER_FETCH}")
    numbers = [numpy.fromstring(text, dtype=numpy.int64, sep=" ") for (text,) in pieces]
    rows = numpy.concatenate(numbers).reshape(-1, 4)
    arcs = numpy.concatenate([rows[:, [0, 1, 2]], rows[:, [1, 0, 3]]])
    return arcs[arcs[:, 2] >= 0].T


def undirected(tails: Any, heads: Any) -> Any:
    """As METIS wants a graph: symmetric, with no loops or repeats."""
    numpy = module("numpy")
    count = max(tails.max(), heads.max()) + 1
    pairs = numpy.concatenate([tails * count + heads, heads * count + tails])
    starts, ends = numpy.divmod(numpy.unique(pairs[numpy.tile(tails != heads, 2)]), count)
    return module("pymetis").CSRAdjacency(numpy.searchsorted(starts, numpy.arange(count + 1)), ends)


class Hierarchy:
    """Each step records its time."""

    def __init__(self, bench: Bench, table: str):
        self.bench, self.kit, metis = bench, module("routingkit_cch"), module("pymetis")
        arcs = read_arcs(bench, table)
        graph = undirected(arcs[0], arcs[1])
        tails, heads, costs = arcs.tolist()
        ordered = time_call(lambda: list(metis.nested_dissection(graph)[0]))
        built = time_call(lambda: self.kit.CCH(ordered.answer, tails, heads, False))
        customized = time_call(lambda: self.kit.CCHMetric(built.answer, costs))
        self.topology, self.metric = built.answer, customized.answer
        steps = {"order": ordered, "contract": built, "customize": customized}
        self.record(
            "build",
            Sample(sum(step.total_ms for step in steps.values())),
            {f"{name}_ms": round(step.total_ms, 1) for name, step in steps.items()},
        )
        self.record("new costs", bench.repetition.median(lambda: self.customize(costs), warm=True))

    def record(self, name: str, sample: Sample, figures: dict[str, float] | None = None) -> None:
        self.bench.record(f"RoutingKit, {name}", sample, figures, is_peer=True)

    def customize(self, costs: Sequence[int]) -> Sample:
        return time_call(lambda: self.metric.reset(costs))

    def routes(self, pairs: Sequence[tuple[int, int]]) -> list[int | None]:
        """Their lengths. The times include unpacking each path's arcs."""
        query = self.kit.CCHQuery(self.metric)

        def route(source: int, target: int) -> Sample:
            def find() -> object:
                result = query.run(source, target)
                return result.distance, result.arc_path

            return time_call(find)

        samples = [route(*pair) for pair in pairs]
        self.record("route", Sample(statistics.median(each.total_ms for each in samples)))
        return [each.answer[0] for each in samples]

    def matrix(self, sources: Sequence[int], targets: Sequence[int]) -> Any:
        """A list of distances for each source, with None where there is no path."""

        def rows() -> Iterator[object]:
            query = self.kit.CCHOneToMany(self.metric, list(targets))
            return map(query.distances_from, sources)

        sample = time_call(lambda: list(rows()))
        self.record("matrix", sample)
        return sample.answer
