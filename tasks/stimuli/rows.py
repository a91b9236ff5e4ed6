"""Prepare a table's rows: recode their values, pick some out, and join a second table."""

import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from .. import limits
from ..definition.document import Key, Mistake
from ..errors import TaskError, Unsound
from ..sources import Cell, Row, Table, name_key
from ..sources.readers.several_files import SOURCE_FILE
from ..sources.table import PlacedRow
from .design import cell_text, unknown_name
from .matching import alike, comparable

ITEM_NUMBER = "item_number"


def in_runs(table: Table, size: int, key: Key) -> Table:
    """With a column that gives each run of `size` rows its number."""
    if ITEM_NUMBER in table.columns:
        raise Mistake(key, f"{table.name} has a column '{ITEM_NUMBER}' already. Name it with `item`.")
    for file, count in Counter(row.get(SOURCE_FILE, table.name) for row in table.rows).items():
        if count % size:
            raise Mistake(key, f"{file} has {count} rows, which do not make whole items of {size}.")
    rows = [row | {ITEM_NUMBER: str(index // size + 1)} for index, row in enumerate(table.rows)]
    return replace(table, columns=(*table.columns, ITEM_NUMBER), rows=rows)


def recoded(tables: Sequence[Table], recode: Mapping[str, Mapping[str, str]], where: Collection[str]) -> list[Table]:
    """Each table with the new values, in whichever of the columns it has. Other values stay as they are.

    `where` names the columns that pick rows afterwards, in which a misspelt value would lose its rows.
    """
    result = list(tables)
    for written, values in recode.items():
        column = name_key(written)
        new_values: dict[str, str] = {}
        for old, new in values.items():
            if new_values.setdefault(comparable(old), new.strip()) != new.strip():
                raise Mistake(("recode", written, old), f"'{old}' is given twice (case and spacing do not count).")
        found: set[str] = set()
        for position, table in enumerate(result):
            if column in table.columns:
                found.update(comparable(value) for row in table.rows for value in _members(row[column]))
                rows = [row | {column: _recoded_cell(row[column], new_values)} for row in table.rows]
                result[position] = replace(table, rows=rows)
        for old in values:
            if comparable(old) not in found:
                warnings.warn(
                    f"`recode` names '{old}', but no row has that {written}. Correct it, or remove it.",
                    Unsound if column in map(name_key, where) else UserWarning,
                    stacklevel=2,
                )
    return result


def _members(cell: Cell) -> tuple[str, ...]:
    return (cell,) if isinstance(cell, str) else cell


def _recoded_cell(cell: Cell, new_values: Mapping[str, str]) -> Cell:
    members = tuple(new_values.get(comparable(value), value) for value in _members(cell))
    return members[0] if isinstance(cell, str) else members


def rows_where(table: Table, wanted: Mapping[str, list[str]]) -> Table:
    """The rows that have one of the wanted values in every column that is named."""
    kept = list(range(len(table.rows)))
    for written, values in wanted.items():
        cells = [cell_text(row, name_key(written)) for row in table.rows]
        form = alike(cells)
        found = list(map(form, cells))
        for value in values:
            if form(value) not in found:
                raise unknown_name(("where", written), value, f"row whose {written} is", sorted(set(cells)))
        allowed = set(map(form, values))
        kept = [index for index in kept if found[index] in allowed]
    if not kept:
        raise Mistake(("where",), "no row has all these values at once.")
    return table.only(kept)


def without_repeats(table: Table) -> Table:
    first: dict[object, int] = {}
    repeats = []
    for index, row in enumerate(table.rows):
        original = first.setdefault(tuple(row.values()), index)
        if original != index:
            repeats.append((index, original))
    if repeats:
        repeat, original = repeats[0]
        warnings.warn(
            f"{table.place(repeat)} repeats {table.row_name(original)} in every cell. "
            f"Repeated rows ({len(repeats)} here) count once. To count them all, give each its own id in a column.",
            stacklevel=2,
        )
    return table.only(first.values())


def joined(
    first: Table, second: Table, on: Mapping[str, str], where: Mapping[str, list[str]], used: Collection[str]
) -> Table:
    """Each row of `first` that `where` keeps, once with each row of `second` that it keeps and that matches.

    A column that both have is read from `first`, and must agree if it is `used`.
    """
    first_keys = [name_key(column) for column in on]
    second_keys = [name_key(column) for column in on.values()]
    known = {_key(row, first_keys) for row in first.rows}
    own = {column: values for column, values in where.items() if name_key(column) in first.columns}
    first = rows_where(first, own)
    second = rows_where(second, {column: values for column, values in where.items() if column not in own})
    partners: dict[tuple[str, ...], list[int]] = {}
    for index, row in enumerate(second.rows):
        partners.setdefault(_key(row, second_keys), []).append(index)
    strays = [index for key, indices in partners.items() if key not in known for index in indices]
    if strays:
        warnings.warn(
            f"{second.place(strays[0])} matches no row of {first.name}. Such rows ({len(strays):,} here) are left out.",
            stacklevel=2,
        )
    columns = tuple(dict.fromkeys([*first.columns, *second.columns]))
    _check_joined_size(first, second, [len(partners.get(_key(row, first_keys), ())) for row in first.rows], columns)
    shared = [column for column in first.columns if column in second.columns and column in used]
    shared = [column for column in shared if column not in first_keys]
    rows = []
    numbers: list[int] = []
    for index, row in enumerate(first.rows):
        key = _key(row, first_keys)
        if key not in partners or not all(key):
            wanted = " and ".join(f"{name} '{value}'" for name, value in zip(on.values(), key, strict=True))
            raise TaskError(
                f"{first.place(index)}: no row of {second.name} matches it, with {wanted}. "
                "Check `on` under `join`, or leave the row out with `where`."
            )
        for partner in partners[key]:
            place = f"{first.place(index)} with {second.place(partner)}"
            for column in shared:
                if _key(row, [column]) != _key(second.rows[partner], [column]):
                    raise TaskError(f"{place}: the two differ in '{column}'. Add it to `on`, or rename one column.")
            rows.append(row | second.rows[partner] | row)
            numbers.append(PlacedRow(first.row_numbers[index], place))
    hashes = first.hashes | {f"join/{name}": digest for name, digest in second.hashes.items()}
    return replace(first, columns=columns, rows=rows, row_numbers=numbers, hashes=hashes)


def _check_joined_size(first: Table, second: Table, matches: Sequence[int], columns: Sequence[str]) -> None:
    """`matches` counts the partners of each row of `first`."""
    rows = sum(matches)
    if rows > limits.STIMULI or rows * len(columns) > limits.DATA_CELLS:
        raise Mistake(
            ("join", "on"),
            f"the join makes {rows:,} rows of {len(columns)} columns, and the limit is {limits.STIMULI:,} rows or "
            f"{limits.DATA_CELLS:,} cells. {first.place(matches.index(max(matches)))} alone matches {max(matches):,} "
            f"rows of {second.name}. If `on` lacks a column that tells rows apart, add it.",
        )


def _key(row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    return tuple(comparable(cell_text(row, column)) for column in columns)
