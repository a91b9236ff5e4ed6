"""Read a table of words without changing it. A task's readers tidy names and cells, and these have to come back."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rejoinder.tasks import TaskError, name_key, read_file, suggest

_TYPED_FORMATS = (".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet")
_SEPARATORS = ("\t", ",", ";")
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')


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
    if path.suffix.lower() in _TYPED_FORMATS:
        table = read_file(path, expected=[word_column])
        warnings.warn(
            f"The column names of {path.name} come back in lower case, and its cells as text without outer spaces. "
            "Save it as CSV to get them back unchanged.",
            stacklevel=2,
        )
        return WordTable(table.name, list(table.rows), table.row_numbers)
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise TaskError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    lines = [(number, cells) for number, cells in enumerate(_cells(path, text, word_column), 1) if cells]
    if len(lines) < 2:
        raise TaskError(f"{path.name} needs a row of column names, and at least one row below it.")
    (_, header), *body = lines
    ((commonest, count),) = Counter(header).most_common(1)
    if count > 1:
        raise TaskError(f"{path.name} has {count} columns named '{commonest}'. Give each its own name.")
    for number, cells in body:
        if len(cells) != len(header):
            raise TaskError(
                f"{path.name}, row {number}: the row has {len(cells)} cell(s), but the header has {len(header)}. "
                "Give every row a cell for each column, and in a CSV put double quotes around a cell with a comma."
            )
    rows = [dict(zip(header, cells, strict=True)) for _, cells in body]
    return WordTable(path.name, rows, [number for number, _ in body])


def _cells(path: Path, text: str, word_column: str) -> list[list[str]]:
    lines = re.split(r"\r\n?|\n", text)
    header = next(filter(None, lines), "")

    def merit(separator: str) -> tuple[bool, int]:
        names = [name_key(name.strip('" ')) for name in header.split(separator)]
        return name_key(word_column) in names, len(names)

    separator = max(_SEPARATORS, key=merit)
    is_one_column_csv = separator not in header and path.suffix.lower() == ".csv"
    if separator == "\t" and not is_one_column_csv:
        literal = [line.split("\t") if line else [] for line in lines]
        if not _quotes_wrap_cells(path.name, [cells for cells in literal if cells]):
            return literal
    rows: list[list[str]] = []
    try:
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True):
            rows.append(cells)
            # Two words that are each a bare quote would otherwise swallow the rows between them.
            if _could_be_rows(cells, separator):
                raise csv.Error
    except csv.Error:
        raise TaskError(
            f"{path.name}, near row {len(rows) + 1}: a double quote opens a cell and does not close it. In a CSV the "
            'word " is written """". Or save the table with tabs, where quotes need no escaping.'
        ) from None
    return rows


def _could_be_rows(cells: Sequence[str], separator: str) -> bool:
    lines = separator.join(cells).split("\n")
    return len(lines) > 1 and all(line.count(separator) == len(cells) - 1 for line in lines)


def _quotes_wrap_cells(name: str, lines: Sequence[list[str]]) -> bool:
    """Corpora write a quote between tabs as it is. R, pandas and spreadsheets wrap its cell and double it."""
    if lines and any(_WRAPPED.fullmatch(cell) for cell in lines[0]):
        return True
    quoted = [cell for cells in lines for cell in cells if '"' in cell]
    if not quoted or not all(map(_WRAPPED.fullmatch, quoted)):
        return False
    if any('""' in cell[1:-1] for cell in quoted):
        return True
    warnings.warn(
        f"In {name}, the quotes of cells such as {quoted[0]} are read as part of the text. If a program added them, "
        "save the table as CSV.",
        stacklevel=2,
    )
    return False
