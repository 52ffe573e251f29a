"""Runs every SQL example of the README and docs/, and holds the pages to the product."""

import os
import re
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest

from harness import ROOT, SqlError, literal
from manual import DOCS, PAGES, README, SQL, Page
from support import ServerTest

SECTIONS = ["Functions", "Input", "Options", "Results", "Method", "Paper", "Limits"]
SHOWN_HOST = "'north.example'"
PICTURE = ROOT / "docs/tutorials/shapes.jpg"

# The columns of osm2pgrouting 2.3 that matter here: 8 x 8 crossings, every third street one-way.
TOWN = """
CREATE EXTENSION postgis;
CREATE TABLE ways_vertices_pgr AS
SELECT n::bigint AS id, ST_Point(24.93 + n % 8 * 0.004, 60.16 + n / 8 * 0.002, 4326) AS the_geom
FROM generate_series(0, 63) n;
CREATE TABLE ways AS
SELECT row_number() OVER () AS gid, 100 * source + target AS osm_id, source AS source_osm,
       target AS target_osm, length, length_m, name, source, target,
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

# As raster2pgsql loads an island, with a void across a corner of four tiles and one within a tile.
DEM = """
CREATE TABLE cells AS
SELECT x, y, point(x, y) <-> '(48, 45)' < 42 AS is_land, 300 + 2 * x - y AS height,
       point(x, y) <-> '(32, 64)' < 7 OR point(x, y) <-> '(50, 45)' < 4 AS is_void
FROM generate_series(1, 100) x, generate_series(1, 90) y;
CREATE TABLE dem AS
SELECT ST_Tile(ST_SetValues(
    ST_AddBand(ST_MakeEmptyRaster(100, 90, 5.75, 50.2, 1 / 120.0, -1 / 120.0, 0, 0, 4326),
               '16BSI'::text, -32768, -32768),
    1, 1, 1, array_agg(line ORDER BY y)), 32, 32) AS rast
FROM (SELECT y, array_agg(CASE WHEN is_land AND NOT is_void THEN height END::float8 ORDER BY x) line
      FROM cells GROUP BY y) lines;
