"""Servers that preload irregpu, or other extensions whose hooks it meets."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import ROOT, pg_config
from support import ServerTest
from workloads import CALLS, answer, answers, create_tables

READERS = {name: call for name, call in CALLS.items() if call.tables}
SUPERVISOR = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'irregpu supervisor'"


@pytest.mark.skipif(
    not (pg_config("--pkglibdir") / "pgaudit.so").exists(), reason="pgaudit is not installed"
)
class TestPgaudit(ServerTest):
    settings = {"shared_preload_libraries": "pgaudit"}  # noqa: RUF012

    def audited(self, call):
        known = len(self.cluster.log.read_text())
        result = answer(self.sql, call)
        return result, self.cluster.log.read_text()[known:]

    def test_the_log_names_each_table_that_is_read(self):
        create_tables(self.sql)
        expected = answers(self.sql, READERS)
        self.sql.run("SET pgaudit.log = 'read'")
        for by_relation in ("off", "on"):
            self.sql.run(f"SET pgaudit.log_relation = {by_relation}")
            for name, call in READERS.items():
                with self.subtests.test(name, by_relation=by_relation):
                    result, log = self.audited(call)
                    assert result == expected[name]
                    assert f"{name}(" in log
                    for table in call.tables:
                        named = f"TABLE,public.{table}," if by_relation == "on" else ",,"
                        assert re.search(rf'READ,SELECT,{named}"?SELECT .* FROM \S*{table}', log)


class TestPlannerHook(ServerTest):
    def test_tables_whose_plans_another_extension_makes(self):
        library = self.cluster.staged(pg_config("--pkglibdir")) / "distributed_planner.so"
        folders = ROOT / "src/pg/fallback", pg_config("--includedir-server")
        source = ROOT / "test/hooks/distributed_planner.c"
        includes = [f"-I{folder}" for folder in folders]
        subprocess.run(["gcc", "-shared", "-fPIC", *includes, "-o", library, source], check=True)
        create_tables(self.sql)
        expected = answers(self.sql, READERS)
        self.sql.run("SELECT irregpu_evict(); LOAD 'distributed_planner'")
        assert answers(self.sql, READERS) == expected
        answer(self.sql, CALLS["gpu_dijkstra"])
        job = "SELECT resident, details ->> 'reader' FROM irregpu_last_job()"
        assert self.sql.run(job) == [("t", "executor")]
        listed = "SELECT DISTINCT relation::text FROM irregpu_resident WHERE kind = 'graph'"
        assert Counter(self.sql.run(listed)) == Counter([("streets",), ("lanes",), ("flights",)])


class TestReservedSlot(ServerTest):
    settings = {"shared_preload_libraries": "irregpu", "max_worker_processes": 4}  # noqa: RUF012

    def route(self):
        return self.sql.value("SELECT count(*) FROM gpu_sssp('tiny', 1)")

    def engine_pid(self):
        pid = self.sql.value(SUPERVISOR)
        return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())

    def take_free_slots(self):
        """Two of the four are the supervisor's and the replication launcher's."""
        report = self.connect()
        report.run("""SET max_parallel_workers_per_gather = 8; SET parallel_setup_cost = 0;
            SET parallel_tuple_cost = 0; ALTER TABLE slow SET (parallel_workers = 8)""")
        report.send("SELECT count(*) FROM slow WHERE pg_sleep(60)::text = n::text")
        workers = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'parallel worker'"
        self.wait_until(lambda: int(self.sql.value(workers)) >= 2, "the slots were taken")
        return report

    def test_the_engine_starts_while_every_other_slot_is_taken(self):
        self.sql.run("""CREATE TABLE tiny AS SELECT 1 AS source, 2 AS target;
            CREATE TABLE slow AS SELECT generate_series(1, 100000) AS n""")
        old = self.sql.value(SUPERVISOR)
        self.sql.run(f"SELECT pg_terminate_backend({old}, 30000)")
        report = self.take_free_slots()
        assert self.route() == "2"

        supervisor, engine = self.sql.value(SUPERVISOR), self.engine_pid()
        assert supervisor != old
        os.kill(engine, signal.SIGKILL)
        self.wait_until(lambda: not Path(f"/proc/{engine}").exists(), "the engine was reaped")
        assert self.route() == "2"
        assert self.sql.run(SUPERVISOR) == [(supervisor,)]
        self.cancel(report)
        report.close()

        engine = self.engine_pid()
        scores = [Path(f"/proc/{pid}/oom_score_adj").read_text() for pid in (supervisor, engine)]
        assert scores[0] == scores[1]
        self.sql.close()
        self.cluster.stop(signal.SIGTERM)
        assert not Path(f"/proc/{engine}").exists()
