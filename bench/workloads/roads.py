"""New York's roads, and a continent that is tiled with them, in pgRouting's layout."""

import gzip
import math
from dataclasses import dataclass

from harness import DATA, Cluster, Session

from ..workload import Table

NEW_YORK_FILE = DATA / "graphs/road_dimacs_ny.csv.gz"
NEW_YORK_VERTICES = 264_346
NEW_YORK_ROWS = 366_923
LINKS = 32
LINK_COST = 400_000
CLASSES = 8


@dataclass(frozen=True)
class Roads:
    """A square of copies of one city, which is New York if it has that size and the file is there.

    The table comes with a view, a small table of classes, and a policy that is not yet enabled.
    """

    name: str
    side: int = 1
    city_vertices: int = NEW_YORK_VERTICES

    @property
    def table(self) -> Table:
        return Table(self.name, self.load)

    @property
    def view(self) -> str:
        return f"{self.name}_open"

    @property
    def classes(self) -> str:
        return f"{self.name}_classes"

    @property
    def driver(self) -> str:
        """A role that may read the table, and does not own it."""
        return f"{self.name}_driver"

    @property
    def is_real(self) -> bool:
        return self.city_vertices == NEW_YORK_VERTICES and NEW_YORK_FILE.exists()

    @property
    def city_rows(self) -> int:
        return self.scaled(NEW_YORK_ROWS)

    @property
    def ends(self) -> tuple[int, int]:
        """Of a route of about 20 edges in the first city."""
        width = math.isqrt(self.city_vertices)
        start = width * (width // 3) + width // 3
        return (100_000, 99_887) if self.is_real else (start, start + 8 * width + 10)

    def scaled(self, in_new_york: int) -> int:
        return in_new_york * self.city_vertices // NEW_YORK_VERTICES

    def fill_city(self, sql: Session) -> None:
        """A generated city is a grid with all of its streets and some of its avenues."""
        columns = "id bigserial, source bigint, target bigint, cost float8, reverse_cost float8"
        sql.run(f"CREATE TEMP TABLE city ({columns})")
        into = "city (source, target, cost, reverse_cost)"
        if self.is_real:
            with gzip.open(NEW_YORK_FILE, "rt") as lines:
                next(lines)
                sql.copy_csv(into, lines)
            return
        vertices, width = self.city_vertices, math.isqrt(self.city_vertices)
        sql.run(f"""INSERT INTO {into} SELECT v, v + step, cost, cost FROM (
                SELECT v, step, 200 + (hashint4(v * 2 + step / {width}) & 2047) AS cost
                FROM generate_series(1, {vertices}) v, unnest(ARRAY[1, {width}]) step
                WHERE v + step <= {vertices} AND (step > 1 OR v % {width} <> 0)
                ORDER BY step, hashint4(-v), v LIMIT {self.city_rows}) chosen
            ORDER BY v, step""")

    def load(self, cluster: Cluster) -> None:
        name, side, vertices, rows = self.name, self.side, self.city_vertices, self.city_rows
        copies = f"generate_series(0, {side**2 - 1}) t"
        with cluster.connect() as sql:
            self.fill_city(sql)
            # OFFSET keeps the loop over the copies outermost, so that the rows are in order of id.
            sql.run(f"""CREATE TABLE {name} AS SELECT copy.* FROM {copies}, LATERAL (
                    SELECT id + {rows} * t AS id, source + {vertices} * t AS source,
                           target + {vertices} * t AS target, cost, reverse_cost
                    FROM city OFFSET 0) copy;
                INSERT INTO {name}
                SELECT {rows * side**2} + row_number() OVER (ORDER BY t, step, i),
                       {vertices} * t + 1 + {self.scaled(8191)} * i,
                       {vertices} * (t + step) + {self.scaled(4001)} + {self.scaled(8191)} * i,
                       {LINK_COST}, {LINK_COST}
                FROM {copies}, unnest(ARRAY[1, {side}]) step, generate_series(0, {LINKS - 1}) i
                WHERE t + step < {side**2} AND (step > 1 OR (t + 1) % {side} <> 0)""")
            sql.run(f"""CREATE VIEW {self.view} AS SELECT id, source, target,
                        cost * 1.1 AS cost, reverse_cost * 1.1 AS reverse_cost
                    FROM {name} WHERE id % 1000 <> 0;
                DROP TABLE IF EXISTS {self.classes};
                CREATE TABLE {self.classes} AS SELECT class, 1 + class / 16::float8 AS penalty
                    FROM generate_series(0::bigint, {CLASSES - 1}) class;
                CREATE POLICY is_open ON {name}
                    USING (id % 1000 <> current_setting('roads.closed')::bigint);
                DROP ROLE IF EXISTS {self.driver};
                CREATE ROLE {self.driver};
                GRANT SELECT ON {name} TO {self.driver}""")


NEW_YORK = Roads("new_york_roads")
CONTINENT = Roads("continent_roads", side=8)
