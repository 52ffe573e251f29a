"""Orders of writes and calls in several sessions, each of which could show a stale row.

A line is a session's name and a statement. "check" compares a call on the table `t`, or on the
relation named after it, with plain SQL. The sessions `old` and `new` never write.
"""

import time

from shifting_inputs import CASES, EMPTY_STAGE, PADDING, ROOMY, ROWS, TABLES, comparison, function
from support import details

COLUMNS = f"(source int, target int, cost int, {PADDING}) {ROOMY}"
HOLD = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"


def fill(cost, table="t"):
    return f"INSERT INTO {table} SELECT 0, generate_series(1, {ROWS}), {cost}"


def write(target=1):
    return f"UPDATE t SET cost = cost + 1 WHERE target = {target}"


def in_subtransactions(statement):
    """More of them than a snapshot can list."""
    body = f"BEGIN {statement}; EXCEPTION WHEN division_by_zero THEN END"
    return f"DO $$ BEGIN FOR n IN 1..70 LOOP {body}; END LOOP; END $$"


# A later transaction has ended, so an earlier one is in the snapshot's list and not past its end.
OVERTAKE = "other: SELECT pg_current_xact_id()"

WRITES = {
    "update": f"new: check \n one: {write()} \n new: check \n one: {write()} \n new: check",
    "delete": "new: check \n one: DELETE FROM t WHERE target = 400 \n new: check",
    "insert": "new: check \n one: INSERT INTO t VALUES (0, 9999, 1) \n new: check",
    "update_and_vacuum": f"new: check \n one: {write()} \n one: VACUUM t \n new: check",
    "reused_slot": f"""one: {write()}
        one: VACUUM t
        new: check
        one: {write()}
        one: VACUUM t
        one: {write()}
        one: VACUUM t
        new: check""",
    "other_row_of_the_page": f"""one: BEGIN; DELETE FROM t WHERE target = 1
        one: check
        one: ROLLBACK
        one: DELETE FROM t WHERE target = 2
        new: check
        one: BEGIN; DELETE FROM t WHERE target = 3
        one: check
        one: ROLLBACK
        one: DELETE FROM t WHERE target = 5
        new: check
        one: {write(6)}
        new: check""",
    "shrink_and_grow": """new: check
        one: DELETE FROM t WHERE target > 790
        one: VACUUM t
        new: check
        one: INSERT INTO t SELECT 0, generate_series(791, 800), 7
        one: VACUUM t
        new: check
        one: DELETE FROM t WHERE target > 700
        one: VACUUM t
        new: check""",
}

# The first call meets a write that is yet to end, and no page changes when that does.
OPEN_WRITES = {
    name: f"""new: check
        one: BEGIN; {statement}
        {between}
        new: check
        new: check
        one: {end}
        new: check"""
    for name, (statement, between, end) in {
        "open_update": (write(), "", "COMMIT"),
        "open_insert": ("INSERT INTO t VALUES (0, 9999, 1)", "", "COMMIT"),
        "open_delete": ("DELETE FROM t WHERE target = 1", "", "COMMIT"),
        "overtaken_update": (write(), OVERTAKE, "COMMIT"),
        "open_subtransaction": (f"SAVEPOINT s; {write()}; RELEASE s", OVERTAKE, "COMMIT"),
        "many_subtransactions": (in_subtransactions(write("n")), OVERTAKE, "COMMIT"),
        "aborted_update": (write(), OVERTAKE, "ROLLBACK"),
        "prepared_update": (f"{write()}; PREPARE TRANSACTION 'p'", OVERTAKE, "COMMIT PREPARED 'p'"),
        "prepared_and_aborted": (
            f"{write()}; PREPARE TRANSACTION 'p'",
            "",
            "ROLLBACK PREPARED 'p'",
        ),
    }.items()
}

