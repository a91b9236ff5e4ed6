"""A table with its notes, as Markdown or as LaTeX that needs only the package booktabs."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from tabulate import tabulate

from .markup import latex, markdown

_PAGE_WIDTH = 100
"""In characters of LaTeX's small type, which is about 16 cm."""
_PAGE_ROWS = 42
_COLUMN_GAP = 2
_NARROWEST_HEADER = 11
_WIDEST_TEXT = 30
_FIGURES = re.compile(r"[-+\d.,\[\]()/ ]+†?")


class TableCell(NamedTuple):
    text: str
    caveats: tuple[str, ...] = ()
    """Each becomes a raised letter, and a note under the table."""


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
    """What is too wide or too long for a page is split into several tabulars."""
    letters = table.letters()
    lines = [r"% Needs \usepackage{booktabs}.", r"\begingroup\small\setlength{\tabcolsep}{4pt}"]
    for columns in _columns_that_fit(table):
        for first in range(0, len(table.rows), _PAGE_ROWS):
            sides = "".join("r" if _holds_figures(table, column) else "l" for column in columns)
            lines += [rf"\noindent\begin{{tabular}}{{{sides}}}", r"\toprule"]
            headers = [
                _latex_cell(table.headers[column], letters, _width(table, column), f"[b]{{@{{}}{side}@{{}}}}")
                for column, side in zip(columns, sides, strict=True)
            ]
            lines += [" & ".join(headers) + r" \\", r"\midrule"]
            for row in table.rows[first : first + _PAGE_ROWS]:
                cells = [_latex_cell(row[column], letters, _WIDEST_TEXT, "[t]{@{}l@{}}") for column in columns]
                lines.append(" & ".join(cells) + r" \\")
            lines += [r"\bottomrule", r"\end{tabular}\par\medskip"]
    lines.append(r"\footnotesize\raggedright")
    lines += [latex(note) for note in table.notes]
    lines += [rf"\par\textsuperscript{{{letter}}}{latex(caveat)}" for caveat, letter in letters.items()]
    return "\n".join([*lines, r"\par\endgroup"])


def _latex_cell(cell: TableCell, letters: dict[str, str], width: int, stack_layout: str) -> str:
    if _FIGURES.fullmatch(cell.text):
        lines = [re.sub(r"(?<!\d)-(?=\d)", "$-$", latex(cell.text))]
    else:
        lines = [latex(line) for line in _wrapped(cell.text, width)]
    if cell.caveats:
        lines[-1] += rf"\textsuperscript{{{_marks(cell, letters)}}}"
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}{stack_layout}" + r"\\".join(lines) + r"\end{tabular}"


def _wrapped(text: str, width: int) -> list[str]:
    longest_word = max(map(len, text.split()), default=0)
    return textwrap.wrap(text, min(_WIDEST_TEXT, max(width, longest_word))) or [""]


def _marks(cell: TableCell, letters: dict[str, str]) -> str:
    return ",".join(sorted(letters[caveat] for caveat in cell.caveats))


def _holds_figures(table: TextTable, column: int) -> bool:
    return column >= table.label_columns and any(_FIGURES.fullmatch(row[column].text) for row in table.rows)


def _width(table: TextTable, column: int) -> int:
    widest_cell = max(min(_WIDEST_TEXT, len(row[column].text)) + len(row[column].caveats) for row in table.rows)
    header = _wrapped(table.headers[column].text, max(widest_cell, _NARROWEST_HEADER))
    return max(widest_cell, *map(len, header))


def _columns_that_fit(table: TextTable) -> Iterator[list[int]]:
    widths = [_width(table, column) + _COLUMN_GAP for column in range(len(table.headers))]
    labels = list(range(table.label_columns))
    chosen: list[int] = []
    for column in range(table.label_columns, len(widths)):
        if chosen and sum(widths[each] for each in (*labels, *chosen, column)) > _PAGE_WIDTH:
            yield [*labels, *chosen]
            chosen = []
        chosen.append(column)
    yield [*labels, *chosen]
