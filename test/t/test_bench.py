"""The benchmark's own logic. Nothing here depends on how long anything takes."""

import io
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench import chart, machine
from bench.loading import data_file, from_query
from bench.records import Measurement, Outcome, Results
from bench.runner import Options, Runner
from bench.workload import Repetition, Sample, Statement, Table, Workload
from bench.workloads import GROUPS, SLOW_GROUPS, choose, growth, legal_routes, live, places, routing
from bench.workloads.crossover import Rung, verdict
from bench.workloads.roads import Roads
from bench.workloads.trees import Training
from harness import KeptCluster
from workloads import CALLS

MACHINE = {"CPU": "Chip", "GPU": "Card <1>", "cores": "4", "PostgreSQL": "15.1"}


def outcome(name, **times):
    measured = [Measurement(f"irregpu {device}", ms) for device, ms in times.items()]
    return Outcome(name, "", measurements=measured)


class TestArithmetic:
    def test_repetition(self):
        def median(times, **warm):
            left = list(times)
            sample = Repetition(5, 2000).median(lambda: Sample(left.pop(0)), **warm)
            return sample.total_ms, len(times) - len(left)

        assert median([900, 50, 90, 70, 60, 80, 1]) == (70, 6)
        assert median([50, 90, 70, 60, 80, 1], warm=True) == (70, 5)
        assert median([4000, 3000, 1]) == (3000, 2)
        assert median([30_000, 1]) == (30_000, 1)
        assert median([10] * 99) == (10, 21)

    def test_crossover_is_after_the_last_size_that_the_cpu_wins(self):
        rungs = [Rung(1, 2, 1), Rung(100, 1, 2), Rung(10_000, 8, 4)]
        assert "from 10,000 rows, and breaks even near 1,000" in verdict(rungs, "rows")
        assert "CPU still wins at 100 rows" in verdict(rungs[:2], "rows")
        assert "at every size" in verdict(rungs[2:], "rows")

    def test_names(self):
        groups = "all", *SLOW_GROUPS
        names = [workload.name for group in groups for workload in GROUPS[group]]
        assert len({*names, *GROUPS}) == len(names) + len(GROUPS)
        chosen = [workload.name for workload in choose(["cancel", "sharing"])]
        assert chosen == ["cancel", "busy"]

    def test_every_job_has_a_case_of_growth(self):
        timed = " ".join(case.timed for listed in growth.FAMILIES.values() for case in listed())
        assert [name for name in CALLS if f"{name.removesuffix('_text')}(" not in timed] == []

    def test_chart(self):
        failed = Outcome("c", "", measurements=[Measurement("irregpu gpu", 5)], failures=["no"])
        outcomes = {"a": outcome("a", gpu=1, cpu=10), "b": outcome("b", cpu=1000), "c": failed}
        with redirect_stdout(io.StringIO()):
            drawn = chart.draw(Results(MACHINE, outcomes), {name: name for name in "abcd"})
        svg = ElementTree.fromstring(drawn)
        one, ten, thousand = (float(dot.get("cx")) for dot in svg.findall("{*}circle"))
        assert thousand - ten == pytest.approx(2 * (ten - one), abs=0.3)
        assert MACHINE["GPU"] in "".join(svg.itertext())


class TestFiles:
    @pytest.fixture(autouse=True)
    def folder(self, cleanup):
        # pytest's own tmp_path is closed to the server's account.
        self.directory = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        self.directory.chmod(0o755)
        self.path = self.directory / "results.json"

    def test_results_are_updated_by_workload(self):
        peer = Measurement("peer", 9, {"read": 1}, {"n": 2}, is_peer=True)
        first = Results(MACHINE, outcomes={"a": outcome("a", gpu=1, cpu=2)})
        first.update(Outcome("b", "", measurements=[peer]), keep_others=False)
        first.write(self.path)
        later = Results.resume(self.path, MACHINE)
        assert later == first
        later.update(outcome("a", gpu=3), keep_others=True)
        assert later.outcomes == first.outcomes | {"a": outcome("a", gpu=3, cpu=2)}
        later.update(outcome("a", gpu=4), keep_others=False)
        assert later.outcomes["a"] == outcome("a", gpu=4)
        with redirect_stdout(io.StringIO()):
            assert Results.resume(self.path, MACHINE | {"GPU": "Other"}).outcomes == {}
        assert Results.read(self.directory / "results.json.old") == first

    def run_workloads(self, *workloads):
        with (
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
            KeptCluster(self.directory, machine.BASE_SETTINGS) as cluster,
        ):
            options = Options(self.path, Repetition(1, 0), stock=True)
            return Runner(cluster, options).run_all(workloads)

    def test_failures_stop_nothing_else_and_tables_are_kept(self):
        def count(bench):
            statement = Statement("SELECT count(*) FROM gpu_sssp('chain', 1)")
            sample = bench.time(bench.devices[0], statement)
            bench.record("irregpu", sample, {"vertices": sample.job["vertices"]})

        def chain(edges):
            query = f"SELECT n AS source, n + 1 AS target FROM generate_series(1, {edges}) n"
            return [from_query("chain", query)]

        failed = self.run_workloads(
            Workload("unloadable", "", [from_query("bad", "SELECT 1 / 0")], count),
            Workload("no_data", "", [Table("absent", lambda _: data_file("absent"))], count),
            Workload("raises", "", [], lambda bench: bench.run("SELECT 1 / 0")),
            Workload("wrong", "", [], lambda bench: bench.check_same([1, 1, 2])),
            Workload("good", "", chain(3), count),
        )
        assert failed == ["unloadable", "raises", "wrong"]
        assert self.run_workloads(Workload("again", "", chain(9), count)) == []
        outcomes = Results.read(self.path).outcomes
        assert list(outcomes) == [*failed, "good", "again"]
        for name in ("good", "again"):
            assert outcomes[name].measurements[0].figures == {"vertices": 4}

    def test_live_workloads_check_their_answers_at_a_small_scale(self):
        city, continent = Roads("town", 1, 2500), Roads("county", 2, 2500)
        workloads = live.workloads(city, continent, Training(300, depth=2), updates=100)
        self.run_workloads(*workloads)
        outcomes = Results.read(self.path).outcomes
        failures = {name: each.failures for name, each in outcomes.items() if each.measurements}
        assert failures == {workload.name: [] for workload in GROUPS["live"]}

    def test_snapping_and_legal_routes_check_their_answers_at_a_small_scale(self):
        village = places.City("village", 900)
        workloads = places.workloads(village, 200) + legal_routes.workloads(village, 20, 10)
        assert self.run_workloads(*workloads) == []

    def test_routing_workloads_check_their_answers_at_a_small_scale(self):
        city = routing.Trial(Roads("town", 1, 2500), side=20, routes=40, seconds=1)
        continent = routing.Trial(Roads("county", 2, 2500), side=20, routes=40)
        usual = routing.workloads(city, continent, island_sizes=(5, 50))
        assert self.run_workloads(*usual, *routing.slow_workloads(continent)) == []
        outcomes = Results.read(self.path).outcomes
        assert all(outcomes[workload.name].measurements for workload in GROUPS["routing"])
