"""Write rows as CSV that R, pandas and spreadsheets all open."""

import csv
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from rejoinder.tasks import atomic, spreadsheet_safe


def write_csv(rows: Iterable[Mapping[str, Any]], path: Path | None) -> None:
    """To standard output if there is no path."""
    if path is None:
        _write(list(rows), sys.stdout)
        return
    # Without the byte-order mark, Excel misreads every letter beyond ASCII.
    with atomic(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        _write(list(rows), file)


def _write(rows: Sequence[Mapping[str, Any]], file: TextIO) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(spreadsheet_safe, columns))
    writer.writerows([spreadsheet_safe(row.get(column)) for column in columns] for row in rows)
