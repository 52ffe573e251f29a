"""gpu_fill_voids on an island, whose sea must stay NULL."""

from dataclasses import replace

from ..workload import Bench, Statement, Workload, as_json, module
from . import grid_data as data
from .grid_data import Array
from .grids import CPU_SIDE, SIDE, solver_figures

SHORE = 20  # cells of the sea that one case fills
CASES = {
    "spline": ("NULL", {}),
    "harmonic": ("NULL", {"fill": "harmonic"}),
    "biharmonic": ("NULL", {"fill": "biharmonic"}),
    "spline, with a shore": (SHORE, {}),
}


def from_centre(side: int) -> Array:
    """As a share of the side."""
    np = module("numpy")
    x = np.linspace(-0.5, 0.5, side)
    return np.hypot(x, x[:, None])


def island(side: int) -> Array:
    """Its coast has no voids, so they are all enclosed."""
    np = module("numpy")
    terrain, radius = data.terrain_with_voids(side), from_centre(side)
    terrain[(radius > 0.44) & np.isnan(terrain)] = 800
    return np.where(radius > 0.45, np.nan, terrain)


def sized(side: int) -> Workload:
    table = data.stored(island, side, packed=False)

    def measure(bench: Bench) -> None:
        device = bench.devices[0]
        sea = int((from_centre(side) > 0.45).sum())
        for name, (distance, options) in CASES.items():
            call = f"gpu_fill_voids((TABLE {table.name}), {distance}, {as_json(options)})"
            sample = bench.time(device, Statement(f"SELECT ({call})[{side // 2}][{side // 2}]"))
            bench.record(f"{device}, {name}, {side}", sample, solver_figures(sample))
            count = f"SELECT count(*) FROM (SELECT unnest({call})) c (cell) WHERE cell IS NULL"
            ((nulls,),) = bench.run(count, device)
            filled = sea - int(str(nulls))
            bench.check(
                (filled > 0) == (distance == SHORE) and filled >= 0, f"{name}: {nulls} NULLs"
            )

    return Workload("poisson_voids", "the voids of an island", [table], measure, with_ratios=False)


def workloads() -> list[Workload]:
    return [replace(sized(SIDE), without_gpu=sized(CPU_SIDE))]
