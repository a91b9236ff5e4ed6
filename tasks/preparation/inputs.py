"""Put tables of text into the database, and give the query a way to read their numbers."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import TaskError
from ..sources import Cell, Table, plain_label
from ..sources.readers.cells import MAYBE_THOUSANDS, MISSING, NUMBER
from ..sources.readers.grid import Doubtful
from ..stimuli.matching import comparable
from .database import Database, quoted

REFUSED_CELL = re.compile("<<(the cell .*)>>", re.DOTALL)
"""Finds the cause in DuckDB's message, if `number` has refused a cell."""

_BATCH_CELLS = 250_000
_WHOLE_NUMBER = re.compile(r"-?\d+(?:[.,]00?)?", re.ASCII)
_LEAST_SHARE_OF_NUMBERS = 0.1
"""A column of words has a few numbers among them, and a column of answers has many words."""


@dataclass
class Contents:
    """What the tables hold, for the checks on a query."""

    values: dict[str, Counter[Cell]] = field(default_factory=dict)
    """By column, over all tables."""
    doubts: dict[tuple[str, str], TaskError] = field(default_factory=dict)
    """By table and column, about the first cell that could not be read faithfully."""

    def holds_words(self, column: str) -> bool:
        """Whether this is a table's column, and one that is not meant as numbers."""
        counts = {cell: count for cell, count in self.values.get(column, {}).items() if isinstance(cell, str) and cell}
        numbers = sum(count for cell, count in counts.items() if NUMBER.fullmatch(cell))
        return numbers < _LEAST_SHARE_OF_NUMBERS * sum(counts.values())


def spelling_key(cell: str) -> str:
    """The same for all the spellings of a value. A spreadsheet takes the zeros off an id such as 01."""
    plain = comparable(cell)
    return (plain.lstrip("0") or "0") if plain.isdecimal() else plain


def load(database: Database, tables: Mapping[str, Table]) -> Contents:
    contents = Contents()
    for name, table in tables.items():
        _load_table(database, name, table, contents)
    database.rows(_number_macro(decimal_marks(tables)))
    return contents


def decimal_marks(tables: Mapping[str, Table]) -> set[str]:
    return {table.decimal for table in tables.values() if table.decimal}


def _load_table(database: Database, name: str, table: Table, contents: Contents) -> None:
    columns: list[list[Cell | None]] = []
    declared = []
    unpacked = []
    for column in table.columns:
        cells = [row[column] for row in table.rows]
        kinds = set(map(type, cells))
        if Doubtful in kinds:
            index, cell = next((index, cell) for index, cell in enumerate(cells) if isinstance(cell, Doubtful))
            contents.doubts[name, column] = TaskError(
                f"{table.place(index)}, column '{column}': {cell.cause} "
                f"If the query has no use for the column, write `SELECT * EXCLUDE ({quoted(column)})`."
            )
        if tuple in kinds:
            cells = [(cell,) if cell and isinstance(cell, str) else cell for cell in cells]
        else:
            cells = _with_plain_ids(cells)
            contents.values.setdefault(column, Counter()).update(cells)
        columns.append([cell or None for cell in cells])
        declared.append(f"{quoted(column)} {'VARCHAR[]' if tuple in kinds else 'VARCHAR'}")
        structure = json.dumps([["VARCHAR"]] if tuple in kinds else ["VARCHAR"])
        unpacked.append(f"unnest(from_json(?, '{structure}'))")
    database.rows(f"CREATE TABLE {quoted(name)} ({', '.join(declared)})")
    batch = 1 + _BATCH_CELLS // len(columns)
    for start in range(0, len(table.rows), batch):
        packed = (json.dumps(column[start : start + batch]) for column in columns)
        database.rows(f"INSERT INTO {quoted(name)} SELECT {', '.join(unpacked)}", *packed)


def _with_plain_ids(cells: list[Cell]) -> list[Cell]:
    """pandas saves the whole numbers of a column with gaps as 1.0, which a JOIN would not match with 1."""
    plain: dict[Cell, Cell] = {}
    for cell in map(str, set(cells)):
        if not _WHOLE_NUMBER.fullmatch(cell) and cell.casefold() not in MISSING:
            return cells
        plain[cell] = plain_label(cell)
    return [plain[cell] for cell in cells]


def _number_macro(marks: set[str]) -> str:
    """`number(cell)`, by the rules of `parse_numbers`. It cannot know a cell's table, so it goes by them all."""
    doubtful = ["false"]
    maybe_thousands = f"regexp_full_match(cell, '{MAYBE_THOUSANDS.pattern}')"
    if marks == {"."}:
        doubtful.append("contains(cell, ',')")
    elif marks != {","}:
        doubtful.append(f"contains(cell, ',') AND {maybe_thousands}")
    if "," in marks:
        doubtful.append(f"contains(cell, '.') AND {maybe_thousands}")
    plain = "replace(cell, '\N{MINUS SIGN}', '-')"
    missing = ", ".join(f"'{word}'" for word in sorted(MISSING))
    ambiguous = _refusal("has a mark that could be for decimals or thousands. Give all the tables the same `decimal`")
    return f"""
        CREATE MACRO number(cell VARCHAR) AS CASE
            WHEN regexp_full_match({plain}, '{NUMBER.pattern}') THEN
                CASE WHEN {" OR ".join(doubtful)} THEN {ambiguous} ELSE replace({plain}, ',', '.')::DOUBLE END
            WHEN cell IS NULL OR lower(cell) IN ({missing}) THEN NULL
            ELSE {_refusal("is not a number. Leave its rows out with WHERE, or empty it with nullif")}
        END,
        (cell DOUBLE) AS cell
    """


def _refusal(cause: str) -> str:
    """A cast that fails, and so quotes the cause. DuckDB would allow no `error()` in a window's ORDER BY."""
    return f"""('<<the cell "' || left(cell, 60) || '" {cause}>>')::DOUBLE"""
