"""Prints the machine and each workload's outcome."""

from collections.abc import Mapping, Sequence

from .records import Figure, Measurement, Outcome, Results

Cells = Mapping[str, Figure]


def spell_ms(ms: float) -> str:
    return f"{ms:,.0f}" if ms >= 100 else f"{ms:.1f}" if ms >= 10 else f"{ms:.2f}"


def spell_floor(ms: float) -> str:
    return spell_ms(ms) if ms >= 0.1 else f"{ms:.2g}"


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


def floors_of(measured: Measurement) -> Cells:
    assert measured.floors
    cells = {}
    for phase, floor in measured.floors.phases.items():
        if floor == 0:
            continue
        if phase == "transfer":
            cells[phase] = f"in {measured.floors.transfer_within} / {spell_floor(floor)}"
        elif phase not in measured.phases:
            cells[phase] = spell_floor(floor)
        else:
            ms = measured.phases[phase]
            cells[phase] = f"{spell_ms(ms)} / {spell_floor(floor)} = {ms / floor:,.1f}x"
    return cells


def describe_outcome(outcome: Outcome) -> str:
    parts = []
    if outcome.measurements:
        rows = [(each.contender, times_of(outcome, each)) for each in outcome.measurements]
        parts.append(table("ms", rows))
    if floored := [each for each in outcome.measurements if each.floors]:
        parts.append(table("ms / floor", [(each.contender, floors_of(each)) for each in floored]))
        parts += dict.fromkeys(f"Bytes: {each.floors.formula}" for each in floored if each.floors)
    parts += outcome.notes
    parts += (f"FAILED: {failure}" for failure in outcome.failures)
    return "\n".join([*parts, f"{outcome.workload} took {outcome.seconds:.1f} s"])


def heading(outcome: Outcome) -> str:
    return f"\n{outcome.workload}: {outcome.description}"


def describe_machine(results: Results) -> str:
    lines = [f"{part}: {name}" for part, name in results.machine.items()]
    return "\n".join(lines + [f"{name}: {rate:,.1f}" for name, rate in results.rates.items()])
