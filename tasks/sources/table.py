"""Rows of text, whatever file they came from."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

Cell = str | tuple[str, ...]
Row = dict[str, Cell]


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The form in which column, factor and level names are compared: case and spacing do not count."""
    return re.sub(r"[\s_]+", "_", unicodedata.normalize("NFC", name).strip().casefold())


class PlacedRow(int):
    """A row's number that also names its file, in a table that was made of several."""

    place: str

    def __new__(cls, number: int, place: str = "") -> Self:
        self = super().__new__(cls, number)
        self.place = place
        return self


class WrittenRow(NamedTuple):
    """A row before its names and cells were tidied, for a table that is given back to its owner."""

    names: Sequence[str | None]
    """Each differs from the others. None is for a column with no name and no content."""
    cells: Sequence[Any]

    def as_dict(self) -> dict[str, Any]:
        cells = [*self.cells, *[""] * len(self.names)]
        return {name: cell for name, cell in zip(self.names, cells, strict=False) if name is not None}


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
    written: list[WrittenRow] = field(default_factory=list, compare=False)
    """One for each row of a file that has just been read, and otherwise none."""

    def place(self, index: int) -> str:
        number = self.row_numbers[index]
        return number.place if isinstance(number, PlacedRow) else f"{self.name}, row {number}"

    def row_name(self, index: int) -> str:
        """For a message that has named the table already."""
        number = self.row_numbers[index]
        return number.place if isinstance(number, PlacedRow) else f"row {number}"

    def only(self, indices: Collection[int]) -> Self:
        return replace(
            self,
            rows=[self.rows[index] for index in indices],
            row_numbers=[self.row_numbers[index] for index in indices],
            written=[self.written[index] for index in indices] if self.written else [],
        )
