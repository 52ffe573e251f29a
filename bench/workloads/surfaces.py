"""gpu_surface on points that are scattered over hills."""

from dataclasses import replace

from ..loading import from_query
from ..workload import Bench, Statement, Workload
from .grids import solver_figures

POINTS, SIDE = 1_000_000, 2048
CPU_POINTS, CPU_SIDE = 62_500, 512  # as dense, without a GPU
HILLS = "800 + 300 * sin(x / 200) * cos(y / 250) + 40 * sin(x / 15) * cos(y / 19)"
NOISE = 1  # the most by which a point is off the hills


def share(salt: int) -> str:
    """From 0 to 1, for each n."""
    return f"((hashint8extended(n, {salt}) & 1073741823) / 1073741824::float8)"


def sized(count: int, side: int) -> Workload:
    table = from_query(
        f"soundings_{count}",
        f"""SELECT x, y, {HILLS} + {NOISE} * (2 * {share(3)} - 1) AS z
            FROM generate_series(1, {count}::bigint) n, LATERAL (
                SELECT {side - 1} * {share(1)} AS x, {side - 1} * {share(2)} AS y) place""",
    )
    call = f"gpu_surface('{table.name}', 1)"

    def measure(bench: Bench) -> None:
        device = bench.devices[0]
        sample = bench.time(device, Statement(f"SELECT count(*), max(value) FROM {call}"))
        bench.record(f"{device}, {count} points, {side}", sample, solver_figures(sample))
        check = f"SELECT count(*), sqrt(avg((value - ({HILLS})) ^ 2)) FROM {call}"
        ((cells, error),) = bench.run(check, device)
        right = cells == str(side**2) and float(error or "nan") < NOISE
        bench.check(right, f"{cells} cells are off the hills by {error}")

    return Workload("surface", "scattered points, gridded", [table], measure, with_ratios=False)


def workloads() -> list[Workload]:
    return [replace(sized(POINTS, SIDE), without_gpu=sized(CPU_POINTS, CPU_SIDE))]
