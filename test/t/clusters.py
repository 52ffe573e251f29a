"""Clusters that reach each other on loopback: a primary, and standbys or shards copied from it."""

import os
import secrets
import socket
import subprocess

from harness import Cluster, literal
from harness.cluster import server_account

HOST = "127.0.0.1"
# Any account can reach a port, so there is a password, and it is nowhere but here.
PASSWORD = secrets.token_hex(16)
ACCESS = f"""local all all trust
local replication all trust
host all all {HOST}/32 scram-sha-256
host replication all {HOST}/32 scram-sha-256
"""


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Primary(Cluster):
    def __init__(self, settings=None):
        self.port = free_port()
        super().__init__({"listen_addresses": HOST, "port": self.port, **(settings or {})})

    def _initialise(self):
        super()._initialise()
        (self.data / "pg_hba.conf").write_text(ACCESS)

    def __enter__(self):
        super().__enter__()
        with self.connect() as session:
            session.run(f"ALTER ROLE postgres PASSWORD '{PASSWORD}'")
        return self


class Copy(Primary):
    """Starts from a base backup, and runs the programs that were staged for the primary."""

    def __init__(self, primary, is_standby):
        super().__init__()
        self.primary = primary
        self.is_standby = is_standby

    def staged(self, path):
        return self.primary.staged(path)

    def __enter__(self):
        try:
            self._back_up()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _back_up(self):
        if account := server_account():
            os.chown(self.directory, account["user"], account["group"])
        source = ["--host", HOST, "--port", str(self.primary.port), "--checkpoint=fast"]
        subprocess.run(
            [self.bindir / "pg_basebackup", "-D", self.data, "--no-sync", "--no-manifest", *source]
            + ["--write-recovery-conf"] * self.is_standby,
            cwd=self.directory,
            env=self.environment | {"PGPASSWORD": PASSWORD},
            check=True,
            **account,
        )
        with (self.data / "postgresql.conf").open("a") as configuration:
            print(f"port = {self.port}", file=configuration)
            print(f"unix_socket_directories = {literal(str(self.directory))}", file=configuration)


def add_foreign_server(session, name, cluster):
    session.run("CREATE EXTENSION IF NOT EXISTS postgres_fdw")
    session.run(f"""CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
        OPTIONS (host '{HOST}', port '{cluster.port}', dbname 'postgres', async_capable 'true')""")
    session.run(f"""CREATE USER MAPPING FOR postgres SERVER {name}
        OPTIONS (user 'postgres', password '{PASSWORD}')""")
