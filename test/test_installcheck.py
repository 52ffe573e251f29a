"""`make installcheck`, which runs test/sql and test/specs, on each usable device."""

import re
import subprocess

from harness import ROOT

DIFFERENCES = ROOT / "regression.diffs"
# PostgreSQL 15 prints "test name ... ok", and later versions "ok 1 - name".
RESULT = re.compile(r"^(?:test .* \.\.\. )?(ok|not ok|FAILED) ", re.MULTILINE)


def test_installcheck(cluster, devices, subtests):
    for device in devices:
        with subtests.test(device):
            DIFFERENCES.unlink(missing_ok=True)
            done = subprocess.run(
                ["make", "--silent", "installcheck"],
                cwd=ROOT,
                env=cluster.environment | {"PGOPTIONS": f"-c irregpu.device={device}"},
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            print(done.stdout if done.returncode else "", end="")
            print(DIFFERENCES.read_text() if DIFFERENCES.exists() else "", end="")
            results = RESULT.findall(done.stdout)
            assert (done.returncode, set(results)) == (0, {"ok"})
        print(f"installcheck ran on PostgreSQL {cluster.version}, on the {device}")