SNAPSHOTS = {
    "locked_and_deleted": """other: BEGIN; SELECT FROM t WHERE target = 1 FOR KEY SHARE
        one: BEGIN; UPDATE t SET cost = 5 WHERE target = 1
        new: check
        one: COMMIT
        new: check
        other: COMMIT
        new: check""",
    "same_bounds": f"""first: BEGIN; SELECT pg_current_xact_id()
        one: BEGIN; {write()}
        {OVERTAKE}
        new: check
        one: COMMIT
        new: check""",
    "same_number_running": f"""first: BEGIN; SELECT pg_current_xact_id()
        one: BEGIN; {write()}
        {OVERTAKE}
        new: check
        first: COMMIT
        old: {HOLD}
        one: COMMIT
        new: check
        old: check""",
    **{
        f"old_after_{name}": f"""old: {HOLD}
            one: {statement}
            one: VACUUM (TRUNCATE false) t
            new: check
            new: check
            old: check
            new: check
            old: check"""
        for name, statement in {
            "update": write(),
            "insert": "INSERT INTO t VALUES (0, 9999, 1)",
            "delete": "DELETE FROM t WHERE target = 1",
        }.items()
    },
    "old_before_new": f"""old: {HOLD}
        one: {write()}
        old: check
        old: check
        new: check""",
    "old_beside_an_open_write": f"""one: BEGIN; {write()}
        {OVERTAKE}
        old: {HOLD}
        one: COMMIT
        new: check
        old: check
        new: check""",
}

OWN_WRITES = {
    "own_write": f"""one: {HOLD}
        one: check
        one: {write()}
        one: check
        new: check
        one: {write()}
        one: check
        one: ROLLBACK
        one: check""",
    "own_delete": """one: BEGIN; DELETE FROM t WHERE target = 1
        one: check
        new: check
        one: check
        one: ROLLBACK
        one: check""",
    "own_savepoint": f"""one: {HOLD}; {write(400)}; SAVEPOINT s; {write()}
        one: check
        one: ROLLBACK TO s
        one: check""",
    "two_writers": f"""one: {HOLD}
        other: {HOLD}
        one: {write()}
        other: {write(400)}
        one: check
        other: check
        one: check""",
    "refilled_in_place": f"""one: BEGIN; TRUNCATE t; {fill(2)}
        one: check
        one: TRUNCATE t; {fill(3)}
        one: check
        one: TRUNCATE t; {fill(4)}; COMMIT
        one: check""",
}

FILES = {
    "truncated": f"new: check \n one: TRUNCATE t; {fill(2)} \n one: VACUUM t \n new: check",
    "packed": f"""one: BEGIN; DELETE FROM t WHERE target = {ROWS}
        one: check
        one: ROLLBACK
        one: DELETE FROM t WHERE target = 1
        one: VACUUM FULL t
        new: check""",
    "twin_tables": f"""one: CREATE TABLE a {COLUMNS}; CREATE TABLE b {COLUMNS}
        one: {fill(2, "a")}; {fill(3, "b")}
        new: check a
        new: check b""",
    "frozen_copy": """one: BEGIN; TRUNCATE t
        one: COPY t (source, target, cost) FROM PROGRAM 'echo 0,1,1' (FORMAT csv, FREEZE)
        one: check
        one: COPY t (source, target, cost) FROM PROGRAM 'echo 0,2,1' (FORMAT csv, FREEZE)
        one: check
        one: COMMIT
        one: check""",
    "swapped_columns": """one: ALTER TABLE t ADD spare int; UPDATE t SET spare = 7
        new: check
        one: ALTER TABLE t RENAME cost TO former; ALTER TABLE t RENAME spare TO cost
        new: check""",
    "added_column": """one: ALTER TABLE t DROP cost
        one: BEGIN; ALTER TABLE t ADD cost int DEFAULT 2
        one: check
        one: ROLLBACK; ALTER TABLE t ADD cost int DEFAULT 3
        one: check""",
    "added_numeric_column": """one: ALTER TABLE t DROP cost
        one: BEGIN; ALTER TABLE t ADD cost numeric DEFAULT 2
        one: check
        one: ROLLBACK; ALTER TABLE t ADD cost numeric DEFAULT 3
        one: check""",
    "added_column_in_a_filter": """one: BEGIN; ALTER TABLE t ADD least int DEFAULT 2
        one: check SELECT 1 AS id, source, target, cost FROM t WHERE target > "least"
        one: ROLLBACK; ALTER TABLE t ADD least int DEFAULT 3
        one: check SELECT 1 AS id, source, target, cost FROM t WHERE target > "least" """,
    "inherited": """one: CREATE TABLE heir (LIKE t); INSERT INTO heir VALUES (0, 9999, 1)
        new: check
        one: ALTER TABLE heir INHERIT t
        new: check
        one: ALTER TABLE heir NO INHERIT t
        new: check""",
}


def scaled_by(factor):
    return " ".join(function("scaled(x int)", f"x * {factor}").split())


