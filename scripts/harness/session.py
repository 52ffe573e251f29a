"""A connection, held by a psql process so that no database driver has to be installed."""

import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

Row = tuple[str | None, ...]

SEPARATOR = "\x1f"
NULL = "\x1e"
END = "\x1dend "
SUCCESS = "00000"
CONNECTION_LOST = "08006"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class SqlError(Exception):
    def __init__(self, sqlstate: str, messages: str):
        super().__init__(f"{sqlstate}: {messages}")
        self.sqlstate = sqlstate


class Session:
    """Each call takes one statement. `messages` has the notices and errors of the last one."""

    def __init__(self, psql: Path, environment: Mapping[str, str]):
        self.messages = ""
        self._errors = tempfile.TemporaryFile("a+")  # noqa: SIM115 (close() closes it)
        self._psql = subprocess.Popen(
            [psql, "-XqAt", "-F", SEPARATOR, "-P", f"null={NULL}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=environment,
            encoding="utf-8",
        )
        assert self._psql.stdin and self._psql.stdout
        self._input, self._output = self._psql.stdin, self._psql.stdout
        self.pid = int(self.value("SELECT pg_backend_pid()"))

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._errors.closed:
            return
        self._psql.kill()
        self._psql.communicate()
        self._errors.close()

    def send(self, statement: str, copy_data: str = "") -> None:
        """Starts a statement. `wait` gives its rows."""
        self._input.write(f"{statement};\n{copy_data}\\echo '{END}':SQLSTATE\n")
        self._input.flush()

    def wait(self) -> list[Row]:
        rows = []
        while (line := self._output.readline()) and not line.startswith(END):
            rows.append(tuple(None if f == NULL else f for f in line[:-1].split(SEPARATOR)))
        self._errors.seek(0)
        self.messages = self._errors.read()
        self._errors.truncate(0)
        sqlstate = line[len(END) : -1] or CONNECTION_LOST
        if sqlstate != SUCCESS:
            raise SqlError(sqlstate, self.messages)
        return rows

    def run(self, statement: str) -> list[Row]:
        self.send(statement)
        return self.wait()

    def value(self, statement: str) -> str:
        ((value,),) = self.run(statement)
        assert value is not None, f"NULL from {statement}"
        return value

    def copy_csv(self, table: str, lines: Iterable[str]) -> None:
        self.send(f"COPY {table} FROM STDIN (FORMAT csv)", "".join(lines) + "\\.\n")
        self.wait()

    def usable_devices(self) -> list[str]:
        rows = self.run("SELECT DISTINCT device FROM irregpu_devices WHERE usable ORDER BY 1")
        return [str(device) for (device,) in rows]
