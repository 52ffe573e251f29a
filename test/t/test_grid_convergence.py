"""How the grid methods converge: in order, in iterations, and on a real terrain."""

import itertools
from dataclasses import replace

import pytest

from grid_oracle import CONTRAST, Problem, framed, np
from grid_support import GridTest, array_call, needs_scipy, solve_array
from harness import DATA
from support import details

JACKSBORO = DATA / "grids/jacksboro.asc"


def rod(n):
    """u = sin(3x) and k = exp(x), between fixed ends."""
    x = np.linspace(0, 1, n + 1)[None]
    exact = np.sin(3 * x)
    source = np.exp(x) * (9 * exact - 3 * np.cos(3 * x))
    return Problem(np.where(x % 1 == 0, exact, np.nan), source, np.exp(x), dx=1 / n), exact


def plate(n):
    """u = sin(2x) exp(y) and k = 1 + x + y^2, within a fixed frame of 2 by 1."""
    y, x = np.mgrid[0 : 1 : (n + 1) * 1j, 0 : 2 : (n + 1) * 1j]
    exact, k = np.sin(2 * x) * np.exp(y), 1 + x + y * y
    source = 3 * k * exact - 2 * np.cos(2 * x) * np.exp(y) - 2 * y * exact
    value = exact.copy()
    value[1:-1, 1:-1] = np.nan
    return Problem(value, source, k, dx=2 / n, dy=1 / n), exact


def insulated(n):
    """u = cos(pi x) sin(2y). No flux crosses x = 0 and 1, half a cell past the outer centres."""
    y, x = np.meshgrid(np.linspace(0, 1, n + 1), (np.arange(n) + 0.5) / n, indexing="ij")
    exact = np.cos(np.pi * x) * np.sin(2 * y)
    value = np.where(y % 1 == 0, exact, np.nan)
    return Problem(value, (np.pi**2 + 4) * exact, dx=1 / n, dy=1 / n), exact


