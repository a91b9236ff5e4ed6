"""SQL takes a table literally. To learn whether that has changed a query's rows, tidy the tables and run it again."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping

from ..sources import Table
from .database import Database, QueryError, quoted
from .inputs import Contents, spelling_key
from .output import gives_other_rows
from .plan import Match


def check_spellings(
    database: Database,
    query: str,
    types: dict[str, str],
    tables: Mapping[str, Table],
    matches: Iterable[Match],
    contents: Contents,
) -> None:
    """A JOIN would drop the answers that have 'Related' or '01' where the stimuli have 'related' or '1'."""
    for match in matches:
        usual = _usual_spellings(match, contents)
        if not usual:
            continue
        for name, table in tables.items():
            for column in set(match.columns).intersection(table.columns):
                _respell(database, name, column, usual)
        if gives_other_rows(database, query, types):
            rare, common = min(usual.items())
            column = next(column for column in match.columns if rare in contents.values[column])
            tidy = "number" if rare.isdecimal() else "lower"
            raise QueryError(
                f"'{rare}' in the column {column} does not match '{common}', and that changes the result. "
                f"Spell them alike, or compare {tidy}({column}), as in `JOIN ... ON {tidy}(a.x) = {tidy}(b.x)`. "
                f"If they are meant to differ, compare encode({column}).",
                match.position,
            )


def _usual_spellings(match: Match, contents: Contents) -> dict[str, str]:
    """For each cell that the query or more of the cells spell otherwise, that spelling."""
    cells = sum((contents.values[column] for column in match.columns), Counter())
    texts = [*match.constants, *sorted((cell for cell in cells if isinstance(cell, str)), key=lambda c: (-cells[c], c))]
    first: dict[str, str] = {}
    usual = {text: first.setdefault(spelling_key(text), text) for text in texts}
    return {
        text: spelling
        for text, spelling in usual.items()
        if text != spelling and text not in match.constants and (spelling in match.constants or not match.constants)
    }


def _respell(database: Database, table: str, column: str, usual: dict[str, str]) -> None:
    database.rows(
        f"""
        UPDATE {quoted(table)} AS untidy SET {quoted(column)} = spellings.usual
        FROM (SELECT unnest(?) AS rare, unnest(?) AS usual) AS spellings
        WHERE untidy.{quoted(column)}::VARCHAR = spellings.rare
        """,
        list(usual),
        list(usual.values()),
    )


def warn_of_repeats(database: Database, query: str, types: dict[str, str], tables: Mapping[str, Table]) -> None:
    """Equal rows may be two people's answers, so they are kept. But they may be one answer that was saved twice."""
    for name, table in tables.items():
        different = database.value(f"SELECT count(DISTINCT hash(*COLUMNS(*))) FROM {quoted(name)}")
        if different == len(table.rows):
            continue
        database.rows(f"CREATE OR REPLACE TABLE {quoted(name)} AS SELECT DISTINCT * FROM {quoted(name)}")
        if gives_other_rows(database, query, types):
            warnings.warn(
                f"{table.name} has rows that repeat another in every cell ({len(table.rows) - different:,}), and "
                f"`prepare` counts them all. To count each once, read `(SELECT DISTINCT * FROM {name}) AS {name}`.",
                stacklevel=2,
            )
            return
