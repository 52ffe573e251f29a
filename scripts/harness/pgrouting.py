"""pgRouting, as the tests' oracle and the benchmark's peer."""

import re
import subprocess

from .cluster import Cluster, pg_config


def pgrouting_version() -> tuple[int, ...]:
    """Such as (4, 0, 1). It is empty, and so less than any version, if pgRouting is missing."""
    control = pg_config("--sharedir") / "extension/pgrouting.control"
    found = control.exists() and re.search(r"default_version = '([\d.]+)", control.read_text())
    return tuple(map(int, found[1].split("."))) if found else ()


def install_pgrouting(cluster: Cluster) -> bool:
    """Runs its script directly, which spares PostGIS: only functions on geometry fail to load."""
    scripts = sorted(pg_config("--sharedir").glob("extension/pgrouting--*.sql"))
    scripts = [script for script in scripts if script.name.count("--") == 1]
    libraries = sorted(pg_config("--pkglibdir").glob("libpgrouting*.so"))
    if not scripts or not libraries:
        return False
    script = scripts[-1].read_text().replace("MODULE_PATHNAME", str(libraries[-1]))
    subprocess.run(
        [cluster.bindir / "psql", "-Xq"],
        input="SET check_function_bodies = off;" + script.replace("\\echo", "--"),
        env=cluster.environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return True
