"""The names of items, clusters and raters, and seeded samples of items."""

from collections.abc import Sequence

from ..definition.document import Mistake
from ..definition.spec import Sample
from ..errors import TaskError
from ..seeded import shuffled
from ..sources import Table, name_key, plain_label
from .design import cell_text, spreadsheet_error


def filled_cell(table: Table, index: int, column: str) -> str:
    row = table.rows[index]
    text = cell_text(row, name_key(column))
    cause = spreadsheet_error(row, name_key(column)) if text else f"'{column}' is empty. Fill it in on every row."
    if cause:
        raise TaskError(f"{table.place(index)}: {cause}")
    return text


def label_at(table: Table, index: int, column: str | None) -> str:
    """Empty if there is no column."""
    return plain_label(filled_cell(table, index, column)) if column else ""


def sampled_items(items: Sequence[str], count: int, *seed: object) -> set[str]:
    return set(shuffled(set(items), *seed)[:count])


def chosen_items(items: Sequence[str], sample: Sample | None) -> set[str]:
    every_item = set(items)
    if not sample:
        return every_item
    if sample.items > len(every_item):
        raise Mistake(("sample", "items"), f"the data has only {len(every_item)} items to sample from.")
    return sampled_items(items, sample.items, "sample", sample.seed)
