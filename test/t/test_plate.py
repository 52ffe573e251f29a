"""The biharmonic fill against SciPy's direct solution of the same energy, and against planes."""

import itertools
from dataclasses import replace
from decimal import Decimal, localcontext

from grid_oracle import (
    Equations,
    Problem,
    np,
    open_faces,
    plate_terms,
    random_problem,
    regions,
    winding,
)
from grid_support import (
    GridTest,
    array_call,
    load_cells,
    needs_scipy,
    options_of,
    solve_array,
    solve_table,
)
from support import details


def hills(shape):
    y, x = np.indices(shape)
    return 40 * np.sin(x / 7) * np.cos(y / 11) + np.random.default_rng(1).normal(0, 1, shape)


def plane(shape):
    y, x = np.indices(shape)
    return 3 + 0.3 * x - 0.7 * y


def known(field, where, **rest):
    return Problem(np.where(where, field, np.nan), **rest)


def scattered(shape, share):
    return np.random.default_rng(2).random(shape) < share


def least_slope(problem):
    """Of all the shapes with the least bending energy, by dense algebra."""
    free, u = problem.free.ravel(), np.nan_to_num(problem.value).ravel()
    bending = Equations(problem, plate_terms).matrix().toarray()
    # The trapezoid rule: a face along an edge counts half.
    faces, weights = open_faces(problem)
    there = np.pad(problem.present, 1)
    across, down = there[:, :-1] & there[:, 1:], there[:-1] & there[1:]
    inner = np.r_[
        (across[:-2] & across[2:])[across[1:-1]], (down[:, :-2] & down[:, 2:])[down[:, 1:-1]]
    ]
    faces = faces.toarray().astype(float)
    slope = faces.T * (weights * np.where(inner, 1, 0.5)).astype(float) @ faces
    sizes, shapes = np.linalg.eigh(bending[free][:, free])
    held, loose = shapes[:, sizes > 1e-10], shapes[:, sizes <= 1e-10]
    u[free] = -held @ (held.T @ (bending @ u)[free] / sizes[sizes > 1e-10])
    pull = loose.T @ slope[free][:, free] @ loose
    u[free] -= loose @ np.linalg.solve(pull, loose.T @ (slope @ u)[free])
    return u.reshape(problem.value.shape)


def in_many_digits(problem):
    """By elimination in decimals, with NaN at the cells that the least energy leaves loose."""
    differences, weights = plate_terms(problem)
    cells = np.flatnonzero(problem.free).tolist()
    value = problem.value.ravel().copy()
    with localcontext(prec=120):
        # Each cell is drawn very weakly toward 0 in one right side, and at random in the other.
        weak = Decimal("1e-70")
        pulls = np.random.default_rng(0).normal(size=value.size)
        rows = {i: {i: weak} for i in cells}
        right = {i: np.array([0, weak * Decimal(pulls[i])]) for i in cells}
        for term, weight in zip(differences.astype(float), weights.astype(float), strict=True):
            signs = dict(zip(term.indices.tolist(), map(Decimal, term.data), strict=True))
            for i, j in itertools.product(rows.keys() & signs, signs):
                entry = Decimal(weight) * signs[i] * signs[j]
                if j not in rows:
                    right[i] -= entry * Decimal(value[j])
                elif j >= i:
                    rows[i][j] = rows[i].get(j, 0) + entry
        for i in cells:
            pivot = rows[i].pop(i)
            later = sorted(rows[i].items())
            right[i] /= pivot
            for place, (j, entry) in enumerate(later):
                share = rows[i][j] = entry / pivot
                right[j] -= entry * right[i]
                for k, other in later[place:]:
                    rows[j][k] = rows[j].get(k, 0) - share * other
        for i in reversed(cells):
            right[i] -= sum(share * right[j] for j, share in rows[i].items())
            value[i] = right[i][0] if abs(right[i][0] - right[i][1]) < 1e-20 else np.nan
    return np.where(problem.present, value.reshape(problem.value.shape), np.nan)


