"""How the engine shares the machine: routes beside training, and the time that a cancel takes."""

import statistics
import time
from contextlib import suppress

from harness import Session, SqlError

from ..workload import Bench, Sample, Statement, Workload, ms_since, time_query
from . import graphs, grids, shapes, topics, trees

SIDE = 1024
ROADS = graphs.generated(f"grid_{SIDE}", "grid", SIDE)
ROWS = trees.MILLION.table
NEWS = topics.generated(30_000).table
BELT = shapes.generated("belt", 20, 100)
CELLS = grids.plate(SIDE)

ROUTE = Statement(f"SELECT max(distance) FROM gpu_path('{ROADS.name}', 0, {10 * SIDE + 10})")
ROUTES_FOR_MS = 3000
CANCELS = 8
WAIT_MS = 60_000

TRAINING = {
    "nothing": "",
    "trees": f"gpu_gbdt_train('{ROWS.name}', 'label', rounds => 1000000)",
    "topics": f"gpu_lda_train('{NEWS.name}', 1000, 1000000)",
}

MANY_IDS = "ARRAY(SELECT hashint4(n) & 255 FROM generate_series(1, 3000000) n)"
CALLS = (
    f"gpu_sssp('{ROADS.name}', 0)",
    f"gpu_pair_distances('{ROADS.name}', {MANY_IDS}, {MANY_IDS})",
    f"gpu_gbdt_train('{ROWS.name}', 'label', rounds => 10)",
    f"gpu_lda_train('{NEWS.name}', 1000, 5)",
    shapes.scan_of(BELT),
    f"gpu_poisson('{CELLS.name}', source_column => 'source')",
)


def wait_until(sql: Session, condition: str) -> None:
    began = time.perf_counter()
    while sql.value(f"SELECT {condition}") != "t":
        if ms_since(began) > WAIT_MS:
            raise TimeoutError(f"gave up waiting until {condition}")
        time.sleep(0.001)


def cancel(sql: Session, victim: Session) -> tuple[float, float]:
    """The times until the statement has ended, and until the engine has freed its memory."""
    began = time.perf_counter()
    sql.run(f"SELECT pg_cancel_backend({victim.pid})")
    with suppress(SqlError):
        victim.wait()
    ended_ms = ms_since(began)
    wait_until(
        sql,
        """(SELECT sum(memory_used) FROM irregpu_devices)
            <= (SELECT coalesce(sum(bytes), 0) FROM irregpu_resident)""",
    )
    return ended_ms, ms_since(began)


def time_routes(sql: Session) -> list[Sample]:
    samples = []
    began = time.perf_counter()
    while ms_since(began) < ROUTES_FOR_MS:
        samples.append(time_query(sql, ROUTE))
        time.sleep(0.002)
    return samples


def routes_beside_training(bench: Bench) -> None:
    answers = set()
    for device in bench.devices:
        for name, call in TRAINING.items():
            with bench.connect(device) as sql, bench.connect(device) as trainer:
                sql.run(ROUTE.sql)
                if call:
                    trainer.send(f"SELECT {call}")
                    wait_until(sql, "EXISTS (SELECT FROM irregpu_jobs WHERE phase = 'compute')")
                samples = time_routes(sql)
                if call:
                    cancel(sql, trainer)
            answers |= {sample.answer[0] for sample in samples}
            times = sorted(sample.total_ms for sample in samples)
            tail = {"99%": round(times[len(times) * 99 // 100], 2), "worst": round(times[-1], 2)}
            bench.record(f"{device}, beside {name}", Sample(statistics.median(times)), tail)
    bench.check_same(list(answers))


def cancelling(bench: Bench) -> None:
    for device in bench.devices:
        for call in CALLS:
            with bench.connect() as sql, bench.connect(device) as victim:
                victim.run("SET irregpu.enable_resident = off")
                statement = Statement(f"SELECT count(*) FROM {call}")
                whole = time_query(victim, statement)
                times = []
                for moment in range(CANCELS):
                    victim.send(statement.sql)
                    time.sleep(whole.total_ms / 1000 * (moment + 0.5) / CANCELS)
                    times.append(cancel(sql, victim))
            back_ms, freed_ms = (round(max(ms), 1) for ms in zip(*times, strict=True))
            name = f"{device}, {call.partition('(')[0]}"
            bench.record(name, whole, {"client back": back_ms, "memory freed": freed_ms})


def workloads() -> list[Workload]:
    return [
        Workload(
            "busy",
            "a resident route of 20 edges while a model trains",
            [ROADS, ROWS, NEWS],
            routes_beside_training,
            with_ratios=False,
        ),
        Workload(
            "cancel",
            f"the worst of {CANCELS} cancels, spread over the course of each family's statement",
            [ROADS, ROWS, NEWS, BELT, CELLS],
            cancelling,
            with_ratios=False,
        ),
    ]
