"""The programs of test/c, each of which prints "ok" or "not ok" for each of its checks."""

import subprocess

import pytest

from harness import ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("test/c/*.c")))
def test_program(name):
    done = subprocess.run(
        [f"build/test/c/{name}"], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False
    )
    lines = done.stdout.splitlines()
    for line in lines:
        if line.startswith("# no GPU"):
            print(line)
    failures = [line for line in lines if line.startswith("not ok ")]
    assert not failures, "\n".join(failures)
    assert done.returncode == 0, f"it ended after {lines[-1:]}"
    assert any(line.startswith("ok ") for line in lines), "it printed no result"
