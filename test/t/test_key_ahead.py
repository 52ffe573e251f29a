"""Calls whose orders bring their keys, and the connections that are kept for them."""

import os
import signal

import pytest

from watching import WatchedTest, handles

ROUTE = "SELECT max(distance) FROM gpu_path('line', 1, 4)"


class TestKeyAhead(WatchedTest):
    @pytest.fixture(autouse=True)
    def line(self, server):
        self.sql.run("""DROP TABLE IF EXISTS line;
            CREATE TABLE line AS SELECT u AS source, u + 1 AS target, 1 AS cost
                FROM generate_series(1, 100000) u""")
        self.sql.run("VACUUM line")

    def with_kept_connection(self, device="cpu", **parameters):
        session = self.connect(device, **parameters)
        assert session.value(ROUTE) == "3"
        sockets = handles([session.pid])["socket:"]
        assert session.value(ROUTE) == "3"
        assert handles([session.pid])["socket:"] == sockets + 1
        return session

    def test_a_kept_connection_serves_later_calls_and_holds_no_memory(self):
        for device in self.devices:
            session = self.with_kept_connection(device)
            held = handles([session.pid])
            assert held["memfd:irregpu"] == 0
            for _ in range(3):
                self.sql.run("SELECT pg_current_xact_id()")
                assert session.value(ROUTE) == "3"
                assert handles([session.pid]) == held
            self.assert_idle()
            assert session.value(ROUTE) == "3"
            assert session.value("SELECT resident FROM irregpu_last_job()") == "f"

    def test_results_of_every_size_are_those_of_a_first_call(self):
        self.sql.run("""CREATE VIEW named AS
            SELECT 'v' || source AS source, 'v' || target AS target, cost FROM line""")
        self.cleanup.callback(self.sql.run, "DROP VIEW named")
        calls = [f"gpu_path('line', 5, {end})" for end in (1, 5, 400, 1600, 1700, 100000)]
        calls += [f"gpu_path_text('named', 'v5', 'v{end}')" for end in (1, 5, 400, 1600)]
        for device in self.devices:
            session = self.connect(device)
            for call in calls:
                session.run("SELECT irregpu_evict()")
                first = session.run(f"SELECT * FROM {call}")
                assert session.run(f"SELECT * FROM {call}") == first
                assert session.value("SELECT resident FROM irregpu_last_job()") == "t"

    def test_open_results_keep_their_own_rows(self):
        session = self.with_kept_connection()
        session.run("BEGIN")
        for name, start in (("a", 10), ("b", 20)):
            path = f"gpu_path('line', {start}, {start + 2})"
            session.run(f"DECLARE {name} SCROLL CURSOR FOR SELECT vertex FROM {path}")
            assert session.value(f"FETCH {name}") == str(start)
        assert session.run("FETCH ALL FROM a") == [("11",), ("12",)]
        assert session.value("FETCH PRIOR FROM a") == "12"
        assert session.value("FETCH b") == "21"

    def test_writes_and_privileges_are_seen(self):
        self.sql.run("CREATE ROLE driver LOGIN; GRANT SELECT ON line TO driver")
        session = self.with_kept_connection(user="driver")
        self.sql.run("UPDATE line SET cost = 5 WHERE source = 2")
        assert [session.value(ROUTE) for _ in range(3)] == ["7"] * 3
        self.sql.run("""ALTER TABLE line ENABLE ROW LEVEL SECURITY;
            CREATE POLICY cheap ON line USING (cost < 5)""")
        assert [session.run(ROUTE) for _ in range(3)] == [[(None,)]] * 3
        self.sql.run("REVOKE SELECT ON line FROM driver")
        self.assert_fails("42501", "permission denied", session.run, ROUTE)

    def test_the_engine_may_end_between_calls(self):
        session = self.with_kept_connection()
        self.stop_engine()
        assert [session.value(ROUTE) for _ in range(3)] == ["3"] * 3

    def test_a_long_job_can_be_cancelled_and_fails_with_its_engine(self):
        self.sql.run("INSERT INTO line SELECT u, u + 1, 1 FROM generate_series(100001, 2000000) u")
        endless = """SELECT count(*) FROM gpu_sssp('line', 1, options => '{"method": "mask"}')"""
        self.check_cancel(self.with_kept_connection(), endless)
        session = self.with_kept_connection()
        session.send(endless)
        self.wait_until(
            lambda: self.sql.run("SELECT 1 FROM irregpu_jobs WHERE elapsed_ms > 1000"), "it ran"
        )
        os.kill(self.engine_pid(), signal.SIGKILL)
        self.assert_fails("58000", "engine ended unexpectedly", session.wait)
