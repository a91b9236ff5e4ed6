"""Scores on disk, so that a stopped run resumes and a repeated one is almost free.

Each run appends to a file of its own, and each line carries a checksum. Runs can therefore share a cache without
locks, on a network file system too, and a torn or damaged line is only a score to compute again.
"""

import hashlib
import json
import secrets
import shutil
import warnings
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from rejoinder.tasks import cache_folder

Question = TypeVar("Question")


class Cache:
    """Answers to questions, both JSON, that hold for one `scope`."""

    def __init__(self, scope: object, *, enabled: bool = True) -> None:
        self._folder = cache_folder() / "scores" / _key(scope).decode()
        self._file = self._folder / f"{secrets.token_hex(8)}.log"
        self._readable = self._writable = enabled

    def read(self, questions: Iterable[Question]) -> dict[Question, Any]:
        if not self._readable:
            return {}
        wanted = {_key(question): question for question in questions}
        answers = {}
        # Sorted, so that the same answer wins each time where two runs computed one side by side.
        for path in sorted(self._folder.glob("*.log")):
            with suppress(OSError), path.open("rb") as lines:
                for line in lines:
                    checksum, _, entry = line.rstrip(b"\n").partition(b" ")
                    key, _, answer = entry.partition(b" ")
                    if key in wanted and checksum == _checksum(entry):
                        answers[wanted[key]] = json.loads(answer)
        return answers

    def write(self, answers: Mapping[Question, Any]) -> None:
        if not (self._writable and answers):
            return
        entries = (_key(question) + b" " + json.dumps(answer).encode() for question, answer in answers.items())
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                file.writelines(_checksum(entry) + b" " + entry + b"\n" for entry in entries)
        except OSError as error:
            self._writable = False
            warnings.warn(
                f"Cannot write to the score cache in {self._folder} ({error.strerror}). The run goes on, but could "
                "not resume from here. Free some space, or set REJOINDER_CACHE_DIR.",
                stacklevel=2,
            )

    def clear(self) -> None:
        if self._readable:
            shutil.rmtree(self._folder, ignore_errors=True)


def _key(value: object) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32].encode()


def _checksum(entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry)
