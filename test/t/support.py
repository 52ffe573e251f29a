"""What the server tests share."""

import json
import os
import subprocess
import time
import unittest

from harness import Cluster, SqlError

# Asks for the tests that take too long for CI.
LONG = bool(os.environ.get("IRREGPU_LONG"))


def details(session):
    """The figures of the session's last job."""
    return json.loads(session.value("SELECT details FROM irregpu_last_job()"))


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

    def cancel(self, session):
        self.sql.run(f"SELECT pg_cancel_backend({session.pid})")
        self.assert_fails("57014", "canceling statement", session.wait)

    def restore_from_latin1(self, script):
        """Runs the script in the database `latin`, and restores a dump of that into `restored`."""
        self.sql.run("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
        self.sql.run("CREATE DATABASE restored")
        self.psql("latin", f"CREATE EXTENSION irregpu; {script}")
        dump = self.run_program("pg_dump", "latin")
        self.run_program("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "restored", text=dump)

    def check_binary_copy(self, table, model_type):
        """Of a table with one `model`, between those two databases."""
        binary = self.psql("latin", f"COPY {table} TO STDOUT (FORMAT binary)")
        load = f"COPY {table} FROM STDIN (FORMAT binary)"
        self.psql("restored", load, binary)
        counts = f"SELECT count(*), count(DISTINCT model::text) FROM {table}"
        self.assertEqual(self.psql("restored", counts), b"2|1\n")
        damaged = binary[:-100] + bytes([binary[-100] ^ 1]) + binary[-99:]
        with self.assertRaisesRegex(AssertionError, f"invalid {model_type}"):
            self.psql("restored", load, damaged)

    def wait_until(self, condition, what):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"gave up waiting until {what}")
            time.sleep(0.005)
