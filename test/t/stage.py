"""Plays the cases of shifting_inputs.py and the schedules of schedules.py, a step at a time."""

import time

from harness import SqlError
from schedules import COLUMNS, HOLD, fill, write
from shifting_inputs import CASES, EMPTY_STAGE, TABLES, WITH_WORKERS, comparison
from support import details

# How `t` is made, what then happens to it before a schedule starts, and each session's settings.
KINDS = {
    "vacuumed": ("TABLE", "VACUUM t", ""),
    "fresh": ("TABLE", "", ""),
    "unlogged": ("UNLOGGED TABLE", "VACUUM t", ""),
    "workers": ("TABLE", "VACUUM t", WITH_WORKERS),
}
VERBS = ("check", "read", "built", "fail", "start", "finish")

# With these the primary sends a standby all its WAL at once, though no transaction commits.
PROMPT_WAL = {"wal_writer_delay": 1, "wal_writer_flush_after": 0}


class BrokenPromiseError(AssertionError):
    """The call is at fault, and not the script."""


def promise(is_kept, otherwise):
    if not is_kept:
        raise BrokenPromiseError(otherwise)


class Stage:
    """It works in the schema `stage`. The sessions `old` and `new` may be on a standby."""

    def __init__(self, connect, connect_to_standby=None):
        self.connect, self.connect_to_standby = connect, connect_to_standby
        self.sessions, self.settings = {}, ""

    def __enter__(self):
        self.run("owner", EMPTY_STAGE)
        return self

    def __exit__(self, *_):
        owner = self.sessions.pop("owner")
        for session in self.sessions.values():
            session.close()
        with owner:
            for (name,) in owner.run("SELECT gid FROM pg_prepared_xacts"):
                owner.run(f"ROLLBACK PREPARED '{name}'")

    def is_on_standby(self, name):
        return self.connect_to_standby and name in ("old", "new")

    def session(self, name):
        if name not in self.sessions:
            connect = self.connect_to_standby if self.is_on_standby(name) else self.connect
            self.sessions[name] = connect()
            self.sessions[name].run(self.settings)
        return self.sessions[name]

    def catch_up(self):
        """The message takes no transaction id, which would change the next snapshot."""
        written = self.session("owner").value("SELECT pg_logical_emit_message(false, '', '')")
        while self.session("new").value(f"SELECT pg_last_wal_replay_lsn() < '{written}'") == "t":
            time.sleep(0.001)

    def run(self, name, statement):
        if name == "old" and self.connect_to_standby and statement in (HOLD, "COMMIT"):
            self.run("feedback", statement)  # as hot_standby_feedback would, but at once
        if self.is_on_standby(name):
            self.catch_up()
        return self.session(name).run(statement)

    def check(self, name, edges="t"):
        """Compares a call with plain SQL. After " where " may follow which rows run from 0."""
        ((ours, plain),) = self.run(name, comparison(*edges.split(" where ")))
        assert plain
        promise(ours == plain, f"{name} got {ours} from {edges}, where SQL gives {plain}")
        return plain

    def read(self, name):
        promise(details(self.session(name))["rows_read"] > 0, "the query was not run")

    def built(self, name):
        is_resident = self.session(name).value("SELECT resident FROM irregpu_last_job()")
        promise(is_resident == "f", "the graph was resident")

    def fail(self, name, sqlstate_and_statement):
        sqlstate, statement = sqlstate_and_statement.split(" ", 1)
        try:
            self.run(name, statement)
        except SqlError as error:
            assert error.sqlstate == sqlstate, error
        else:
            promise(False, f"{statement} did not fail")

    def start(self, name, statement):
        """Returns once it waits for a lock."""
        session = self.session(name)
        session.send(statement)
        while self.session("owner").value(f"SELECT pg_blocking_pids({session.pid})") == "{}":
            time.sleep(0.001)

    def finish(self, name):
        self.session(name).wait()

    def play_schedule(self, schedule, kind="vacuumed"):
        table, afterwards, self.settings = KINDS[kind]
        self.run("owner", f"CREATE {table} t {COLUMNS}; {fill(1)}")
        self.run("owner", afterwards)
        for line in filter(str.strip, schedule.splitlines()):
            name, statement = line.strip().split(": ", 1)
            verb, *rest = statement.split(" ", 1)
            if verb in VERBS:
                getattr(self, verb)(name, *rest)
            else:
                self.run(name, statement)

    def play_case(self, name):
        """Gives the rows that each repeated call read."""
        case, answers, rows_read = CASES[name], [], []
        edges = f"{case.source(name)} where {case.arcs_where}"
        self.run("owner", TABLES)
        case.create(self.session("owner"), name)
        self.run("owner", "VACUUM ANALYZE arcs, zones")
        for change in 2 * (case.changes or ("",)):
            self.run("owner", change)
            for setting in case.settings or ("",):
                self.run("new", setting)
                answers.append(self.check("new", edges))
                assert answers[-2:-1] != answers[-1:], "the case changes no row"
                self.check("new", edges)
                rows_read.append(details(self.session("new"))["rows_read"])
        return rows_read


def check_copied_databases(cluster):
    """A copy has its original's OIDs, and no transaction ends between the calls in the two."""
    with cluster.connect() as sql:
        sql.run("CREATE DATABASE original")
        with cluster.connect(dbname="original") as original:
            original.run(f"CREATE EXTENSION irregpu; CREATE TABLE t {COLUMNS}; {fill(1)}")
        sql.run("CREATE DATABASE copy TEMPLATE original")
    with cluster.connect(dbname="original") as original, cluster.connect(dbname="copy") as copy:
        for _ in range(2):
            copy.run(write())
            for session in (original, copy):
                ((ours, plain),) = session.run(comparison("t"))
                promise(ours == plain, f"a call gave {ours}, where SQL gives {plain}")
