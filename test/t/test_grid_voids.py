"""Which voids are filled, what a fill keeps to, and flows, against SciPy and GDAL."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from grid_oracle import Equations, Problem, np, open_faces, plate_terms, random_problem
from grid_support import (
    GridTest,
    array_literal,
    load_cells,
    needs_scipy,
    options_of,
    read_array,
    solve_array,
    solve_table,
)
from harness import DATA
from support import LONG, details

if np:
    from scipy import ndimage, sparse

TERRAINS = DATA / "grids"
GDAL_FILL = shutil.which("gdal_fillnodata") or shutil.which("gdal_fillnodata.py")
needs_terrains = pytest.mark.skipif(
    not (TERRAINS.exists() and GDAL_FILL), reason="it needs GDAL's programs, and IRREGPU_DATA"
)
# Some are narrower than the 32 cells that are labelled together, and some are single lines.
SHAPES = [(1, 70), (70, 1), (2, 45), (45, 2), (37, 3), (20, 31), (20, 32), (33, 33), (90, 131)]


def fill_voids(session, value, max_distance=None, **options):
    distance = "NULL" if max_distance is None else f"'{max_distance}'"
    call = f"gpu_fill_voids({array_literal(value)}, {distance}, {options_of(options)})"
    return read_array(session, call)


def flows(session, value, conductivity, **options):
    arrays = f"{array_literal(value)}, {array_literal(conductivity)}"
    call = f"gpu_poisson_flux({arrays}, {options_of(options)})"
    return [read_array(session, f"{axis} FROM {call}") for axis in "xy"]


def spline_terms(problem):
    """A thin plate's, with a tension of 0.75 for each square of the shorter spacing."""
    (bends, stiffness), (slopes, weights) = plate_terms(problem), open_faces(problem)
    tension = 0.75 / min(problem.dx, problem.dy) ** 2
    return sparse.vstack([bends, slopes], "csr"), np.concatenate([stiffness, tension * weights])


def random_voids(chance, shape, share, blur):
    noise = ndimage.gaussian_filter(chance.normal(size=shape), blur)
    return noise < np.quantile(noise, share)


def left_null(void, max_distance):
    line_or_plane = np.squeeze(~void)
    corners = np.ones((3,) * line_or_plane.ndim)
    outside = ~ndimage.binary_fill_holes(line_or_plane, corners).reshape(void.shape)
    return outside & (ndimage.distance_transform_edt(void) > (max_distance or 0))


def rims(value):
    """Each void's cells, with the values beside them."""
    labels, count = ndimage.label(np.isnan(value))
    for label in range(1, count + 1):
        void = labels == label
        yield void, value[ndimage.binary_dilation(void) & ~void]


