"""Carries grid problems to the server, as arrays or as tables, and their answers back."""

import json

import pytest

from grid_oracle import np
from harness import literal
from support import ServerTest

needs_scipy = pytest.mark.skipif(not np, reason="SciPy is not installed")


def array_literal(cells):
    if cells is None:
        return "NULL::float8[]"
    text = json.dumps(cells.tolist()).replace("NaN", "NULL")
    return f"'{text.replace('[', '{').replace(']', '}')}'::float8[]"


def read_array(session, expression):
    text = session.value(f"SELECT {expression}").replace("NULL", "null")
    return np.array(json.loads(text.replace("{", "[").replace("}", "]"), parse_int=float), float)


def options_of(options):
    return f"options => {literal(json.dumps(options))}"


def array_call(problem, **options):
    arrays = map(array_literal, (problem.value, problem.source, problem.conductivity))
    options = {"dx": problem.dx, "dy": problem.dy} | options
    return f"gpu_poisson_array({', '.join(arrays)}, {options_of(options)})"


def solve_array(session, problem, **options):
    return read_array(session, array_call(problem, **options))


def origin(problem):
    """Off the lattice through 0, and on both sides of it."""
    return -2.25 * problem.dx, 40.5 * problem.dy


def lines_of(grid, problem):
    y, x = np.nonzero(problem.present)
    x0, y0 = origin(problem)
    columns = [np.full(len(x), grid), x0 + x * problem.dx, y0 + y * problem.dy, problem.value[y, x]]
    for cells, default in ((problem.source, 0), (problem.conductivity, 1)):
        columns.append(np.full(len(x), default) if cells is None else cells[y, x])
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [",".join(map(repr, row)).replace("nan", "") + "\n" for row in rows]


def load_cells(session, problems, seed=0):
    """Fills the table `cells`, in an order that the seed decides."""
    session.run("DROP TABLE IF EXISTS cells")
    session.run("CREATE TABLE cells (g int, x float8, y float8, value float8, f float8, k float8)")
    lines = [line for grid, problem in enumerate(problems) for line in lines_of(grid, problem)]
    np.random.default_rng(seed).shuffle(lines)
    session.copy_csv("cells", lines)


def table_call(problems, **options):
    arguments = ["'cells'", "grid_column => 'g'"]
    if any(problem.source is not None for problem in problems):
        arguments.append("source_column => 'f'")
    if any(problem.conductivity is not None for problem in problems):
        arguments.append("conductivity_column => 'k'")
    if any(problem.absent is not None for problem in problems):
        options = {"absent": "wall"} | options
    return f"gpu_poisson({', '.join(arguments)}, {options_of(options)})"


def solve_table(session, problems, **options):
    """Of the loaded problems. Each cell has to come back once, and say whether it was solved."""
    call = table_call(problems, **options)
    rows = np.array(session.run(f"SELECT grid, x, y, value, solved::int FROM {call}"), float)
    assert len(rows) == sum(problem.present.sum() for problem in problems), len(rows)
    answers = []
    for grid, problem in enumerate(problems):
        _, x, y, value, solved = rows[rows[:, 0] == grid].T
        x0, y0 = origin(problem)
        place = np.array([(y - y0) / problem.dy, (x - x0) / problem.dx])
        cell = tuple(place.round().astype(int))
        np.testing.assert_allclose(place, cell, atol=1e-9)
        np.testing.assert_array_equal(solved, problem.free[cell])
        answers.append(np.full(problem.value.shape, np.nan))
        answers[-1][cell] = value
    return answers


class GridTest(ServerTest):
    @pytest.fixture(autouse=True)
    def open_sessions(self, server):
        self.sessions = {device: self.connect(device) for device in self.devices}

    def on_each_device(self, check, *arguments, **labels):
        for device, session in self.sessions.items():
            with self.subtests.test(device=device, **labels):
                check(session, *arguments)

    def assert_solves(self, problem, answer, expected, within):
        """The error is relative to the largest value, and fixed cells keep their bits."""
        fixed = problem.present & ~problem.free
        assert answer[fixed].tobytes() == problem.value[fixed].tobytes()
        error = abs(answer - expected)[problem.present].max()
        assert error <= within * np.nanmax(abs(expected))
