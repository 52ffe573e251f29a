"""What the server tests share."""

import os
import subprocess
import time
import unittest

from harness import Cluster, SqlError

# Asks for the tests that take too long for CI.
LONG = bool(os.environ.get("IRREGPU_LONG"))


class ServerTest(unittest.TestCase):
    """Gives each test class a cluster of its own, `sql` on it, and the usable `devices`."""

    settings = None
    data_name = "data"

    @classmethod
    def setUpClass(cls):
        cls.cluster = Cluster(cls.settings, cls.data_name).__enter__()
        cls.addClassCleanup(cls.cluster.__exit__)
        with cls.cluster.connect() as session:
            cls.devices = session.usable_devices()

    def setUp(self):
        self.sql = self.connect()

    def connect(self, device=None):
        session = self.cluster.connect()
        self.addCleanup(session.close)
        if device:
            session.run(f"SET irregpu.device = {device}")
        return session

    def run_program(self, program, *arguments, text=None):
        command = [self.cluster.bindir / program, *arguments]
        environment = self.cluster.environment | {"PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(
            command, input=text, env=environment, capture_output=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def psql(self, database, statement, text=None):
        return self.run_program("psql", "-XqAt", "-d", database, "-c", statement, text=text)

    def assert_fails(self, sqlstate, text, action, *arguments):
        with self.assertRaises(SqlError) as caught:
            action(*arguments)
        self.assertEqual(caught.exception.sqlstate, sqlstate, caught.exception)
        self.assertIn(text, str(caught.exception))

    def wait_until(self, condition, what):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"gave up waiting until {what}")
            time.sleep(0.005)
