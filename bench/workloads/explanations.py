"""SHAP values for a table, and prediction by thousands of trees."""

from ..loading import execute
from ..workload import Bench, Statement, Workload, time_query
from . import trees

TOP = 3
ROWS_ONE_BY_ONE = 1000
FOREST_ROWS = 20_000
FORESTS = ((5000, 3), (2000, 6), (1000, 8))


def explaining(table: str, top: int | str = "NULL") -> Statement:
    call = f"gpu_gbdt_explain_table(model, '{table}', {top}, id_column => '')"
    return Statement(f"SELECT count(*), sum(abs(contribution)) FROM trained, {call}")


def store(bench: Bench, statement: Statement) -> None:
    execute(bench.cluster, statement.before, statement.sql, "ANALYZE trained")


def explanation(bench: Bench) -> None:
    table = trees.MILLION.table.name
    store(bench, trees.MILLION.statement(table))
    for top, variant in (("NULL", "all features"), (TOP, f"top {TOP}")):
        answers = []
        for device in bench.devices:
            sample = bench.time(device, explaining(table, top))
            bench.record(f"irregpu {device}, {variant}", sample)
            answers.append(sample.answer)
        bench.check_same(answers)
    one_by_one = Statement(f"""SELECT sum(contribution) FROM trained,
        (SELECT * FROM {table} LIMIT {ROWS_ONE_BY_ONE}) t, gpu_gbdt_explain(model, t)""")
    with bench.connect() as sql:
        sample = bench.repetition.median(lambda: time_query(sql, one_by_one))
    bench.record(f"gpu_gbdt_explain, {ROWS_ONE_BY_ONE:,} rows only", sample)


def forest(rounds: int, depth: int) -> Workload:
    table = trees.generated(FOREST_ROWS)

    def measure(bench: Bench) -> None:
        options = {"max_depth": depth, "eta": 0.02}
        store(bench, trees.training(f"'{table.name}', 'label', rounds => {rounds}", options))
        trees.compare_predictions(bench, table, FOREST_ROWS)

    description = f"{rounds:,} trees of depth {depth}, for {FOREST_ROWS:,} rows"
    return Workload(f"trees_predict_{rounds}", description, [table], measure)


def workloads() -> list[Workload]:
    description = f"SHAP values of {trees.ROUNDS} trees of depth 6, for {trees.MILLION.rows:,} rows"
    return [
        Workload(
            "trees_explain", description, [trees.MILLION.table], explanation, with_ratios=False
        ),
        *(forest(rounds, depth) for rounds, depth in FORESTS),
    ]
