"""A throw-away PostgreSQL cluster with this checkout's irregpu, and connections to it."""

from .cluster import DATA, ROOT, Cluster, KeptCluster, pg_config
from .pgrouting import install_pgrouting, pgrouting_version
from .session import Session, SqlError, literal
from .tables import load_csv

__all__ = [
    "DATA",
    "ROOT",
    "Cluster",
    "KeptCluster",
    "Session",
    "SqlError",
    "install_pgrouting",
    "literal",
    "load_csv",
    "pg_config",
    "pgrouting_version",
]
