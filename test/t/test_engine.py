"""The engine's life: starting, dying, being cancelled and running out of memory."""

import os
import shutil
import signal
import socket
import struct
from pathlib import Path

import pytest

from harness import pg_config
from watching import SUPERVISOR, WatchedTest, is_running

QUICK = "SELECT max(distance) FROM gpu_sssp('pair', 1)"
WHOLE_FAN = "SELECT count(*), sum(distance) FROM gpu_sssp('fan', 0)"
FAN_ANSWER = [("600001", "600000")]

# Each of these stays in its phase for far longer than any test waits.
ENDLESS = {
    "read": "SELECT count(*) FROM gpu_sssp('trickle', 1)",
    "compute": """SELECT count(*) FROM gpu_sssp('chain', 1, options => '{"method": "mask"}')""",
    "return": "SELECT count(pg_sleep(1)) FROM gpu_sssp('fan', 0)",
}


class EngineTest(WatchedTest):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            sql.run("CREATE TABLE pair AS SELECT 1 AS source, 2 AS target, 5 AS cost")
            sql.run("CREATE TABLE fan AS SELECT 0 AS u, v FROM generate_series(1, 600000) v")
            sql.run("CREATE TABLE chain AS SELECT u, u + 1 AS v FROM generate_series(1, 2000000) u")
            sql.run(
                "CREATE VIEW trickle AS SELECT * FROM chain WHERE u < 200000 OR pg_sleep(1) IS NULL"
            )

    def engine_pid(self):
        assert self.sql.value(QUICK) == "5"
        return super().engine_pid()

    def start_endless(self, device, phase):
        session = self.connect(device)
        session.send(ENDLESS[phase])
        job = f"FROM irregpu_jobs WHERE pid = {session.pid} AND phase = '{phase}'"
        self.wait_until(
            lambda: self.sql.run(f"SELECT device {job}") == [(device,)], f"{phase} began"
        )
        return session


