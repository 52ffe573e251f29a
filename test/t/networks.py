"""Seeded networks in tables of many parts, behind each kind of view, and small writes to them."""

import random
from typing import NamedTuple

from graph_oracle import arcs_of, expected_tree
from harness import SqlError, literal

# A page takes three rows or fewer, so there are ten parts or more. `n` is the row's place.
ROWS = 1920
ROWS_PER_VERTEX = 6
STORAGE = "WITH (fillfactor = 10)"
SETTINGS = {"autovacuum": "off", "search_path": "own, public"}
EMPTY_SCHEMA = """DROP SCHEMA IF EXISTS own CASCADE; CREATE SCHEMA own;
    GRANT USAGE ON SCHEMA own TO PUBLIC;
    CREATE TABLE zones AS SELECT zone, zone + 1 AS toll FROM generate_series(0, 3) zone"""

NUMBERS = "id, source, target, cost"
IN_ZONES = "SELECT zone FROM zones WHERE toll < 4"
BY_SIGN = "CASE oneway WHEN -1 THEN NULL ELSE cost END, CASE oneway WHEN 1 THEN NULL ELSE cost END"


class Kind(NamedTuple):
    view: str = f"SELECT {NUMBERS} FROM t"
    for_oracle: str = NUMBERS  # the view's id, its ends, and its cost each way
    id_type: str = "int"
    spelling: str = "{}"  # of a vertex or an edge, from its number
    table: str = "TABLE t ({columns}) {storage}"
    afterwards: str = ""


def part_of_t(name, bounds):
    return f"CREATE TABLE {name} PARTITION OF t FOR VALUES {bounds} {{storage}}"


KINDS = {
    "plain": Kind(),
    "no ids": Kind("SELECT source, target, cost FROM t", "NULL, source, target, cost"),
    "no costs": Kind("SELECT id, source, target FROM t", "id, source, target, 1"),
    "reverse costs": Kind(f"SELECT {NUMBERS}, reverse_cost FROM t", f"{NUMBERS}, reverse_cost"),
    "one-way column": Kind(f"SELECT {NUMBERS}, oneway FROM t", f"id, source, target, {BY_SIGN}"),
    "sparse ids": Kind(id_type="int8", spelling="({} - 99) * 30000000007"),
    "text ids": Kind(id_type="text", spelling="'v' || {}"),
    "uuids": Kind(id_type="uuid", spelling="md5({}::text)::uuid"),
    "unlogged": Kind(table="UNLOGGED TABLE t ({columns}) {storage}"),
    "partitioned": Kind(
        table=f"""TABLE t ({{columns}}) PARTITION BY LIST (zone);
        {part_of_t("even", "IN (0, 2)")}; {part_of_t("odd", "IN (1, 3)")};
        {part_of_t("vacant", "IN (9)")}"""
    ),
    "filter": Kind(f"SELECT {NUMBERS} FROM t WHERE zone <> 3"),
    "expressions": Kind("""SELECT id::int8, source + 0 AS source, target::numeric,
        CASE zone WHEN 1 THEN 3 * cost ELSE cost END AS cost FROM t"""),
    "computed text": Kind(
        "SELECT 'e' || id AS id, source, target || '' AS target, cost FROM t WHERE zone <> 3",
        id_type="text",
        spelling="'v' || {}",
    ),
    "policy": Kind(
        afterwards="""CREATE POLICY open_zones ON t USING (zone <> length(current_user) - 3);
        ALTER TABLE t ENABLE ROW LEVEL SECURITY; ALTER VIEW edges SET (security_invoker)"""
    ),
    "subquery": Kind(f"SELECT {NUMBERS} FROM t WHERE zone IN ({IN_ZONES})"),
    "negated subquery": Kind(f"SELECT {NUMBERS} FROM t WHERE n % 9 NOT IN ({IN_ZONES}) OR n < 9"),
    "union": Kind(f"""SELECT {NUMBERS} FROM t
        UNION ALL SELECT -id, target, source, cost + 1 FROM t WHERE zone = 1"""),
    "ordered": Kind(f"SELECT {NUMBERS} FROM t ORDER BY cost DESC, id"),
    "join": Kind("SELECT id, source, target, cost * toll AS cost FROM t JOIN zones USING (zone)"),
    "multiplying join": Kind("""SELECT id, source, target, cost + toll AS cost
        FROM t LEFT JOIN zones ON zones.zone < t.zone - 1 OR zones.zone = t.zone"""),
}


def outcome(session, query):
    """A digest of the rows in their order, and the notices. Or else the error."""
    try:
        rows = session.run(f"SELECT count(*), md5(string_agg(r::text, '')) FROM {query} r")
    except SqlError as error:
        return error.sqlstate, session.messages
    return rows, session.messages


