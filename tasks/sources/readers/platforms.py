"""Results as experiment platforms export them: PCIbex (and Ibex) and Qualtrics."""

import re
from collections.abc import Collection
from urllib.parse import unquote

from ...errors import TaskError
from ..table import Cell, Row, Table, WrittenRow, name_key
from .grid import check_size, column_keys

_IBEX_OPENING = re.compile(
    r'^"?# (?:Columns below this comment are as follows|The lines below this comment are in groups of)', re.MULTILINE
)
_IBEX_LINE_OF_A_GROUP = re.compile(r"# Line \d+:")
_IBEX_COLUMN = re.compile(r"# +(?:(\d{1,4})\.|Col\. (\d{1,4}):) (.*?)\.?")
_IBEX_ESCAPE = re.compile("%(?:2C|25|0A|0D)", re.IGNORECASE)
_IMPORT_ID = re.compile(r"""\{ *["']ImportId["']""")


def refuse_pcibex(name: str, text: str) -> None:
    if _IBEX_OPENING.search(text[:5_000]):
        raise TaskError(f"{name} is a PCIbex results file. Name it as {{source: {name}, format: pcibex}}.")


def read_pcibex(name: str, text: str, expected: Collection[str]) -> Table:
    """Comments name the columns of the lines below them. A later comment may rename only some."""
    layouts: list[dict[int, str]] = [{}]
    """The columns' names by their numbers, for each line of a group. Most groups are of one line."""
    keys: list[dict[int, list[str]]] = []
    lines_read = 0
    columns: dict[str, Cell] = {}
    names: dict[str, str] = {}
    rows: list[Row] = []
    numbers: list[int] = []
    lines = re.split(r"\r\n?|\n", text)
    check_size(name, sum(1 for line in lines if line.strip() and not line.startswith("#")), 1)
    for number, line in enumerate(lines, 1):
        if line.startswith("#"):
            if _read_comment(line.rstrip(), layouts):
                keys = [{} for _ in layouts]
                lines_read = 0
        elif line.strip():
            # Ibex does not quote. It escapes a comma, so a double quote is part of the text.
            cells = line.split(",")
            layout = layouts[lines_read % len(layouts)]
            if not all(position in layout for position in range(1, len(cells) + 1)):
                raise TaskError(
                    f"{name}, row {number}: the row has {len(cells)} cell(s), but the comments above it name "
                    f"{len(layout)} columns. Use the results file as PCIbex wrote it."
                )
            known = keys[lines_read % len(layouts)]
            if len(cells) not in known:
                written = [layout[position + 1] for position in range(len(cells))]
                known[len(cells)] = column_keys(f"{name}, row {number}", written, expected)
                columns.update(dict.fromkeys(known[len(cells)], ""))
                for key, column in zip(known[len(cells)], written, strict=True):
                    names.setdefault(key, column if name_key(column) == key else key)
            rows.append(dict(zip(known[len(cells)], map(_ibex_cell, cells), strict=True)))
            numbers.append(number)
            lines_read += 1
            check_size(name, len(rows), len(columns))
    if not rows:
        raise TaskError(f"{name} has no results, only comments.")
    for index, row in enumerate(rows):
        rows[index] = columns | row
    header = list(names.values())
    written_rows = [WrittenRow(header, tuple(row.values())) for row in rows]
    return Table(name, tuple(columns), rows, numbers, decimal=".", written=written_rows)


def _read_comment(comment: str, layouts: list[dict[int, str]]) -> bool:
    """Change the layouts as the comment says, and return whether it says anything of them."""
    column = _IBEX_COLUMN.fullmatch(comment)
    if _IBEX_OPENING.match(comment):
        layouts[:] = [{}]
    elif _IBEX_LINE_OF_A_GROUP.fullmatch(comment):
        if layouts[-1]:
            layouts.append({})
    elif column:
        layouts[-1][int(column[1] or column[2])] = column[3]
    else:
        return False
    return True


def _ibex_cell(cell: str) -> str:
    if "%" in cell:
        cell = _IBEX_ESCAPE.sub(lambda escape: unquote(escape[0]), cell)
    return "" if cell == "NULL" else cell.strip()


def refuse_qualtrics(table: Table) -> None:
    """Its extra header rows would be taken for two people's answers."""
    if any(map(_has_import_ids, table.rows[:2])):
        raise TaskError(f"{table.name} is a Qualtrics export. Name it as {{source: {table.name}, format: qualtrics}}.")


def without_qualtrics_header(table: Table) -> Table:
    """Below the columns' names stand the questions and, except in a workbook, their import ids."""
    extra = [index + 1 for index, row in enumerate(table.rows[:2]) if _has_import_ids(row)]
    first_id = table.rows[0].get("responseid")
    if not extra and (not first_id or str(first_id).startswith("R_")):
        raise TaskError(
            f"{table.place(0)}: this is not the row of questions that Qualtrics writes below the columns' names. "
            "If it was deleted, remove `format`."
        )
    answers = table.only(range(max(extra, default=1), len(table.rows)))
    if not answers.rows:
        raise TaskError(f"{table.name} has no answers below its header.")
    return answers


def _has_import_ids(row: Row) -> bool:
    return any(isinstance(cell, str) and _IMPORT_ID.match(cell) for cell in row.values())
