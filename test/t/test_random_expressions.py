"""Seeded random filters and costs give the rows that plain SQL gives, or fail where that fails.

Most can be evaluated for a page's rows at once. Nulls, short rows and some of the forms cannot.
"""

import random
from collections import Counter

from harness import SqlError
from shifting_inputs import WITH_WORKERS
from support import LONG, ServerTest, details

# Small values, so that zeros and equal ones are common. Some pages have no nulls.
VALUE = "CASE WHEN n < 500 OR hashint4(n * {0}) & 31 > 0 THEN hashint4(n + 9999 * {0}) % 5 END"
COLUMNS = {
    "flag": "({} > 0)",
    "tiny": "{}::int2",
    "gone": "{}::int8",
    "whole": "{}",
    "single": "({} / 4.0)::float4",
    "wide": "{}::int8",
    "day": "date '2020-01-10' + {}",
    "fraction": "{} / 3::float8",
    "span": "make_interval(hours => {})",
    "exact": "{} / 2.0",
}
VALUES = ", ".join(
    f"{form.format(VALUE.format(seed))} AS {name}"
    for seed, (name, form) in enumerate(COLUMNS.items(), 1)
)
# In `fixed` every column has a fixed place, but a third of the rows lack the last two.
TABLES = f"""CREATE TABLE t WITH (fillfactor = 20) AS
    SELECT 0 AS source, n AS target, {VALUES} FROM generate_series(1, 1500) n;
    ALTER TABLE t DROP gone, ADD later int DEFAULT 2;
    UPDATE t SET later = tiny WHERE target % 3 = 0;
    CREATE TABLE fixed AS
    SELECT source, target, flag, tiny, whole, single, wide, day, fraction, span FROM t;
    ALTER TABLE fixed ADD later int DEFAULT 2, ADD exact float8 DEFAULT 0.5;
    UPDATE fixed SET later = tiny WHERE target % 3 > 0"""

# N is a number, I a whole one and B a truth value. Each has forms without operands and with.
FORMS = {
    "I": (
        ("tiny", "whole", "wide", "whole", "target % 7", "later", "0", "1", "-2", "3"),
        (
            *("<I> + <I>", "<I> - <I>", "<I> * <I>", "-<I>", "abs(<I>)", "<N>::int", "<B>::int"),
            *("<I> / <I>", "<I> % <I>", "30000::int2 + 700::int2 * tiny"),
            *("day - date '2020-01-11'", "nullif(<I>, <I>)", "greatest(<I>, <I>)"),
            *("coalesce(<I>, <I>)", "coalesce(<I>, 1 / <I>)", "coalesce(NULL, <I>, 7)"),
            "CASE WHEN whole <> 0 THEN <I> / whole ELSE <I> END",
            "CASE tiny WHEN 0 THEN <I> ELSE <I> % tiny END",
            "CASE <I> WHEN <I> THEN <I> WHEN 1 THEN <I> ELSE <I> END",
            "CASE WHEN <B> THEN <I> WHEN <B> THEN <I> ELSE <I> END",
            "CASE WHEN <B> THEN <I> END",
            "coalesce(array_position('{1, 2, 0}', <I>::int), 4)",
        ),
    ),
    "N": (
        ("single", "fraction", "fraction", "exact", "0.5", "tiny", "wide"),
        (
            *("<N> + <N>", "<N> * <I>", "<N> - <N>", "floor(<N>)", "<I>::float8", "<I>::numeric"),
            *("sqrt(abs(<N>))", "round(<N>::numeric, 1)", "extract(epoch FROM span * <I>)"),
            "CASE WHEN fraction > 0 THEN ln(fraction) ELSE <N> END",
            "CASE WHEN <B> THEN <N> ELSE <N> END",
            "coalesce(<N>, <N>)",
        ),
    ),
    "B": (
        ("flag", "whole > 0", "tiny <> 1", "fraction < 1", "day IS NOT NULL", "wide IS NULL"),
        (
            *("<I> = <I>", "<N> < <N>", "<N> >= <I>", "<I> BETWEEN <I> AND <I>", "<B> = <B>"),
            *("<B> AND <B>", "<B> OR <B>", "NOT <B>", "<B> AND <B> AND <B>", "<B> OR <B> OR <B>"),
            *("<I> IN (0, 1, 3)", "<I> NOT IN (0, -1)", "<I> IN (2, NULL)", "<I> NOT IN (2, NULL)"),
            *("<I> IN (<I>, <I>)", "<I> IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10)", "<N> IN (0.5, 1)"),
            *("<I> < ALL ('{2, 3}')", "<I> > ANY ('{}')", "<I> <> ALL ('{}')"),
            *("<I> IS NULL", "<B> IS NOT TRUE", "<I> IS DISTINCT FROM <I>", "coalesce(<B>, <B>)"),
            *("wide = 0 OR 6 / wide > <I>", "CASE WHEN tiny = 0 THEN <B> ELSE 6 / tiny > 1 END"),
            *("day + span > timestamp '2020-01-10'", "CASE <B> WHEN true THEN <B> ELSE <B> END"),
        ),
    ),
}


def expression(rng, kind, depth):
    leaves, compounds = FORMS[kind]
    first, *rest = rng.choice(compounds if depth and rng.random() < 0.8 else leaves).split("<")
    for piece in rest:
        is_operand = piece[:2] in ("I>", "N>", "B>")
        first += expression(rng, piece[0], depth - 1) + piece[2:] if is_operand else f"<{piece}"
    return f"({first})"


def outcome(session, rows):
    """Which of several bad rows is met first may differ, so all errors in the data are alike."""
    try:
        return session.run(f"""SELECT count(*), sum(hashfloat8extended(d, v))
            FROM {rows} tree (v, d) WHERE v > 0 AND d IS NOT NULL""")[0]
    except SqlError as error:
        if "is in no edge" in str(error) or "has no edges" in str(error):
            return "0", None
        assert error.sqlstate in ("22012", "22003"), error
        return "error"


class TestRandomExpressions(ServerTest):
    def test_filters_and_costs_are_those_of_plain_sql(self):
        self.sql.run(TABLES)
        alone, with_workers = self.connect(), self.connect()
        with_workers.run(WITH_WORKERS)
        tally = Counter()
        for seed in range(20000 if LONG else 700):
            rng = random.Random(seed)
            conditions = (expression(rng, "B", rng.randint(0, 3)) for _ in range(rng.randint(0, 2)))
            number = expression(rng, rng.choice("IN"), rng.randint(0, 3))
            view = f"""SELECT source, target, abs({number}) AS cost
                FROM {rng.choice(("t", "fixed"))} WHERE {" AND ".join(conditions) or "true"}"""
            self.sql.run(f"DROP VIEW IF EXISTS v; CREATE VIEW v AS {view}")
            expected = outcome(self.sql, "(SELECT target, cost::float8 FROM v OFFSET 0)")
            session = alone if seed % 20 else with_workers
            assert outcome(session, "gpu_sssp('v', 0)") == expected, (seed, view)
            has_rows = expected != "error" and expected[1]
            tally[details(session)["reader"] if has_rows else expected] += 1
        assert tally["direct"] > 400
        assert tally["error"] > 10