@needs_scipy
class TestVoids(GridTest):
    def test_what_is_filled_and_what_stays_null(self):
        def check(session, value, distance):
            problem = Problem(value, absent=left_null(np.isnan(value), distance), dx=2, dy=3)
            answer = fill_voids(session, value, distance, fill="harmonic", dx=2, dy=3)
            np.testing.assert_array_equal(np.isnan(answer), problem.absent)
            if problem.free.any():
                self.assert_solves(problem, answer, Equations(problem).solve(), 1e-6)

        chance = np.random.default_rng(1)
        for shape in SHAPES:
            for share, blur in ((0.3, 0), (0.45, 1), (0.7, 4), (0.98, 0)):
                void = random_voids(chance, shape, share, blur)
                value = np.where(void, np.nan, chance.normal(50, 20, shape))
                for distance in (None, chance.choice([1, 2**0.5, 2, 13**0.5, 5, 9.7, 1e9])):
                    self.on_each_device(check, value, distance, shape=shape, distance=distance)

    def test_the_default_is_a_spline_in_tension_that_keeps_to_its_rim(self):
        def check(session, problem):
            expected = Equations(problem, spline_terms).solve()
            options = {"dx": problem.dx, "dy": problem.dy}
            free = fill_voids(session, problem.value, 3, clamp="none", **options)
            self.assert_solves(problem, free, expected, 1e-6)
            for void, rim in rims(np.where(problem.absent, np.inf, problem.value)):
                expected[void] = expected[void].clip(rim.min(), rim[rim < np.inf].max())
            self.assert_solves(
                problem, fill_voids(session, problem.value, 3, **options), expected, 1e-6
            )

        chance = np.random.default_rng(7)
        for number, shape in enumerate(SHAPES):
            void = random_voids(chance, shape, 0.5, 2)
            value = np.where(void, np.nan, chance.normal(50, 20, shape))
            dx = 1 if min(shape) == 1 else (1, 0.6, 4)[number % 3]
            problem = Problem(value, absent=left_null(void, 3), dx=dx)
            self.on_each_device(check, problem, shape=shape)

    def test_a_biharmonic_plate_runs_on_under_what_stays_null(self):
        def check(session, problem, distance, expected):
            options = {"fill": "biharmonic", "dx": problem.dx, "dy": 1}
            answer = fill_voids(session, problem.value, distance, **options)
            assert details(session)["iterations"] <= 45
            kept = replace(problem, absent=left_null(problem.free, distance))
            np.testing.assert_array_equal(np.isnan(answer), kept.absent)
            self.assert_solves(kept, answer, expected, 1e-6)

        chance = np.random.default_rng(9)
        for blur, share, dx in ((0, 0.97, 1), (0, 0.97, 0.2), (2, 0.6, 90), (2, 0.6, 1000)):
            void = random_voids(chance, (60, 70), share, blur)
            problem = Problem(np.where(void, np.nan, chance.normal(50, 20, void.shape)), dx=dx)
            whole = Equations(problem, plate_terms).solve()
            expected = whole.clip(np.nanmin(problem.value), np.nanmax(problem.value))
            for distance in (1, 2.5):
                self.on_each_device(check, problem, distance, expected, dx=dx, distance=distance)

    def test_a_labyrinth_of_voids(self):
        """At this share they just join up across the grid, which takes several threads to label."""
        void = np.random.default_rng(8).random((400, 701)) < 0.41

        def check(session):
            answer = fill_voids(session, np.where(void, np.nan, 1), fill="harmonic")
            np.testing.assert_array_equal(answer, np.where(left_null(void, 0), np.nan, 1))

        self.on_each_device(check)

    def test_distances_are_euclidean(self):
        value = np.full((61, 75), np.nan)
        value[25, 40] = value[60, 0] = 1

        def check(session, distance):
            expected = np.where(left_null(np.isnan(value), distance), np.nan, 1)
            np.testing.assert_array_equal(fill_voids(session, value, distance), expected)

        for distance in (5, 13**0.5, 24.999, 25, 47.5, float("inf")):
            self.on_each_device(check, distance, distance=distance)

    def test_a_fill_keeps_to_its_own_rim(self):
        """Terraces give many voids a flat rim, and a loose tolerance leaves much to clamp."""
        chance = np.random.default_rng(2)
        problems = []
        for shape in SHAPES:
            terraces = np.round(ndimage.gaussian_filter(chance.normal(size=shape), 6) * 20) * 10.1
            void = random_voids(chance, shape, 0.35, 1.5)
            problems.append(Problem(np.where(void, np.nan, terraces)))
        load_cells(self.sql, problems)

        def check(session, options):
            arrays = [solve_array(session, problem, **options) for problem in problems]
            voids = [fill_voids(session, each.value, 1000, tolerance=1e-2) for each in problems]
            tables = solve_table(session, problems, **options)
            for problem, *answers in zip(problems, arrays, voids, tables, strict=True):
                for void, rim in rims(problem.value):
                    filled = np.array(answers)[:, void]
                    assert rim.min() <= filled.min() <= filled.max() <= rim.max()

        for options in ({}, {"tolerance": 1e-2}, {"method": "jacobi", "tolerance": 1e-2}):
            self.on_each_device(check, options, **options)

    def test_a_source_is_not_clamped_beside_a_grid_that_is(self):
        lake = np.pad(np.full((20, 20), np.nan), 1, constant_values=0.1)
        lake[0, 0] = 0
        problems = [Problem(lake, np.full(lake.shape, source)) for source in (0.0, 1.0)]
        load_cells(self.sql, problems)

        def check(session):
            flat, heaped = solve_table(session, problems)
            assert (flat[1:] == 0.1).all()
            self.assert_solves(problems[1], heaped, Equations(problems[1]).solve(), 1e-6)

        self.on_each_device(check)

    def test_planes_of_whole_numbers_come_out_whole(self):
        def check(session, plane, value):
            for answer in (
                solve_array(session, Problem(value)),
                fill_voids(session, value),
                fill_voids(session, value, fill="harmonic"),
                fill_voids(session, value, fill="biharmonic"),
            ):
                np.testing.assert_array_equal(answer, plane)

        chance = np.random.default_rng(3)
        y, x = np.indices((70, 90))
        for base, across, down in ((100, 0, 0), (-60, 1, 1), (900, -7, 3), (2e9, 300, -1)):
            plane = base + across * x + down * y * 1.0
            void = np.pad(random_voids(chance, (68, 88), 0.7, 5), 1)
            self.on_each_device(check, plane, np.where(void, np.nan, plane), base=base)

    def test_even_slopes_over_millions_come_out_whole(self):
        def check(session, plane, value):
            for fill in ("harmonic", "spline", "biharmonic"):
                np.testing.assert_array_equal(fill_voids(session, value, fill=fill), plane)

        y, x = np.indices((40, 50))
        void = np.pad(np.ones((36, 46), bool), 2)
        for across, down in ((1000, 0), (200_001, -70_003)):
            plane = -2e9 + across * x + down * y
            self.on_each_device(check, plane, np.where(void, np.nan, plane), across=across)

    def test_an_even_slope_across_a_whole_int32_band_comes_out_whole(self):
        y, x = np.indices((40, 50))
        plane = -2e9 + 50_000_017 * x + 40_000_003 * y
        value = np.where(np.pad(np.ones((36, 46), bool), 2), np.nan, plane)

        def check(session):
            for fill in ("harmonic", "spline", "biharmonic"):
                answer = fill_voids(session, value, fill=fill)
                np.testing.assert_array_equal(answer, plane)

        self.on_each_device(check)

    def test_a_spline_on_one_row_has_only_the_spacing_along_it(self):
        def check(session):
            row = np.array([[9, 73, np.nan]])
            options = {"fill": "spline", "clamp": "none", "dx": 3}
            ends = [fill_voids(session, row, 1, dy=dy, **options)[0, 2] for dy in (1, 3, 9)]
            assert ends == pytest.approx([73 + 64 / 1.75] * 3)

        self.on_each_device(check)

    def test_rounding_spoils_no_flow(self):
        def check(session, cells, end):
            line = solve_array(session, Problem(np.array([[0, *[np.nan] * (cells - 2), end]])))
            np.testing.assert_allclose(np.diff(line), end / (cells - 1), rtol=1e-7)

        for cells, end in ((4, 1e6), (10_000, 1e7), (10_000, 5e3), (1000, 999_001)):
            self.on_each_device(check, cells, end, end=end)

    def test_a_large_range_keeps_its_fractions(self):
        value = np.array([[0, np.nan, np.nan, 1e7]])

        def check(session):
            for fill in ("harmonic", "spline", "biharmonic"):
                answer = fill_voids(session, value, fill=fill)
                assert answer[0, 1] == pytest.approx(1e7 / 3, abs=0.1)

        self.on_each_device(check)

    def test_other_values_are_not_rounded(self):
        """In the good conductors, heads differ from whole numbers by only about 1e-8."""
        value = np.array([[120, *[np.nan] * 28, 115]])
        barrier = np.where(np.arange(30) == 15, 1e-9, 1)[None]
        near_whole = np.array([[0, 1000, 1 + 2e-6, np.nan, 1]])

        def check(session):
            heads = solve_array(session, Problem(value, conductivity=barrier), tolerance=1e-12)
            assert 120 - heads[0, 1] == pytest.approx(5e-9, rel=0.01)
            answer = solve_array(session, Problem(near_whole))
            assert answer[0, 3] == pytest.approx(1 + 1e-6, abs=2e-7)

        self.on_each_device(check)

    def test_cells_that_do_not_conduct_stay_null(self):
        problem = random_problem(4, (40, 50), 0.1, conductivity="closed cells")
        closed = problem.conductivity == 0
        problem.value[closed] = np.nan
        walled = replace(problem, absent=closed)
        expected = Equations(walled).solve()

        def check(session):
            answer = solve_array(session, problem)
            np.testing.assert_array_equal(np.isnan(answer), closed)
            self.assert_solves(walled, answer, expected, 1e-6)

        self.on_each_device(check)


