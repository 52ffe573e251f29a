"""Orders of writes and calls in several sessions, each of which could show a stale row.

A line is a session's name, and a statement or one of the verbs of `Stage`. The sessions `old` and
`new` never write, so they can be on a standby.
"""

from shifting_inputs import PADDING, ROOMY, ROWS, function

COLUMNS = f"(source int, target int, cost int, {PADDING}) {ROOMY}"
HOLD = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"


def fill(cost, table="t"):
    return f"INSERT INTO {table} SELECT 0, generate_series(1, {ROWS}), {cost}"


def write(target=1):
    return f"UPDATE t SET cost = cost + 1 WHERE target = {target}"


def frozen(first, last):
    program = f"seq -f 0,%g,1 {first} {last}"
    return f"COPY t (source, target, cost) FROM PROGRAM '{program}' (FORMAT csv, FREEZE)"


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
    "other_row_of_the_page": """one: BEGIN; DELETE FROM t WHERE target = 1
        one: check
        one: ROLLBACK
        one: DELETE FROM t WHERE target = 2
        new: check""",
    "other_page_of_the_part": """one: BEGIN; DELETE FROM t WHERE target IN (1, 2)
        one: check
        one: ROLLBACK
        one: DELETE FROM t WHERE target IN (3, 4)
        new: check""",
    "other_part_of_the_table": """one: BEGIN; DELETE FROM t WHERE target > 128
        one: check
        one: ROLLBACK
        one: DELETE FROM t WHERE target NOT BETWEEN 129 AND 256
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
        "open_insert": ("INSERT INTO t VALUES (0, 9999, 1)", OVERTAKE, "COMMIT"),
        "open_delete": ("DELETE FROM t WHERE target = 1", OVERTAKE, "COMMIT"),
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
    "locked_and_updated": f"""two: BEGIN; SELECT FROM t WHERE target = 1 FOR KEY SHARE
        one: BEGIN; UPDATE t SET cost = 5 WHERE target = 1
        {OVERTAKE}
        new: check
        one: COMMIT
        new: check
        two: COMMIT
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
    "own_write_overtaken": f"""one: BEGIN; {write()}
        {OVERTAKE}
        one: check
        one: ROLLBACK
        new: check""",
    "own_id_in_no_snapshot": f"""one: BEGIN; SELECT pg_current_xact_id()
        two: BEGIN; SELECT pg_current_xact_id()
        {OVERTAKE}
        one: check
        two: {write()}; COMMIT
        new: check""",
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
    "frozen_copy": f"""one: BEGIN; TRUNCATE t; {frozen(1, 1)}
        one: check
        one: {frozen(2, 2)}
        one: check""",
    "frozen_copy_committed": f"""one: BEGIN; TRUNCATE t; {frozen(1, 799)}
        one: check
        one: {frozen(800, 800)}; COMMIT
        new: check""",
    "other_arguments": """one: INSERT INTO t VALUES (9999, 0, 1)
        new: SELECT gpu_sssp('t', 0, directed => false)
        new: check t where source = 0""",
    "other_column": """one: ALTER TABLE t ADD spare int DEFAULT 7
        new: SELECT gpu_sssp('t', 0, cost_column => 'spare')
        new: check""",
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
# The row for vertex 400 waits here for a lock, and then takes another, which is when a session
# hears of changes to the catalogs. Both go by other names, so that the function passes for pure.
GATE = """CREATE FUNCTION await(int8) RETURNS void LANGUAGE internal IMMUTABLE \
    AS 'pg_advisory_xact_lock_shared_int8'; \
    CREATE FUNCTION touch(regclass) RETURNS int8 LANGUAGE internal IMMUTABLE AS 'pg_table_size'; \
    CREATE FUNCTION gate(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN \
    IF n = 400 THEN PERFORM await(1); PERFORM touch('pg_am'); END IF; RETURN n; END $$"""
