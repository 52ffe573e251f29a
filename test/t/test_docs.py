"""Runs the SQL of the README and of docs/, and compares the output that a page shows."""

import re
import subprocess

from harness import ROOT
from support import ServerTest

EXAMPLE = re.compile(r"```sql\n(.*?)```\n(?:```\n(.*?)```\n)?", re.DOTALL)

# The columns of osm2pgrouting 2.3 that matter here: 8 x 8 crossings, every third street one-way.
TOWN = """
CREATE EXTENSION postgis;
CREATE TABLE ways_vertices_pgr AS
SELECT n::bigint AS id, ST_Point(24.93 + n % 8 * 0.004, 60.16 + n / 8 * 0.002, 4326) AS the_geom
FROM generate_series(0, 63) n;
CREATE TABLE ways AS
SELECT row_number() OVER () AS gid, length, length_m, name, source, target,
       length AS cost, back * length AS reverse_cost,
       length_m / 14 AS cost_s, back * length_m / 14 AS reverse_cost_s, the_geom
FROM (SELECT a.id AS source, b.id AS target, ST_MakeLine(a.the_geom, b.the_geom) AS the_geom,
             CASE WHEN b.id < 8 THEN 'Harbour Street' END AS name,
             CASE WHEN b.id = a.id + 1 AND a.id / 8 % 3 = 1 THEN -1 ELSE 1 END AS back
      FROM ways_vertices_pgr a, ways_vertices_pgr b
      WHERE b.id = a.id + 8 OR b.id = a.id + 1 AND b.id % 8 > 0) street,
     ST_Length(the_geom) length, ST_Length(the_geom::geography) length_m;
ALTER TABLE ways ADD PRIMARY KEY (gid);
"""


def trimmed(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


class Docs(ServerTest):
    def psql(self, database, script):
        options = ["-Xq", "-v", "ON_ERROR_STOP=1", "-P", "footer=off", "-d", database]
        done = subprocess.run(
            [self.cluster.bindir / "psql", *options],
            input=script,
            env=self.cluster.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, script + done.stderr)
        return done.stdout

    def require_postgis(self):
        if not self.sql.run("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis'"):
            self.skipTest("PostGIS is not installed")

    def run_page(self, page, set_up=""):
        self.sql.run(f'CREATE DATABASE "{page.stem}"')
        text = page.read_text()
        if "```sql\nCREATE EXTENSION irregpu" not in text:
            self.psql(page.stem, "CREATE EXTENSION irregpu;" + set_up)
        for example, shown in EXAMPLE.findall(text):
            if "CREATE EXTENSION postgis" in example:
                self.require_postgis()
            output = self.psql(page.stem, example)
            if shown:
                self.assertEqual(trimmed(output), trimmed(shown))

    def test_examples(self):
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
            if page.stem != "routing":
                with self.subTest(page.name):
                    self.run_page(page)

    def test_routing(self):
        self.require_postgis()
        self.run_page(ROOT / "docs/routing.md", TOWN)
        # The pieces join end to end, from corner to corner, and take as long as the matrix says.
        facts = """SELECT ST_NPoints(line), ST_AsText(ST_StartPoint(line), 3),
                          ST_AsText(ST_EndPoint(line), 3), abs(seconds - distance) < 1e-9
            FROM (SELECT ST_MakeLine(geom ORDER BY seq) AS line, sum(seconds) AS seconds
                  FROM route) whole, matrix WHERE source = 63 AND target = 0"""
        self.assertEqual(
            self.psql("routing", f"COPY ({facts}) TO STDOUT"),
            "15\tPOINT(24.958 60.174)\tPOINT(24.93 60.16)\tt\n",
        )
