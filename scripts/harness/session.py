"""A connection whose values are text, as psql shows them.

It uses psycopg's binding of libpq and not its cursors, because a test often starts a statement,
acts while that runs, and only then waits for its rows.
"""

import select
from collections.abc import Iterable

from psycopg import OperationalError, pq
from psycopg.conninfo import make_conninfo
from psycopg.pq.abc import PGresult

Row = tuple[str | None, ...]

CONNECTION_LOST = "08006"


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def decoded(value: bytes | None) -> str | None:
    return None if value is None else value.decode()


def rows_of(result: PGresult) -> list[Row]:
    columns = range(result.nfields)
    return [
        tuple([decoded(result.get_value(row, column)) for column in columns])
        for row in range(result.ntuples)
    ]


class SqlError(Exception):
    """Its text has the statement's notices too."""

    def __init__(self, result: PGresult, messages: str):
        self.sqlstate = decoded(result.error_field(pq.DiagnosticField.SQLSTATE)) or CONNECTION_LOST
        self.detail = decoded(result.error_field(pq.DiagnosticField.MESSAGE_DETAIL))
        self.hint = decoded(result.error_field(pq.DiagnosticField.MESSAGE_HINT))
        super().__init__(f"{self.sqlstate}: {messages}")


class Session:
    """Takes libpq's parameters. `messages` has the notices and errors of the last query."""

    def __init__(self, **parameters: str):
        conninfo = make_conninfo(client_encoding="UTF8", **parameters)
        self._connection = pq.PGconn.connect(conninfo.encode())
        if self._connection.status != pq.ConnStatus.OK:
            raise ConnectionError(self._connection.get_error_message())
        self._connection.notice_handler = self._note
        self.pid = self._connection.backend_pid
        self.messages = ""

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.finish()

    def _note(self, result: PGresult) -> None:
        self.messages += result.error_message.decode(errors="replace")

    def _next_result(self) -> PGresult | None:
        """Waits here and not in libpq, where neither Ctrl-C nor a timeout could interrupt it."""
        while self._connection.is_busy():
            socket = select.poll()
            socket.register(self._connection.socket, select.POLLIN)
            socket.poll()
            try:
                self._connection.consume_input()
            except OperationalError:
                break  # libpq reports the lost connection as a result
        return self._connection.get_result()

    def send(self, query: str) -> None:
        """Starts a query. If it has several statements, they are one transaction."""
        self.messages = ""
        self._connection.send_query(query.encode())

    def receive(self) -> PGresult:
        """Waits until the query has ended or a COPY has begun, and gives its last result."""
        results = []
        while result := self._next_result():
            results.append(result)
            if result.status in (pq.ExecStatus.COPY_IN, pq.ExecStatus.COPY_OUT):
                break
        for result in results:
            if result.status == pq.ExecStatus.FATAL_ERROR:
                self._note(result)
                raise SqlError(result, self.messages)
        return results[-1]

    def wait(self) -> list[Row]:
        return rows_of(self.receive())

    def run(self, query: str) -> list[Row]:
        self.send(query)
        return self.wait()

    def value(self, query: str) -> str:
        ((value,),) = self.run(query)
        assert value is not None, f"NULL from {query}"
        return value

    def copy_csv(self, table: str, lines: Iterable[str]) -> None:
        self.send(f"COPY {table} FROM STDIN (FORMAT csv)")
        self.receive()
        self._connection.put_copy_data("".join(lines).encode())
        self._connection.put_copy_end()
        self.wait()

    def usable_devices(self) -> list[str]:
        rows = self.run("SELECT DISTINCT device FROM irregpu_devices WHERE usable ORDER BY 1")
        return [str(device) for (device,) in rows]