SCALED = f"""one: {scaled_by(1)}
    one: CREATE VIEW v AS SELECT source, target, scaled(cost) AS cost FROM t"""
DEFINITIONS = {
    "replaced_after_a_snapshot": f"""{SCALED}
        old: {HOLD}
        new: check v
        one: {scaled_by(2)}
        old: check v
        new: check v""",
    # With its locks already taken, a session may not hear of the change before its next call.
    "replaced_under_a_transaction": f"""{SCALED}
        old: BEGIN
        old: check v
        one: {scaled_by(2)}
        old: SELECT gpu_sssp('v', 0)
        new: check v""",
    "replaced_and_rolled_back": f"""{SCALED}
        one: BEGIN; {scaled_by(2)}
        one: check v
        new: check v
        one: SAVEPOINT s; {scaled_by(3)}
        one: check v
        one: ROLLBACK TO s
        one: check v
        one: ROLLBACK
        one: check v""",
}

SCHEDULES = WRITES | OPEN_WRITES | SNAPSHOTS | OWN_WRITES | FILES | DEFINITIONS
# Those in which the sessions that never write make the calls.
REPLAYABLE = {name: lines for name, lines in SCHEDULES.items() if "one: check" not in lines}

# How `t` is made, and what then happens to it before a schedule starts.
KINDS = {
    "vacuumed": ("TABLE", "VACUUM t"),
    "fresh": ("TABLE", ""),
    "unlogged": ("UNLOGGED TABLE", "VACUUM t"),
}


class StaleError(AssertionError):
    pass


class Stage:
    """Plays schedules and cases in the schema `stage`. `old` and `new` may be on a standby."""

    def __init__(self, connect, connect_to_standby=None):
        self.connect, self.connect_to_standby, self.sessions = connect, connect_to_standby, {}

    def __enter__(self):
        self.run("owner", EMPTY_STAGE)
        return self

    def __exit__(self, *_):
        for session in self.sessions.values():
            session.close()
        with self.connect() as session:
            for (name,) in session.run("SELECT gid FROM pg_prepared_xacts"):
                session.run(f"ROLLBACK PREPARED '{name}'")

    def is_on_standby(self, name):
        return self.connect_to_standby and name in ("old", "new")

    def session(self, name):
        if name not in self.sessions:
            connect = self.connect_to_standby if self.is_on_standby(name) else self.connect
            self.sessions[name] = connect()
        return self.sessions[name]

    def catch_up(self):
        """The message's commit flushes what open transactions have written too."""
        self.run("owner", "SELECT pg_logical_emit_message(true, 'flush', '')")
        written = self.session("owner").value("SELECT pg_current_wal_lsn()")
        while self.session("new").value(f"SELECT pg_last_wal_replay_lsn() < '{written}'") == "t":
            time.sleep(0.001)

    def run(self, name, statement):
        if name == "old" and self.connect_to_standby and statement in (HOLD, "COMMIT"):
            self.run("feedback", statement)  # as hot_standby_feedback would, but at once
        if self.is_on_standby(name):
            self.catch_up()
        return self.session(name).run(statement)

    def check(self, name, *edges):
        ((ours, plain),) = self.run(name, comparison(*edges))
        assert plain
        if ours != plain:
            raise StaleError(f"{name} got {ours} from {edges[0]}, where SQL gives {plain}")
        return plain

    def play_schedule(self, schedule, kind="vacuumed"):
        table, afterwards = KINDS[kind]
        self.run("owner", f"CREATE {table} t {COLUMNS}; {fill(1)}")
        self.run("owner", afterwards)
        for line in filter(str.strip, schedule.splitlines()):
            name, statement = line.strip().split(": ", 1)
            if statement.startswith("check"):
                self.check(name, statement.removeprefix("check").strip() or "t")
            else:
                self.run(name, statement)

    def play_case(self, name):
        """Gives the rows that each repeated call read."""
        case, answers, rows_read = CASES[name], [], []
        self.run("owner", TABLES)
        case.create(self.session("owner"), name)
        self.run("owner", "VACUUM arcs, zones")
        for change in 2 * (case.changes or ("",)):
            self.run("owner", change)
            for setting in case.settings or ("",):
                self.run("new", setting)
                answers.append(self.check("new", case.source(name), case.arcs_where))
                assert answers[-2:-1] != answers[-1:], "the case changes no row"
                self.check("new", case.source(name), case.arcs_where)
                rows_read.append(details(self.session("new"))["rows_read"])
        return rows_read
