"""A sheet's last row may be a total of the others, which must not be scored as an item."""

import re
from collections.abc import Collection

from ...errors import TaskError
from ..table import Table

_LABEL = r"(?:(?:grand )?totals?|sum|mean|average):?"
_SUMMARY = re.compile(rf"{_LABEL}(?:\t[-+\d.,%]*)+", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d+(?:[.,](\d+))?", re.ASCII)


def without_totals(table: Table, used: Collection[str], totals_row: bool | None) -> Table:
    """`totals_row` says whether the last row is one. If it is unset, a row that may be one is refused."""
    last = len(table.rows) - 1
    if totals_row:
        return table.only(range(last))
    if totals_row is None and last > 0 and _may_be_totals(table, used):
        raise TaskError(
            f"{table.place(last)}: this looks like a total of the rows above, not an item. Under `data:`, set "
            "`totals_row: true` to leave it out, or `totals_row: false` to read it."
        )
    return table


def _may_be_totals(table: Table, used: Collection[str]) -> bool:
    """A label such as Total, then only numbers, with a gap where an item has text."""
    above, row = table.rows[-2:]
    filled = [column for column, cell in row.items() if cell]
    gaps = [column for column, cell in row.items() if above[column] and not cell]
    if not gaps or not _SUMMARY.fullmatch("\t".join(str(row[column]) for column in filled)):
        return False
    # The word "mean" is also a stimulus, whose row has all that the task reads, and numbers of its own.
    label, *numbers = filled
    is_whole_item = label in used and not any(column in used for column in gaps)
    return not is_whole_item or any(_may_summarise(table, column) for column in numbers)


def _may_summarise(table: Table, column: str) -> bool:
    """Whether the last cell is the sum, mean or count of the numbers above it, to the decimals that it shows."""
    *above, last = (str(row[column]) for row in table.rows)
    shown = _NUMBER.fullmatch(last)
    numbers = [float(cell.replace(",", ".")) for cell in above if _NUMBER.fullmatch(cell)]
    if not shown or not numbers:
        return True
    rounding = 0.5 * 0.1 ** len(shown[1] or "") + 1e-9
    summaries = (sum(numbers), sum(numbers) / len(numbers), len(numbers))
    return any(abs(float(last.replace(",", ".")) - summary) <= rounding for summary in summaries)
