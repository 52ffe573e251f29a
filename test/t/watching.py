"""Looks at a cluster's engine and other processes from outside."""

import re
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from harness import SqlError
from harness.cluster import server_account
from support import ServerTest

SUPERVISOR = "FROM pg_stat_activity WHERE backend_type = 'irregpu supervisor'"
GONE = (FileNotFoundError, ProcessLookupError)


def state_and_parent(pid):
    with suppress(*GONE, ValueError):
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[:2]
        return state, int(parent)
    return None, None


def is_running(pid):
    return state_and_parent(pid)[0] not in (None, "Z")


def family_of(ancestor):
    """Maps each of a process's descendants, zombies too, to its parent."""
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    parents = {pid: state_and_parent(pid)[1] for pid in pids}
    family = {}
    generation = {ancestor}
    while generation := {pid for pid in pids if parents[pid] in generation}:
        family |= {pid: parents[pid] for pid in generation}
    return family


def engines_of(supervisor):
    """One or none. The engine may have children of its own, while it builds a hierarchy."""
    return [pid for pid, parent in family_of(supervisor).items() if parent == supervisor]


def resident_bytes(pid):
    return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def handles(pids):
    """Counts processes' sockets, pipes, event sets, shared buffers and parked files."""
    paths = " ".join(f"/proc/{pid}" for pid in pids)
    # In a container even root may not look at another user's.
    listing = subprocess.check_output(
        f"for each in {paths}; do ls -l $each/fd; cat $each/maps; done",
        shell=True,
        text=True,
        cwd="/",
        **server_account(),
    )
    return Counter(
        re.findall(r"socket:|pipe:|eventpoll|memfd:irregpu|pgsql_tmp(?=_irregpu)", listing)
    )


class WatchedTest(ServerTest):
    @pytest.fixture(autouse=True)
    def watch_for_restarts(self, server):
        """Fails if a crash restarts the cluster."""
        self.changed_settings = set()
        yield
        assert "terminating any other active server processes" not in self.cluster.log.read_text()

    def engine_pid(self):
        """Starts the engine if need be."""
        self.sql.run("TABLE irregpu_devices")
        (engine,) = engines_of(int(self.sql.value(f"SELECT pid {SUPERVISOR}")))
        return engine

    def stop_engine(self):
        self.sql.run(f"SELECT pg_terminate_backend(pid) {SUPERVISOR}")
        self.wait_until(lambda: not self.sql.run(f"SELECT pid {SUPERVISOR}"), "it was gone")

    def empty_pools(self):
        """Memory that is kept for reuse goes first when a limit is passed."""
        self.assert_idle()
        limit = self.sql.value("SHOW irregpu.host_memory_limit")
        self.configure("host_memory_limit", "1kB")
        self.sql.run("TABLE irregpu_devices")
        self.configure("host_memory_limit", limit)

    def assert_idle(self):
        def is_idle():
            self.sql.run("SELECT irregpu_evict()")
            jobs = self.sql.run("SELECT * FROM irregpu_jobs")
            return (
                not jobs and self.sql.value("SELECT sum(memory_used) FROM irregpu_devices") == "0"
            )

        self.wait_until(is_idle, "every job and its memory was gone")

    def answer_within(self, session, statement, milliseconds):
        """The statement's one value, or None if it times out."""
        answer = None
        try:
            session.run("BEGIN")
            session.run(f"SET LOCAL statement_timeout = {milliseconds}")
            answer = session.value(statement)
        except SqlError as error:
            assert error.sqlstate == "57014", error
        # PostgreSQL reports a timeout that strikes as a statement ends with the next one.
        while True:
            try:
                session.run("ROLLBACK")
                return answer
            except SqlError as error:
                assert error.sqlstate == "57014", error

    def check_timeouts(self, session, statement, answer, limits_ms):
        answers = {self.answer_within(session, statement, limit) for limit in limits_ms}
        assert answers - {answer} == {None}
        self.assert_idle()

    def check_cancel(self, session, statement, condition="true"):
        """Cancels the statement once its job computes, and is as the condition says."""
        session.send(statement)
        job = f"""SELECT 1 FROM irregpu_jobs
            WHERE pid = {session.pid} AND phase = 'compute' AND {condition}"""
        self.wait_until(lambda: self.sql.run(job), "it computed")
        self.cancel(session)
        self.assert_idle()

    def outcomes_under_limits(self, device, limits, expected):
        """`expected` maps statements to rows. Returns the SQLSTATEs, and "rows" for a success."""
        session = self.connect(device)
        outcomes = set()
        for limit in limits:
            self.sql.run("SELECT irregpu_evict()")
            self.limit_memory(device, limit)
            for statement, rows in expected.items():
                try:
                    assert session.run(statement) == rows
                    outcomes.add("rows")
                except SqlError as error:
                    outcomes.add(error.sqlstate)
        self.limit_memory(device, "0")
        self.assert_idle()
        return outcomes

    def limit_memory(self, device, limit):
        self.change_setting("gpu_memory_limit" if device == "gpu" else "host_memory_limit", limit)

    def configure(self, name, value):
        self.sql.run("LOAD 'irregpu'")
        self.sql.run(f"ALTER SYSTEM SET irregpu.{name} = '{value}'")
        self.sql.run("SELECT pg_reload_conf()")
        self.wait_until(lambda: self.sql.value(f"SHOW irregpu.{name}") == value, "the reload")

    def change_setting(self, name, value):
        """Until the test ends."""
        self.sql.run("LOAD 'irregpu'")
        if name not in self.changed_settings:
            self.changed_settings.add(name)
            self.cleanup.callback(self.configure, name, self.sql.value(f"SHOW irregpu.{name}"))
        self.configure(name, value)
