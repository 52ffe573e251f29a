"""`make test`: the C tests, `make installcheck` and test/t, a few suites at a time."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time

from harness import ROOT
from run_suite import Tally

# One more than there are cores, since suites also wait. Their engines share the GPU, so only a few.
USUAL_JOBS = min(len(os.sched_getaffinity(0)) + 1, 4)


class Run:
    """A suite in a process of its own. Its output is held back, so that it comes in one piece."""

    def __init__(self, suite: str):
        self.suite = suite
        self.began = time.monotonic()
        self.output = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 (report() closes it)
        # In a session of its own, so that it is interrupted once and can clean up in peace.
        self.process = subprocess.Popen(
            [sys.executable, ROOT / "scripts/run_suite.py", suite],
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def interrupt(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)

    def report(self) -> Tally:
        status = self.process.wait()
        with self.output:
            self.output.seek(0)
            text = self.output.read().rstrip()
        if status == 0:
            text, _, last_line = text.rpartition("\n")
            tally = Tally(json.loads(last_line))
        else:
            text += f"\n{self.suite} ended with status {status}"
            tally = Tally(failed=1)
        seconds = time.monotonic() - self.began
        print(f"== {self.suite}: {summary(tally)}, in {seconds:.0f} s\n{text}".rstrip())
        return tally


def summary(tally: Tally) -> str:
    return f"{tally['passed']} passed, {tally['failed']} failed"


def all_suites() -> list[str]:
    c_tests = [f"c/{path.stem}" for path in sorted(ROOT.glob("test/c/*.c"))]
    server_tests = [f"t/{path.stem}" for path in sorted(ROOT.glob("test/t/test*.py"))]
    return [*c_tests, "installcheck", *server_tests]


def chosen_suites(names: list[str]) -> list[str]:
    """A name is that of a suite, or of a folder of them."""
    suites = {suite: {suite, suite.partition("/")[0]} for suite in all_suites()}
    if unknown := set(names).difference(*suites.values()):
        sys.exit(f'There is no suite "{min(unknown)}". Choose from: c, t, {", ".join(suites)}')
    return [suite for suite, known_as in suites.items() if not names or known_as & set(names)]


def run_suites(waiting: list[str], jobs: int) -> Tally:
    tally = Tally()
    running: list[Run] = []
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                running.append(Run(waiting.pop(0)))
            time.sleep(0.05)
            for run in [run for run in running if run.process.poll() is not None]:
                running.remove(run)
                tally += run.report()
    finally:
        for run in running:
            run.interrupt()
        for run in running:
            run.report()
    return tally


def main() -> int:
    if sys.argv[1:2] == ["--list"]:
        print(*chosen_suites(sys.argv[2:]))
        return 0
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    jobs = max(int(os.environ.get("JOBS", USUAL_JOBS)), 1)
    tally = run_suites(chosen_suites(sys.argv[1:]), jobs)
    if tally["skipped"]:
        print(f"{tally['skipped']} skipped, for the reasons given above")
    print(summary(tally))
    return 1 if tally["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
