"""Runs one suite for run_tests.py, and ends its output with the tally in JSON."""

import gc
import json
import re
import subprocess
import sys
import unittest
from collections import Counter

from harness import ROOT, Cluster

Tally = Counter[str]

C_RESULT = re.compile(r"^(ok|not ok) ")
# PostgreSQL 15 prints "test name ... ok", and later versions "ok 1 - name".
REGRESS_RESULT = re.compile(r"^(?:test .* \.\.\. )?(ok|not ok|FAILED) ")


def run_and_count(command: list[str], result: re.Pattern[str], env: dict[str, str] | None) -> Tally:
    tally = Tally()
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            match = result.match(line)
            if match:
                tally["passed" if match[1] == "ok" else "failed"] += 1
            if (match and match[1] != "ok") or line.startswith("# no GPU"):
                print(line, end="")
    if not tally["failed"] and (process.returncode != 0 or not tally["passed"]):
        print(f"{' '.join(command)} ended with status {process.returncode}")
        tally["failed"] += 1
    return tally


def run_c_test(name: str) -> Tally:
    return run_and_count([f"build/test/c/{name}"], C_RESULT, None)


def run_installcheck() -> Tally:
    tally = Tally()
    differences = ROOT / "regression.diffs"
    with Cluster() as cluster:
        with cluster.connect() as session:
            devices = session.usable_devices()
        for device in devices:
            print(f"Running make installcheck on PostgreSQL {cluster.version}, on the {device}")
            differences.unlink(missing_ok=True)
            environment = cluster.environment | {"PGOPTIONS": f"-c irregpu.device={device}"}
            tally += run_and_count(["make", "-s", "installcheck"], REGRESS_RESULT, environment)
            if differences.exists():
                print(differences.read_text())
    return tally


def run_server_tests(module: str) -> Tally:
    gc.set_threshold(1_000_000)  # the oracles make millions of tuples, and hardly any cycles
    suite = unittest.defaultTestLoader.discover(str(ROOT / "test/t"), f"{module}.py")
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    # A test with several failing subtests is one failure.
    failed = {getattr(test, "test_case", test).id() for test, _ in result.failures + result.errors}
    # A class that is skipped or fails while it is set up has run no test, and a subtest is none.
    unpassed = failed | {test.id() for test, _ in result.skipped}
    passed = result.testsRun - len([name for name in unpassed if " " not in name])
    return Tally(passed=passed, failed=len(failed), skipped=len(result.skipped))


def run_suite(suite: str) -> Tally:
    part, _, name = suite.partition("/")
    if part == "installcheck":
        return run_installcheck()
    return run_c_test(name) if part == "c" else run_server_tests(name)


if __name__ == "__main__":
    print(f"\n{json.dumps(run_suite(sys.argv[1]))}")
