"""`make demo`: runs demo.sql on a throw-away cluster."""

import subprocess
import sys

from harness import ROOT, Cluster


def main() -> int:
    with Cluster() as cluster:
        options = ["-Xq", "-v", "ON_ERROR_STOP=1", "-P", "pager=off", "-P", "footer=off"]
        command = [str(cluster.bindir / "psql"), *options, "-f", str(ROOT / "scripts/demo.sql")]
        return subprocess.call(command, env=cluster.environment)


if __name__ == "__main__":
    sys.exit(main())