FACTORS = """CREATE OR REPLACE FUNCTION factors() RETURNS SETOF int LANGUAGE sql IMMUTABLE \
    AS 'SELECT {} * gate(400)'"""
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
    "replaced_twice_in_a_transaction": f"""{SCALED}
        one: BEGIN; {scaled_by(2)}
        one: check v
        one: {scaled_by(3)}
        one: check v""",
    # Sooner or later a new definition lies where an old one did.
    "replaced_and_vacuumed": SCALED
    + "".join(
        f"\n one: {scaled_by(factor)} \n one: VACUUM pg_proc \n new: check v"
        for factor in range(2, 8)
    ),
    # The call computes rows by both definitions, and no later one may be given those.
    "replaced_during_a_call": f"""{SCALED}; {GATE}
        one: CREATE VIEW w AS SELECT source, target, scaled(gate(target)) AS cost FROM t
        one: SELECT pg_advisory_lock(1)
        caller: start SELECT gpu_sssp('w', 0)
        one: {scaled_by(2)}
        one: SELECT pg_advisory_unlock(1)
        caller: finish
        two: check w
        one: {scaled_by(1)}
        one: check w""",
    "replaced_during_planning": f"""one: {GATE}; {FACTORS.format(1)}
        one: CREATE VIEW v AS SELECT source, target, factor AS cost FROM t, factors() factor
        one: SELECT pg_advisory_lock(1)
        caller: start SELECT gpu_sssp('v', 0)
        one: {FACTORS.format(2)}
        one: SELECT pg_advisory_unlock(1)
        caller: finish
        one: check v""",
    "constraint_of_a_domain": """one: CREATE DOMAIN small AS int
        one: CREATE VIEW v AS SELECT source, target, target::small AS cost FROM t
        new: check v
        one: ALTER DOMAIN small ADD CHECK (VALUE < 9)
        new: fail 23514 SELECT gpu_sssp('v', 0)""",
}

# A quick answer would confirm a guess at another role's rows.
STRANGERS = {
    f"stranger_{name}": f"""one: CREATE VIEW v AS SELECT * FROM t WHERE {condition}
        new: SET ROLE ann
        new: check v
        new: SET ROLE bob
        new: check v
        new: built"""
    for name, condition in {"by_tables": "target > 1", "by_content": "random() < 2"}.items()
}

# Each transaction inserts a row that the other's call does not see.
INSERT = "INSERT INTO t VALUES (0, 9999, 1)"
SKEWS = {
    f"skew_{name}": f"""new: check
        one: BEGIN ISOLATION LEVEL SERIALIZABLE; {first}
        two: BEGIN ISOLATION LEVEL SERIALIZABLE; {first}
        one: {second}; COMMIT
        two: fail 40001 {second}; COMMIT"""
    for name, (first, second) in {
        "read_first": ("SELECT gpu_path('t', 0, 1)", INSERT),
        "write_first": (INSERT, "SELECT gpu_path('t', 0, 1)"),
    }.items()
}
SKEWS["skew_of_a_reader"] = f"""one: CREATE TABLE u ()
    one: BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE u; {INSERT}
    new: check
    two: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT gpu_path('t', 0, 1)
    one: COMMIT
    two: fail 40001 INSERT INTO u DEFAULT VALUES; COMMIT"""

# These change with the date or the plan, which a test cannot bring about. So they must be run.
RERUNS = {
    f"rerun_{name}": f"""one: CREATE VIEW v AS SELECT source, target, {cost} AS cost FROM {rest}
        new: check v
        new: check v
        new: read"""
    for name, (cost, rest) in {
        "time_with_zone": ("extract(hour FROM make_time(cost, 0, 0)::timetz)", "t"),
        "limit": ("cost", "t ORDER BY cost, target LIMIT 9"),
    }.items()
}

VIRTUAL_COLUMN = """one: ALTER TABLE t DROP cost, ADD cost int GENERATED ALWAYS AS (target + 1)
    new: check
    one: ALTER TABLE t ALTER cost SET EXPRESSION AS (target + 2)
    new: check
    one: ALTER TABLE t ALTER cost SET EXPRESSION AS (length((target / 7::float8)::text))
    new: check
    new: SET extra_float_digits = -3
    new: check"""

SCHEDULES = (
    WRITES | OPEN_WRITES | SNAPSHOTS | OWN_WRITES | FILES | DEFINITIONS | STRANGERS | SKEWS | RERUNS
)
# Those in which the sessions that never write make the calls.
REPLAYABLE = {
    name: lines
    for name, lines in (WRITES | OPEN_WRITES | SNAPSHOTS | FILES | DEFINITIONS).items()
    if "one: check" not in lines
}