"""

# As osmium lists them.
RESTRICTIONS = """\
r1 v1 dV c0 t i0 u Trestriction=only_straight_on,type=restriction Mw1@from,n1@via,w102@to
r2 v1 dV c0 t i0 u Ttype=restriction,restriction=no_left_turn Mn2@via,w102@from,w210@to
r3 v1 dV c0 t i0 u Ttype=restriction,restriction=no_u_turn Mw3334@from,w3442@via,w4250@via,w4950@to
r4 v1 dV c0 t i0 u Ttype=restriction,restriction=only_u_turn Mw607@from,w715@via,w1415@to
r5 v1 dV c0 t i0 u Ttype=restriction,restriction=only_left_turn Mw102@from,n2@via,w9999@to
"""

# What they ban, by the ways' ids. The last names a way that was not imported.
BANS = """\
{1,1}
{1,109}
{102,210}
{607,607}
{607,715,715}
{607,715,1523}
{3334,3442,4250,4950}
"""

SHARD = """
CREATE ROLE reader LOGIN;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO reader;
CREATE TABLE houses AS
SELECT n AS id, 'north' AS region, n::float8 AS area, 1000.0::float8 * n AS price
FROM generate_series(1, 199) n;
"""

FUNCTIONS = r"""
SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid) FROM pg_proc
WHERE proname LIKE 'gpu\_%'"""

CALLS_WITH_OPTIONS = {
    "shortest-paths": ["gpu_apsp('anything', {})"],
    "trees": ["gpu_gbdt_train('anything', 'value', {})"],
    "topics": ["gpu_lda('anything', 2, {})"],
    "shapes": [
        "gpu_hough_points('anything', 'anything', {})",
        "gpu_hough(NULL, NULL, {})",
        "gpu_hough_circles(NULL, {})",
    ],
    "grids": ["gpu_poisson('anything', {})"],
}


def trimmed(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def pattern_of_argument(declared):
    """`n integer DEFAULT 3` may be written `n integer => 3` or `n => 3`."""
    name, kind, default = re.fullmatch(
        r"(\w+) (.*?)(?: DEFAULT (.*?)(?:::.*)?)?", declared
    ).groups()
    kind = re.escape(kind)
    return f"{name}( {kind})? => {re.escape(default)}" if default else f"{name} {kind}"


def pattern_of_synopsis(name, arguments, result):
    arguments, result = (text.replace("double precision", "float8") for text in (arguments, result))
    outputs = re.findall(r"OUT (\w+)", arguments) or re.findall(r'(?:\(|, )"?(\w+)', result)
    inputs = arguments.partition(", OUT ")[0]
    if "options jsonb" in inputs:
        inputs = re.split(r", (?:\w+_column|options) ", inputs)[0]
        rest = r", \.\.\."
    else:
        rest = ""
    listed = ", ".join(map(pattern_of_argument, inputs.split(", ")))
    return rf"{name}\({listed}{rest}\) -> {re.escape(', '.join(outputs) or result)}"


class TestPages:
    def test_no_sql_is_in_a_block_that_is_not_run(self):
        for page in PAGES.values():
            assert "```" not in page.prose, f"{page.name} leaves a block open"
            for block in page.blocks():
                if block.language not in ("sql", "sh", "synopsis"):
                    assert not re.search(SQL, block.text), f"label it sql, in {page.name}"

    def test_links_resolve(self):
        broken = [
            f"{page.name}: {file.name}#{anchor}"
            for page in [*PAGES.values(), Page(ROOT / "CHANGELOG.md")]
            for file, anchor in page.links()
            if not file.exists() or (anchor and anchor not in Page(file).anchors())
        ]
        assert broken == []

    def test_the_readme_lists_every_page(self):
        listed = {file for file, _ in README.links(README.prose.partition("## Documentation")[2])}
        assert [page.name for page in DOCS if page.path not in listed] == []

    def test_the_families_pages_have_one_pattern(self):
        for family in CALLS_WITH_OPTIONS:
            assert PAGES[f"docs/{family}.md"].headings("##") == SECTIONS, family
            assert f"docs/tutorials/{family}.md" in PAGES


class TestProduct(ServerTest):
    @pytest.fixture(autouse=True)
    def in_a_folder(self, tmp_path):
        self.folder = tmp_path

    def execute(self, database, script, language="sql"):
        psql = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-P", "footer=off"]
        path = f"{self.cluster.bindir}:{os.environ['PATH']}"
        done = subprocess.run(
            psql if language == "sql" else ["bash", "-eo", "pipefail"],
            input=script,
            cwd=self.folder,
            env=self.cluster.environment
            | {"PGDATABASE": database, "PATH": path, "PSQLRC": os.devnull},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, script + done.stderr
        assert not re.search("ERROR:|WARNING:", done.stderr), script
        return done.stdout

    def require_extensions(self, script):
        for name in re.findall(r"CREATE EXTENSION (post\w+)", script):
            if not self.sql.run(f"SELECT 1 FROM pg_available_extensions WHERE name = '{name}'"):
                pytest.skip(f"{name} is not installed")

    def create_database(self, page, set_up=""):
        self.require_extensions(set_up)
        self.sql.run(f'CREATE DATABASE "{page.name}"')
        if not re.search(r"```sql\nCREATE EXTENSION (IF NOT EXISTS )?irregpu", page.text):
            self.execute(page.name, "CREATE EXTENSION irregpu;" + set_up)

    def run_example(self, database, example):
        self.require_extensions(example.text)
        output = self.execute(database, example.text, example.language)
        if example.shown is not None:
            assert trimmed(output) == trimmed(example.shown), example.text
        return output

    def run_page(self, page, set_up=""):
        self.create_database(page, set_up)
        for example in page.examples():
            self.run_example(page.name, example)

    def run_pictures(self, page):
        shutil.copy(PICTURE, self.folder / "tray.jpg")
        self.run_page(page)
        assert (self.folder / "copy.jpg").read_bytes() == PICTURE.read_bytes()

    def run_routing(self, page):
        (self.folder / "restrictions.opl").write_text(RESTRICTIONS)
        self.run_page(page, TOWN)
        # The pieces join end to end, from stop to stop, and take as long as the matrix says.
        facts = """SELECT ST_AsText(ST_Transform(ST_StartPoint(geom), 4326), 3),
                ST_AsText(ST_Transform(ST_EndPoint(geom), 4326), 3),
                ST_NPoints(geom) = (SELECT count(*) + 1 FROM route),
                abs((SELECT sum(cost) FROM route) - distance) < 1e-9
            FROM layers, matrix WHERE depth = 3 AND source = 1 AND target = 2"""
        assert (
            self.execute(page.name, f"COPY ({facts}) TO STDOUT")
            == "POINT(24.931 60.16)\tPOINT(24.95 60.171)\tt\tt\n"
        )
        bans = """SELECT array_agg(osm_id ORDER BY place)
            FROM bans, unnest(path) WITH ORDINALITY step(gid, place) JOIN ways USING (gid)
            GROUP BY path ORDER BY 1"""
        assert self.execute(page.name, f"COPY ({bans}) TO STDOUT") == BANS
        picture = ElementTree.parse(self.folder / "map.svg").getroot()
        assert {path.get("stroke") for path in picture} == {"silver", "orange", "navy"}

    def run_rasters(self, page):
        self.create_database(page)
        for example in page.examples():
            self.run_example(page.name, example)
            if "CREATE EXTENSION postgis_raster" in example.text:
                self.execute(page.name, DEM)
        # Both recipes restore the island's even slope exactly, and leave its sea.
        truth = "SELECT CASE WHEN is_land THEN height END::float8 FROM cells ORDER BY y, x"
        for table in ("dem_filled", "dem"):
            filled = f"SELECT unnest(ST_DumpValues(ST_Union(rast), 1)) FROM {table}"
            is_restored = f"COPY (SELECT ARRAY({filled}) = ARRAY({truth})) TO STDOUT"
            assert self.execute(page.name, is_restored) == "t\n", table

    def run_shards(self, page):
        """The shard is another database of this cluster, and no other host is ever named."""
        assert re.findall(r"\bhost(?:addr)? ('.*?')", page.text) == [SHOWN_HOST]
        self.create_database(page)
        self.sql.run("CREATE DATABASE shop")
        self.execute("shop", SHARD)
        for example in page.examples():
            text = example.text.replace(SHOWN_HOST, literal(str(self.cluster.directory)))
            database = "shop" if text.startswith("-- on each shard") else page.name
            output = self.run_example(database, example._replace(text=text))
        region, mean = trimmed(output)[-1].split("|")
        assert region.strip() == "north"
        assert float(mean) == pytest.approx(100_000, abs=100)

    @pytest.mark.parametrize("name", [name for name, page in PAGES.items() if page.examples()])
    def test_examples_run_and_give_what_is_shown(self, name):
        with_surroundings = {
            "docs/images.md": self.run_pictures,
            "docs/tutorials/shortest-paths.md": self.run_routing,
            "docs/tutorials/grids.md": self.run_rasters,
            "docs/replication.md": self.run_shards,
        }
        assert with_surroundings.keys() <= PAGES.keys()
        with_surroundings.get(name, self.run_page)(PAGES[name])

    def test_synopses_are_the_catalogues(self):
        written = {
            " ".join(synopsis.split()): page
            for page in DOCS
            for block in page.blocks()
            if block.language == "synopsis"
            for synopsis in re.findall(r"^\S.*\n(?: .*\n)*", block.text, re.MULTILINE)
        }
        first_cells = re.findall(r"\n\|[^|]*", PAGES["docs/pgrouting.md"].prose)
        pgroutings = "".join(first_cells).lower()
        for name, arguments, result in self.sql.run(FUNCTIONS):
            is_pgroutings = f"`{name}`" in pgroutings
            if is_pgroutings or name.endswith("_text"):
                continue
            pattern = pattern_of_synopsis(name, arguments, result)
            matching = [synopsis for synopsis in written if re.fullmatch(pattern, synopsis)]
            assert len(matching) == 1, f"{name}({arguments}) -> {result}"
            page = written.pop(matching[0])
            for column in re.findall(r"\w+_column", arguments):
                assert f"`{column}`" in page.text, f"{page.name} lacks {column}"
        assert list(written) == []

    def test_options_are_those_that_are_taken(self):
        self.sql.run("CREATE TABLE anything (u int, v int, w int, x int, y int, value int)")
        for family, calls in CALLS_WITH_OPTIONS.items():
            taken = set()
            for call in calls:
                with pytest.raises(SqlError) as refusal:
                    self.sql.run("SELECT " + call.format("""options => '{"?": 0}'"""))
                detail = re.search("The options are .*", str(refusal.value))[0]
                taken.update(re.findall(r'"(\w+)"', detail))
            section = re.search("(?s)## Options(.*)## Results", PAGES[f"docs/{family}.md"].prose)[1]
            listed = set(re.findall(r"`(\w+)`", "".join(re.findall(r"\n\|[^|]*", section))))
            assert taken - listed == set(), family
            for alias in listed - taken:
                given = calls[0].format(f"""options => '{{"{alias}": []}}'""")
                self.assert_fails("22023", "invalid value for", self.sql.run, "SELECT " + given)

    def test_settings_are_listed_with_their_defaults(self):
        self.sql.run("LOAD 'irregpu'")
        defined = self.sql.run("SELECT name, boot_val FROM pg_settings WHERE name ~ '^irregpu'")
        table = r"^\| `(irregpu\.\w+)` \| `(\w+)`"
        listed = re.findall(table, PAGES["docs/administration.md"].text, re.MULTILINE)
        assert Counter(listed) == Counter(map(tuple, defined))
