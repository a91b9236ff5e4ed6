"""Rows of text, whatever file they came from."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

Cell = str | tuple[str, ...]
Row = dict[str, Cell]


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The form in which column, factor and level names are compared: case and spacing do not count."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFC", name).strip().casefold())


@dataclass(frozen=True)
class Table:
    """Every row has every column, under its `name_key`. Cells have no outer spaces; a missing one is empty text."""

    name: str
    columns: tuple[str, ...]
    rows: list[Row]
    row_numbers: list[int]
    """Each row's number as the user's spreadsheet or editor shows it."""
    hashes: dict[str, str] = field(default_factory=dict)
    """SHA-256 of what was read, by a name that holds no local path."""
    decimal: str | None = None
    """The decimal mark, where the task or the file's separator settles it."""

    def place(self, index: int) -> str:
        return f"{self.name}, row {self.row_numbers[index]}"