class TestFaults(EngineTest):
    def test_killed_engine_fails_only_its_jobs(self):
        for device in self.devices:
            for how in (signal.SIGKILL, signal.SIGSEGV):
                engine = self.engine_pid()
                victim = self.start_endless(device, "compute")
                os.kill(engine, how)
                self.assert_fails("58000", "engine ended unexpectedly", victim.wait)
                assert victim.run(WHOLE_FAN) == FAN_ANSWER
                assert self.engine_pid() != engine

    def test_killed_engine_fails_an_open_cursor(self):
        for device in self.devices:
            session = self.connect(device)
            session.run("BEGIN")
            session.run("DECLARE tree CURSOR FOR SELECT * FROM gpu_sssp('fan', 0)")
            assert session.run("FETCH tree") == [("0", "0", None, None)]
            os.kill(self.engine_pid(), signal.SIGKILL)
            self.assert_fails("58000", "engine ended unexpectedly", session.run, "MOVE ALL IN tree")

    def test_terminated_supervisor_takes_the_engine_along(self):
        engine = self.engine_pid()
        self.sql.run(f"SELECT pg_terminate_backend(pid, 30000) {SUPERVISOR}")
        assert not is_running(engine)
        assert self.sql.run("SELECT * FROM irregpu_jobs") == []
        assert self.sql.run(f"SELECT pid {SUPERVISOR}") == [], "a look at the jobs started it"
        assert self.engine_pid() != engine

    def test_many_first_calls_start_one_engine(self):
        sessions = [self.connect() for _ in range(20)]
        self.sql.run(f"SELECT pg_terminate_backend(pid, 30000) {SUPERVISOR}")
        for session in sessions:
            session.send(WHOLE_FAN)
        assert [session.wait() for session in sessions] == [FAN_ANSWER] * len(sessions)
        assert self.sql.value(f"SELECT count(*) {SUPERVISOR}") == "1"

    def test_cancel_in_each_phase_frees_everything(self):
        engine = self.engine_pid()
        for device in self.devices:
            for phase in ENDLESS:
                session = self.start_endless(device, phase)
                self.cancel(session)
                self.assert_idle()
        assert self.engine_pid() == engine

    def test_timeouts_at_any_moment_of_a_parallel_read(self):
        for device in self.devices:
            session = self.connect(device)
            session.run("SET min_parallel_table_scan_size = 0")
            session.run("SET irregpu.enable_resident = off")
            depth = "SELECT max(depth) FROM gpu_bfs('chain', 1)"
            self.check_timeouts(session, depth, "2000000", range(3, 200, 7))

    def test_fetch_that_fails_in_a_savepoint_frees_its_job(self):
        self.sql.run("BEGIN")
        self.sql.run(f"DECLARE endless CURSOR FOR {ENDLESS['compute']}")
        self.sql.run("SAVEPOINT before")
        self.sql.run("SET LOCAL statement_timeout = 300")
        self.assert_fails("57014", "timeout", self.sql.run, "FETCH endless")
        self.sql.run("ROLLBACK TO before")
        self.assert_idle()

    def test_terminated_backend_frees_its_job(self):
        session = self.start_endless(self.devices[-1], "compute")
        self.sql.run(f"SELECT pg_terminate_backend({session.pid})")
        self.assert_idle()

    def test_caught_errors_leak_nothing(self):
        def errors(count):
            self.sql.run(f"""DO $$ BEGIN FOR i IN 1..{count} LOOP
                BEGIN PERFORM * FROM gpu_sssp('pair', 3); RAISE 'no error';
                EXCEPTION WHEN invalid_parameter_value THEN END;
                BEGIN PERFORM 1 / (vertex - 1), gpu_bfs('pair', 1) FROM gpu_sssp('pair', 1);
                RAISE 'no error';
                EXCEPTION WHEN division_by_zero THEN END;
                END LOOP; END $$""")
            self.assert_idle()
            return [
                int(self.sql.value(query))
                for query in (
                    "SELECT count(*) FROM pg_ls_dir('/proc/self/fd')",
                    "SELECT regexp_count(pg_read_file('/proc/self/maps'), 'memfd:irregpu')",
                    "SELECT sum(total_bytes) FROM pg_backend_memory_contexts",
                )
            ]

        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            errors(10)
            files, buffers, memory = errors(10)
            files_after, buffers_after, memory_after = errors(1000)
            assert (files_after, buffers, buffers_after) == (files, 0, 0)
            assert memory_after <= memory + 100000

    def test_long_job_shows_progress_and_survives_a_reload(self):
        self.sql.run("CREATE ROLE onlooker")
        self.sql.run("GRANT SELECT ON pair TO onlooker")
        session = self.start_endless(self.devices[-1], "compute")
        self.change_setting("threads", "3")
        assert self.sql.value("SELECT threads FROM irregpu_devices WHERE device = 'cpu'") == "3"

        job = "SELECT pid, function, progress BETWEEN 0 AND 1 FROM irregpu_jobs"
        onlooker = self.connect()
        onlooker.run("SET ROLE onlooker")
        assert onlooker.run(job) == [(str(session.pid), None, None)]
        self.sql.run("GRANT pg_read_all_stats TO onlooker")
        assert onlooker.run(job) == [(str(session.pid), "gpu_sssp", "t")]
        assert onlooker.value(QUICK) == "5"

        self.wait_until(
            lambda: self.sql.value("SELECT elapsed_ms > 7000 FROM irregpu_jobs") == "t", "7 s"
        )
        self.sql.run(f"SELECT pg_cancel_backend({session.pid})")
        self.assert_fails("57014", "NOTICE:  gpu_sssp: compute phase, about", session.wait)

    def test_client_of_another_version_is_told_ours(self):
        engine = self.engine_pid()
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
            client.connect(str(self.cluster.data / "pg_stat_tmp/irregpu.sock"))
            client.send(struct.pack("I", 999))
            assert struct.unpack_from("I", client.recv(4096))[0] < 999
            assert client.recv(4096) == b""
        assert self.engine_pid() == engine

    def test_idle_engine_gives_way_to_a_newly_installed_one(self):
        installed = self.cluster.staged(pg_config("--pkglibdir")) / "irregpu-engine"
        moved = installed.rename(installed.with_suffix(".old"))
        self.sql.run(f"SELECT pg_terminate_backend(pid, 30000) {SUPERVISOR}")
        self.assert_fails("58P01", "make install", self.sql.run, QUICK)

        moved.rename(installed)
        engine = self.engine_pid()
        Path(shutil.copy(installed, moved)).replace(installed)
        self.wait_until(lambda: self.engine_pid() != engine, "the new engine took over")


