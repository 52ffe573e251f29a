"""Grids in a real server: repeatable bits, cancelling, pictures and PostGIS rasters."""

import time

import pytest

from grid_oracle import Equations, Problem, np, random_problem
from grid_support import (
    GridTest,
    array_literal,
    load_cells,
    needs_scipy,
    options_of,
    read_array,
    table_call,
)
from test_pictures import rows_of, size_of
from watching import WatchedTest

METHODS = ("multigrid", "hierarchical", "jacobi")


def digest(call):
    return f"SELECT md5(string_agg(cell::text, '' ORDER BY grid, y, x)) FROM {call} cell"


def pinned(side, **options):
    """A source everywhere and one fixed cell, which is as slow as a grid of that size gets."""
    shape = f"'{{{side}, {side}}}'"
    value = f"""array_fill(NULL::float8, '{{{side - 1}, {side}}}')
        || (0::float8 || array_fill(NULL::float8, '{{{side - 1}}}'))"""
    return f"gpu_poisson_array({value}, array_fill(1::float8, {shape}), {options_of(options)})"


@needs_scipy
class TestGridServer(GridTest, WatchedTest):
    def test_compressed_arrays_are_read_whole(self):
        """Byte patterns of every short period, broken now and then, make every kind of match."""
        self.sql.run("CREATE TABLE packed (cells float8[])")
        random = np.random.default_rng(5)
        for period in (*range(1, 12), 24, 1000):
            count = 8 * int(random.integers(20000, 21000))
            pattern = np.resize(random.integers(1, 64, period, dtype=np.uint8), count)
            pattern[random.random(count) < 0.02] = 7
            given = array_literal(pattern.view(np.float64))
            self.sql.run(f"TRUNCATE packed; INSERT INTO packed VALUES ({given})")
            same = "pg_column_compression(cells), gpu_poisson_array(cells) = cells"
            assert list(self.sql.run(f"SELECT {same} FROM packed")[0]) == ["pglz", "t"]

    def test_row_order_and_threads_change_no_bit(self):
        easy = [random_problem(1, (130, 260), 0.3, 0.05, "mild"), random_problem(2, (1, 50), 0.3)]
        hard = [random_problem(3, (150, 220), 0.01, 0.1, "two-valued")]
        smooth = [random_problem(4, (140, 250), 0.5, source=False)]
        self.change_setting("threads", "0")

        def check(session, statement, digests):
            device = session.value("SHOW irregpu.device")
            found = session.value(statement)
            assert found == digests.setdefault((device, statement), found)

        for problems, choices in (
            (easy, [{"method": method} for method in METHODS]),
            (hard, [{}]),
            (smooth, [{"fill": "biharmonic"}]),
        ):
            digests = {}
            for threads in (1, 5):
                self.configure("threads", str(threads))
                load_cells(self.sql, problems, seed=threads)
                for options in choices:
                    statement = digest(table_call(problems, **options))
                    self.on_each_device(check, statement, digests, threads=threads, **options)

    def test_cancelling_frees_everything(self):
        def cancel(session, method):
            # Multigrid would finish one grid too soon, so it is given one after another.
            call = pinned(1000, method=method, tolerance=1e-6)
            self.check_cancel(session, f"SELECT count({call}) FROM generate_series(1, 100000)")

        for method in METHODS:
            self.on_each_device(cancel, method, method=method)

    def test_a_timeout_at_any_point(self):
        def check(session, statement):
            began = time.monotonic()
            answer = session.value(statement)
            step = max(round(100 * (time.monotonic() - began)), 1)
            self.check_timeouts(session, statement, answer, range(1, 10 * step, step))
            assert session.value(statement) == answer

        easy = random_problem(5, (150, 200), 0.2, source=False)
        hard = random_problem(6, (150, 200), 0.01, conductivity="two-valued")
        for problem, options in (
            *((easy, {"method": method}) for method in METHODS),
            (easy, {"fill": "biharmonic"}),
            (hard, {}),
        ):
            self.sql.run("DROP TABLE IF EXISTS stored")
            self.sql.run(f"""CREATE TABLE stored AS SELECT {array_literal(problem.value)} AS v,
                {array_literal(problem.source)} AS f, {array_literal(problem.conductivity)} AS k""")
            call = f"gpu_poisson_array(v, f, k, {options_of(options)})"
            self.on_each_device(check, f"SELECT md5(array_send({call})) FROM stored", **options)
        load_cells(self.sql, [easy])
        self.on_each_device(check, f"SELECT max(value) FROM {table_call([easy])} WHERE solved")

    def test_a_heat_map_shows_each_value_in_its_place(self):
        field = np.random.default_rng(7).integers(-20, 20, (37, 53)).astype(float)
        field[5:9, 40:] = np.nan
        drawn = self.sql.value(f"SELECT gpu_poisson_draw({array_literal(field)})")
        png = bytes.fromhex(drawn[2:])
        assert size_of(png) == (53, 37)
        pixels = np.array([list(row) for row in rows_of(png)]).reshape(37, 53, 3)
        colours = [np.unique(pixels[field == value], axis=0) for value in range(-20, 20)]
        assert [len(found) for found in colours] == [1] * 40
        lightness = np.concatenate(colours) @ [0.299, 0.587, 0.114]
        assert (np.diff(lightness) > 0).all(), lightness
        (void,) = np.unique(pixels[np.isnan(field)], axis=0)
        assert abs(np.concatenate(colours) - void).sum(1).min() > 30

    def test_a_postgis_raster_makes_the_round_trip(self):
        if not self.sql.run("SELECT 1 FROM pg_available_extensions WHERE name = 'postgis_raster'"):
            pytest.skip("PostGIS is not installed")
        y, x = np.indices((40, 64))
        terrain = (500 + 90 * np.sin(x / 7) * np.cos(y / 5) + x).astype("f4").astype(float)
        void = (np.hypot(x - 20, y - 12) < 8) | ((x > 55) & (y > 30))
        problem = Problem(np.where(void, np.nan, terrain), dx=30, dy=20)
        expected = Equations(problem).solve()
        self.sql.run("CREATE EXTENSION postgis_raster CASCADE")
        self.sql.run(f"""CREATE TABLE dem AS SELECT ST_SetValues(
            ST_AddBand(ST_MakeEmptyRaster(64, 40, 385000, 6672000, 30, -20, 0, 0, 3067),
                       '32BF'::text, -9999, -9999),
            1, 1, 1, {array_literal(np.where(void, -9999, terrain))}) AS rast""")
        assert int(self.sql.value("SELECT ST_Count(rast) FROM dem")) == (~void).sum()

        def check(session):
            session.run("""CREATE TEMPORARY TABLE filled AS
                SELECT ST_SetValues(rast, 1, 1, 1, gpu_poisson_array(ST_DumpValues(rast, 1),
                    options => jsonb_build_object('dx', ST_PixelWidth(rast),
                                                  'dy', ST_PixelHeight(rast)))) AS rast FROM dem""")
            answer = read_array(session, "ST_DumpValues(rast, 1) FROM filled")
            self.assert_solves(problem, answer, expected, 2e-7)
            # Through the map's own coordinates: the centre of the pixel in column 22 and row 9.
            height = "SELECT ST_Value(rast, ST_Point(385675, 6671810, 3067)) FROM filled"
            assert float(session.value(height)) == pytest.approx(expected[9, 22], abs=5e-4)

        self.on_each_device(check)
