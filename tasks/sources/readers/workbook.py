"""Excel workbooks: choose the sheet and read each cell as it is shown."""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import repeat
from typing import Any

from ...errors import TaskError
from ..table import Table, name_key
from .grid import (
    Doubtful,
    SheetLine,
    check_bytes,
    check_size,
    find_header,
    matches,
    not_blank,
    opening,
    split_header,
    table_under,
)

_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_NEVER_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_PADDED = re.compile(r"(0+)(?:\.(0+))?")
_CURRENCY = re.compile(r"(?<!\[)\$|\[\$[^-]|[€£¥]")
_DRESSED = re.compile(r'[?#0]/[?#\d]|"[^"]*\w[^"]*"|\\\w')
"""A fraction, or a number with a unit."""
_AS_TEXT = "Format the column as Text and type the value again."


def read_workbook(
    name: str, content: bytes, expected: Collection[str], sheet: str | None, header_row: int | None
) -> Table:
    try:
        # openpyxl warns of each feature that it would drop on saving, and nothing is saved.
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(name, sum(member.file_size for member in archive.infolist()), " when unpacked")
            with closing(_open(content, values=True)) as book:
                chosen = _choose_sheet(name, book, expected, sheet, header_row)
                if len(book.worksheets) > 1:
                    name = f"{name}, sheet '{chosen.title}'"
                header, body = split_header(name, _lines(name, chosen, archive, content), expected, header_row)
                return replace(table_under(name, header, body, expected), decimal=".")
    except TaskError:
        raise
    except (zipfile.BadZipFile, zlib.error, OSError, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise TaskError(
            f"{name} is not a readable .xlsx workbook ({error}). It may be damaged, protected by a password, "
            "or another kind of file. Open it and save it as .xlsx or CSV."
        ) from None


def _open(content: bytes, *, values: bool) -> Any:
    import openpyxl

    book: Any = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows off.
    return book


def _choose_sheet(name: str, book: Any, expected: Collection[str], wanted: str | None, header_row: int | None) -> Any:
    titles = ", ".join(f"'{sheet.title}'" for sheet in book.worksheets)
    if wanted is not None:
        for sheet in sorted(book.worksheets, key=lambda sheet: sheet.title != wanted):
            if name_key(sheet.title) == name_key(wanted):
                return sheet
        raise TaskError(f"{name} has no sheet '{wanted}'. Set `sheet` under `data:` to one of {titles}.")
    found = {}
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        lines = opening(not_blank(_lines_as_shown(sheet)), header_row)
        if lines:
            found[sheet] = matches(find_header(lines, expected, header_row), expected)
    best = [sheet for sheet in found if found[sheet] == max(found.values())]
    if len(best) > 1:
        raise TaskError(
            f"{name} has several sheets that could hold the data: {titles}. "
            f"Say which under `data:`, as in `sheet: {best[0].title}`."
        )
    return best[0] if best else book.worksheets[0]


def _lines_as_shown(sheet: Any) -> Iterator[SheetLine]:
    for number, row in enumerate(sheet.iter_rows(), 1):
        yield SheetLine(number, [_shown(cell) for cell in row])


def _lines(name: str, sheet: Any, archive: zipfile.ZipFile, content: bytes) -> Iterator[SheetLine]:
    # The streaming reader, which keeps memory linear, reports neither merged ranges nor both sides of a formula.
    xml = archive.read(sheet._worksheet_path)
    formulas: Iterator[Any] = repeat(())
    if _FORMULA.search(xml):
        formulas = _open(content, values=False)[sheet.title].iter_rows()
    zero_is_placeholder = any(
        _NEVER_CALCULATED.search(archive.read(part)) for part in archive.namelist() if part.endswith("/workbook.xml")
    )
    merges = _Merges(name, xml)
    cells_read = 0
    for number, (row, written) in enumerate(zip(sheet.iter_rows(), formulas, strict=False), 1):
        cells_read += len(row) + 1
        check_size(name, 1, cells_read)
        cells = [_shown(cell) for cell in row]
        for position, (cell, source) in enumerate(zip(row, written, strict=False)):
            unsaved = (cell.value is None and cell.data_type != "str") or (zero_is_placeholder and cell.value == 0)
            if source.data_type == "f" and unsaved:
                cells[position] = Doubtful(
                    "", "the formula has no saved result. Open the workbook in a spreadsheet program and save it."
                )
        yield SheetLine(number, merges.apply(number, cells))


class _Merges:
    """A cell merged down a column holds for each of its rows. One merged across columns belongs to none of them."""

    def __init__(self, name: str, xml: bytes) -> None:
        from openpyxl.worksheet.cell_range import CellRange

        self._starting: dict[int, list[CellRange]] = {}
        self._open: list[tuple[CellRange, str]] = []
        covered = 0
        for reference in _MERGED_RANGE.findall(xml):
            area = CellRange(reference.decode())
            covered += area.size["rows"] * area.max_col
            self._starting.setdefault(area.min_row, []).append(area)
        check_size(name, 1, covered)

    def apply(self, number: int, cells: list[str]) -> list[str]:
        self._open = [(area, text) for area, text in self._open if area.max_row >= number]
        for area in self._starting.get(number, ()):
            self._open.append((area, cells[area.min_col - 1] if area.min_col <= len(cells) else ""))
        for area, text in self._open:
            cells += [""] * (area.max_col - len(cells))
            if area.min_col == area.max_col:
                cells[area.min_col - 1] = text
            elif text:
                cause = f"the cells {area.coord} are merged across columns. Unmerge them and give each its value."
                spanned = [Doubtful("", cause)] * (area.max_col - area.min_col)
                cells[area.min_col - 1 : area.max_col] = [Doubtful(text, cause), *spanned]
        return cells


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Doubtful(value, f"the cell holds the spreadsheet error {value}. Correct it or clear it.")
    if isinstance(value, str):
        return value.replace("_x000D_", "\r").replace("\r\n", "\n").strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        text = str(value).removesuffix(" 00:00:00")
        return Doubtful(text, f"the cell is stored as a date or time ({text}), not as what was typed. {_AS_TEXT}")
    return _number_shown(value, cell.number_format or "")


def _number_shown(value: float, style: str) -> str:
    """Zeros that the format adds are kept, as in 007; digits that it hides are not rounded away."""
    text = str(value) if isinstance(value, int) else f"{value:.15g}"
    if style.endswith("%"):
        return f"{value * 100:.15g}%"
    if _CURRENCY.search(style):
        return Doubtful(text, f"the cell is stored as the number {text}, without its currency sign. {_AS_TEXT}")
    if _DRESSED.search(style.partition(";")[0]) or ("#,#" in style and abs(value) >= 1000):
        return Doubtful(text, f"the cell is stored as the number {text}, but shown in the format {style}. {_AS_TEXT}")
    padded = _PADDED.fullmatch(style)
    if padded:
        width = len(style) + 1 if value < 0 else len(style)
        decimals = len(padded[2] or "")
        shown = f"{value:0{width}.{decimals}f}"
        return shown if float(shown) == float(text) else text
    return text
