"""Many connections that make random calls of every family, and check each answer."""

import random
import threading
import time
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from harness import SqlError
from watching import WatchedTest, family_of, handles
from workloads import CALLS, IN_BACKEND, answers, create_tables, digest

REPERTOIRE = CALLS | IN_BACKEND
# The larger is past every size from which `auto` takes a GPU to read a table.
SCALES = {"small": 1, "large": 30}
# Their time grows with the square of the scale.
ONLY_SMALL = ("gpu_apsp", "gpu_apsp_text", "gpu_hough_point_lines", "gpu_hough_point_circles")
HABITS = (
    "irregpu.enable_resident = on",
    "irregpu.enable_resident = off",
    "irregpu.enable_direct_read = off",
    "irregpu.enable_custom_scan = off",
    "min_parallel_table_scan_size = 0",
)
# They change no answer, but make resident graphs stale.
CHORES = ("UPDATE streets SET cost = cost WHERE id = 7", "VACUUM streets")
PATIENCE_SECONDS = 120


class Failure(NamedTuple):
    member: "Member"
    name: str
    began: float
    ended: float
    error: SqlError


class Member:
    def __init__(self, session, number, device, expected):
        self.session, self.device = session, device
        self.chance = random.Random(number)
        schema = list(SCALES)[number % len(SCALES)]
        session.run(f"SET irregpu.device = {device}")
        session.run(f"SET search_path = {schema}, public")
        session.run(f"SET {HABITS[number % len(HABITS)]}")
        session.run("SET client_min_messages = warning")
        self.expected = expected[schema]
        self.families = {}
        for name in self.expected:
            self.families.setdefault(REPERTOIRE[name].family, []).append(name)
        self.right = Counter()
        self.wrong = []
        self.failures = []

    def act(self):
        family, names = self.chance.choice(list(self.families.items()))
        name = self.chance.choice(names)
        began = time.monotonic()
        try:
            if self.chance.random() < 0.02:
                self.session.run(self.chance.choice(CHORES))
            elif (rows := self.session.run(digest(REPERTOIRE[name]))) == [(self.expected[name],)]:
                self.right[family] += 1
            else:
                self.wrong.append((name, self.device, rows))
        except SqlError as error:
            self.failures.append(Failure(self, name, began, time.monotonic(), error))

    def keep_acting(self, stop):
        while not stop.is_set():
            self.act()


class CrowdTest(WatchedTest):
    settings = {"autovacuum": "off", "max_worker_processes": 16}  # noqa: RUF012 (it is only read)

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def tables(cls, cluster):
        cls.expected = {}
        with cluster.connect() as sql:
            sql.run("SET irregpu.device = cpu")
            for schema, scale in SCALES.items():
                sql.run(f"CREATE SCHEMA {schema}")
                sql.run(f"SET search_path = {schema}, public")
                create_tables(sql, scale)
                calls = {n: c for n, c in REPERTOIRE.items() if scale == 1 or n not in ONLY_SMALL}
                cls.expected[schema] = answers(sql, calls)

    def gather(self, size):
        devices = [*self.devices, "auto"]
        self.crowd = [
            Member(self.connect(), number, devices[number // 2 % len(devices)], self.expected)
            for number in range(size)
        ]

    @contextmanager
    def crowd_at_work(self):
        stop = threading.Event()
        threads = [
            threading.Thread(target=member.keep_acting, args=(stop,), daemon=True)
            for member in self.crowd
        ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            deadline = time.monotonic() + PATIENCE_SECONDS
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))
        if any(thread.is_alive() for thread in threads):
            pytest.fail(f"a call never ended: {self.sql.run('TABLE irregpu_jobs')}")
        assert [wrong for member in self.crowd for wrong in member.wrong] == []

    def right_answers(self):
        return sum((member.right.copy() for member in self.crowd), Counter())

    def failures(self):
        return [failure for member in self.crowd for failure in member.failures]

    def wait_for_answers(self, count):
        goal = self.right_answers().total() + count
        self.wait_until(lambda: self.right_answers().total() >= goal, "the crowd got answers")

    def holdings(self):
        """What a crowd at rest keeps: it must not depend on what has happened."""
        engine = self.engine_pid()
        # A backend that repeats a route keeps one connection, whether or not it had one.
        for member in self.crowd * 2:
            member.session.run(digest(CALLS["gpu_path"]))
        self.empty_pools()
        return {
            "processes": len(family_of(self.cluster.server.pid)),
            "backends": handles(member.session.pid for member in self.crowd),
            "engine": handles([engine]),
        }

    def assert_holdings_return_to(self, before):
        # The engine closes its end of a connection a moment after the client.
        for _ in range(20):
            if (after := self.holdings()) == before:
                break
        assert after == before

    def backend_bytes(self):
        """The mean of the crowd's."""
        total = "SELECT sum(total_bytes) FROM pg_backend_memory_contexts"
        return sum(int(member.session.value(total)) for member in self.crowd) // len(self.crowd)
