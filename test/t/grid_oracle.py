"""Seeded grid problems, and their answers from SciPy's sparse direct solver."""

from dataclasses import dataclass

try:
    import numpy as np
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components
    from scipy.sparse.linalg import splu
except ImportError:
    np = None

CONTRAST = 1e6


@dataclass
class Problem:
    """Arrays are indexed [y, x]. NaN is a value to solve for, and `absent` marks walls."""

    value: object
    source: object = None
    conductivity: object = None
    absent: object = None
    dx: float = 1
    dy: float = 1

    @property
    def present(self):
        return np.ones(self.value.shape, bool) if self.absent is None else ~self.absent

    @property
    def free(self):
        return np.isnan(self.value) & self.present


def open_faces(problem):
    """A matrix of each face's difference in u, and each face's k / d^2, both in long double."""
    k = problem.present * np.longdouble(1)
    k = (k if problem.conductivity is None else k * problem.conductivity).ravel()
    index = np.arange(k.size).reshape(problem.value.shape)
    one = np.concatenate([index[:, :-1].ravel(), index[:-1].ravel()])
    other = np.concatenate([index[:, 1:].ravel(), index[1:].ravel()])
    distance = np.repeat([problem.dx, problem.dy], [index[:, 1:].size, index[1:].size])
    is_open = (k[one] > 0) & (k[other] > 0)
    one, other, distance = one[is_open], other[is_open], distance[is_open]
    cells = sparse.identity(k.size, np.longdouble, "csr")
    return cells[one] - cells[other], 2 / (1 / k[one] + 1 / k[other]) / distance / distance


def plate_terms(problem):
    """The same for a thin plate's u_xx, u_yy and u_xy, wherever all their cells are there."""
    present = problem.present.ravel()
    cells = sparse.identity(present.size, np.longdouble, "csr")
    index = np.arange(present.size).reshape(problem.value.shape)
    dx, dy = np.longdouble(problem.dx), np.longdouble(problem.dy)
    differences, weights = [], []
    for weight, signs, parts in (
        (dx**-4, (1, -2, 1), (index[:, :-2], index[:, 1:-1], index[:, 2:])),
        (dy**-4, (1, -2, 1), (index[:-2], index[1:-1], index[2:])),
        (
            2 / (dx * dy) ** 2,
            (1, -1, -1, 1),
            (index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]),
        ),
    ):
        exists = np.all([present[part] for part in parts], axis=0)
        rows = [sign * cells[part[exists]] for sign, part in zip(signs, parts, strict=True)]
        differences.append(sum(rows[1:], rows[0]))
        weights.append(np.full(exists.sum(), weight))
    return sparse.vstack(differences, "csr"), np.concatenate(weights)


class Equations:
    def __init__(self, problem, terms=open_faces):
        self.problem = problem
        self.differences, self.weights = terms(problem)
        self.free = problem.free.ravel()
        self.start = np.nan_to_num(problem.value).ravel().astype(np.longdouble)

    def outflow(self, u):
        """From differences, which lose nothing where a large conductivity makes u nearly flat."""
        return self.differences.T @ (self.weights * (self.differences @ u))

    def residual(self, u):
        source = 0 if self.problem.source is None else self.problem.source.ravel()
        return (source - self.outflow(u))[self.free]

    def relative_residual(self, answer, initial=0):
        """With an initial 0, that is relative to the right side."""
        first = self.residual(np.where(self.free, initial, self.start))
        last = self.residual(np.nan_to_num(answer).ravel().astype(np.longdouble))
        return float(np.sqrt((last @ last) / (first @ first)))

    def matrix(self):
        laplacian = self.differences.T @ sparse.diags(self.weights) @ self.differences
        return laplacian.astype(float).tocsr()

    def solve(self):
        """Refines until the answer stands still: at high contrast one solve is not enough."""
        factors = splu(self.matrix()[self.free][:, self.free].tocsc())
        u = self.start.copy()
        for _ in range(20):
            step = factors.solve(self.residual(u).astype(float))
            u[self.free] += step
            if abs(step).max() <= 1e-14 * abs(u).max():
                answer = u.astype(float).reshape(self.problem.value.shape)
                return np.where(self.problem.present, answer, np.nan)
        raise AssertionError("the oracle's refinement did not settle")


def regions(problem):
    """Numbers the cells by the region that open faces join them to."""
    _, labels = connected_components(Equations(problem).matrix(), directed=False)
    return labels.reshape(problem.value.shape)


def anchor(problem, chance):
    """Fixes a cell in each region that has none."""
    labels = regions(problem)
    for label in np.setdiff1d(labels[problem.free], labels[~problem.free]):
        problem.value.flat[chance.choice(np.flatnonzero(labels == label))] = chance.normal()
    return problem


def random_conductivity(chance, shape, kind):
    def two_valued(block):
        coarse = np.where(chance.random(shape) < 0.5, CONTRAST, 1)
        return coarse.repeat(block, 0).repeat(block, 1)[: shape[0], : shape[1]]

    return {
        None: lambda: None,
        "mild": lambda: chance.uniform(0.5, 2, shape),
        "closed cells": lambda: chance.uniform(0.5, 2, shape) * (chance.random(shape) > 0.2),
        "log-uniform": lambda: CONTRAST ** chance.random(shape),
        "two-valued": lambda: two_valued(1),
        "blocks": lambda: two_valued(7),
    }[kind]()


def random_problem(seed, shape, fixed=0.05, walls=0, conductivity=None, source=True, dx=1, dy=1):
    """`fixed` and `walls` are shares of the cells. Some cell is always left to solve for."""
    chance = np.random.default_rng(seed)
    while True:
        problem = Problem(
            np.where(chance.random(shape) < fixed, chance.normal(3, 10, shape), np.nan),
            chance.normal(0.2, 1, shape) / max(dx, dy) ** 2 if source else None,
            random_conductivity(chance, shape, conductivity),
            chance.random(shape) < walls if walls else None,
            dx,
            dy,
        )
        if anchor(problem, chance).free.any():
            return problem


def framed(shape, **rest):
    """Unknowns of that shape, which may have one dimension, within a frame of zeros."""
    value = np.atleast_2d(np.pad(np.full(shape, np.nan), 1))
    return Problem(value, np.ones(value.shape), **rest)


def winding(side, pitch):
    """One corridor between walls a cell thick, with a fixed cell at each end."""
    absent = np.zeros((side, side), bool)
    absent[pitch : -1 : 2 * pitch, :-2] = absent[2 * pitch : -1 : 2 * pitch, 2:] = True
    value = np.full((side, side), np.nan)
    value[0, 0], value[-1, -1] = 1, 100
    return Problem(value, absent=absent)
