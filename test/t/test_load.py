"""Many connections at once. IRREGPU_LOAD_SECONDS sets for how long; a full run is 600."""

import itertools
import os
import time
from collections import Counter
from typing import NamedTuple

import pytest

from crowd import CrowdTest
from watching import resident_bytes

SECONDS = float(os.environ.get("IRREGPU_LOAD_SECONDS", "15"))
CONNECTIONS = 64
ROUNDS = 5
MB = 1 << 20

MEMORY = """SELECT device, memory_used, memory_used + memory_pooled, memory_limit
    FROM irregpu_devices WHERE usable"""


class Round(NamedTuple):
    answers: int
    peaks: Counter
    engine_at_rest: int
    backend_at_rest: int


class TestLoad(CrowdTest):
    def watch(self, engine, seconds, meanwhile=lambda: None):
        """Sets the crowd to work. Returns the peaks of the engine's size and of what it counts."""
        peaks = Counter()
        with self.crowd_at_work():
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline:
                for device, used, with_pool, limit in self.sql.run(MEMORY):
                    assert int(used) <= int(limit)
                    peaks |= {device: int(with_pool)}
                meanwhile()
                for _ in range(10):
                    peaks |= {"engine": resident_bytes(engine)}
                    time.sleep(0.01)
        return peaks

    def meddle(self):
        self.sql.run(f"ALTER SYSTEM SET irregpu.threads = {next(self.thread_counts)}")
        self.sql.run("SELECT pg_reload_conf()")
        self.sql.run("SELECT pg_cancel_backend(pid) FROM irregpu_jobs LIMIT 1")

    def run_round(self, engine):
        answers = self.right_answers().total()
        peaks = self.watch(engine, SECONDS / ROUNDS, self.meddle)
        self.empty_pools()
        answers = self.right_answers().total() - answers
        return Round(answers, peaks, resident_bytes(engine), self.backend_bytes())

    def test_memory_stays_flat_through_cancels_and_reloads(self):
        self.change_setting("threads", "0")
        self.thread_counts = itertools.cycle((0, 1, 0, 5))
        self.gather(CONNECTIONS)
        engine = self.engine_pid()
        rounds = [self.run_round(engine)]
        before = self.holdings()
        rounds += [self.run_round(engine) for _ in range(ROUNDS - 1)]

        print(f"\n{CONNECTIONS} connections for {SECONDS:.0f} s on {' and '.join(self.devices)}")
        print("answers | peak MB: engine, counted on host, on GPU | MB at rest: engine, a backend")
        for answers, peaks, *at_rest in rounds:
            sizes = (peaks["engine"], peaks["cpu"], peaks["gpu"], *at_rest)
            print(f"{answers:>7}" + "".join(f"{size / MB:>14.1f}" for size in sizes))
        print(f"right answers: {dict(self.right_answers())}; cancelled: {len(self.failures())}")

        assert [f.error for f in self.failures() if f.error.sqlstate != "57014"] == []
        assert self.engine_pid() == engine
        self.assert_holdings_return_to(before)
        # The first round warms the caches, and what malloc keeps at rest varies by some 10 MB.
        engine_at_first = max(rounds[0].engine_at_rest, rounds[1].engine_at_rest)
        assert rounds[-1].engine_at_rest < 1.05 * engine_at_first + 16 * MB
        assert rounds[-1].backend_at_rest < rounds[1].backend_at_rest + MB

    def test_work_beyond_the_host_limit_takes_turns(self):
        limit = 48 * MB
        self.gather(16)
        engine = self.engine_pid()
        # A GPU's kernels and the stacks of threads are loaded once, and are not the jobs' memory.
        with self.crowd_at_work():
            self.wait_for_answers(500 if "gpu" in self.devices else 100)
        self.empty_pools()
        at_rest = resident_bytes(engine)
        answers = self.right_answers().total()
        self.change_setting("host_memory_limit", f"{limit // MB}MB")
        growth = self.watch(engine, SECONDS / 60 + 1.5)["engine"] - at_rest
        answers = self.right_answers().total() - answers
        print(f"\nhost limit {limit // MB} MB: the engine grew by at most {growth / MB:.1f} MB;")
        print(f"{answers} right answers, {len(self.failures())} refusals")

        assert [str(failure.error) for failure in self.failures()] == []
        assert answers > 0
        # CUDA has buffers of its own for each thread that copies.
        assert growth < 1.25 * limit + ("gpu" in self.devices) * len(self.crowd) * 8 * MB
        assert self.engine_pid() == engine
        self.assert_idle()

    def test_work_beyond_the_gpu_limit_falls_back_or_is_refused(self):
        if "gpu" not in self.devices:
            pytest.skip("needs a GPU")
        self.gather(24)
        engine = self.engine_pid()
        self.assert_idle()
        self.change_setting("gpu_memory_limit", "2MB")
        self.watch(engine, SECONDS / 60 + 1.5)
        answers, refused = Counter(), Counter()
        for member in self.crowd:
            answers[member.device] += member.right.total()
            refused[member.device] += len(member.failures)
        print(f"\nGPU limit 2 MB: right answers {dict(answers)}, refusals {dict(refused)}")

        # `auto` cannot start again on the CPU once it has returned rows.
        refusals = {(f.member.device, f.error.sqlstate) for f in self.failures()}
        assert refusals - {("auto", "53200")} == {("gpu", "53200")}
        assert answers["auto"] > 10 * refused["auto"]
        assert self.engine_pid() == engine
        self.assert_idle()