@needs_scipy
class TestFlows(GridTest):
    def test_each_face_has_the_flow_of_the_equations(self):
        def check(session, problem, value):
            x, y = flows(session, value, problem.conductivity, dx=problem.dx, dy=problem.dy)
            height, width = value.shape
            assert (x.shape, y.shape) == ((height, width - 1), (height - 1, width))
            differences, weights = open_faces(problem)
            expected = weights * (differences @ value.ravel()) * problem.dx * problem.dy
            found = np.concatenate([x.ravel(), y.ravel()])
            np.testing.assert_allclose(found[found != 0], expected, 1e-13)

        for seed, kind in enumerate((None, "closed cells", "log-uniform")):
            problem = random_problem(seed, (150, 231), 0.9, conductivity=kind, dx=0.3, dy=2)
            self.on_each_device(check, problem, problem.value, kind=kind)

    def test_the_flows_out_of_a_solved_cell_are_its_source(self):
        problem = random_problem(5, (40, 55), conductivity="closed cells", dx=5, dy=2)

        def check(session):
            heads = solve_array(session, problem, tolerance=1e-12)
            x, y = flows(session, heads, problem.conductivity, dx=5, dy=2)
            out = np.diff(x, axis=1, prepend=0, append=0) + np.diff(y, axis=0, prepend=0, append=0)
            np.testing.assert_allclose(
                out[problem.free], 10 * problem.source[problem.free], 0, 1e-8
            )

        self.on_each_device(check)


