"""Every grid method against SciPy's direct solver, on seeded problems."""

import itertools
import os
import re
from dataclasses import replace

import pytest

from grid_oracle import (
    Equations,
    Problem,
    framed,
    np,
    plate_terms,
    random_conductivity,
    random_problem,
    regions,
    winding,
)
from grid_support import (
    GridTest,
    load_cells,
    needs_scipy,
    origin,
    solve_array,
    solve_table,
    table_call,
)
from support import details

# GRID_ROUNDS=20 tries that many seeds for each kind of problem.
ROUNDS = int(os.environ.get("GRID_ROUNDS", "1"))
SHAPES = [(1, 2), (2, 1), (3, 3), (1, 300), (257, 1), (2, 131), (33, 31), (64, 65), (97, 150)]
SPACINGS = [(1, 1), (0.3, 0.7), (10, 1), (0.01, 1), (2500, 30)]
METHODS = ("multigrid", "hierarchical", "jacobi")


def seeded(*choices):
    """Each combination with a seed of its own."""
    for seed, (_, *chosen) in enumerate(itertools.product(range(ROUNDS), *choices)):
        yield seed, *chosen


@needs_scipy
class TestAgainstScipy(GridTest):
    def check(self, problem, within=1e-7, label=None, **options):
        """Also recomputes the residual, which the job must have reported truly."""
        options = {"tolerance": 1e-11} | options
        equations = Equations(problem)
        expected = equations.solve()
        if problem.absent is not None:
            load_cells(self.sql, [problem])

        def solve(session):
            if problem.absent is None:
                answer = solve_array(session, problem, **options)
            else:
                (answer,) = solve_table(session, [problem], **options)
            self.assert_solves(problem, answer, expected, within)
            residual = equations.relative_residual(answer, options.get("initial", 0))
            assert residual <= 1.05 * options["tolerance"]
            assert details(session)["residual"] == pytest.approx(
                residual, abs=0.05 * options["tolerance"]
            )

        self.on_each_device(solve, label=label, shape=problem.value.shape, **options)

    def check_sweeps(self, problem, **options):
        """First alone, and then with a tolerance at which multigrid finishes their work."""
        self.check(problem, 2e-4, tolerance=2e-8, **options)
        assert all(details(each)["finishing_iterations"] == 0 for each in self.sessions.values())
        self.check(problem, **options)

    def test_the_oracle_on_answers_worked_out_by_hand(self):
        pair = Problem(np.array([[50, 4, 8, 50], [100, np.nan, np.nan, 100]]))
        np.testing.assert_allclose(Equations(pair).solve()[1, 1:3], [52.5, 53.5], 1e-14)
        # Faces of 1.5 and 3, over dx^2 = 4: 1.5 (u - 0) + 3 (u - 9) = 4 * 2.25.
        rod = Problem(
            np.array([[0, np.nan, 9]]), np.full((1, 3), 2.25), np.array([[1, 3, 3]]), dx=2
        )
        assert Equations(rod).solve()[0, 1] == pytest.approx(8, abs=5e-14)
        cubic = Problem(np.array([[0, 1, np.nan, np.nan, 64, 125]]))
        np.testing.assert_allclose(Equations(cubic, plate_terms).solve()[0, 2:4], [8, 27], 1e-14)

    def test_masks_of_every_shape(self):
        for seed, shape, fixed in seeded(SHAPES, (0.002, 0.1, 0.9)):
            problem = random_problem(seed, shape, fixed, source=seed % 2)
            self.check(problem, label=seed, tolerance=1e-10)

    def test_unequal_spacings(self):
        for seed, (dx, dy), kind in seeded(SPACINGS[1:], (None, "mild")):
            self.check(random_problem(seed, (70, 90), 0.02, 0, kind, dx=dx, dy=dy), label=seed)

    def test_walls(self):
        for seed, walls, kind in seeded((0.05, 0.25, 0.4), (None, "mild", "closed cells")):
            dx, dy = SPACINGS[seed % 3]
            self.check(random_problem(seed, (60, 75), 0.01, walls, kind, dx=dx, dy=dy), label=seed)

    def test_a_winding_corridor(self):
        for pitch in (2, 5, 16):
            self.check(winding(100, pitch), label=pitch)

    def test_closed_cells_in_an_array(self):
        for seed, shape in seeded(SHAPES[3:]):
            self.check(random_problem(seed, shape, conductivity="closed cells"), label=seed)

    def test_conductivity_that_jumps_by_a_million(self):
        kinds = ("log-uniform", "two-valued", "blocks")
        for seed, kind, shape, walls in seeded(kinds, [(1, 500), (120, 101)], (0, 0.1)):
            problem = random_problem(seed, shape, 0.02, walls, kind, dx=1 + seed % 3)
            self.check(problem, 1e-5, label=(seed, kind), tolerance=1e-12)

    def test_jumps_with_the_default_tolerance_and_only_a_source(self):
        for seed, kind in seeded(("log-uniform", "two-valued", "blocks")):
            problem = random_problem(seed, (90, 110), 0.02, 0, kind)
            problem.value *= 0
            self.check(problem, 1e-6, label=(seed, kind), tolerance=1e-8)

    def test_a_tolerance_that_no_float8_answer_can_meet(self):
        """Islands that conduct well float on u, whose rounding alone leaves a larger residual."""
        conductivity = random_conductivity(np.random.default_rng(1), (130, 130), "blocks")
        problem = framed((128, 128), conductivity=conductivity)
        equations = Equations(problem)
        expected = equations.solve()
        assert equations.relative_residual(expected) > 1e-10

        def check(session):
            answer = solve_array(session, problem, tolerance=1e-10)
            self.assert_solves(problem, answer, expected, 1e-8)
            ratio = details(session)["residual"] / equations.relative_residual(answer)
            assert ratio == pytest.approx(1, abs=0.05)

        self.on_each_device(check)

    def test_jacobi_and_tiles(self):
        shapes = [(1, 2), (1, 200), (150, 1), (3, 70), (45, 67)]
        for seed, method, shape, kind in seeded(METHODS[1:], shapes, (None, "closed cells")):
            dx, dy = SPACINGS[seed % 3]
            walls = 0.1 * (min(shape) > 9)
            problem = random_problem(seed, shape, 0.1, walls, kind, dx=dx, dy=dy)
            self.check_sweeps(problem, label=seed, method=method, initial=seed % 4)

    def test_any_tiling(self):
        tilings = [(2, 0, 1), (3, 2, 5), (8, 2, 3), (17, 6, 40), (32, 0, 32), (64, 8, 7)]
        for seed, (tile, overlap, sweeps), shape in seeded(tilings, [(1, 333), (70, 37)]):
            problem = random_problem(seed, shape, 0.15, conductivity=(None, "mild")[seed % 3 > 0])
            tiling = {"tile": tile, "overlap": overlap, "sub_iterations": sweeps}
            self.check_sweeps(problem, label=seed, method="hierarchical", **tiling)

    def test_a_table_and_an_array_agree(self):
        problem = random_problem(1, (23, 41), 0.1, conductivity="mild", dx=0.5, dy=2)
        load_cells(self.sql, [problem])

        def compare(session, method):
            (answer,) = solve_table(session, [problem], method=method)
            np.testing.assert_array_equal(answer, solve_array(session, problem, method=method))

        for method in METHODS:
            self.on_each_device(compare, method, method=method)

    def test_many_grids_of_mixed_shapes_and_scales(self):
        """Each is solved to its own tolerance, however small beside its neighbours."""
        chance = np.random.default_rng(5)
        problems = []
        for seed in range(40):
            shape = (1, 90) if seed % 8 == 0 else tuple(chance.integers(2, 40, 2))
            dx, scale = 10 ** chance.uniform(-3, 3), 10 ** chance.uniform(-12, 12)
            problem = random_problem(seed, shape, 0.15, 0, "mild", dx=dx, dy=dx * (1 + seed % 2))
            problems.append(
                replace(problem, value=problem.value * scale, source=problem.source * scale)
            )
        expected = [Equations(problem).solve() for problem in problems]
        problems += [Problem(np.array([[7.0]])), Problem(np.array([[0, np.nan, np.nan]]))]
        expected += [np.array([[7.0]]), np.zeros((1, 3))]
        load_cells(self.sql, problems)

        def compare(session, method):
            answers = solve_table(session, problems, method=method, tolerance=1e-11)
            for each in zip(problems, answers, expected, strict=True):
                self.assert_solves(*each, 1e-7)

        for method in METHODS:
            self.on_each_device(compare, method, method=method)

    def test_fixed_cells_keep_their_bits(self):
        odd = [-0.0, 5e-324, 2.2250738585072014e-308, 0.1, 1 / 3, 1e15 + 0.125, -np.pi, 1 + 2**-52]
        problem = Problem(np.array([odd, [np.nan] * 8, odd[::-1]]))
        load_cells(self.sql, [problem])

        def compare(session, options):
            for answer in (
                solve_array(session, problem, **options),
                *solve_table(session, [problem], **options),
            ):
                assert answer[::2].tobytes() == problem.value[::2].tobytes()

        for options in ({"fill": "biharmonic"}, *({"method": method} for method in METHODS)):
            self.on_each_device(compare, options, **options)

    def test_jittered_lattices_with_islands_of_lines(self):
        """One axis could be read as a few islands, if the other's jitter were taken for lines."""
        chance = np.random.default_rng(0)
        lines, cells = [], 0
        for grid in range(400):
            steps = [
                [0, 1, *10 ** chance.uniform(0, most, chance.integers(4))] for most in (1, 3.5)
            ]
            across, down = (np.cumsum(np.array(axis, int)) for axis in steps[:: (-1) ** grid])
            cells += (across[-1] + 1) * (down[-1] + 1)
            places = np.array(np.meshgrid(across, down), float).reshape(2, -1)
            jitter = chance.integers(-1, 2, places.shape) * 10 ** chance.uniform(-7, -5, (2, 1))
            lines += [f"{grid},{x},{y},1\n" for x, y in ((places + jitter) * 0.7).T]
        self.sql.run("CREATE TABLE islands (g int, x float8, y float8, value int)")
        self.sql.copy_csv("islands", lines)
        call = """gpu_poisson('islands', grid_column => 'g', options => '{"absent": "wall"}')"""
        assert self.sql.value(f"SELECT count(*) FROM {call}") == str(len(lines))
        assert details(self.sql)["cells"] == cells

    def test_the_cell_that_an_error_names_is_in_the_region_without_a_fixed_cell(self):
        problem = random_problem(3, (80, 90), 0.01, 0.35)
        labels = regions(problem)
        by_size = np.argsort(np.bincount(labels.ravel()))
        adrift = labels == by_size[-2]
        problem.value[adrift] = np.nan
        load_cells(self.sql, [problem])

        def refuse(session, method):
            statement = f"SELECT * FROM {table_call([problem], method=method)}"
            self.assert_fails("22023", "fixed", session.run, statement)
            x0, y0 = origin(problem)
            x, y = map(float, re.search(r"\((\S+), (\S+)\)", session.messages).groups())
            assert adrift[round(y - y0), round(x - x0)], session.messages

        for method in METHODS:
            self.on_each_device(refuse, method, method=method)
