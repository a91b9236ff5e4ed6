"""Run a query on its tables in several orders, and give its rows as text if the order made no difference."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from operator import call

from .. import limits
from ..sources import Cell, Row, name_key
from ..sources.readers.cells import MAYBE_THOUSANDS
from .database import Database, QueryError, quoted
from .plan import two_columns

_RESULT = quoted("the result")
_AGAIN = quoted("the result again")
_OTHER_ORDERS = ("rowid DESC", "hash(rowid, {table})")
_FLOATS = ("FLOAT", "DOUBLE")
_DIGITS = 14
"""Beyond these, two equal means may differ by rounding, and would no longer tie."""
_TOLERANCE = 1e-9


def run_query(database: Database, query: str, tables: Collection[str]) -> dict[str, str]:
    """Leave the result in the database, and return the type of each of its columns."""
    types = _column_types(database, query)
    _run_in_order(database, query, tables, "ALL", _RESULT, len(types))
    _check_size(database, len(types))
    for order in _OTHER_ORDERS:
        _run_in_order(database, query, tables, order, _AGAIN, len(types))
        if not _are_the_same(database, types):
            raise QueryError(
                "the result depends on the order of the rows, which a query's tables do not keep. Give LIMIT, "
                "first, list, string_agg, lag and row_number an ORDER BY that has no ties, and use any_value "
                "only where a group has one value."
            )
    return types


def gives_other_rows(database: Database, query: str, types: dict[str, str]) -> bool:
    """Whether the tables as they now are give another result than `run_query` got. Spelling does not count."""
    _run(database, query, _AGAIN, len(types))
    return not _are_the_same(database, types, ignores_spelling=True)


def _column_types(database: Database, query: str) -> dict[str, str]:
    types: dict[str, str] = {}
    for name, kind, *_ in database.rows(f"DESCRIBE {query}"):
        if name_key(name) in map(name_key, types):
            raise QueryError(two_columns(name))
        types[name] = kind
    return types


def _most_rows(columns: int) -> int:
    return min(limits.STIMULI, limits.PREPARED_CELLS // columns)


def _run_in_order(database: Database, query: str, tables: Collection[str], order: str, into: str, columns: int) -> None:
    for number, table in enumerate(map(quoted, tables)):
        database.rows(f"CREATE OR REPLACE TABLE {table} AS FROM {table} ORDER BY {order.format(table=number)}")
    _run(database, query, into, columns)


def _run(database: Database, query: str, into: str, columns: int) -> None:
    database.rows(f"CREATE OR REPLACE TABLE {into} AS FROM query(?) LIMIT {_most_rows(columns) + 1}", query)


def _check_size(database: Database, columns: int) -> None:
    rows, *lengths = database.rows(f"SELECT count(*), coalesce(sum(strlen(COLUMNS(*)::VARCHAR)), 0) FROM {_RESULT}")[0]
    if not rows:
        raise QueryError(
            "the query gives no rows. Check its WHERE, and that the columns of a JOIN are spelt alike. "
            "`NOT IN (SELECT x ...)` holds for no row if one x is empty, so add `x IS NOT NULL` inside it."
        )
    if rows > _most_rows(columns) or sum(lengths) > limits.PREPARED_BYTES:
        raise QueryError(
            f"the query gives more than the limit of {limits.STIMULI:,} rows, {limits.PREPARED_CELLS:,} cells or "
            f"{limits.PREPARED_BYTES:,} bytes. Select fewer columns, or look for a JOIN that matches too many rows."
        )


def _are_the_same(database: Database, types: dict[str, str], ignores_spelling: bool = False) -> bool:
    """The last digits of a sum depend on the order of its terms, so floating-point columns need only be close."""
    floats = [quoted(name) for name, kind in types.items() if kind in _FLOATS]
    exact = ["0"]
    for name, kind in types.items():
        if ignores_spelling and kind.startswith("VARCHAR"):
            exact.append(rf"regexp_replace(lower(nfc_normalize({quoted(name)}::VARCHAR)), '[\s_.,0]', '', 'g')")
        elif kind not in _FLOATS:
            exact.append(f"{quoted(name)}::FLOAT[]" if kind == "DOUBLE[]" else quoted(name))
    digest = f"hash({', '.join(exact)})"
    summary = f"SELECT count(*), sum({digest}) FROM"
    if database.rows(f"{summary} {_RESULT}") != database.rows(f"{summary} {_AGAIN}"):
        return False
    for column in floats:
        one, other = (f"(SELECT {column} FROM {table} ORDER BY {digest}, {column})" for table in (_RESULT, _AGAIN))
        # Beside a relative difference, a z-score of 0 may come out as 1e-17 or as -1e-17.
        size = f"abs(a) + (SELECT avg(abs({column})) FROM {_RESULT} WHERE isfinite({column}))"
        differing = f"""
            SELECT count(*) FROM {one} one(a) POSITIONAL JOIN {other} other(b)
            WHERE a IS DISTINCT FROM b AND (isfinite(a - b) AND abs(a - b) <= {_TOLERANCE} * ({size})) IS NOT TRUE
        """
        if database.value(differing):
            return False
    return True


def result_rows(database: Database, types: dict[str, str], decimal: str | None) -> Iterator[Row]:
    """Sorted, and as text. `decimal` is the mark with which their numbers will be read."""
    selected = []
    for name, kind in types.items():
        if kind.endswith("[]"):
            selected.append(f"list_transform({quoted(name)}, lambda x: {_as_text('x', kind[:-2], decimal)})")
        else:
            selected.append(_as_text(quoted(name), kind, decimal))
    # Item 2 comes before item 10.
    order = ["TRY_CAST(#1::VARCHAR AS DOUBLE)", *map(quoted, types)]
    columns = list(map(name_key, types))
    # Through the cache, rows share the texts that a JOIN has repeated.
    tidy = lru_cache(maxsize=100_000)(str.strip)

    def tidy_list(members: list[str] | None) -> Cell:
        return "" if members is None else tuple(map(tidy, members))

    readers = [tidy_list if kind.endswith("[]") else tidy for kind in types.values()]
    for cells in database.stream(f"SELECT {', '.join(selected)} FROM {_RESULT} ORDER BY {', '.join(order)}"):
        yield dict(zip(columns, map(call, readers, cells), strict=True))


def _as_text(value: str, kind: str, decimal: str | None) -> str:
    text = f"{value}::VARCHAR"
    if kind in _FLOATS:
        text = f"printf('%.{_DIGITS}g', nullif({value} + 0.0, 'nan'))"
    if decimal == "," and kind.startswith((*_FLOATS, "DECIMAL")):
        # Beside decimal commas, 1.234 would be taken for 1234, and 1.2340 is not.
        text = rf"regexp_replace({text}, '^({MAYBE_THOUSANDS.pattern})$', '\10')"
    return f"coalesce({text}, '')"
