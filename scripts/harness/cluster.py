"""A cluster that lives in one temporary directory and needs no system-wide install."""

import atexit
import fcntl
import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .session import Session, literal

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("IRREGPU_DATA", ROOT.parent / "shared" / "data"))
START_SECONDS = 120
PG_CONFIG = os.environ.get("PG_CONFIG", "pg_config")


def pg_config(option: str, program: str = PG_CONFIG) -> Path:
    return Path(subprocess.check_output([program, option], text=True).strip())


def major_version(program: str = PG_CONFIG) -> int:
    return int(re.findall(r"\d+", subprocess.check_output([program, "--version"], text=True))[0])


def server_account() -> dict[str, Any]:
    """Arguments for subprocess that drop root, which PostgreSQL refuses to run as."""
    if os.geteuid() != 0:
        return {}
    account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def link_missing(original: Path, copy: Path) -> None:
    for entry in original.iterdir():
        twin = copy / entry.name
        if not twin.exists():
            twin.symlink_to(entry)
        elif twin.is_dir():
            link_missing(entry, twin)


def redirect(program: bytes, old: Path, new: Path) -> bytes:
    """Rewrites a path that is compiled into a program, if it was given room to grow."""
    path = bytes(new) + b"\0"
    return program.replace(bytes(old).ljust(len(path), b"\0"), path)


class Cluster:
    """Use it in a `with` block, which starts it and afterwards removes every trace."""

    def __init__(
        self,
        settings: Mapping[str, object] | None = None,
        data_name: str = "data",
        pg_config_program: str = PG_CONFIG,
        directory: Path | None = None,
    ):
        self.settings = {"listen_addresses": "", "port": 5432, "fsync": "off", **(settings or {})}
        self.pg_config_program = pg_config_program
        self.bindir = pg_config("--bindir", pg_config_program)
        self.version = major_version(pg_config_program)
        # Root's own TMPDIR may be closed to the server's account.
        parent = "/tmp" if server_account() else None
        self.directory = directory or Path(tempfile.mkdtemp(prefix="irregpu-", dir=parent))
        self.data = self.directory / data_name
        self.log = self.directory / "server.log"
        self.server: subprocess.Popen[bytes] | None = None
        self.overrides: Mapping[str, object] = {}  # of settings, from the next start on
        # None of libpq's variables may lead this process or a child to the user's own cluster.
        for name in [name for name in os.environ if re.match("PG[A-Z]", name)]:
            del os.environ[name]
        self.environment = os.environ | {
            "PG_CONFIG": pg_config_program,
            "PGHOST": str(self.directory),
            "PGPORT": str(self.settings["port"]),
            "PGUSER": "postgres",
            "PGDATABASE": "postgres",
        }

    def __enter__(self) -> "Cluster":
        # These would otherwise end the process at once, and leave the server running.
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        atexit.register(self.__exit__)
        try:
            self._stage_install()
            self._initialise()
            self.start()
            with self.connect() as session:
                session.run("CREATE EXTENSION IF NOT EXISTS irregpu")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        atexit.unregister(self.__exit__)
        try:
            self.stop(signal.SIGQUIT)
        finally:
            shutil.rmtree(self.directory)

    def staged(self, path: Path) -> Path:
        return self.directory / "install" / path.relative_to("/")

    def install(self, root: Path) -> None:
        """Puts irregpu's files under `root`, where they would be under /."""
        variables = [f"DESTDIR={root}", f"PG_CONFIG={self.pg_config_program}"]
        subprocess.run(["make", "--silent", "install", *variables], cwd=ROOT, check=True)

    def _stage_install(self) -> None:
        """The server finds its libraries relative to itself, so a copy of it sees ours."""
        os.umask(0o022)  # the server may run as another user
        self.install(self.staged(Path("/")))
        server = (self.bindir / "postgres").read_bytes()
        for option in ("--pkglibdir", "--sharedir"):
            path = pg_config(option, self.pg_config_program)
            link_missing(path, self.staged(path))
            # conda-forge's builds cannot be moved, except in the way that they were installed.
            server = redirect(server, path, self.staged(path))
        copy = self.staged(self.bindir / "postgres")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(server)
        copy.chmod(0o755)

    def _initialise(self) -> None:
        if account := server_account():
            os.chown(self.directory, account["user"], account["group"])
        options = ["-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(
            [self.bindir / "initdb", "-D", self.data, *options],
            stdout=subprocess.DEVNULL,
            cwd=self.directory,
            env=self.environment,
            check=True,
            **account,
        )
        with (self.data / "postgresql.conf").open("a") as configuration:
            for name, value in {"unix_socket_directories": self.directory, **self.settings}.items():
                print(f"{name} = {literal(str(value))}", file=configuration)

    def start(self) -> None:
        overrides = (f"--{name}={value}" for name, value in self.overrides.items())
        with self.log.open("a") as log:
            # In a session of its own, so that Ctrl-C in psql cancels only the query.
            self.server = subprocess.Popen(
                [self.staged(self.bindir) / "postgres", "-D", self.data, *overrides],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.directory,
                env=self.environment,
                start_new_session=True,
                **server_account(),
            )
        deadline = time.monotonic() + START_SECONDS
        while subprocess.call([self.bindir / "pg_isready", "-q"], env=self.environment) != 0:
            if self.server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{self.log.read_text()}")
            time.sleep(0.05)

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        """SIGTERM is a smart shutdown, SIGINT a fast one and SIGQUIT an immediate one."""
        if self.server:
            self.server.send_signal(how)
            self.server.wait()
            self.server = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def connect(self, **parameters: str) -> Session:
        """The parameters are libpq's, such as `dbname`, `user` and `options`."""
        address = {"host": str(self.directory), "port": str(self.settings["port"])}
        return Session(**address | {"user": "postgres", "dbname": "postgres"} | parameters)


class KeptCluster(Cluster):
    """Stays in a folder under `parent`, where the next one finds its tables again."""

    def __init__(self, parent: Path, settings: Mapping[str, object]):
        super().__init__(settings, directory=parent.resolve() / "irregpu-cluster")
        self._claim = ExitStack()

    def __exit__(self, *_: object) -> None:
        atexit.unregister(self.__exit__)
        with self._claim:
            self.stop()

    def _stage_install(self) -> None:
        os.umask(0o022)
        self.directory.mkdir(parents=True, exist_ok=True)
        lock = self._claim.enter_context((self.directory / "claim").open("w"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RuntimeError(f"another command is using {self.directory}") from None
        # A command that was killed leaves its server running.
        if (self.data / "postmaster.pid").exists():
            stop = [str(self.bindir / "pg_ctl"), "stop", "-D", str(self.data)]
            subprocess.run(stop, capture_output=True, cwd="/", check=False, **server_account())
        shutil.rmtree(self.staged(Path("/")), ignore_errors=True)
        super()._stage_install()

    def _initialise(self) -> None:
        has_run = (self.data / "postmaster.opts").exists()
        if has_run:
            (self.data / "postgresql.auto.conf").write_text("")
        else:
            shutil.rmtree(self.data, ignore_errors=True)
            super()._initialise()
