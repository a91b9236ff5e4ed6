"""Formats whose rows name their own fields: JSON, JSON Lines, Parquet and Arrow."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from ...errors import TaskError
from ..table import Cell, Row, Table, WrittenRow, name_key
from .cells import scalar_text
from .grid import Doubtful, check_bytes, check_cells, check_size, column_keys
from .syntaxgym import is_suite, suite_table

BATCH_ROWS = 256

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_NESTED = Doubtful(
    "", "the value is not text, a number or a flat list of those. Name a part of it with dots, as in `votes.overall`."
)
_ABSENT = object()


class _Object(dict[str, object]):
    """A JSON object that remembers both values of a key given twice, where json keeps the last value silently."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs if len(pairs) > len(self) else None


# Numbers stay as they were written, so an id such as 1.10 is not changed.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_Object, parse_int=str, parse_float=str, parse_constant=float, strict=False
)


def read_json(name: str, text: str, expected: Collection[str]) -> Table:
    data = decode_json(name, text)
    if is_suite(data):
        return suite_table(name, data)
    if isinstance(data, dict):  # Exports often wrap the list, as in {"version": 1, "items": [...]}.
        lists = [value for value in data.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        data = lists[0] if len(lists) == 1 else None
    if not isinstance(data, list):
        raise TaskError(f'{name} must hold one list of objects, one for each row, as in [{{"text": "Hello."}}].')
    check_size(name, len(data), 1)
    return _table(name, enumerate(data, 1), expected)


def read_json_lines(name: str, text: str, expected: Collection[str]) -> Table:
    lines = re.split(r"\r\n?|\n", text)
    check_size(name, sum(1 for line in lines if line.strip()), 1)
    records = ((number, decode_json(name, line, number)) for number, line in enumerate(lines, 1) if line.strip())
    return _table(name, records, expected)


def decode_json(name: str, text: str, first_line: int = 1) -> object:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        advice = " A .json file holds one list of objects, and a .jsonl file one whole object on each line."
        raise TaskError(
            f"{name}, line {first_line + error.lineno - 1}: not valid JSON at character {error.colno} ({error.msg})."
            + advice
        ) from None
    except RecursionError:
        raise TaskError(f"{name}, line {first_line}: the JSON is nested too deeply. Rows are flat objects.") from None


def read_parquet(name: str, content: bytes, expected: Collection[str]) -> Table:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        check_size(name, file.metadata.num_rows, file.metadata.num_columns)
        values = 0
        for group in groups:
            values += sum(group.column(index).num_values for index in range(group.num_columns))
        check_size(name, 1, values)
        check_bytes(name, sum(group.total_byte_size for group in groups), " when unpacked")
        return read_batches(name, file.iter_batches(BATCH_ROWS), expected)
    except (pyarrow.ArrowException, OSError) as error:
        raise TaskError(f"{name} is not a readable Parquet file ({error}). Write it again.") from None


def read_batches(name: str, batches: Iterable[Any], expected: Collection[str]) -> Table:
    """Read Arrow record batches or tables."""
    return _table(name, enumerate(_batch_records(name, batches), 1), expected)


def _batch_records(name: str, batches: Iterable[Any]) -> Iterator[dict[str, object]]:
    size = 0
    for batch in batches:
        size += batch.nbytes  # Repeated values are stored once, so a file's own sizes can be far too low.
        check_bytes(name, size, " when unpacked")
        names = batch.column_names
        columns = [_column_values(column) for column in batch.columns]
        for values in zip(*columns, strict=True):
            yield _Object(list(zip(names, values, strict=True)))


def _column_values(column: Any) -> Any:
    if column.type == "float":
        # By way of text, a 32-bit 3.1 stays 3.1 and does not become 3.0999999.
        column = column.cast("string").cast("double")
    return column.to_pylist()


def _table(name: str, records: Iterable[tuple[int, object]], expected: Collection[str]) -> Table:
    key_of = cache(name_key)
    paths = sorted(column for column in expected if "." in column)
    columns: dict[str, Cell] = {}
    rows: list[Row] = []
    numbers: list[int] = []
    written = []
    for number, record in records:
        if not isinstance(record, Mapping):
            raise TaskError(f'{name}, row {number}: a row must be an object, as in {{"text": "Hello."}}.')
        row = {key_of(field): _cell(value) for field, value in record.items()}
        fields = _fields(record)
        if len(row) < len(fields):
            keys = column_keys(f"{name}, row {number}", [field for field, _ in fields], expected)
            row = {key: _cell(value) for key, (_, value) in zip(keys, fields, strict=True)}
        for path in paths:
            found = _ABSENT if path in row else _at(record, path, f"{name}, row {number}")
            if found is not _ABSENT:
                row[path] = _cell(found)
        row.pop("", None)
        check_cells(name, number, row, expected)
        columns.update(dict.fromkeys(row, ""))
        if any(row.values()):
            rows.append(row)
            numbers.append(number)
            written.append(WrittenRow(tuple(record), tuple(record.values())))
            check_size(name, len(rows), len(columns))
    if not rows:
        raise TaskError(f"{name} has no rows.")
    return Table(name, tuple(columns), [columns | row for row in rows], numbers, decimal=".", written=written)


def _fields(record: Mapping[str, object]) -> Collection[tuple[str, object]]:
    if isinstance(record, _Object) and record.pairs:
        return record.pairs
    return record.items()


def _at(value: object, path: str, place: str) -> object:
    """What a dotted path leads to. In a list, a number picks a member, and a name is looked up in every member."""
    if not path:
        return value
    step, _, rest = path.partition(".")
    if isinstance(value, Mapping):
        named = [member for field, member in _fields(value) if name_key(str(field)) == step]
        if len(named) > 1:
            raise TaskError(f"{place}: '{step}' is given twice in one object. Keep one.")
        return _at(named[0], rest, place) if named else _ABSENT
    if not isinstance(value, list):
        return _ABSENT
    if re.fullmatch("[0-9]{1,9}", step):
        return _at(value[int(step)], rest, place) if int(step) < len(value) else _ABSENT
    found = [_at(member, path, place) for member in value if isinstance(member, Mapping)]
    if all(member is _ABSENT for member in found):
        return _ABSENT
    return [None if member is _ABSENT else member for member in found]


def _cell(value: object) -> Cell:
    members = value if isinstance(value, list) else [value]
    if any(isinstance(member, list | tuple | dict | bytes) for member in members):
        return _NESTED
    texts = tuple(map(scalar_text, members))
    if any(map(_HALF_CHARACTER.search, texts)):
        return Doubtful("", "the text holds half of a character (a lone \\ud800-\\udfff escape). Remove it.")
    return texts if isinstance(value, list) else texts[0]
