"""What a run of the benchmark yields, and the file that keeps it."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

Figure = int | float | str


@dataclass(frozen=True)
class Measurement:
    contender: str
    total_ms: float
    phases: dict[str, float] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    is_peer: bool = False


@dataclass
class Outcome:
    """All that was measured of one workload."""

    workload: str
    description: str
    with_ratios: bool = False
    measurements: list[Measurement] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    seconds: float = 0


@dataclass
class Results:
    machine: dict[str, str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> "Results":
        stored = json.loads(path.read_text())
        results = Results(stored["machine"])
        for name, outcome in stored["outcomes"].items():
            measurements = [Measurement(**each) for each in outcome["measurements"]]
            results.outcomes[name] = Outcome(**outcome | {"measurements": measurements})
        return results

    @staticmethod
    def resume(path: Path, machine: dict[str, str]) -> "Results":
        """Figures of two machines must not mix, so another machine's file is moved aside."""
        if not path.exists():
            return Results(machine)
        if (earlier := Results.read(path)).machine == machine:
            return earlier
        aside = path.replace(path.with_name(f"{path.name}.old"))
        print(f"{path} was from another machine, and is now {aside}")
        return Results(machine)

    def write(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        partial.write_text(json.dumps(asdict(self), indent=1) + "\n")
        partial.replace(path)

    def update(self, outcome: Outcome, *, keep_others: bool) -> None:
        """With `keep_others`, contenders that this run left out keep their earlier figures."""
        earlier = self.outcomes.get(outcome.workload)
        if earlier and (keep_others or outcome.failures):
            merged = {each.contender: each for each in earlier.measurements + outcome.measurements}
            outcome = replace(outcome, measurements=list(merged.values()))
        self.outcomes[outcome.workload] = outcome
