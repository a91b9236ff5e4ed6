"""Write rows as CSV that R, pandas and spreadsheets all open."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

from rejoinder.tasks import spreadsheet_safe

from .outputs import Inputs, check_output, write_outputs
from .result import ResultError

_TAB_SEPARATED = (".tsv", ".tab")
_REAL_FORMULA = re.compile(r"\s*(=\s*\S|[-+@].*[(|!])", re.DOTALL)
_OTHER_FORMATS = {
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"),
    *(".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".xml"),
    *(".parquet", ".feather", ".arrow", ".h5", ".npy", ".npz", ".pkl", ".pickle", ".db", ".sqlite"),
    *(".rds", ".rda", ".rdata", ".sav", ".dta", ".mat"),
    *(".html", ".htm", ".md", ".tex", ".pdf", ".docx", ".png", ".svg"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar"),
}
"""Endings that promise something else. Any other name is allowed, as a temporary file's must be."""


def check_table_path(path: Path, inputs: Inputs) -> None:
    """Call it before the work that fills the table."""
    check_output(path, inputs)
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ResultError(
            f"A table is written as CSV, which {path.name} would not suggest. End its name in .csv, or in .tsv for "
            "tabs. R, pandas and spreadsheets open both."
        )


def write_csv(rows: Iterable[Mapping[str, Any]], path: Path | None, *, as_given: bool = False) -> None:
    """To standard output if there is no path, and with tabs if the path ends in `.tsv`.

    `as_given` is for the user's own table, in which words such as `-` and `-ing` must come back unchanged.
    """
    if path is None:
        _write(list(rows), sys.stdout, ",", as_given)
        return
    text = csv_text(rows, "\t" if path.suffix.lower() in _TAB_SEPARATED else ",", as_given=as_given)
    write_outputs({path: text.encode(errors="backslashreplace")})


def csv_text(rows: Iterable[Mapping[str, Any]], separator: str = ",", *, as_given: bool = False) -> str:
    """As a file holds it. Without the byte-order mark, Excel misreads every letter beyond ASCII."""
    text = io.StringIO(newline="")
    _write(list(rows), text, separator, as_given)
    return "\N{BYTE ORDER MARK}" + text.getvalue()


def _write(rows: Sequence[Mapping[str, Any]], file: TextIO, separator: str, as_given: bool) -> None:
    def shown(cell: object) -> object:
        is_kept = as_given and not (isinstance(cell, str) and _REAL_FORMULA.match(cell))
        return cell if is_kept else spreadsheet_safe(cell)

    columns = list(dict.fromkeys(column for row in rows for column in row))
    writer = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(shown, columns))
    writer.writerows([shown(row.get(column)) for column in columns] for row in rows)
