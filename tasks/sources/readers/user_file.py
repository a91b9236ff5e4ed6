"""A user's own data file, of any supported kind."""

from collections.abc import Collection
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ...errors import TaskError
from ..table import Table, name_key
from .delimited import read_delimited
from .grid import check_bytes
from .platforms import read_pcibex, refuse_pcibex, without_qualtrics_header
from .records import read_json, read_json_lines, read_parquet
from .totals import without_totals
from .workbook import read_workbook

_DELIMITED = (".csv", ".tsv", ".txt", ".tab")
_WORKBOOKS = (".xlsx", ".xlsm")
_JSON_LINES = (".jsonl", ".ndjson")
_TEXT = (*_DELIMITED, ".json", *_JSON_LINES)
READABLE = (*_TEXT, *_WORKBOOKS, ".parquet")
OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".rds", ".rda", ".rdata", ".zip", ".gz")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}


def read_file(
    path: Path,
    *,
    expected: Collection[str] = (),
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    totals_row: bool | None = None,
    format: str | None = None,
) -> Table:
    """Read CSV, TSV, xlsx, JSON, JSON Lines or Parquet.

    `expected` names the columns that will be used. It helps to find the sheet, separator and header, and a cell that
    cannot be read faithfully is an error only in those columns. A missing one is no error.
    """
    name = path.name
    kind = path.suffix.lower()
    if kind in OTHER_SHEETS:
        raise TaskError(
            f"{name}: cannot read this kind of file. Save it as .csv, .tsv, .xlsx, .json, .jsonl or .parquet."
        )
    if kind not in READABLE:
        kind = ".txt"  # Corpora and experiment servers name their tables as they like.
    for option, value, kinds in (
        ("format", format, _DELIMITED + _WORKBOOKS if format == "qualtrics" else _DELIMITED),
        ("sheet", sheet, _WORKBOOKS),
        ("separator", separator, _DELIMITED),
        ("encoding", encoding, _TEXT),
        ("header_row", header_row, _DELIMITED + _WORKBOOKS),
        ("totals_row", totals_row, _DELIMITED + _WORKBOOKS),
    ):
        if value is not None and kind not in kinds:
            raise TaskError(f"{name}: `{option}` does not apply to a {kind} file. Remove it from `data:`.")
    if format == "pcibex" and (separator or header_row is not None):
        raise TaskError(f"{name}: `separator` and `header_row` do not apply to a PCIbex file. Remove them.")
    if decimal not in (None, ".", ","):
        raise TaskError(f"{name}: `decimal` must be '.' or ',', not {decimal!r}.")
    if header_row is not None and header_row < 0:
        raise TaskError(f"{name}: `header_row` counts from 1, as a spreadsheet does, and 0 means no header.")

    used = frozenset(map(name_key, expected))
    content = _content(path)
    if kind in _WORKBOOKS:
        table = read_workbook(name, content, used, sheet, header_row)
    elif kind == ".parquet":
        table = read_parquet(name, content, used)
    elif format == "pcibex":
        table = read_pcibex(name, _text(name, content, encoding), used)
    elif kind in _DELIMITED:
        text = _text(name, content, encoding)
        if not header_row:
            refuse_pcibex(name, text)
        table = read_delimited(name, text, used, _separator(name, separator), header_row)
    elif kind in _JSON_LINES:
        table = read_json_lines(name, _text(name, content, encoding), used)
    else:
        table = read_json(name, _text(name, content, encoding), used)
    if format == "qualtrics":
        table = without_qualtrics_header(table)
    if kind in _DELIMITED + _WORKBOOKS:
        table = without_totals(table, used, totals_row)
    return replace(table, hashes={name: sha256(content).hexdigest()}, decimal=decimal or table.decimal)


def read_text(path: Path) -> str:
    return _text(path.name, _content(path), None)


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise TaskError(f"There is no data file at {path}.")
        check_bytes(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise TaskError(f"Cannot read {path}: {error.strerror}.") from None


def _text(name: str, content: bytes, encoding: str | None) -> str:
    advice = (
        "Save it as UTF-8 ('CSV UTF-8' in Excel), or name its encoding under `data:`: `encoding: cp1252` for "
        "a Western European Windows file, `encoding: utf-16` for Excel's 'Unicode Text'."
    )
    try:
        text = content.decode(encoding or "utf-8-sig")
    except LookupError:
        raise TaskError(f"{name}: there is no text encoding named '{encoding}'. {advice}") from None
    except UnicodeError as error:
        line = 1
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise TaskError(f"{name}, line {line}: this is not {encoding or 'UTF-8'} text. {advice}") from None
    if "\0" in text:
        raise TaskError(f"{name} holds zero bytes, so it is not {encoding or 'UTF-8'} text. {advice}")
    return text.removeprefix("\N{BYTE ORDER MARK}")


def _separator(name: str, given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATOR_NAMES.get(given.lower(), given)
    if len(separator) != 1 or separator in '"\r\n ':
        raise TaskError(f"{name}: `separator` must be one character such as ';', or the word tab, not {given!r}.")
    return separator
