"""Change a board one writer at a time, so that a writer who is killed at any moment loses no entry."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

_NEW, _REPLACED = ".new", ".replaced"


@contextmanager
def board_lock(board: Path) -> Iterator[None]:
    """Hold it from reading the board to writing the entry. The system releases it if its holder dies."""
    # Open to all, since a lab's board has several users.
    with FileLock(board / ".lock", mode=0o666):
        _tidy(board)
        yield


@contextmanager
def new_entry(folder: Path) -> Iterator[Path]:
    """A folder to write, which then takes the place of `folder`. The caller holds the lock."""
    board = folder.parent
    new = board / _NEW / folder.name
    try:
        yield new
        if folder.exists():
            (board / _REPLACED).mkdir()
            folder.rename(board / _REPLACED / folder.name)
        new.rename(folder)
    finally:
        _tidy(board)


def stepped_aside(board: Path) -> list[Path]:
    """An entry whose successor has not arrived. It still counts, and the next writer puts it back."""
    if (board / _REPLACED).is_symlink():
        return []
    return [folder for folder in (board / _REPLACED).glob("*") if not (board / folder.name).exists()]


def _tidy(board: Path) -> None:
    for folder in stepped_aside(board):
        folder.rename(board / folder.name)
    for name in (_NEW, _REPLACED):
        if (board / name).exists():
            shutil.rmtree(board / name)
