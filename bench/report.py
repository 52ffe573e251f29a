"""Prints the machine and each workload's outcome."""

from collections.abc import Mapping, Sequence

from .records import Figure, Measurement, Outcome, Results

Cells = Mapping[str, Figure]


def spell_ms(ms: float) -> str:
    return f"{ms:,.0f}" if ms >= 100 else f"{ms:.1f}" if ms >= 10 else f"{ms:.2f}"


def spell(figure: Figure) -> str:
    if isinstance(figure, str):
        return figure
    return f"{figure:,.0f}" if isinstance(figure, int) or figure >= 1000 else f"{figure:.5g}"


def table(corner: str, rows: Sequence[tuple[str, Cells]]) -> str:
    """It has each column that any row has."""
    titles = list(dict.fromkeys(title for _, cells in rows for title in cells))
    lines = [[corner, *titles]]
    lines += [[name, *(spell(cells.get(title, "")) for title in titles)] for name, cells in rows]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in lines
    )


def times_of(outcome: Outcome, measured: Measurement) -> Cells:
    cells: dict[str, Figure] = {"whole": spell_ms(measured.total_ms)}
    if outcome.with_ratios:
        cells["ratio"] = f"{measured.total_ms / outcome.measurements[0].total_ms:,.1f}x"
    return cells | {phase: spell_ms(ms) for phase, ms in measured.phases.items()} | measured.figures


def describe_outcome(outcome: Outcome) -> str:
    parts = []
    if outcome.measurements:
        rows = [(each.contender, times_of(outcome, each)) for each in outcome.measurements]
        parts.append(table("ms", rows))
    parts += outcome.notes
    parts += (f"FAILED: {failure}" for failure in outcome.failures)
    return "\n".join([*parts, f"{outcome.workload} took {outcome.seconds:.1f} s"])


def heading(outcome: Outcome) -> str:
    return f"\n{outcome.workload}: {outcome.description}"


def describe_machine(results: Results) -> str:
    return "\n".join(f"{part}: {name}" for part, name in results.machine.items())
