"""`make demo`: runs the files of demo_parts on a throw-away cluster."""

import subprocess
import sys

from harness import ROOT, Cluster

PARTS = ("devices", "routes", "trees", "topics", "shapes", "grids")


def main() -> int:
    # From a file, psql would put its path before each notice.
    script = "".join((ROOT / f"scripts/demo_parts/{part}.sql").read_text() for part in PARTS)
    script += r"\echo 'For a prompt on such a cluster, run: make psql'"
    with Cluster() as cluster:
        options = ["-Xq", "-v", "ON_ERROR_STOP=1", "-P", "pager=off", "-P", "footer=off"]
        command = [str(cluster.bindir / "psql"), *options]
        done = subprocess.run(command, input=script.encode(), env=cluster.environment, check=False)
        return done.returncode


if __name__ == "__main__":
    sys.exit(main())
