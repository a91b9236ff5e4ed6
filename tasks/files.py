"""Where Rejoinder keeps files, and how it writes them."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|inf|infinity)", re.ASCII | re.IGNORECASE)


def cache_folder() -> Path:
    return Path(os.environ.get("REJOINDER_CACHE_DIR") or user_cache_path("rejoinder")).expanduser()


def beside(folder: Path, written: str) -> Path:
    """A path as a task file gives it: relative to `folder`, with either kind of slash."""
    path = Path(written.replace("\\", "/"))
    return path.expanduser() if path.parts[:1] == ("~",) else folder / path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def spreadsheet_safe(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula. A number, even as text, is none."""
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell.strip()):
        return cell
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
