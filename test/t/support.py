"""What the server tests share."""

import base64
import hashlib
import json
import os
import subprocess
import time

import pytest

from harness import SqlError

# Asks for the tests that take too long for CI.
LONG = bool(os.environ.get("IRREGPU_LONG"))


def details(session):
    """The measurements of the session's last job."""
    return json.loads(session.value("SELECT details FROM irregpu_last_job()"))


def last_method(session):
    return session.value("SELECT method FROM irregpu_last_job()")


def working_bytes(session):
    """The last job's peak, less the margin and the one shared buffer that that has on the CPU."""
    is_on_cpu = session.value("SELECT device FROM irregpu_last_job()") == "cpu"
    return (details(session)["peak_bytes"] - is_on_cpu * (4 << 20)) * 64 // 65


def spelled(prefix, *parts):
    """The text of a model value with these bytes."""
    body = b"".join(parts)
    return prefix + base64.b64encode(body + hashlib.sha256(body).digest()).decode()


class ServerTest:
    """Keeps the fixtures of test/conftest.py as attributes, so that helper methods can use them.

    A subclass fills its cluster in a fixture of class scope that takes `cluster`. A fixture that
    prepares each test takes `server`, so that it runs after this one.
    """

    settings = None
    data_name = "data"

    @pytest.fixture(autouse=True)
    def server(self, cluster, devices, connect, sql, cleanup, subtests):
        self.cluster, self.devices, self.connect, self.sql = cluster, devices, connect, sql
        self.cleanup, self.subtests = cleanup, subtests

    def run_program(self, program, *arguments, text=None):
        command = [self.cluster.bindir / program, *arguments]
        environment = self.cluster.environment | {"PGCLIENTENCODING": "UTF8"}
        done = subprocess.run(
            command, input=text, env=environment, capture_output=True, check=False
        )
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    def psql(self, database, statement, text=None):
        return self.run_program("psql", "-XqAt", "-d", database, "-c", statement, text=text)

    def agreed_rows(self, call):
        """A function's rows, which every device must give to the last digit."""
        found = [self.connect(device).run(f"SELECT * FROM {call}") for device in self.devices]
        assert all(rows == found[0] for rows in found)
        return found[0]

    def error_of(self, sqlstate, action, *arguments):
        with pytest.raises(SqlError) as caught:
            action(*arguments)
        assert caught.value.sqlstate == sqlstate, caught.value
        return caught.value

    def assert_fails(self, sqlstate, text, action, *arguments):
        assert text in str(self.error_of(sqlstate, action, *arguments))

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
        assert self.psql("restored", counts) == b"2|1\n"
        damaged = binary[:-100] + bytes([binary[-100] ^ 1]) + binary[-99:]
        with pytest.raises(AssertionError, match=f"invalid {model_type}"):
            self.psql("restored", load, damaged)

    def wait_until(self, condition, what):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, f"gave up waiting until {what}"
            time.sleep(0.005)
