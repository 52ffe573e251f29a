"""Servers that preload irregpu, or other extensions whose hooks it meets."""

import os
import signal
import subprocess
import unittest
from pathlib import Path

from harness import ROOT, pg_config
from support import ServerTest
from workloads import CALLS, answer, answers, create_tables

READERS = {name: call for name, call in CALLS.items() if call.tables}
SUPERVISOR = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'irregpu supervisor'"


@unittest.skipUnless((pg_config("--pkglibdir") / "pgaudit.so").exists(), "pgaudit is not installed")
class Pgaudit(ServerTest):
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
                with self.subTest(name, by_relation=by_relation):
                    result, log = self.audited(call)
                    self.assertEqual(result, expected[name])
                    self.assertIn(f"{name}(", log)
                    for table in call.tables:
                        named = f"TABLE,public.{table}," if by_relation == "on" else ",,"
                        self.assertRegex(log, rf'READ,SELECT,{named}"?SELECT .* FROM \S*{table}')


class PlannerHook(ServerTest):
    def test_tables_whose_plans_another_extension_makes(self):
        library = self.cluster.staged(pg_config("--pkglibdir")) / "distributed_planner.so"
        folders = ROOT / "src/pg/fallback", pg_config("--includedir-server")
        source = ROOT / "test/hooks/distributed_planner.c"
        includes = [f"-I{folder}" for folder in folders]
        subprocess.run(["gcc", "-shared", "-fPIC", *includes, "-o", library, source], check=True)
        create_tables(self.sql)
        expected = answers(self.sql, READERS)
        self.sql.run("SELECT irregpu_evict(); LOAD 'distributed_planner'")
        self.assertEqual(answers(self.sql, READERS), expected)
        answer(self.sql, CALLS["gpu_dijkstra"])
        job = "SELECT resident, details ->> 'reader' FROM irregpu_last_job()"
        self.assertEqual(self.sql.run(job), [("t", "executor")])
        listed = "SELECT DISTINCT relation::text FROM irregpu_resident WHERE kind = 'graph'"
        self.assertCountEqual(self.sql.run(listed), [("streets",), ("flights",)])


class ReservedSlot(ServerTest):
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
        self.assertEqual(self.route(), "2")

        supervisor, engine = self.sql.value(SUPERVISOR), self.engine_pid()
        self.assertNotEqual(supervisor, old)
        os.kill(engine, signal.SIGKILL)
        self.wait_until(lambda: not Path(f"/proc/{engine}").exists(), "the engine was reaped")
        self.assertEqual(self.route(), "2")
        self.assertEqual(self.sql.run(SUPERVISOR), [(supervisor,)])
        self.cancel(report)
        report.close()

        engine = self.engine_pid()
        scores = (Path(f"/proc/{pid}/oom_score_adj").read_text() for pid in (supervisor, engine))
        self.assertEqual(*scores)
        self.sql.close()
        self.cluster.stop(signal.SIGTERM)
        self.assertFalse(Path(f"/proc/{engine}").exists())
