"""CSV and TSV: which separator, and whether double quotes wrap cells or belong to them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ... import limits
from ...errors import TaskError
from ..table import Table
from .grid import (
    HEADER_SEARCH_ROWS,
    NO_HEADER,
    SheetLine,
    check_size,
    filled,
    find_header,
    matches,
    not_blank,
    opening,
    split_header,
    stripped_line,
    table_under,
)

_SEPARATORS = ("\t", ",", ";", "|")
_ONE_COLUMN = "\0"
"""A separator that never occurs: a text that holds it is refused on reading."""
_DECLARATION = re.compile(r'"?sep=([^\n"])"?[,;\t]*(?=\n)', re.IGNORECASE)
_WRAPPED = re.compile(r'"(?:[^"]|"")*+"')
_SAFE_FORMATS = "Save the sheet as .xlsx, or as CSV from a spreadsheet program."


def read_delimited(
    name: str, text: str, expected: Collection[str], separator: str | None, header_row: int | None
) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    declared = _DECLARATION.match(text)
    if declared:
        separator = separator or declared[1]
        text = text[declared.end() :]
    if header_row == NO_HEADER and not separator:  # Only a header could tell a separator from a sentence's comma.
        separator = "," if name.lower().endswith(".csv") else "\t"
    separator = separator or _find_separator(text, expected, header_row)
    if text.count("\n") > limits.STIMULI:  # Counting rows is far cheaper than keeping them.
        with suppress(csv.Error):
            rows = sum(map(any, csv.reader(_lines(text), delimiter=separator)))
            check_size(name, rows - max(HEADER_SEARCH_ROWS, header_row or 0), 1)
    if separator == "\t" or (separator == _ONE_COLUMN and not name.lower().endswith(".csv")):
        header, body = _tab_separated(name, text, separator, expected, header_row)
    else:
        header, body = _quoted(name, text, separator, expected, header_row)
    ragged = _ragged(header, body)
    if ragged and header_row == NO_HEADER:
        raise TaskError(
            f"{name}, row {ragged.number}: the row has {len(ragged.cells)} cell(s) between {separator!r}, and others "
            f"have {len(header.cells)}. Give every row a cell for each column, or set `separator` under `data:`."
        )
    if ragged:
        raise TaskError(
            f"{name}, row {ragged.number}: the row has {len(ragged.cells)} cell(s), but the header "
            f"(row {header.number}) has {len(header.cells)}. Give every row a cell for each column, "
            f"and put double quotes around a cell that holds {separator!r}. "
            "If the file has no header, set `header_row: 0` under `data:`."
        )
    return replace(table_under(name, header, body, expected), decimal={",": ".", ";": ","}.get(separator))


def _find_separator(text: str, expected: Collection[str], header_row: int | None) -> str:
    """The separator under which the header names most expected columns, and the rows best fit the header."""

    def merit(separator: str) -> tuple[int, bool, float, int]:
        lines = opening(not_blank(_roughly(text, separator)), header_row)
        if not lines:
            return (-1, False, 0, 0)
        header = find_header(lines, expected, header_row)
        if len(header.cells) == 1 and separator != _ONE_COLUMN:
            return (-1, False, 0, 0)
        below = [len(line.cells) == len(header.cells) for line in lines if line.number >= header.number]
        return (matches(header, expected), len(header.cells) > 1, sum(below) / len(below), filled(header))

    return max((_ONE_COLUMN, *_SEPARATORS), key=merit)


def _roughly(text: str, separator: str) -> Iterator[SheetLine]:
    with suppress(csv.Error):
        for number, cells in enumerate(csv.reader(_lines(text), delimiter=separator, skipinitialspace=True), 1):
            yield stripped_line(number, cells)


def _lines(text: str) -> Iterator[str]:
    # Not str.splitlines, which also breaks at form feeds and Unicode separators inside a cell.
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _collect(
    name: str, lines: Iterable[SheetLine], expected: Collection[str], header_row: int | None
) -> tuple[SheetLine, list[SheetLine]]:
    header, below = split_header(name, lines, expected, header_row)
    body = []
    for line in below:
        body.append(line)
        check_size(name, len(body), len(header.cells))
    return header, body


def _quoted(
    name: str, text: str, separator: str, expected: Collection[str], header_row: int | None
) -> tuple[SheetLine, list[SheetLine]]:
    header, body = _collect(name, _strictly(name, text, separator), expected, header_row)
    spaced = f"{header.cells[0]}{separator} " in text
    for line in body:
        if _could_be_rows(line.with_spaces or line.cells, separator, spaced):
            raise TaskError(
                f"{name}, row {line.number}: a double quote opens here and closes on a later line, so that what look "
                f'like several rows would become one. Write a quote inside a quoted cell as "". '
                "If the cell does hold several lines, save the sheet as .xlsx."
            )
    return header, body


def _strictly(name: str, text: str, separator: str) -> Iterator[SheetLine]:
    # Spaces are skipped only where they could hide an opening quote, since a table may have to come back with them.
    has_spaced_quotes = re.search(rf'(?:^|{re.escape(separator)}) +"', text, re.MULTILINE) is not None
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=has_spaced_quotes, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield stripped_line(number, cells)
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell is longer than {csv.field_size_limit():,} characters, or a double quote is never closed"
        else:
            cause = "a cell starts with a double quote but does not end with it"
        raise TaskError(
            f"{name}, row {number + 1}: {cause}. Wrap such a cell in quotes and double those inside it, "
            f'as in """No,"" she said."; a spreadsheet program does so when it saves.'
        ) from None


