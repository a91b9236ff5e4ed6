"""One table from the files of a folder, a pattern or a list."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import TaskError, Unsound
from ..table import Cell, PlacedRow, Row, Table, WrittenRow
from .grid import check_bytes, check_size
from .user_file import OTHER_SHEETS, READABLE, read_file

SOURCE_FILE = "source_file"
"""The column that names each row's file."""

_NOT_DATA = ("", ".md", ".yaml", ".yml")


def is_pattern(part: str) -> bool:
    return "*" in part or "?" in part


def files_at(path: Path) -> list[Path]:
    """A file itself, a folder's data files, or those that match a pattern, in the order of their names."""
    if path.is_file():
        return [path]
    if path.is_dir():
        found = list(path.iterdir())
    else:
        fixed = next(parent for parent in (path, *path.parents) if parent.is_dir() or not is_pattern(str(parent)))
        if fixed == path:
            return []
        try:
            found = list(fixed.glob(path.relative_to(fixed).as_posix()))
        except ValueError as error:
            raise TaskError(f"Cannot read the pattern {path}: {error}.") from None
    files = []
    for file in sorted(found, key=lambda file: file.parts):
        is_hidden = file.name.startswith((".", "~$"))
        if is_hidden or not file.is_file() or file.suffix.lower() in _NOT_DATA:
            continue
        if file.suffix.lower() in READABLE:
            files.append(file)
        elif file.suffix.lower() in OTHER_SHEETS:
            advice = "Save it as .csv or .xlsx, or name the other files with a pattern such as *.csv."
            warnings.warn(f"{file} may hold rows, and cannot be read. {advice}", Unsound, stacklevel=2)
        else:
            warnings.warn(f"{file} is left out, as Rejoinder cannot read that kind of file.", stacklevel=2)
    return files


def read_files(name: str, files: Mapping[str, Path], expected: Collection[str], **options: Any) -> Table:
    """`files` are by the names that their rows get. A column that a file lacks is empty in its rows."""
    check_bytes(name, sum(path.stat().st_size for path in files.values()))
    wanted = set(expected) - {SOURCE_FILE}
    columns: dict[str, Cell] = {}
    rows: list[Row] = []
    numbers: list[int] = []
    written: list[WrittenRow] = []
    hashes: dict[str, str] = {}
    decimals: dict[str, str] = {}
    for label, path in files.items():
        table = read_file(path, expected=wanted, **options)
        if SOURCE_FILE in table.columns:
            raise TaskError(f"{label} has a column '{SOURCE_FILE}', which is the name for each row's file. Rename it.")
        if wanted and wanted.isdisjoint(table.columns):
            raise TaskError(
                f"{label} has none of the columns {', '.join(sorted(wanted))}. Its own are {', '.join(table.columns)}. "
                "To leave it out, give `data` a pattern such as `folder/*.jsonl`, or a list of files."
            )
        table = replace(table, name=label + table.name.removeprefix(path.name))
        columns.update(dict.fromkeys(table.columns, ""))
        rows += [row | {SOURCE_FILE: label} for row in table.rows]
        written += [WrittenRow((SOURCE_FILE, *names), (label, *cells)) for names, cells in table.written]
        numbers += [PlacedRow(number, table.place(index)) for index, number in enumerate(table.row_numbers)]
        check_size(name, len(rows), len(columns))
        hashes[label] = table.hashes[path.name]
        if table.decimal:
            decimals.setdefault(table.decimal, label)
    if len(decimals) > 1:
        raise TaskError(
            f"{decimals['.']} is laid out for decimal points, and {decimals[',']} for decimal commas. "
            "Set `decimal` under `data:`."
        )
    columns[SOURCE_FILE] = ""
    decimal = next(iter(decimals), None)
    return Table(name, tuple(columns), [columns | row for row in rows], numbers, hashes, decimal, written)
