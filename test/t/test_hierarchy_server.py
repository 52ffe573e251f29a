"""When a hierarchy is built, what that leaves to other work, and how it ends."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from support import details, last_method
from watching import GONE, WatchedTest, family_of

SIDE = 400
WAIT = """options => '{"method": "hierarchy"}'"""
ROUTE = f"SELECT max(distance) FROM gpu_path('roads', 0, {SIDE * SIDE - 1}%s)"
STATES = "SELECT hierarchy FROM irregpu_resident"


def niceness(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[16])


class TestBuilding(WatchedTest):
    settings = {"autovacuum": "off"}  # noqa: RUF012 (it is only read)

    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def tables(cluster):
        with cluster.connect() as sql:
            sql.run(f"""CREATE TABLE roads AS SELECT 2 * i + (step > 1)::int AS id, i AS source,
                    i + step AS target, 1.0 + abs(hashint4(i + step) % 99) AS cost,
                    1.0 + abs(hashint4(-i) % 99) AS reverse_cost
                FROM generate_series(0, {SIDE * SIDE - 1}) i, (VALUES (1), ({SIDE})) v(step)
                WHERE i + step < {SIDE * SIDE}
                    AND (step = 1 AND (i + 1) % {SIDE} > 0 OR step > 1 AND hashint4(i) % 4 = 0)""")
            sql.run("VACUUM ANALYZE roads")

    @pytest.fixture(autouse=True)
    def from_nothing(self, server):
        self.assert_idle()

    def route(self, session):
        distance = session.value(ROUTE % "")
        return distance, last_method(session)

    def hold_ordering(self, start):
        """Stops the first process that orders vertices, so that the build stays under way."""
        engine, held = self.engine_pid(), []

        def is_held():
            start()
            for pid in family_of(engine):
                with suppress(*GONE):
                    if Path(f"/proc/{pid}/comm").read_text() == "irregpu-metis\n":
                        os.kill(pid, signal.SIGSTOP)
                        held.append(pid)
            return held

        self.wait_until(is_held, "the graph was being ordered")
        return engine, held

    def resume(self, held):
        for pid in held:
            with suppress(*GONE):
                os.kill(pid, signal.SIGCONT)

    def test_calls_go_on_while_it_is_built_in_the_background(self):
        for device in self.devices:
            session = self.connect(device)
            distance, method = self.route(session)
            assert (method, self.sql.run(STATES)) == ("window", [(None,)])
            engine, held = self.hold_ordering(lambda session=session: self.route(session))
            assert self.route(session) == (distance, "window")
            state = "SELECT hierarchy, hierarchy_progress < 1 FROM irregpu_resident"
            assert self.sql.run(state) == [("building", "t")]
            assert self.sql.run("TABLE irregpu_jobs") == []
            self.resume(held)
            self.wait_until(lambda: self.sql.run(STATES) == [("ready",)], "it was built")
            assert self.route(session) == (distance, "hierarchy")
            assert not family_of(engine)
            self.assert_idle()

    def test_a_build_outlasts_the_versions_that_come_meanwhile(self):
        _, held = self.hold_ordering(lambda: self.route(self.sql))
        for edge in range(4):
            self.sql.run(f"UPDATE roads SET cost = cost + 1 WHERE id = {2 * edge}")
            distance, _ = self.route(self.sql)
        self.resume(held)
        self.wait_until(lambda: self.route(self.sql) == (distance, "hierarchy"), "it served")

    def test_it_comes_back_unasked_after_a_new_edge(self):
        self.sql.run(ROUTE % f", {WAIT}")
        self.sql.run(f"INSERT INTO roads VALUES (-1, 0, {SIDE * SIDE - 1}, 7, 7)")
        self.cleanup.callback(self.sql.run, "DELETE FROM roads WHERE id = -1")
        assert self.route(self.sql)[0] == "7"
        self.wait_until(lambda: self.route(self.sql) == ("7", "hierarchy"), "it served again")

    def test_new_costs_keep_the_order(self):
        self.sql.run("""CREATE VIEW timed AS SELECT id, source, target,
            cost * current_setting('app.pace')::float8 AS cost,
            reverse_cost * current_setting('app.pace')::float8 AS reverse_cost FROM roads""")
        route = (ROUTE % f", {WAIT}").replace("roads", "timed")
        distance = float(self.sql.value(ROUTE % f", {WAIT}"))
        for pace in (2, 3):
            self.sql.run(f"SET app.pace = {pace}")
            assert float(self.sql.value(route)) == pace * distance
            assert details(self.sql)["order_ms"] == 0 < details(self.sql)["customize_ms"]
        self.sql.run("CREATE ROLE guest; GRANT SELECT ON timed TO guest; SET ROLE guest")
        assert float(self.sql.value(route)) == 3 * distance
        assert details(self.sql)["order_ms"] > 0, "it borrowed another role's order"

    def test_auto_takes_routes_to_the_cpu_and_matrices_to_a_gpu(self):
        session = self.connect("auto")
        session.run(ROUTE % f", {WAIT}")
        where = "SELECT device, method, resident FROM irregpu_last_job()"
        session.run(ROUTE % "")
        assert session.run(where) == [("cpu", "hierarchy", "t")]
        ends = "ARRAY(SELECT generate_series(0, 150000, 500))::bigint[]"
        session.run(f"SELECT count(*) FROM gpu_distances('roads', {ends}, {ends})")
        assert session.run(where) == [("gpu" if "gpu" in self.devices else "cpu", "hierarchy", "t")]
        sizes = "SELECT bytes = host_bytes + gpu_bytes FROM irregpu_resident"
        assert self.sql.run(sizes) == [("t",)]

    def test_a_wait_for_it_can_be_cancelled(self):
        builder, waiter = self.connect(), self.connect()
        self.engine_pid()
        builder.send(ROUTE % f", {WAIT}")
        engine, _ = self.hold_ordering(lambda: None)
        waiter.send(ROUTE % f", {WAIT}")
        jobs = "SELECT count(*) FROM irregpu_jobs WHERE phase = 'build'"
        self.wait_until(lambda: self.sql.value(jobs) == "2", "both waited")
        self.cancel(waiter)
        self.cancel(builder)
        self.assert_idle()
        assert not family_of(engine)

    def test_eviction_ends_a_build(self):
        engine, held = self.hold_ordering(lambda: self.route(self.sql))
        assert niceness(held[0]) == min(niceness(engine) + 10, 19)
        self.assert_idle()
        assert not family_of(engine)

    def test_a_failure_of_metis_fails_only_the_call_that_waits(self):
        session = self.connect()
        self.engine_pid()
        session.send(ROUTE % f", {WAIT}")
        engine, held = self.hold_ordering(lambda: None)
        os.kill(held[0], signal.SIGKILL)
        self.assert_fails("53000", "could not order the graph's vertices", session.wait)
        assert session.value(ROUTE % f", {WAIT}") == self.route(self.sql)[0]
        assert self.engine_pid() == engine

    def test_a_job_takes_the_memory_of_a_build(self):
        session = self.connect("cpu")
        trees = "SELECT count(*) FROM gpu_sssp('chain', 0)"
        self.sql.run("""CREATE TABLE chain AS
            SELECT i AS source, i + 1 AS target FROM generate_series(0, 1499999) i""")
        session.run(trees)
        peak = details(session)["peak_bytes"]
        self.assert_idle()
        self.limit_memory("cpu", f"{peak // 1024 | 1}kB")
        engine, _ = self.hold_ordering(lambda: self.route(session))
        assert session.value(trees) == "1500001"
        assert not family_of(engine)

    def test_a_job_that_can_never_fit_leaves_it_in_place(self):
        few = "ARRAY(SELECT generate_series(0, 150000, 500))::bigint[]"
        matrix = f"SELECT sum(distance) FROM gpu_distances('roads', {few}, {few})"
        self.sql.run("""CREATE TABLE wide AS SELECT hashint8(i) AS source, hashint8(-i) AS target,
            1.0::float8 AS cost FROM generate_series(1::bigint, 2000000) i""")
        for device in self.devices:
            session = self.connect(device)
            distance = session.value(ROUTE % f", {WAIT}")
            total = session.value(matrix)
            self.limit_memory(device, "90MB")
            self.assert_fails("53200", "memory", session.run, "SELECT FROM gpu_sssp('wide', 1)")
            assert self.sql.run(STATES) == [("ready",)]
            self.wait_until(lambda: not self.sql.run("TABLE irregpu_jobs"), "it had ended")
            self.limit_memory(device, "0")
            assert self.route(session) == (distance, "hierarchy")
            assert session.value(matrix) == total
            self.assert_idle()

    def test_without_room_for_it_calls_keep_searching(self):
        session = self.connect("cpu")
        distance, _ = self.route(session)
        self.change_setting("host_memory_limit", f"{details(session)['peak_bytes'] // 1024 | 1}kB")
        for _ in range(60):
            assert self.route(session) == (distance, "window")
        self.assert_fails("53200", "out of host memory", session.run, ROUTE % f", {WAIT}")

    @pytest.mark.parametrize("rows", [60_000, 1_200_000])
    def test_a_small_world_is_recognized_once(self, rows):
        table = f"friends_{rows}"
        self.sql.run(f"""CREATE TABLE {table} AS SELECT i / 6 AS source,
            abs(hashint4(i) % {rows // 6}) AS target FROM generate_series(0, {rows - 1}) i""")
        route = f"SELECT * FROM gpu_path('{table}', 0, 77%s)"
        for device in self.devices:
            session = self.connect(device)
            expected = session.run(route % "")
            assert session.run(route % f", {WAIT}") == expected
            assert self.sql.run(STATES) == [("unsuitable",)]
            self.sql.run(f"INSERT INTO {table} VALUES (-1, -2)")
            engine = self.engine_pid()
            before = Path(f"/proc/{engine}/stat").read_text().rpartition(") ")[2].split()[13]
            assert session.run(route % f", {WAIT}") == expected
            after = Path(f"/proc/{engine}/stat").read_text().rpartition(") ")[2].split()[13]
            assert before == after, "another process ordered it again"
            assert self.sql.run(STATES) == [("unsuitable",)] * 2
            self.assert_idle()

    def test_a_verdict_holds_only_for_the_graph_that_it_was_passed_on(self):
        distance = self.sql.value(ROUTE % f", {WAIT}")
        tunnels = f"""SELECT -i, abs(hashint4(i) % {SIDE**2}), abs(hashint4(-i) % {SIDE**2}), 1, 1
            FROM generate_series(1, 20000) i"""
        self.sql.run(f"BEGIN; INSERT INTO roads {tunnels}")
        self.sql.run(ROUTE % f", {WAIT}")
        assert self.sql.run(STATES)[0] == ("unsuitable",)
        self.sql.run("ROLLBACK")
        assert self.route(self.sql) == (distance, "hierarchy")

        self.sql.run(f"""CREATE VIEW tenants AS TABLE roads
            UNION ALL SELECT * FROM ({tunnels}) t WHERE current_setting('app.tenant') = 'a'""")
        for tenant, is_served in (("a", False), ("b", True)):
            self.sql.run(f"SET app.tenant = {tenant}")
            self.sql.run((ROUTE % f", {WAIT}").replace("roads", "tenants"))
            used = last_method(self.sql)
            assert (used == "hierarchy") == is_served

    def test_a_few_depots_do_not_make_a_small_world(self):
        self.sql.run("""CREATE TABLE served AS SELECT -depot AS source, i AS target
            FROM generate_series(1, 2) depot, generate_series(1, 300000) i""")
        self.sql.run(f"SELECT FROM gpu_path('served', 1, 2, directed => false, {WAIT})")
        assert self.sql.run(STATES) == [("ready",)]

    def test_a_call_that_fits_only_without_it_does_without(self):
        session = self.connect("cpu")
        trees = "SELECT sum(distance) FROM gpu_sssp('roads', 0)"
        total = session.value(trees)
        limit = details(session)["peak_bytes"]
        session.run(ROUTE % f", {WAIT}")
        held = int(self.sql.value("SELECT bytes FROM irregpu_resident"))
        self.change_setting("host_memory_limit", f"{max(limit, held + (5 << 20)) // 1024 | 1}kB")
        assert session.value(trees) == total

    def test_the_view_needs_only_the_grants_that_the_manual_names(self):
        self.sql.run("CREATE ROLE watcher; GRANT SELECT ON irregpu_resident TO watcher")
        session = self.connect()
        session.run("SET ROLE watcher")
        for query in ("TABLE irregpu_resident", "SELECT irregpu_describe_resident()"):
            self.assert_fails("42501", "irregpu_list_resident", session.run, query)
        self.sql.run("GRANT EXECUTE ON FUNCTION irregpu_list_resident() TO watcher")
        assert session.run("TABLE irregpu_resident") == []
