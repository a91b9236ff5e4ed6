"""DuckDB in a process of its own, which can be stopped. Its own limits miss a single huge or slow value."""

import json
import math
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from .. import limits

_WATCH_SECONDS = 0.01
_LIKELY_CAUSE = "Look for a JOIN whose condition matches far too many rows, or a recursion that does not end."


class QueryError(Exception):
    """Its message is the cause. `position` counts the query's bytes before the mistake, where that is known."""

    def __init__(self, cause: str, position: int | None = None) -> None:
        super().__init__(cause)
        self.position = position


class DuckDBError(Exception):
    """An error as DuckDB describes it."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields.get("exception_message") or fields["error_message"])
        self.fields = fields


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def out_of_memory() -> QueryError:
    return QueryError(f"the query needs more memory than the limit of {limits.QUERY_BYTES:,} bytes. {_LIKELY_CAUSE}")


class Database:
    """It is in memory, and has no access to files, extensions or the network."""

    def __enter__(self) -> Self:
        # DuckDB is told of less than the limit, since it does not count all that it holds.
        arguments = [str(5 * limits.QUERY_SECONDS), str(limits.QUERY_BYTES * 3 // 4)]
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("server.py")), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self._why_stopped: QueryError | None = None
        self._deadline = math.inf
        self._is_done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_done.set()
        self._watcher.join()
        self._process.kill()
        with suppress(OSError), self._process:  # This closes the pipes, and one may be broken.
            pass
        self._process.wait()

    @contextmanager
    def time_limit(self) -> Iterator[None]:
        """For the user's query. Moving rows in and out is bounded by their size, and may be slow on a busy machine."""
        self._deadline = time.monotonic() + limits.QUERY_SECONDS
        try:
            yield
        finally:
            self._deadline = math.inf

    def rows(self, statement: str, *parameters: object) -> list[list[Any]]:
        return list(self.stream(statement, *parameters))

    def value(self, statement: str, *parameters: object) -> Any:
        return self.rows(statement, *parameters)[0][0]

    def stream(self, statement: str, *parameters: object) -> Iterator[list[Any]]:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError):  # The process has ended, which reading will show.
            self._process.stdin.write(json.dumps([statement, parameters]).encode() + b"\n")
            self._process.stdin.flush()
        while (line := self._process.stdout.readline()).endswith(b"\n"):
            reply = json.loads(line)
            if "error" in reply:
                raise DuckDBError(_error_fields(reply["error"]))
            if not reply:
                return
            yield from reply["rows"]
        raise self._why_stopped or self._crash()

    def _watch(self) -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self._process.pid)
            while not self._why_stopped and not self._is_done.wait(_WATCH_SECONDS):
                if time.monotonic() > self._deadline:
                    cause = f"the query takes longer than the limit of {limits.QUERY_SECONDS} seconds."
                    self._why_stopped = QueryError(f"{cause} {_LIKELY_CAUSE}")
                elif process.memory_info().rss > limits.QUERY_BYTES:
                    self._why_stopped = out_of_memory()
            self._process.kill()

    def _crash(self) -> QueryError:
        assert self._process.stderr
        last_words = self._process.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        return QueryError(f"DuckDB stopped, perhaps for lack of memory ({last_words or 'it gave no cause'}).")


def _error_fields(message: str) -> dict[str, Any]:
    """DuckDB's own errors end in JSON, and those of its Python client are plain text."""
    try:
        fields: dict[str, Any] = json.loads(message[message.index("{") :])
    except ValueError:
        return {"error_message": message}
    return fields
