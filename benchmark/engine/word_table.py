"""A table of words, with its own names and cells, since it is given back."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.tasks import TaskError, name_key, read_file, suggest


class WordTable(NamedTuple):
    name: str
    rows: list[dict[Any, Any]]
    row_numbers: Sequence[int]

    def place(self, index: int) -> str:
        return f"{self.name}, row {self.row_numbers[index]}"

    def cells(self, column: str) -> list[Any]:
        """The column of exactly this name or, failing that, the one that differs only in case or spacing."""
        names = list(self.rows[0])
        found = [name for name in names if name == column] or [n for n in names if name_key(str(n)) == name_key(column)]
        if len(found) != 1:
            raise TaskError(f"{self.name} has no column '{column}'. {suggest(column, list(map(str, names)))}")
        return [row.get(found[0]) for row in self.rows]


def table_of(rows: Iterable[Mapping[str, Any]]) -> WordTable:
    copies = []
    for row in rows:
        if not isinstance(row, Mapping):
            raise TaskError('A table is a path or a list of dicts. For a DataFrame, pass `frame.to_dict("records")`.')
        copies.append(dict(row))
    if not copies:
        raise TaskError("The table has no rows.")
    return WordTable("The table", copies, range(1, len(copies) + 1))


def read_word_table(path: Path, word_column: str) -> WordTable:
    table = read_file(path, expected=[word_column])
    rows = [row.as_dict() for row in table.written] or [dict(row) for row in table.rows]
    return WordTable(table.name, rows, table.row_numbers)
