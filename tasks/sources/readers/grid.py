"""From a sheet's rows of cells to a table: find the header, and refuse what does not fit under it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ... import limits
from ...errors import TaskError
from ..table import Row, Table, WrittenRow, name_key

HEADER_SEARCH_ROWS = 50
NO_HEADER = 0
"""The `header_row` of a file that has none. Its columns are named by their numbers."""


class Doubtful(str):
    """The nearest text for a cell that cannot be read faithfully. It is an error only in a column that is used."""

    cause: str

    def __new__(cls, text: str, cause: str = "") -> "Doubtful":
        self = super().__new__(cls, text)
        self.cause = cause
        return self


class SheetLine(NamedTuple):
    number: int
    cells: Sequence[str]
    """Without outer spaces."""
    with_spaces: Sequence[str] = ()
    """The same cells as they were written, if any had outer spaces."""


def stripped_line(number: int, written: list[str]) -> SheetLine:
    cells = [cell.strip() for cell in written]
    return SheetLine(number, cells, () if cells == written else written)


def filled(line: SheetLine) -> int:
    return len([cell for cell in line.cells if cell])


def matches(line: SheetLine, expected: Collection[str]) -> int:
    return len({name_key(cell) for cell in line.cells}.intersection(expected))


def not_blank(lines: Iterable[SheetLine]) -> Iterator[SheetLine]:
    for line in lines:
        if any(cell or isinstance(cell, Doubtful) for cell in line.cells):
            yield line


def opening(lines: Iterable[SheetLine], header_row: int | None) -> list[SheetLine]:
    """The first lines that could be the header, of lines that are not blank."""
    first_row = header_row or 1
    candidates = (line for line in lines if line.number >= first_row)
    return list(islice(candidates, HEADER_SEARCH_ROWS))


def find_header(lines: Sequence[SheetLine], expected: Collection[str], header_row: int | None) -> SheetLine:
    """The line that names most of the expected columns or, failing that, the first as full as the table's rows."""
    if header_row == NO_HEADER:
        width = max(len(line.cells) for line in lines)
        return SheetLine(NO_HEADER, [str(number) for number in range(1, width + 1)])
    if header_row is not None:
        return lines[0]
    best = max(lines, key=lambda line: (matches(line, expected), filled(line) > 1))
    found = matches(best, expected)
    # One match below a line that is just as full may be a value that happens to spell a column's name.
    chance_match = any(filled(line) >= filled(best) > 1 for line in lines if line.number < best.number)
    if found > 1 or (found == 1 and not chance_match):
        return best
    counts = Counter(map(filled, lines))
    usual = max(counts, key=lambda count: (counts[count], count))
    return next(line for line in lines if _width_as_header(line) >= usual)


def _width_as_header(line: SheetLine) -> int:
    """An empty first cell counts, because R and pandas write row labels under no name."""
    width = filled(line)
    if width > 1 and not line.cells[0]:
        width += 1
    return width


def split_header(
    name: str, lines: Iterable[SheetLine], expected: Collection[str], header_row: int | None
) -> tuple[SheetLine, Iterator[SheetLine]]:
    """The header, and the lines below it that are not blank."""
    rest = not_blank(lines)
    first = opening(rest, header_row)
    if header_row and (not first or first[0].number != header_row):
        raise TaskError(f"{name}, row {header_row}: `header_row` points here, but the row is empty.")
    if not first:
        raise TaskError(f"{name} is empty. It needs a row of column names and at least one row below it.")
    header = find_header(first, expected, header_row)
    below = [line for line in first if line.number > header.number]
    return header, chain(below, rest)


def table_under(name: str, header: SheetLine, body: Iterable[SheetLine], expected: Collection[str]) -> Table:
    keys = column_keys(f"{name}, row {header.number}", header.cells, expected)
    named = {key: position for position, key in enumerate(keys) if key}
    # R and pandas write row labels under no name; anywhere else, a value under no name may have slipped there.
    first_named = min(named.values(), default=0)
    rows: list[Row] = []
    numbers: list[int] = []
    names = _written_names(header, keys, first_named)
    written = []
    for number, cells, with_spaces in body:
        for position, cell in enumerate(cells):
            if cell and position > first_named and (position >= len(keys) or not keys[position]):
                raise TaskError(
                    f"{name}, row {number}: {cell[:40]!r} is in column {position + 1}, which has no name in the header "
                    f"(row {header.number}). Name the column or clear it; or set `header_row` under `data:`."
                )
        row: Row = {key: cells[position] if position < len(cells) else "" for key, position in named.items()}
        if header.number != NO_HEADER and len(row) > 1 and all(name_key(str(cell)) == key for key, cell in row.items()):
            continue  # The header again, as in files that were joined.
        check_cells(name, number, row, expected)
        if any(row.values()):
            rows.append(row)
            numbers.append(number)
            written.append(WrittenRow(names, with_spaces or cells))
            check_size(name, len(rows), len(keys))
    if not rows:
        raise TaskError(
            f"{name} has no rows below its header (row {header.number}). "
            "If it has no header, set `header_row: 0` under `data:`."
        )
    return Table(name, tuple(named), rows, numbers, written=written)


def _written_names(header: SheetLine, keys: Sequence[str], first_named: int) -> list[str | None]:
    names: list[str | None] = []
    for position, (name, key) in enumerate(zip(header.with_spaces or header.cells, keys, strict=True)):
        if not key and position > first_named:
            names.append(None)
        elif name in names:
            names.append(f"{name} (column {position + 1})")
        else:
            names.append(name)
    return names


def check_cells(name: str, number: int, row: Row, expected: Collection[str]) -> None:
    for column, cell in row.items():
        if isinstance(cell, Doubtful) and column in expected:
            raise TaskError(f"{name}, row {number}, column '{column}': {cell.cause}")


def column_keys(place: str, names: Sequence[str], expected: Collection[str]) -> list[str]:
    """Columns that share a name are an error if it is used. Otherwise they are numbered, as in `note_(2)`."""
    keys = [name_key(name) for name in names]
    positions: dict[str, list[int]] = {}
    for position, key in enumerate(keys):
        positions.setdefault(key, []).append(position)
    for key, repeats in positions.items():
        if not key or len(repeats) == 1:
            continue
        numbered = [f"{key}_({number})" for number in range(1, len(repeats) + 1)]
        if key in expected or any(new in positions for new in numbered):
            raise TaskError(
                f"{place}: the columns '{names[repeats[0]]}' and '{names[repeats[1]]}' have the same name "
                "(case and spacing do not count). Rename one."
            )
        for position, new in zip(repeats, numbered, strict=True):
            keys[position] = new
    return keys


def check_size(name: str, rows: int, columns: int) -> None:
    if rows > limits.STIMULI:
        raise TaskError(f"{name} has more than {limits.STIMULI:,} rows, which is the limit. Split it or take a sample.")
    if rows * columns > limits.DATA_CELLS:
        raise TaskError(f"{name} has more than {limits.DATA_CELLS:,} cells, which is the limit. Remove unused columns.")


def check_bytes(name: str, size: int, state: str = "") -> None:
    if size > limits.DATA_FILE_BYTES:
        raise TaskError(
            f"{name} is larger{state} than the limit of {limits.DATA_FILE_BYTES:,} bytes. Split it or take a sample."
        )