class TestLimits(EngineTest):
    def test_host_memory_limit(self):
        self.change_setting("host_memory_limit", "10MB")
        self.sql.run("SET irregpu.device = cpu")
        self.sql.run("SET min_parallel_table_scan_size = 0")
        self.assert_fails("53200", "irregpu.host_memory_limit", self.sql.run, WHOLE_FAN)
        self.assert_idle()
        assert self.sql.value(QUICK) == "5"

    def test_gpu_memory_limit_is_an_error_or_a_fallback(self):
        if "gpu" not in self.devices:
            pytest.skip("needs a GPU")
        self.change_setting("gpu_memory_limit", "4MB")
        self.sql.run("SET min_parallel_table_scan_size = 0")
        for limit, device in (("4MB", "cpu"), ("24MB", "cpu"), ("1GB", "gpu")):
            self.configure("gpu_memory_limit", limit)
            self.sql.run("SELECT irregpu_evict()")
            self.sql.run("SET irregpu.device = auto")
            assert self.sql.run(WHOLE_FAN) == FAN_ANSWER
            assert self.sql.value("SELECT device FROM irregpu_last_job()") == device
            if device == "cpu":
                self.sql.run("SET irregpu.device = gpu")
                self.assert_fails("53200", "irregpu.gpu_memory_limit", self.sql.run, WHOLE_FAN)
            self.assert_idle()

    def test_resident_inputs_make_way_oldest_first(self):
        for name in "abc":
            self.sql.run(f"CREATE TABLE fan_{name} AS TABLE fan")
        kept = "SELECT string_agg(relation::text, ' ') FROM irregpu_resident"
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            self.sql.run("SELECT irregpu_evict()")
            for name in "abca":
                self.sql.run(f"SELECT * FROM gpu_path('fan_{name}', 0, 1)")
            assert self.sql.value(kept) == "fan_a fan_c fan_b"

            two_and_a_half = self.sql.value(
                "SELECT (2.5 * max(bytes) / 2 ^ 20)::int FROM irregpu_resident"
            )
            self.limit_memory(device, f"{two_and_a_half}MB")
            used = (
                f"SELECT memory_used <= memory_limit FROM irregpu_devices WHERE device = '{device}'"
            )
            assert self.sql.value(used) == "t"
            assert self.sql.value(kept) == "fan_a fan_c"
            self.limit_memory(device, "0")

    def test_jobs_evict_to_fit_and_results_may_exceed_the_limit(self):
        self.sql.run(
            "CREATE TABLE ring AS SELECT u, (u + 1) % 6500 AS v FROM generate_series(0, 6499) u"
        )
        self.change_setting("host_memory_limit", "64MB")
        self.change_setting("gpu_memory_limit", "64MB")
        for device in self.devices:
            self.sql.run(f"SET irregpu.device = {device}")
            for direction in ("true", "false"):
                assert (
                    self.sql.value(f"SELECT count(*) FROM gpu_path('fan', 0, 1, {direction})")
                    == "2"
                )
            # Over a gigabyte of rows.
            everything = self.sql.run("SELECT count(*), sum(distance) FROM gpu_apsp('ring')")
            assert everything == [(str(6500**2), str(6500 * sum(range(6500))))]

    def test_more_than_a_gigabyte_of_input(self):
        self.sql.run("""CREATE VIEW parallel_edges AS
            SELECT i AS id, i % 1000 AS source, (i + 1) % 1000 AS target, 34000001 - i AS cost
            FROM (SELECT generate_series(1, 34000000) AS i) numbers""")
        first_step = "SELECT edge, cost FROM gpu_path('parallel_edges', 0, 1) WHERE seq = 1"
        assert self.sql.run(first_step) == [("34000000", "1")]
        self.assert_idle()

    def test_without_a_gpu_auto_uses_the_cpu(self):
        self.change_setting("gpus", "")
        assert self.sql.run(WHOLE_FAN) == FAN_ANSWER
        assert self.sql.value("SELECT device FROM irregpu_last_job()") == "cpu"
        problem = self.sql.value("SELECT problem FROM irregpu_devices WHERE device = 'gpu'")
        assert problem == "irregpu.gpus lists no GPU"
        self.sql.run("SET irregpu.device = gpu")
        self.assert_fails("55000", problem, self.sql.run, QUICK)
        self.assert_fails(
            "22023", "device numbers", self.sql.run, "ALTER SYSTEM SET irregpu.gpus = '0,x'"
        )
