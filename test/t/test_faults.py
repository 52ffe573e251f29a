"""Every family's calls in a server that is short of things, or whose processes die."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from harness import ROOT
from support import LONG, details
from watching import WatchedTest, family_of, handles, is_running, state_and_parent
from workloads import CALLS, TEMPLATE, TOPICS, TREES, answers, create_tables, digest

CLONE_NEWNS = 0x20000
HOST_LIMIT = "SELECT memory_limit FROM irregpu_devices WHERE device = 'cpu'"
READERS = {name: call for name, call in CALLS.items() if call.tables}

# Each is a schema with a view of every table. The first waits for as long as a test holds a lock.
OBSTACLES = {
    "gated": "pg_advisory_xact_lock_shared(1) IS NOT NULL",
    "broken": "1 / (random() * 0)::int = 1",
}

# They compute for far longer than any test waits.
ENDLESS = (
    """gpu_sssp('chain', 1, options => '{"method": "mask"}')""",
    "gpu_gbdt_train('houses', 'price', rounds => 1000000)",
    "gpu_lda_train('posts', 500, 1000000)",
    f"gpu_hough_scan('album', {TEMPLATE})",
    """gpu_poisson_array(1::float8 || array_fill(NULL::float8, '{100000}') || 0::float8,
        options => '{"method": "jacobi", "max_iterations": 1e12}')""",
)
# So do these, each in a loop of its own. They are cancelled one at a time.
MORE_ENDLESS = (
    "gpu_gbdt_cross_validate('houses', 'price', rounds => 1000000)",
    "gpu_gbdt_tune('houses', 'price', trials => 1000)",
    f"gpu_gbdt_update({TREES}, 'houses', 900000)",
    f"gpu_lda_update({TOPICS}, 'posts', 900000)",
    "gpu_hough_line_scan('album')",
    "gpu_hough_circle_scan('album')",
)

# It is the engine that finds these faults.
REFUSED = (
    "gpu_sssp('streets', -1)",
    "gpu_gbdt_train('houses', 'price', options => '{\"objective\": \"reg:logistic\"}')",
    "gpu_lda_train('posts', 2, options => '{\"min_df\": 100000}')",
    f"gpu_hough('P5 9 9 255 ', {TEMPLATE})",
    "gpu_poisson_array('{NULL,NULL}', '{1,1}')",
    "gpu_surface('cells', 1e-9)",
)

OLD_DRIVER = """
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 11020; return 0; }
"""


@pytest.fixture(scope="module")
def shm_is_small():
    """Shrinks /dev/shm for this process and its children alone, if the system allows it."""
    steps = (["--make-rprivate", "/"], ["-t", "tmpfs", "-o", "size=64m", "tmpfs", "/dev/shm"])
    is_small = ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0 and all(
        subprocess.call(["mount", *step]) == 0 for step in steps
    )
    yield is_small
    if is_small:  # the process goes on to other tests
        subprocess.run(["umount", "--lazy", "/dev/shm"], check=True)


@pytest.mark.usefixtures("shm_is_small")
class TestFaults(WatchedTest):
    data_name = "a_data_directory_whose_path_is_too_long_for_a_socket_address_" * 3

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        with cluster.connect() as sql:
            create_tables(sql)
            sql.run("CREATE TABLE chain AS SELECT u, u + 1 AS v FROM generate_series(1, 500000) u")
            sql.run("""CREATE VIEW album AS
                SELECT generate_series(1, 100000000) AS id, image FROM samples""")
            for schema, obstacle in OBSTACLES.items():
                sql.run(f"CREATE SCHEMA {schema}")
                for table in {call.tables[0] for call in READERS.values()}:
                    query = f"SELECT * FROM {table} WHERE {obstacle}"
                    sql.run(f"CREATE VIEW {schema}.{table} AS {query}")
            cls.expected = answers(sql)

    def wait_for_jobs(self, count, condition="true"):
        jobs = f"SELECT count(*) FROM irregpu_jobs WHERE {condition}"
        self.wait_until(lambda: self.sql.value(jobs) == str(count), "all the jobs had begun")

    def start_reading(self, device):
        """Each call that reads a table stops there until `open_gate`."""
        self.sql.run("SELECT pg_advisory_lock(1)")
        sessions = {name: self.connect(device) for name in READERS}
        for name, session in sessions.items():
            session.run("SET search_path = gated, public")
            session.send(digest(CALLS[name]))
        waiting = "SELECT count(*) FROM pg_locks WHERE objid = 1 AND NOT granted"
        self.wait_until(lambda: self.sql.value(waiting) == str(len(sessions)), "all were reading")
        return sessions

    def open_gate(self):
        self.sql.run("SELECT pg_advisory_unlock(1)")

    def start_computing(self, device):
        sessions = [self.connect(device) for _ in ENDLESS]
        for session, call in zip(sessions, ENDLESS, strict=True):
            session.send(f"SELECT count(*) FROM {call}")
        pids = ", ".join(str(session.pid) for session in sessions)
        self.wait_for_jobs(len(sessions), f"phase = 'compute' AND pid IN ({pids})")
        return sessions

    def restart(self, **environment):
        self.cluster.stop()
        usual = self.cluster.environment
        self.cluster.environment = usual | environment
        self.cluster.start()
        self.cluster.environment = usual
        self.sql = self.connect()

    def restart_with_worker_slots(self, count):
        self.connect().run(f"ALTER SYSTEM SET max_worker_processes = {count}")
        self.restart()

    def test_startup_options_do_not_lift_the_limits(self):
        self.change_setting("host_memory_limit", "32MB")
        sql = self.connect(options="-c irregpu.host_memory_limit=1GB -c irregpu.device=cpu")
        assert sql.value(HOST_LIMIT) == str(32 << 20)
        self.assert_fails("53200", "32 MB", sql.run, "SELECT FROM gpu_bfs('chain', 1)")

    def test_a_reload_reaches_a_statement_that_began_before_it(self):
        self.change_setting("host_memory_limit", "32MB")
        self.sql.run("SELECT pg_advisory_lock(1)")
        stale = self.connect()
        stale.run(HOST_LIMIT)
        stale.send(f"SELECT pg_advisory_xact_lock_shared(1), ({HOST_LIMIT})")
        waiting = "SELECT 1 FROM pg_locks WHERE objid = 1 AND NOT granted"
        self.wait_until(lambda: self.sql.run(waiting), "it had begun")
        self.configure("host_memory_limit", "1GB")
        assert self.sql.value(HOST_LIMIT) == str(1 << 30)
        self.open_gate()
        assert stale.wait()[0][1] == str(1 << 30)

    def test_a_killed_engine_fails_each_call_and_the_next_works(self):
        for device in self.devices:
            sessions = [*self.start_reading(device).values(), *self.start_computing(device)]
            os.kill(self.engine_pid(), signal.SIGKILL)
            self.wait_for_jobs(0)
            self.open_gate()
            for session in sessions:
                self.assert_fails("58000", "engine ended unexpectedly", session.wait)
            assert answers(sessions[-1]) == self.expected
            for session in sessions:
                session.close()

    def test_cancelling_frees_each_call(self):
        for device in self.devices:
            engine = self.engine_pid()
            sessions = [*self.start_reading(device).values(), *self.start_computing(device)]
            self.sql.run("SELECT pg_cancel_backend(pid) FROM irregpu_jobs")
            for session in sessions:
                self.assert_fails("57014", "canceling statement", session.wait)
            self.open_gate()
            self.assert_idle()
            assert self.engine_pid() == engine
            for session in sessions:
                session.close()

    def test_the_other_endless_jobs_are_cancelled(self):
        for device in self.devices:
            session = self.connect(device)
            for call in MORE_ENDLESS:
                self.check_cancel(session, f"SELECT count(*) FROM {call}")

    def test_a_timeout_at_any_moment_leaves_each_call_right_or_cancelled(self):
        """The timeout doubles until the call ends, so it strikes in several of its phases."""
        engine = self.engine_pid()
        for device in self.devices:
            session = self.connect(device)
            for name, call in CALLS.items():
                milliseconds = 1
                while not (answer := self.answer_within(session, digest(call), milliseconds)):
                    milliseconds *= 2
                assert answer == self.expected[name], name
        self.assert_idle()
        assert self.engine_pid() == engine

    def test_a_reload_in_mid_job_changes_no_answer(self):
        sessions = self.start_reading("auto")
        for name, value in {"threads": "5", "gpus": "", "host_memory_limit": "1GB"}.items():
            self.change_setting(name, value)
        self.sql.run("TABLE irregpu_devices")
        self.open_gate()
        for name, session in sessions.items():
            assert session.wait() == [(self.expected[name],)], name

    def test_a_frozen_engine_holds_up_neither_timeouts_nor_its_replacement(self):
        engine = self.engine_pid()
        os.kill(engine, signal.SIGSTOP)
        self.wait_until(lambda: state_and_parent(engine)[0] == "T", "it froze")
        session = self.connect()
        session.run("SET statement_timeout = 100")
        self.assert_fails("57014", "timeout", session.run, digest(CALLS["gpu_path"]))
        self.stop_engine()
        assert answers(self.sql) == self.expected

    def test_a_thousand_caught_errors_leak_nothing(self):
        failing = [
            *(("public", f"SELECT * FROM {call}") for call in REFUSED),
            *(("broken", call.query) for call in READERS.values()),
            *(
                ("public", f"SELECT 1 / (count(*) - count(*)) FROM ({call.query} LIMIT 1) r")
                for call in CALLS.values()
            ),
        ]
        blocks = "\n".join(
            f"""BEGIN SET LOCAL search_path = {schema}, public; PERFORM r FROM ({query}) r;
            RAISE 'no error'; EXCEPTION WHEN data_exception OR program_limit_exceeded THEN END;"""
            for schema, query in failing
        )

        def errors(session, count):
            rounds = -(-count // len(failing))
            session.run(f"DO $$ BEGIN FOR i IN 1..{rounds} LOOP {blocks} END LOOP; END $$")
            self.assert_idle()
            memory = session.value("SELECT sum(used_bytes) FROM pg_backend_memory_contexts")
            return handles([session.pid]), int(memory)

        for device in self.devices:
            session = self.connect(device)
            errors(session, 1)
            held, memory = errors(session, 1)
            held_after, memory_after = errors(session, 1000)
            assert held_after == held
            assert memory_after < memory + 100_000

    def test_64_mb_of_dev_shm(self, shm_is_small):
        if not shm_is_small:
            pytest.skip("this process may not make a private mount")
        assert shutil.disk_usage("/dev/shm").total == 64 << 20
        # Their buffers alone come to more than that.
        sessions = self.start_reading(self.devices[-1])
        used = self.sql.value("SELECT memory_used FROM irregpu_devices WHERE device = 'cpu'")
        assert int(used) > 64 << 20
        self.open_gate()
        for name, session in sessions.items():
            assert session.wait() == [(self.expected[name],)], name
        self.sql.run("SET min_parallel_table_scan_size = 0")
        assert self.sql.value("SELECT max(depth) FROM gpu_bfs('chain', 499990)") == "11"
        assert details(self.sql)["workers"] == 2

    def test_few_worker_slots(self):
        self.cleanup.callback(self.restart_with_worker_slots, 8)
        # The launcher of logical replication takes one.
        self.restart_with_worker_slots(1)
        sessions = [self.connect() for _ in CALLS]
        for session, call in zip(sessions, CALLS.values(), strict=True):
            session.send(call.query)
        for session in sessions:
            self.assert_fails("53400", "max_worker_processes", session.wait)

        self.restart_with_worker_slots(2)
        self.sql.run("SET min_parallel_table_scan_size = 0")
        assert answers(self.sql) == self.expected
        assert self.sql.value("SELECT max(depth) FROM gpu_bfs('chain', 499990)") == "11"

    def test_no_way_of_stopping_leaves_a_process(self):
        # Smart, fast and immediate shutdowns, and the end of the postmaster alone.
        for how in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGKILL):
            sessions = self.start_computing(self.devices[-1])
            processes = family_of(self.cluster.server.pid)
            assert self.engine_pid() in processes
            if how == signal.SIGTERM:  # it waits for every connection
                self.sql.run("SELECT pg_cancel_backend(pid) FROM irregpu_jobs")
                for session in (*sessions, self.sql):
                    session.close()
            self.cluster.stop(how)
            if how == signal.SIGKILL:
                self.wait_until(lambda left=processes: not any(map(is_running, left)), "all left")
            assert [pid for pid in processes if is_running(pid)] == [], how
            self.restart()

    def test_no_driver_or_an_old_one(self):
        problem = "SELECT max(problem) FROM irregpu_devices"
        if "without CUDA" in str(self.sql.run(problem)):
            pytest.skip("needs a build with CUDA")
        self.cleanup.callback(self.restart)
        driver = self.cluster.directory / "libcuda.so.1"
        driver.write_bytes(b"")  # the loader gives up at a file that it cannot read
        for reason in ("no NVIDIA driver is installed", "supports CUDA 11.2, but this build needs"):
            paths = str(driver.parent), os.environ.get("LD_LIBRARY_PATH")
            self.restart(LD_LIBRARY_PATH=":".join(filter(None, paths)))
            assert reason in self.sql.value(problem)
            assert answers(self.sql) == self.expected
            self.sql.run("SELECT max(depth) FROM gpu_bfs('chain', 499990)")
            assert self.sql.value("SELECT device FROM irregpu_last_job()") == "cpu"
            self.assert_fails("55000", reason, self.connect("gpu").run, CALLS["gpu_path"].query)
            driver.unlink()
            compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", driver]
            subprocess.run(compiler, input=OLD_DRIVER, text=True, check=True)

    @pytest.mark.skipif(not LONG, reason="takes half a minute; set IRREGPU_LONG")
    def test_pools_empty_although_a_monitor_keeps_looking(self):
        answers(self.connect(self.devices[-1]))
        self.assert_idle()
        pooled = "SELECT sum(memory_pooled) FROM irregpu_devices"
        assert self.sql.value(pooled) != "0"
        time.sleep(20)
        self.wait_until(lambda: self.sql.value(pooled) == "0", "the pools were empty")


class TestBuild:
    def test_a_plain_make_does_not_depend_on_this_hosts_card_or_processor(self):
        chosen = ("CUDA_ARCHS", "CARD_ARCHS", "MAKEFLAGS")
        environment = {name: value for name, value in os.environ.items() if name not in chosen}
        show = "flags: ; @echo $(NVCC_FLAGS) $(ENGINE_CFLAGS) $(CFLAGS) $(ENGINE_LINK)"
        command = ["make", "--silent", "--eval", show, "flags"]
        flags = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
        assert "native" not in flags
        if "HAVE_CUDA" in flags:
            assert {"75", "80", "86", "89", "90"} <= set(re.findall(r"sm_(\d+)", flags))
            assert "code=compute_" in flags
            assert "--cudart=static" in flags