class Network:
    """The table `t`, its view `edges`, and random writes. Most edges join close vertices."""

    def __init__(self, kind, seed):
        self.kind, self.rng, self.next_row = kind, random.Random(seed), ROWS
        self.is_text = kind.id_type in ("text", "uuid")

    def spell(self, number):
        return "NULL" if number is None else self.kind.spelling.format(f"({number})::int8")

    def vertex_near(self, n):
        return max(n // ROWS_PER_VERTEX + self.rng.randint(-3, 3), 0)

    def row(self, n, source, target):
        rng = self.rng
        ids = ", ".join(map(self.spell, (n if rng.random() > 0.02 else None, source, target)))
        costs = rng.randint(0, 9), rng.choice((-1, 2, 5))
        zone = rng.randrange(4) if n > 8 else 0
        return f"({n}, {ids}, {costs[0]}, {costs[1]}, {rng.choice((0, 1, 1, -1))}, {zone})"

    def create(self, sql):
        ids = ", ".join(f"{name} {self.kind.id_type}" for name in ("id", "source", "target"))
        columns = f"""n int, {ids}, cost float8, reverse_cost float8, oneway int, zone int,
            pad char(140) DEFAULT ''"""
        hubs = range(0, ROWS // ROWS_PER_VERTEX, 4)
        targets = (self.vertex_near(n) if n % 3 else self.rng.choice(hubs) for n in range(ROWS))
        rows = (self.row(n, n // ROWS_PER_VERTEX, target) for n, target in enumerate(targets))
        sql.run(f"""{EMPTY_SCHEMA};
            CREATE {self.kind.table.format(columns=columns, storage=STORAGE)};
            INSERT INTO t VALUES {", ".join(rows)};
            CREATE VIEW edges AS {self.kind.view}; {self.kind.afterwards};
            GRANT SELECT ON ALL TABLES IN SCHEMA own TO PUBLIC""")
        sql.run("VACUUM ANALYZE t, zones")

    def insertion(self, source, target):
        self.next_row += 1
        return f"INSERT INTO t VALUES {self.row(self.next_row, source, target)}"

    def small_writes(self):
        """One of each sort. None touches the first rows, which keep vertex 0 in the graph."""
        rng = self.rng
        n = rng.randrange(60, ROWS)
        near, new = self.vertex_near(n), rng.choice((-1, 1)) * rng.randrange(400, 9999)
        few = f"n BETWEEN {n} AND {n + rng.randint(0, 20)}"
        vertex = self.spell(near)
        changes = (
            f"cost = {rng.randint(0, 9)}",
            "cost = cost / 2, reverse_cost = reverse_cost * 3",
            f"cost = {rng.choice(('NULL', literal('Infinity')))}",
            "reverse_cost = -reverse_cost",
            f"oneway = {rng.choice((0, 1, -1, 'NULL'))}",
            "pad = 'unread'",
            "source = target, target = source",
            f"target = {self.spell(new)}",
            f"{rng.choice(('source', 'target', 'id'))} = NULL",
            f"id = {self.spell(rng.randrange(-9, ROWS))}",
        )
        return [
            *(f"UPDATE t SET {change} WHERE {few}" for change in changes),
            f"UPDATE t SET cost = 1 WHERE n IN ({n}, {n - 50}) OR {few} AND cost IS NULL",
            # A row that changes its partition may land in any part, so there are only two.
            f"UPDATE t SET zone = (zone + 1) % 4 WHERE n IN ({n}, {n + 1})",
            self.insertion(rng.randrange(9), near),
            self.insertion(near, new),
            self.insertion(new, new),
            self.insertion(None, new),
            f"DELETE FROM t WHERE {few}",
            f"DELETE FROM t WHERE {vertex} IN (source, target) AND abs(n - {n}) < 50",
            f"DELETE FROM t WHERE n > {ROWS - 30}",
            f"BEGIN; DELETE FROM t WHERE {few}; ROLLBACK",
        ]

    def call(self, function, arguments):
        start = f"({self.spell(0)})" + "::text" * self.is_text
        return f"{function}{'_text' * self.is_text}('edges', {arguments.format(start=start)})"

    def other_calls(self, sql):
        ids = sql.run(
            f"SELECT id FROM t WHERE n % 97 = {self.rng.randrange(97)} AND id IS NOT NULL"
        )
        closed = ", ".join(f'"{each}"' if self.is_text else each for (each,) in ids)
        yield self.call("gpu_bfs", "{start}")
        yield self.call("gpu_components", "false")
        yield self.call("gpu_sssp", "{start}, directed => false")
        yield self.call("gpu_sssp", """{start}, options => '{{"reverse": true}}'""")
        yield self.call(
            "gpu_sssp", f"""{{start}}, options => '{{{{"exclude_edges": [{closed}]}}}}'"""
        )
        if not self.is_text:
            query = f"""SELECT coalesce(a, 0)::int8 AS id, b::int8 AS source, c::int8 AS target,
                d::float8 AS cost FROM (SELECT {self.kind.for_oracle} FROM edges) e (a, b, c, d)
                WHERE b + c + d IS NOT NULL""".replace("NULL,", "NULL::int,")
            ends = ", ".join(self.spell(self.rng.randrange(330)) for _ in range(3))
            yield f"gpu_dijkstra({literal(query)}, {self.spell(0)}, ARRAY[{ends}])"

    def check_tree(self, session):
        """Against the oracle, in the session's snapshot."""
        to_id = str if self.is_text else int
        rows = [
            (
                *(each and to_id(each) for each in row[:3]),
                *(cost and float(cost) for cost in row[3:]),
            )
            for row in session.run(f"SELECT {self.kind.for_oracle} FROM edges")
        ]
        start = to_id(session.value(f"SELECT {self.spell(0)}"))
        tree = [
            (to_id(vertex), float(distance), parent and to_id(parent), edge and to_id(edge))
            for vertex, distance, parent, edge in session.run(
                f"SELECT * FROM {self.call('gpu_sssp', '{start}')}"
            )
        ]
        assert sorted(tree) == expected_tree(list(arcs_of(rows, True)), [start], lambda a: a[2])
        return len(tree)