def _literally(text: str, separator: str) -> Iterator[SheetLine]:
    for number, line in enumerate(_lines(text), 1):
        yield stripped_line(number, line.removesuffix("\n").split(separator))


def _could_be_rows(cells: Sequence[str], separator: str, spaced: bool) -> bool:
    """Whether a record has several lines, each with a whole row's separators. A word such as `there,` adds one."""
    text = separator.join(cells).removesuffix("\n")
    if "\n" not in text:
        return False
    if not spaced:  # Unless the header is typed that way, a separator before a space is prose.
        text = text.replace(f"{separator} ", " ")
    return all(part.count(separator) >= len(cells) - 1 for part in text.split("\n") if part.strip())


def _ragged(header: SheetLine, body: list[SheetLine]) -> SheetLine | None:
    """A row with too few or too many cells. Spare empty cells are harmless only if every row has them."""
    named = max(position for position, cell in enumerate(header.cells, 1) if cell)
    lengths = Counter(len(line.cells) for line in body)
    for line in body:
        if len(line.cells) < named:
            return line
        spare_cells = line.cells[len(header.cells) :]
        if spare_cells and (len(lengths) > 1 or any(spare_cells)):
            return line
    return None


def _tab_separated(
    name: str, text: str, separator: str, expected: Collection[str], header_row: int | None
) -> tuple[SheetLine, list[SheetLine]]:
    """Spreadsheets quote TSV cells as in CSV; scripts and people mostly do not. The whole file decides which it is."""
    quoted_names = {f'"{key}"' for key in expected}
    header, body = _collect(name, _literally(text, separator), {*expected, *quoted_names}, header_row)
    if _ragged(header, body):
        with suppress(TaskError):  # Cells that hold line breaks, or else a ragged file, which the caller reports.
            return _quoted(name, text, separator, expected, header_row)
        return header, body
    if not _quotes_wrap_cells(name, header, body):
        return header, body
    return _quoted(name, text, separator, expected, header_row)


def _quotes_wrap_cells(name: str, header: SheetLine, body: list[SheetLine]) -> bool:
    wrapped = []
    unwrapped = []
    for line in (header, *body):
        for cell in line.cells:
            if _WRAPPED.fullmatch(cell):
                wrapped.append((line.number, cell))
            elif cell:
                unwrapped.append((line.number, cell))
    if not wrapped:
        return False
    escaping_rows = [number for number, cell in wrapped if '""' in cell or number == header.number]
    literal_rows = [number for number, cell in unwrapped if '"' in cell]
    if escaping_rows and literal_rows:
        raise TaskError(
            f"{name}, row {literal_rows[0]}: double quotes are part of the text here, but in row {escaping_rows[0]} "
            f"they wrap a cell, so it is unclear which to keep. {_SAFE_FORMATS}"
        )
    if escaping_rows:
        return True
    if literal_rows:
        return False
    for mark in ",;":  # Excel wraps exactly the cells that hold its locale's list separator.
        if all(mark in cell for _, cell in wrapped) and not any(mark in cell for _, cell in unwrapped):
            number, cell = wrapped[0]
            raise TaskError(
                f"{name}, row {number}: the double quotes around {cell[:60]} could be part of the text, "
                f"or added by a spreadsheet program. {_SAFE_FORMATS}"
            )
    return False