@needs_scipy
class TestPlate(GridTest):
    def check(self, problem, expected=None, most_iterations=None, within=1e-7, **options):
        """By default within the ten tolerances that the manual promises."""
        if expected is None:
            expected = Equations(problem, plate_terms).solve()
        if problem.absent is not None:
            load_cells(self.sql, [problem])
        options = {"fill": "biharmonic"} | options

        def solve(session):
            if problem.absent is None:
                answer = solve_array(session, problem, **options)
            else:
                (answer,) = solve_table(session, [problem], **options)
            self.assert_solves(problem, answer, expected, within)
            assert not most_iterations or details(session)["iterations"] <= most_iterations

        self.on_each_device(solve, shape=problem.value.shape, dx=problem.dx, dy=problem.dy)

    def test_the_oracle_gives_a_cubic(self):
        y, x = np.indices((7, 8))
        cubic = x**3 - 2 * x * y**2 + y**2
        problem = known(cubic, (abs(x - 3.5) > 2) | (abs(y - 3) > 1), dx=2, dy=0.5)
        np.testing.assert_allclose(Equations(problem, plate_terms).solve(), cubic, atol=1e-10)

    def test_a_slope_is_carried_to_the_edge(self):
        line = np.arange(1.0, 11)[None]
        self.check(known(line, line < 5), line)
        self.check(known(line.T, line.T < 5), line.T)
        y, x = np.indices((70, 90))
        for where in (x < 2, (x < 2) & (y < 2), (x - 40) ** 2 + (y - 30) ** 2 < 9):
            self.check(known(plane(x.shape), where), plane(x.shape), 45)

    def test_voids_points_and_contours_need_few_iterations(self):
        y, x = np.indices((75, 90))
        bands = np.hypot(x - 30, y - 40) // 12
        for where in (
            np.hypot(x - 45, y - 37) > 33,
            (x < 50) & (y > 20),
            scattered(x.shape, 0.002),
            scattered(x.shape, 0.03),
            scattered(x.shape, 0.9),
            bands != np.roll(bands, 1, 1),
        ):
            self.check(known(hills(x.shape), where), most_iterations=35)

    def test_shapes_and_spacings(self):
        for shape in ((1, 5), (2, 2), (3, 3), (2, 90), (90, 3), (1, 3000), (4, 600)):
            where = scattered(shape, 0.01)
            where[0, :2] = where[-1, 0] = True
            self.check(known(hills(shape), where), most_iterations=45)
        for dx, dy in ((1.4, 1), (1, 3), (1e-3, 1e-2), (1e6, 1e3)):
            problem = known(hills((40, 50)), scattered((40, 50), 0.2), dx=dx, dy=dy)
            self.check(problem, most_iterations=60)

    def test_walls_are_free_edges(self):
        y, x = np.indices((50, 60))
        coast = x < 15 + 8 * np.sin(y / 5)
        fault = (x == 33) & (y > 8)
        for absent in (coast, fault):
            where = scattered(x.shape, 0.01) & ~absent
            self.check(known(hills(x.shape), where, absent=absent))
            self.check(known(plane(x.shape), where, absent=absent), plane(x.shape))

    def test_winding_corridors(self):
        """Cut levels must solve the last, for no plate is factored before iteration 120."""
        for side, pitch, dx, most_iterations in (
            (64, 4, 1, 200),
            (63, 9, 3, 200),
            (64, 32, 1, 119),
        ):
            corridor = replace(winding(side, pitch), dx=dx)
            corridor.value[:2, :2] = [[1, 2], [1.5, 3]]
            self.check(corridor, most_iterations=most_iterations)

    def test_what_the_fixed_cells_leave_loose_is_level(self):
        y, x = np.indices((10, 13))
        for where in ((x == 4) & (y == 9), y == 3, x == y, (x == 2 * y) & (y % 4 == 0)):
            for field in (plane(x.shape), hills(x.shape)):
                problem = known(field, where)
                self.check(problem, least_slope(problem))
        self.check(known(1.0 * x, x == y), (x + y) / 2)

    def test_a_thin_passage_carries_only_the_slope_along_it(self):
        y, x = np.indices((21, 40))
        field = plane(x.shape)
        wall = (abs(x - 20) < 3) & (y != 6)
        self.check(known(field, x < 3, absent=wall), np.where(x < 18, field, field[6]), within=1e-6)

    def test_a_bent_spur_and_an_island_with_one_cell(self):
        picture = ["FF...###...", "FF.....#.F.", "FF...#.#...", "######.####"]
        kinds = np.array([list(row) for row in picture])
        expected = plane(kinds.shape)
        expected[1:, 6], expected[:, 8:] = expected[1, 6], expected[1, 9]
        self.check(known(plane(kinds.shape), kinds == "F", absent=kinds == "#"), expected)

    def test_rubble_has_the_least_energy_and_no_wild_values(self):
        problem = random_problem(3, (20, 24), 0.1, 0.25, source=False)
        equations, natural = Equations(problem, plate_terms), least_slope(problem)
        load_cells(self.sql, [problem])

        def solve(session):
            (answer,) = solve_table(session, [problem], fill="biharmonic")
            assert equations.relative_residual(answer) < 1e-7
            assert np.nanmax(abs(answer)) < 1.5 * abs(natural).max()

        self.on_each_device(solve)

    def test_a_batch_of_mixed_shapes_spacings_and_scales(self):
        problems = []
        for seed, (scale, dy) in enumerate(((1, 1), (1e-200, 1), (1e200, 8), (1e-9, 0.1))):
            shape = (17 + seed, 24 - seed)
            problems.append(known(hills(shape), scattered(shape, 0.1), dy=dy))
            expected = Equations(problems[-1], plate_terms).solve() * scale
            problems[-1] = (replace(problems[-1], value=problems[-1].value * scale), expected)
        load_cells(self.sql, [problem for problem, _ in problems])

        def solve(session):
            grids = [problem for problem, _ in problems]
            answers = solve_table(session, grids, fill="biharmonic", nodata=None)
            for (problem, expected), answer in zip(problems, answers, strict=True):
                self.assert_solves(problem, answer, expected, 1e-7)

        self.on_each_device(solve)

    def test_accuracy_follows_the_tolerance_and_the_range(self):
        problem = known(hills((40, 50)).round(), scattered((40, 50), 0.01))
        expected = Equations(problem, plate_terms).solve()
        self.check(problem, expected, within=1e-2, tolerance=1e-3)
        self.check(problem, expected, within=1e-12, tolerance=1e-15)
        self.check(replace(problem, value=problem.value + 1e9), expected + 1e9, within=1e-14)

    def test_too_few_iterations_are_an_error(self):
        problem = known(hills((40, 50)), scattered((40, 50), 0.01))
        call = array_call(problem, fill="biharmonic", max_iterations=3)
        self.assert_fails(
            "54000", "did not converge in 3 iterations", self.sql.run, f"SELECT {call}"
        )

    def check_held_cells(self, problems, most_iterations):
        load_cells(self.sql, problems)
        expected = [in_many_digits(problem) for problem in problems]

        def solve(session):
            answers = solve_table(session, problems, fill="biharmonic")
            assert details(session)["iterations"] <= most_iterations
            for answer, exact in zip(answers, expected, strict=True):
                assert np.nanmax(abs(answer - exact)) <= 2e-7 * np.nanmax(abs(exact))
                assert np.nanmax(abs(answer)) <= 10 * np.nanmax(abs(exact))

        self.on_each_device(solve, dx=problems[0].dx)

    def test_rubble_needs_few_iterations_at_any_spacing(self):
        for dx in (1, 0.2, 90, 101, 1 / 3000, 1e4):
            problems = [
                random_problem(seed, (17 + seed, 22), fixed, walls, source=False, dx=dx)
                for seed, (fixed, walls) in enumerate(((0.03, 0.3), (0.2, 0.35), (0.05, 0.1)))
            ]
            self.check_held_cells(problems, 200)

    def test_a_section_of_the_sea_has_very_oblong_cells(self):
        y, x = np.indices((20, 30))
        seabed = y > 12 + 6 * np.sin(x / 3)
        casts = (x % 7 == 3) & ~seabed
        for dx in (1000, 1e-4):
            self.check_held_cells([known(hills(x.shape), casts, absent=seabed, dx=dx)], 30)

    def test_much_rubble_keeps_a_plane(self):
        """The frame holds most of it, and what is loose has no bend either."""
        y, x = np.indices((120, 130))
        frame = (np.minimum(x, 129 - x) < 2) | (np.minimum(y, 119 - y) < 2)
        problem = known(plane(x.shape), frame, absent=scattered(x.shape, 0.2) & ~frame)
        problem.absent |= regions(problem) != regions(problem)[0, 0]
        bends, _ = plate_terms(problem)
        load_cells(self.sql, [problem])

        def solve(session):
            (answer,) = solve_table(session, [problem], fill="biharmonic")
            assert details(session)["iterations"] <= 400
            assert abs(bends @ np.nan_to_num(answer).ravel()).max() < 1e-5
            assert np.nanmedian(abs(answer - plane(x.shape))) < 1e-5

        self.on_each_device(solve)

    def test_factoring_and_multigrid_agree_on_the_globe(self):
        """A wall behind two lines of fixed cells changes nothing but the method."""
        self.sql.run("""CREATE TABLE strip AS
            SELECT x, y, x / 100.0 AS lon, 10 + 3 * y AS lat,
                   CASE WHEN x < 4 OR (x + 2 * y) % 23 = 0 THEN sin(x / 3.0) + cos(y) END AS value
            FROM generate_series(0, 29) x, generate_series(0, 14) y;
            CREATE VIEW notched AS SELECT * FROM strip WHERE (x, y) <> (1, 5)""")
        options = options_of({"fill": "biharmonic", "absent": "wall"})
        query = "SELECT value FROM gpu_poisson('{}', 'lon', 'lat', {}) WHERE solved"

        def solve(session):
            whole, notched = (
                np.array(session.run(query.format(table, options)), float)
                for table in ("strip", "notched")
            )
            np.testing.assert_allclose(notched, whole, rtol=0, atol=1e-7 * abs(whole).max())

        self.on_each_device(solve)

    def test_the_globes_curve_tilts_nothing_that_is_loose(self):
        """A small grid is all but flat. What a plane leaves loose may differ, but not wildly."""
        y, x = np.indices((20, 24))
        rubble = random_problem(3, x.shape, 0.2, 0.3, source=False)
        options = options_of({"fill": "biharmonic", "absent": "wall"})
        query = f"SELECT value FROM gpu_poisson('cells', {options})"

        def solve(session, held, most):
            answer = np.array(session.run(query), float).ravel()
            assert np.nanquantile(abs(answer - held), 0.9) < 1e-3 * most
            assert abs(answer).max() < 5 * most

        for problem in (rubble, known(hills(x.shape), y == 7)):
            load_cells(self.sql, [problem])
            self.sql.run("UPDATE cells SET x = 1e-4 * x, y = 60 + 1e-4 * y")
            self.sql.run("ALTER TABLE cells RENAME x TO lon; ALTER TABLE cells RENAME y TO lat")
            held = in_many_digits(replace(problem, dx=0.5))[problem.present]
            self.on_each_device(solve, held, np.nanmax(abs(held)))