def growing(side):
    """The same problems at any resolution."""
    plain = framed((side - 2, side - 2))
    y, x = np.indices((side, side)) / side
    discs = np.hypot(5 * x % 1 - 0.5, 5 * y % 1 - 0.5) < 0.2
    stripes = np.where((x < 0.3) | (abs(y - 0.6) < 0.1), CONTRAST, 1)
    walls = np.zeros((side, side), bool)
    walls[side // 3, : side * 4 // 5] = walls[side * 2 // 3, side // 5 :] = True
    return {
        "frame": plain,
        "fixed discs": replace(plain, value=np.where(discs, 0, plain.value)),
        "voids": Problem(np.where(discs, np.nan, np.round(100 * np.sin(9 * x * y)))),
        "dx = 10 dy": replace(plain, dx=10),
        "jumps": replace(plain, conductivity=stripes),
        "walls": replace(plain, value=np.where(walls, 0, plain.value), conductivity=1 - walls),
    }


@needs_scipy
class TestConvergence(GridTest):
    def test_errors_are_of_second_order(self):
        def check(session, make, method, sizes):
            errors = []
            for problem, exact in map(make, sizes):
                answer = solve_array(session, problem, method=method, tolerance=1e-10)
                errors.append(abs(answer - exact).max())
            for coarse, fine in itertools.pairwise(errors):
                assert np.log2(coarse / fine) == pytest.approx(2, abs=0.05), errors

        for make in (rod, plate, insulated):
            for method in ("multigrid", "hierarchical", "jacobi"):
                sizes = (16, 32, 64, 128) if method == "multigrid" else (16, 32)
                self.on_each_device(check, make, method, sizes, make=make.__name__, method=method)

    def test_layers_conduct_in_series(self):
        """The harmonic mean makes that exact, with each interface midway between two cells."""
        k = np.tile(np.repeat([1, CONTRAST, 3, CONTRAST, 0.5], 13), (20, 1))
        resistance = np.cumsum(1 / k, 1) - 0.5 / k - 0.5
        exact = resistance / resistance[0, -1]
        problem = Problem(exact.copy(), conductivity=k)
        problem.value[:, 1:-1] = np.nan

        def check(session):
            self.assert_solves(problem, solve_array(session, problem), exact, 1e-7)

        self.on_each_device(check)

    def test_what_flows_in_flows_out(self):
        """Layers in series carry a known flow, however tight one of them is."""

        def check(session, contrast, heads, side, dx):
            k = np.ones((side, side))
            k[:, side // 2 - 5 : side // 2 + 5] = 1 / contrast
            problem = Problem(np.full(k.shape, np.nan), conductivity=k, dx=dx)
            problem.value[:, 0], problem.value[:, -1] = heads
            answer = solve_array(session, problem)
            exact = (heads[0] - heads[1]) / (10 * contrast + side - 11)
            # Rounding in ties that are 1e8 times as strong stirs the values a little more.
            last_bits = 16 if dx > 1 else 2
            for near, far in ((0, 1), (-2, -1)):
                flow = (answer[:, near] - answer[:, far]).mean()
                assert abs(flow - exact) <= 1e-6 * exact + last_bits * np.spacing(float(heads[0]))

        for case in itertools.product(
            (1, 1e3, 1e6, 1e10, 1e12), ((120, 115), (5, -5), (30, 1)), (40, 121), (1, 0.01, 1e4)
        ):
            self.on_each_device(check, *case, case=case)

    def test_no_method_stops_short_of_an_island(self):
        """Behind a tight ring, a wrong value leaves next to no residual."""
        k = np.ones((21, 21))
        k[6:15, 6:15] = 1e-11
        k[8:13, 8:13] = 1
        exact = np.indices(k.shape)[1] - 3.0
        problem = Problem(exact.copy(), conductivity=k)
        problem.value[1:-1, 1:-1] = np.nan

        def check(session, method):
            assert solve_array(session, problem, method=method)[10, 10] == pytest.approx(7, 1e-6)

        for method in ("multigrid", "hierarchical", "jacobi"):
            self.on_each_device(check, method, method=method)

    def test_accuracy_follows_the_range_and_not_the_size(self):
        """A saddle solves the equation exactly, and its fixed cells keep their bits."""
        y, x = np.indices((21, 31))
        saddle = (x * x - y * y) / 90

        def check(session, base, options):
            value = base + saddle
            value[2:-2, 2:-2] = np.nan
            answer = solve_array(session, Problem(value), **options)
            assert (answer == value)[~np.isnan(value)].all()
            assert abs(answer - base - saddle).max() < 1e-5 + 4 * np.spacing(abs(base))

        for base in (40, -1e6, 1e9, 1.7e12):
            for options in (
                {},
                {"initial": base + 3},
                {"method": "jacobi"},
                {"method": "hierarchical"},
            ):
                self.on_each_device(check, base, options, base=base, **options)

    def test_multigrid_needs_no_more_iterations_on_larger_grids(self):
        def check(session, problems):
            counts = []
            for problem in problems:
                session.run(f"SELECT {array_call(problem)} IS NULL")
                counts.append(details(session)["iterations"])
            # Plain conjugate gradients would need eight times as many.
            assert counts[-1] <= 1.5 * counts[0] + 2, counts
            assert max(counts) <= 40, counts

        sizes = [growing(side) for side in (63, 200, 500)]
        for name in sizes[0]:
            self.on_each_device(check, [problems[name] for problems in sizes], name=name)

    def test_the_published_iteration_counts(self):
        def check(session, shape, count, options):
            spacing = 1 / (shape[0] + 1)
            problem = framed(shape, dx=spacing, dy=spacing)
            solve_array(session, problem, initial=1, tolerance=1e-4, **options)
            assert details(session)["iterations"] == pytest.approx(count, abs=count / 1000)

        for shape, sweeps, plain, overlapping, apart in (
            ((1024,), 16, 128_760, 8_094, 19_555),
            ((256, 256), 32, 38_980, 1_355, 2_578),
        ):
            tiled = {"method": "hierarchical", "tile": 32, "sub_iterations": sweeps}
            for count, options in (
                (plain, {"method": "jacobi"}),
                (overlapping, tiled | {"overlap": 4}),
                (apart, tiled | {"overlap": 0}),
            ):
                self.on_each_device(check, shape, count, options, count=count)

    def test_the_published_count_on_a_million_cells(self):
        if "gpu" not in self.devices:
            pytest.skip("it takes minutes without a GPU")
        session, problem = self.sessions["gpu"], framed((1024, 1024), dx=1 / 1025, dy=1 / 1025)
        answer = solve_array(session, problem, method="jacobi", initial=1, tolerance=1e-4)
        assert details(session)["iterations"] == pytest.approx(179_306, abs=179)
        assert answer[512, 512] == pytest.approx(0.721, abs=0.001)

    @pytest.mark.skipif(not JACKSBORO.exists(), reason=f"{JACKSBORO} is missing; set IRREGPU_DATA")
    def test_filling_a_real_terrain(self):
        terrain = np.loadtxt(JACKSBORO, skiprows=6)
        y, x = np.indices(terrain.shape)
        squared = (x - 200) ** 2 + (y - 170) ** 2

        def check(session, hidden, fill, expected, within):
            answer = solve_array(session, Problem(np.where(hidden, np.nan, terrain)), fill=fill)
            error = np.sqrt(np.mean((answer - terrain)[hidden] ** 2))
            assert error == pytest.approx(expected, abs=within)

        for hidden, harmonic, biharmonic in (
            (squared <= 5**2, 31.936, 24.5),
            (squared <= 30**2, 92.662, 78.0),
            (np.isin(y % 10, (3, 4, 5)), 16.570, 10.9),
            ((x % 8 > 0) | (y % 8 > 0), 45.315, None),
        ):
            self.on_each_device(check, hidden, "harmonic", harmonic, 0.001, rms=harmonic)
            if biharmonic:
                self.on_each_device(check, hidden, "biharmonic", biharmonic, 0.1, rms=biharmonic)
