"""Calls that need the same missing graph share one build."""

import os
import signal
from collections import Counter

from support import ServerTest


class TestSharedBuilds(ServerTest):
    def make_large_table(self):
        self.sql.run("DROP TABLE IF EXISTS large")
        self.sql.run(
            "CREATE TABLE large AS SELECT u, u + 1 AS v FROM generate_series(1, 3000000) u"
        )
        self.sql.run("VACUUM large")

    def test_many_who_ask_together_build_once(self):
        self.make_large_table()
        for device in self.devices:
            sessions = [self.connect(device) for _ in range(8)]
            for session in sessions:
                session.send("SELECT count(*) FROM gpu_path('large', 1, 9)")
            assert [session.wait() for session in sessions] == [[("9",)]] * 8
            jobs = Counter(
                s.run("SELECT resident, details -> 'rows_read' FROM irregpu_last_job()")[0]
                for s in sessions
            )
            assert jobs == {("f", "3000000"): 1, ("t", "0"): 7}

    def test_waiter_builds_when_the_builder_is_cancelled(self):
        self.make_large_table()
        builder, waiter = self.connect("cpu"), self.connect("cpu")
        builder.run("SET max_parallel_workers_per_gather = 0")
        phase = "SELECT phase FROM irregpu_jobs WHERE progress BETWEEN {} AND pid = {}"
        while True:
            self.sql.run("SELECT irregpu_evict()")
            builder.send("SELECT count(*) FROM gpu_path('large', 1, 9)")
            self.wait_until(
                lambda: self.sql.run(phase.format("0.001 AND 1", builder.pid)), "the builder read"
            )
            os.kill(builder.pid, signal.SIGSTOP)
            if self.sql.run(phase.format("0.001 AND 0.9", builder.pid)) == [("read",)]:
                break
            os.kill(builder.pid, signal.SIGCONT)  # it was too quick for us
            builder.wait()
        try:
            waiter.send("SELECT count(*) FROM gpu_path('large', 1, 9)")
            self.wait_until(
                lambda: self.sql.run(phase.format("0 AND 1", waiter.pid)) == [("build",)],
                "the waiter waited",
            )
            os.kill(builder.pid, signal.SIGINT)
        finally:
            os.kill(builder.pid, signal.SIGCONT)
        self.assert_fails("57014", "canceling", builder.wait)
        assert waiter.wait() == [("9",)]
        assert waiter.value("SELECT resident FROM irregpu_last_job()") == "f"
