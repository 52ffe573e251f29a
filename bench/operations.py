"""How the engine shares the machine: routes beside training, and the time that a cancel takes."""

import statistics
import time
from collections.abc import Callable
from contextlib import suppress

from harness import Cluster, Session, SqlError

from . import graphs, shapes, topics, trees
from .measure import Table, Workload, ms_since

SIDE = 1024
ROUTE = f"SELECT max(distance) FROM gpu_path('busy_roads', 0, {10 * SIDE + 10})"
ROUTES_FOR_MS = 3000
CANCELS = 8

TRAINING = {
    "nothing": "",
    "trees": "gpu_gbdt_train('busy_rows', 'label', rounds => 1000000)",
    "topics": "gpu_lda_train('busy_news', 1000, 1000000)",
}

MANY_IDS = "ARRAY(SELECT hashint4(n) & 255 FROM generate_series(1, 3000000) n)"
CALLS = {
    "gpu_sssp": "gpu_sssp('busy_roads', 0)",
    "gpu_pair_distances": f"gpu_pair_distances('busy_roads', {MANY_IDS}, {MANY_IDS})",
    "gpu_gbdt_train": "gpu_gbdt_train('busy_rows', 'label', rounds => 10)",
    "gpu_lda_train": "gpu_lda_train('busy_news', 1000, 5)",
    "gpu_hough_scan": "gpu_hough_scan('busy_belt', (SELECT part FROM busy_belt WHERE id = 0))",
    "gpu_poisson": "gpu_poisson('busy_cells')",
}


def load(cluster: Cluster) -> None:
    for table in (
        graphs.generated("busy_roads", "grid", SIDE),
        trees.generated("busy_rows", 1_000_000),
        topics.generated("busy_news", 30_000).table,
        shapes.generated("busy_belt", "belt", 20, 100),
    ):
        table.load(cluster)
    with cluster.connect() as sql:
        sql.run(f"""CREATE UNLOGGED TABLE busy_cells AS
            SELECT x, y, CASE WHEN x * y = 0 THEN sin(x + y) END AS value
            FROM generate_series(0, {SIDE}) y, generate_series(0, {SIDE}) x""")


def connect(cluster: Cluster, device: str) -> Session:
    session = cluster.connect()
    session.run(f"SET irregpu.device = {device}")
    return session


def wait_until(condition: Callable[[], object]) -> None:
    while not condition():
        time.sleep(0.001)


def time_routes(sql: Session, answers: set[str]) -> list[float]:
    times: list[float] = []
    first = time.perf_counter()
    while ms_since(first) < ROUTES_FOR_MS:
        began = time.perf_counter()
        answers.add(sql.value(ROUTE))
        times.append(ms_since(began))
        time.sleep(0.002)
    return times


def routes_beside_training(cluster: Cluster, _runs: int, _with_peers: bool) -> bool:
    answers: set[str] = set()
    computing = "SELECT FROM irregpu_jobs WHERE phase = 'compute'"
    print(f"{'ms':<30}{'median':>10}{'99%':>10}{'worst':>10}")
    with cluster.connect() as sql:
        for device in reversed(sql.usable_devices()):
            sql.run(f"SET irregpu.device = {device}")
            answers.add(sql.value(ROUTE))
            for name, call in TRAINING.items():
                with connect(cluster, device) as trainer:
                    if call:
                        trainer.send(f"SELECT {call}")
                        wait_until(lambda: sql.value(f"SELECT EXISTS ({computing})") == "t")
                    times = time_routes(sql, answers)
                    if call:
                        cancel(sql, trainer)
                figures = (statistics.median(times), percentile_99(times), max(times))
                print(f"{f'{device}, beside {name}':<30}" + "".join(f"{f:>10.2f}" for f in figures))
    return len(answers) == 1


def percentile_99(times: list[float]) -> float:
    return sorted(times)[len(times) * 99 // 100]


def cancel(sql: Session, victim: Session) -> tuple[float, float]:
    """The times until the statement has ended, and until the engine has freed its memory."""
    began = time.perf_counter()
    sql.run(f"SELECT pg_cancel_backend({victim.pid})")
    with suppress(SqlError):
        victim.wait()
    ended_ms = ms_since(began)
    used = """SELECT (SELECT sum(memory_used) FROM irregpu_devices)
        <= (SELECT coalesce(sum(bytes), 0) FROM irregpu_resident)"""
    wait_until(lambda: sql.value(used) == "t")
    return ended_ms, ms_since(began)


def cancelling(cluster: Cluster, _runs: int, _with_peers: bool) -> bool:
    print(f"{'ms, the worst of ' + str(CANCELS):<30}{'statement':>11}{'back':>10}{'freed':>10}")
    with cluster.connect() as sql:
        for device in reversed(sql.usable_devices()):
            for name, call in CALLS.items():
                with connect(cluster, device) as victim:
                    victim.run("SET irregpu.enable_resident = off")
                    statement = f"SELECT count(*) FROM {call}"
                    began = time.perf_counter()
                    victim.run(statement)
                    whole_ms = ms_since(began)
                    times = []
                    for moment in range(CANCELS):
                        victim.send(statement)
                        time.sleep(whole_ms / 1000 * (moment + 0.5) / CANCELS)
                        times.append(cancel(sql, victim))
                back_ms, freed_ms = map(max, zip(*times, strict=True))
                print(
                    f"{f'{name}, {device}':<30}{whole_ms:>11.0f}{back_ms:>10.1f}{freed_ms:>10.1f}"
                )
    return True


def workloads() -> list[Workload]:
    tables = Table("busy_roads", load, vacuumed=True)
    return [
        Workload(name, description, tables, by_default=False, measure=measure)
        for name, description, measure in (
            ("busy", "a resident route of 20 edges while a model trains", routes_beside_training),
            ("cancel", "cancels spread over the course of each family's statement", cancelling),
        )
    ]
