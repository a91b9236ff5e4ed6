"""A table with its notes, as Markdown or as LaTeX that needs only the package booktabs."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from tabulate import tabulate

from .markup import latex, markdown

_PAGE_WIDTH = 96
"""In digits of LaTeX's small type, which is nearly 16 cm."""
_PAGE_LINES = 44
_COLUMN_GAP = 1.75
_INTERVAL_SIZE = 0.87
_LINE = 40
_SHORT_LINE = 15
_WIDTHS = {
    **dict.fromkeys(".,[]ilfj ", 0.62),
    **dict.fromkeys("()rst_", 0.78),
    **dict.fromkeys("bdhnpu", 1.11),
    **dict.fromkeys("ce", 0.89),
    **dict.fromkeys(ascii_uppercase + "mw%&#<>+", 1.55),
}
_FIGURES = re.compile(r"[-+\d.,\[\]()/ ]+(p [<=] [\d.]+)?†?")


class TableCell(NamedTuple):
    text: str
    caveats: tuple[str, ...] = ()
    """Each becomes a raised letter, and a note under the table."""


class _Block(NamedTuple):
    cell: TableCell
    lines: list[str]


class TextTable(NamedTuple):
    headers: Sequence[TableCell]
    rows: Sequence[Sequence[TableCell]]
    notes: Sequence[str]
    label_columns: int
    """The first so many columns name a row, and are repeated if the table is split."""

    def letters(self) -> dict[str, str]:
        caveats = dict.fromkeys(caveat for row in (self.headers, *self.rows) for cell in row for caveat in cell.caveats)
        return {
            caveat: ascii_lowercase[number % 26] * (1 + number // 26)  # After z comes aa.
            for number, caveat in enumerate(caveats)
        }


def as_markdown(table: TextTable) -> str:
    letters = table.letters()

    def written(cell: TableCell) -> str:
        text = cell.text if _FIGURES.fullmatch(cell.text) else _readable_markdown(cell.text)
        return f"{text}<sup>{_marks(cell, letters)}</sup>" if cell.caveats else text

    rows = [[written(cell) for cell in row] for row in table.rows]
    sides = ["right" if _holds_figures(table, column) else "left" for column in range(len(table.headers))]
    body = tabulate(rows, [written(cell) for cell in table.headers], "pipe", disable_numparse=True, colalign=sides)
    notes = [_readable_markdown(note) for note in table.notes]
    notes += [f"<sup>{letter}</sup> {_readable_markdown(caveat)}" for caveat, letter in letters.items()]
    return "\n\n".join([body, *notes])


def _readable_markdown(text: str) -> str:
    """An underscore within a word, and a colon before a space, mean nothing in Markdown."""
    escaped = re.sub(r"(?<=[^\W_])\\_(?=[^\W_])", "_", markdown(text))
    return escaped.replace("\\: ", ": ")


def as_latex(table: TextTable) -> str:
    """A table that is too wide for a page gets several lines in a cell, and is split if that is not enough."""
    letters = table.letters()
    grid = _layout(table)
    headers, *rows = grid
    lines = [r"% Needs \usepackage{booktabs}.", r"\begingroup\small\setlength{\tabcolsep}{4pt}"]
    for columns in _columns_that_fit(grid, table.label_columns):
        sides = {column: "r" if _holds_figures(table, column) else "l" for column in columns}
        for page in _rows_that_fit(rows):
            lines += [rf"\noindent\begin{{tabular}}{{{''.join(sides.values())}}}", r"\toprule"]
            lines += [_latex_row(headers, sides, "b", letters), r"\midrule"]
            lines += [_latex_row(row, sides, "t", letters) for row in page]
            lines += [r"\bottomrule", r"\end{tabular}\par\medskip"]
    lines.append(r"\footnotesize\raggedright")
    lines += [latex(note) for note in table.notes]
    lines += [rf"\par\textsuperscript{{{letter}}}{latex(caveat)}" for caveat, letter in letters.items()]
    return "\n".join([*lines, r"\par\endgroup"])


def _layout(table: TextTable) -> list[list[_Block]]:
    """Intervals go under their values first. Names are broken only if that keeps the table in one piece."""
    for length, stacks_intervals in ((_LINE, False), (_LINE, True), (_SHORT_LINE, True)):
        grid = _broken_into_lines(table, length, stacks_intervals)
        if len(list(_columns_that_fit(grid, table.label_columns))) == 1:
            return grid
    return _broken_into_lines(table, _LINE, True)


def _broken_into_lines(table: TextTable, length: int, stacks_intervals: bool) -> list[list[_Block]]:
    """The headers, and then the rows."""
    rows = [[_Block(cell, _lines(cell.text, length, stacks_intervals)) for cell in row] for row in table.rows]
    headers = []
    for column, cell in enumerate(table.headers):
        longest = max(len(line) for row in rows for line in row[column].lines)
        longest_word = max(map(len, cell.text.split()), default=0)
        headers.append(_Block(cell, _lines(cell.text, max(longest, min(length, longest_word), 9), False)))
    return [headers, *rows]


def _lines(text: str, length: int, stacks_intervals: bool) -> list[str]:
    if _FIGURES.fullmatch(text):
        return re.split(r" (?=\[)", text) if stacks_intervals else [text]
    lines = [""]
    # A name may break after an underscore or a hyphen, and anywhere if it has neither.
    for part in re.findall(rf"[^ _-]{{1,{length}}}[ _-]?|[ _-]", text):
        if lines[-1] and len(lines[-1] + part.rstrip()) > length:
            lines.append("")
        lines[-1] += part
    return [line.strip() for line in lines]


def _latex_row(row: Sequence[_Block], sides: dict[int, str], baseline: str, letters: dict[str, str]) -> str:
    cells = []
    for column, side in sides.items():
        cell, plain = row[column]
        lines = list(map(latex, plain))
        if _FIGURES.fullmatch(cell.text):
            lines = [re.sub(r"(?<!\d)-(?=\d)", "$-$", line) for line in lines]
            lines[1:] = [rf"\scriptsize{line}" for line in lines[1:]]
        if cell.caveats:
            lines[0] += rf"\textsuperscript{{{_marks(cell, letters)}}}"
        text = r"\\".join(lines)
        if len(lines) > 1:
            text = rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        cells.append(text)
    return " & ".join(cells) + r" \\"


def _marks(cell: TableCell, letters: dict[str, str]) -> str:
    return ",".join(sorted(letters[caveat] for caveat in cell.caveats))


def _holds_figures(table: TextTable, column: int) -> bool:
    return column >= table.label_columns and any(_FIGURES.fullmatch(row[column].text) for row in table.rows)


def _width(block: _Block) -> float:
    """An estimate, in digits."""
    first, *others = (sum(_WIDTHS.get(character, 1.0) for character in line) for line in block.lines)
    if _FIGURES.fullmatch(block.cell.text):
        others = [_INTERVAL_SIZE * width for width in others]
    return max([first + 1.3 * len(block.cell.caveats), *others])


def _columns_that_fit(grid: Sequence[Sequence[_Block]], label_columns: int) -> Iterator[list[int]]:
    widths = [max(map(_width, column)) + _COLUMN_GAP for column in zip(*grid, strict=True)]
    labels = list(range(label_columns))
    chosen: list[int] = []
    for column in range(label_columns, len(widths)):
        if chosen and sum(widths[each] for each in (*labels, *chosen, column)) > _PAGE_WIDTH:
            yield [*labels, *chosen]
            chosen = []
        chosen.append(column)
    yield [*labels, *chosen]


def _rows_that_fit(rows: Sequence[list[_Block]]) -> Iterator[list[list[_Block]]]:
    page: list[list[_Block]] = []
    used = 0
    for row in rows:
        height = max(len(block.lines) for block in row)
        if page and used + height > _PAGE_LINES:
            yield page
            page = []
            used = 0
        page.append(row)
        used += height
    yield page
