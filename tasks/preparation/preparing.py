"""From tables and a query to one table, or to a mistake at a line of the query."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..definition.document import Mistake
from ..errors import suggest
from ..sources import Table, name_key
from ..stimuli.design import cell_text
from .database import Database, DuckDBError, QueryError, out_of_memory
from .inputs import REFUSED_CELL, decimal_marks, load
from .output import result_rows, run_query
from .plan import check_query
from .untidy import check_spellings, warn_of_repeats

_COLUMNS_SHOWN = 8


@dataclass(frozen=True)
class PreparedTable(Table):
    """Its rows are in no file, so a message shows a row's cells."""

    def place(self, index: int) -> str:
        row = self.rows[index]
        shown = [f"{column} {cell_text(row, column)[:30]!r}" for column in self.columns[:_COLUMNS_SHOWN]]
        return f"the prepared row with {', '.join(shown)}"

    def row_name(self, index: int) -> str:
        return self.place(index)


@dataclass(frozen=True)
class Preparation:
    rows_read: dict[str, int]
    """By the table's name in the query."""
    table: PreparedTable


def nested_columns(query: str) -> set[str]:
    """The names in double quotes that lead into a nested value, such as "votes.overall"."""
    return {name for name in re.findall(r'"([^"]*)"', query) if re.fullmatch(r"\w[\w -]*(\.[\w -]+)+", name)}


def prepared(query: str, tables: Mapping[str, Table]) -> Preparation:
    marks = decimal_marks(tables)
    decimal = marks.pop() if len(marks) == 1 else None
    try:
        try:
            with Database() as database:
                contents = load(database, tables)
                with database.time_limit():
                    matches = check_query(database, query, contents)
                    types = run_query(database, query, tables)
                    check_spellings(database, query, types, tables, matches, contents)
                    warn_of_repeats(database, query, types, tables)
                rows = list(result_rows(database, types, decimal))
        except DuckDBError as error:
            raise _explained(error, tables) from None
    except QueryError as error:
        if error.position is None:
            raise Mistake(("prepare",), f"in `prepare`, {error}") from None
        line = query.encode()[: error.position].count(b"\n")
        raise Mistake(("prepare", line), f"in `prepare`, {error}") from None
    hashes = dict(tables["data"].hashes)
    for name, table in tables.items():
        if name != "data":
            hashes |= {f"tables/{name}/{file}": digest for file, digest in table.hashes.items()}
    table = PreparedTable("the prepared rows", tuple(rows[0]), rows, list(range(1, len(rows) + 1)), hashes, decimal)
    return Preparation({name: len(table.rows) for name, table in tables.items()}, table)


def _explained(error: DuckDBError, tables: Mapping[str, Table]) -> QueryError:
    """DuckDB's first line, and advice for someone who knows the sheets and not SQL."""
    kind = str(error.fields.get("exception_type") or error.fields.get("error_type")).lower()
    cause = str(error).partition("\n")[0].removesuffix(".")
    name = error.fields.get("name")
    refused = REFUSED_CELL.search(str(error))
    if refused:
        return QueryError(f"{refused[1]}.")
    if "memory" in kind or "bad_alloc" in cause:
        return out_of_memory()
    if kind == "permission":
        cause = "a query cannot use a file or an address. Give the file a name under `tables`, and use that"
    elif error.fields.get("error_subtype") == "COLUMN_NOT_FOUND" and name:
        columns = dict.fromkeys(column for table in tables.values() for column in table.columns)
        advice = (
            "A table has it, but not what this step reads." if name in columns else suggest(name_key(name), columns)
        )
        cause = f"there is no column '{name}' here. {advice} A text goes in 'single quotes'"
    elif cause.startswith("Table with name") and name:
        cause = f"there is no table '{name}'. {suggest(name, tables)} Others get their names under `tables`"
    elif "VARCHAR" in cause and kind == "binder":
        cause = f"{cause.partition('. ')[0]}. Cells are text (VARCHAR), so write number(rt) to compute with a column rt"
    elif "must appear in the GROUP BY" in cause:
        cause += ". To get a row for each set of values of the other columns, end the step with GROUP BY ALL"
    elif cause.startswith("No matching columns"):
        cause += ". Columns are named in lower case, with _ for spaces"
    elif kind == "parser":
        cause += '. Look for a missing comma or bracket. A column named like a word of SQL goes in "double quotes"'
    position = error.fields.get("position")
    return QueryError(f"{cause}.", None if position is None else int(position))
