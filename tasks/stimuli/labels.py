"""The names of items, clusters and raters, and seeded samples of items."""

import json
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


def label_columns(written: str | Sequence[str] | None) -> Sequence[str]:
    """`item` and `cluster` name one column or several."""
    if not written:
        return []
    return [written] if isinstance(written, str) else written


def label_at(table: Table, index: int, columns: str | Sequence[str] | None) -> str:
    """Empty if there is no column."""
    return joined_label([filled_cell(table, index, column) for column in label_columns(columns)])


def joined_label(cells: Sequence[str]) -> str:
    labels = list(map(plain_label, cells))
    # Quoted where needed, since `a, b` with `c` is not `a` with `b, c`.
    if len(labels) > 1 and any("," in label for label in labels):
        return json.dumps(labels, ensure_ascii=False)
    return ", ".join(labels)


def sampled_items(items: Sequence[str], count: int, *seed: object) -> set[str]:
    return set(shuffled(set(items), *seed)[:count])


def chosen_items(items: Sequence[str], sample: Sample | None) -> set[str]:
    every_item = set(items)
    if not sample:
        return every_item
    if sample.items > len(every_item):
        raise Mistake(("sample", "items"), f"the data has only {len(every_item)} items to sample from.")
    return sampled_items(items, sample.items, "sample", sample.seed)
