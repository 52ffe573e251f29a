"""`make psql`: a prompt on a throw-away cluster."""

import os
import signal
import subprocess
import sys

from harness import Cluster


def main() -> int:
    with Cluster({"max_parallel_workers_per_gather": min(os.cpu_count() or 1, 7)}) as cluster:
        print("irregpu is installed in this cluster, which is removed when you leave.")
        print("Load a file with \\copy, then try: SELECT * FROM gpu_sssp('your_table', 1);")
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for psql
        return subprocess.call([cluster.bindir / "psql", *sys.argv[1:]], env=cluster.environment)


if __name__ == "__main__":
    sys.exit(main())