def read_terrain(name, folder):
    """As GDAL reads it, with NaN for its nodata."""
    translate = ["gdal_translate", "-q", "-of", "XYZ", TERRAINS / name, folder / "cells.xyz"]
    subprocess.run(translate, check=True)
    x, _, heights = np.loadtxt(folder / "cells.xyz").T
    return np.where(heights == -32768, np.nan, heights).reshape(-1, len(np.unique(x)))


def fill_by_gdal(value, folder):
    """With its defaults, in a file of raw floats."""
    np.nan_to_num(value, nan=-9999).astype("<f4").tofile(folder / "voids.bil")
    (folder / "voids.hdr").write_text(
        "NROWS {}\nNCOLS {}\n".format(*value.shape)
        + "NBITS 32\nPIXELTYPE FLOAT\nBYTEORDER I\nNODATA -9999\n"
    )
    # It is a Python program, with a NumPy of its own.
    environment = os.environ | {"PYTHONPATH": ""}
    command = [GDAL_FILL, "-q", "-of", "EHdr", "voids.bil", "filled.bil"]
    subprocess.run(command, cwd=folder, check=True, env=environment)
    return np.fromfile(folder / "filled.bil", "<f4").reshape(value.shape)


def cut_voids(terrain, radii, count):
    """Stacks windows around random discs and boxes. Marks each void's cells with its radius."""
    chance = np.random.default_rng(6)
    windows, voids = [], []
    for radius in radii:
        y, x = np.indices((2 * radius + 7,) * 2) - radius - 3
        for number in range(count):
            window = np.array(np.nan)
            while np.isnan(window).any():
                top, left = chance.integers(0, np.array(terrain.shape) - len(y))
                window = terrain[top : top + len(y), left : left + len(y)]
            box = (abs(x) <= radius) & (abs(y) <= radius * chance.uniform(0.5, 1))
            padding = ((0, 0), (0, 2 * (max(radii) - radius)))
            windows.append(np.pad(window, padding, "edge"))
            voids.append(
                np.pad(radius * (np.hypot(x, y) <= radius if number % 2 else box), padding)
            )
    return np.concatenate(windows), np.concatenate(voids)


@needs_scipy
@needs_terrains
class TestRealTerrains(GridTest):
    def test_what_lies_beyond_a_border_stays_null(self, tmp_path):
        terrain = read_terrain("luxembourg.tif", tmp_path)
        assert np.isnan(terrain).sum() == 3942
        holed = terrain.copy()
        holed[50:60, 30:45] = np.nan

        def check(session, fill):
            answer = fill_voids(session, holed, fill=fill)
            np.testing.assert_array_equal(np.isnan(answer), np.isnan(terrain))
            everywhere = fill_voids(session, holed, 1000, fill=fill)
            assert np.nanmin(terrain) <= everywhere.min() <= everywhere.max() <= np.nanmax(terrain)

        for fill in ("spline", "harmonic", "biharmonic"):
            self.on_each_device(check, fill, fill=fill)

    @pytest.mark.parametrize(
        ("name", "radii"),
        [("luxembourg.tif", (1, 2, 4, 8, 12)), ("jacksboro.asc", (1, 2, 4, 8, 16, 30))],
    )
    def test_the_default_fill_is_no_worse_than_gdals(self, tmp_path, name, radii):
        """With IRREGPU_LONG=1 and -rP, it prints the table in the manual."""
        truth, voids = cut_voids(read_terrain(name, tmp_path), radii, 30)
        value = np.where(voids, np.nan, truth)

        def errors(title, answer):
            found = [np.sqrt(np.mean((answer - truth)[voids == radius] ** 2)) for radius in radii]
            print(name, title, np.round(found, 1))
            return np.array(found)

        theirs = errors("GDAL", fill_by_gdal(value, tmp_path))
        for device, session in self.sessions.items():
            assert (errors(device, fill_voids(session, value)) <= theirs).all()
        for fill in ("harmonic", "biharmonic") if LONG else ():
            errors(fill, fill_voids(self.sql, value, fill=fill))
