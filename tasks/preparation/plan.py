"""Refuse, from DuckDB's plan for it, a query that would give plausible rows and not the ones that were meant."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import Unsound
from .database import Database, DuckDBError, QueryError
from .inputs import Contents, spelling_key

Node = dict[str, Any]

_ONE_SELECT = "the query must be one SELECT, which may start with WITH or FROM."
_TABLE_FUNCTIONS = ("seq_scan", "range", "generate_series", "unnest", "json_each", "json_tree")
_CHANGING_STEPS = re.compile("LOGICAL_(INSERT|UPDATE|DELETE|MERGE|COPY).*")
# Beside the functions that DuckDB calls volatile, these read the clock or the machine.
_OF_THE_MOMENT = re.compile("(get_)?current_.*|today|now|age|version|txid_current")
_BY_ORDER = re.compile(
    r"[<>]=?|(__)?between|min|max|median|least|greatest|.*quantile.*|arg_?(min|max).*|(min|max)_by"
    r"|(list|array)_(reverse_)?sort"
)
_BY_LAST_ORDER = re.compile("arg_?(min|max).*|(min|max)_by")
_EQUALITIES = ("COMPARE_IN", "COMPARE_NOT_IN", "COMPARE_EQUAL", "COMPARE_NOTEQUAL")
_NO_POSITION = 2**64 - 1


class Match(NamedTuple):
    """A place where the query asks whether texts are equal."""

    columns: tuple[str, ...]
    constants: tuple[str, ...]
    position: int | None


def check_query(database: Database, query: str, contents: Contents) -> list[Match]:
    _check_one_select(database, query)
    plan = _plan(database, query)
    nodes = list(_nodes(plan))
    # DuckDB puts the time itself into a plan, in place of now().
    if plan != _plan(database, query):
        raise QueryError("the query reads the clock, so its rows would change from run to run. Write out the date.")
    volatile = database.rows("SELECT function_name FROM duckdb_functions() WHERE stability = 'VOLATILE'")
    changing = {name for (name,) in volatile} - {"error"}
    has_limit = any(node.get("type") == "LOGICAL_LIMIT" for node in nodes)
    for node in nodes:
        _check_repeatable(node, changing)
        _check_names(node)
        if has_limit or node.get("type") != "LOGICAL_ORDER_BY":
            _check_order(node, contents)
    if contents.doubts:
        _check_cells_read(_plan(database, query, optimized=True), contents)
    denied = {id(node["children"][0]) for node in nodes if node.get("type") == "OPERATOR_NOT"}
    return [match for node in nodes for match in _matches(node, contents, is_denied=id(node) in denied)]


def _serialized(database: Database, call: str, query: str) -> Node:
    found: Node = json.loads(database.value(f"SELECT {call}", query))
    if found["error"]:
        raise DuckDBError(found)
    return found


def _plan(database: Database, query: str, optimized: bool = False) -> Node:
    return _serialized(database, f"json_serialize_plan(?::VARCHAR, optimize := {optimized})", query)


def _check_one_select(database: Database, query: str) -> None:
    try:
        statements = _serialized(database, "json_serialize_sql(?::VARCHAR)", query)["statements"]
    except DuckDBError as error:
        if "Only SELECT" not in str(error):
            raise
        statements = []
    if len(statements) != 1:
        hint = " A PIVOT must list its new columns, as in `ON question IN ('q1', 'q2')`."
        raise QueryError(_ONE_SELECT + (hint if re.search(r"\bpivot\b", query, re.IGNORECASE) else ""))


def _nodes(value: object) -> Iterator[Node]:
    pending = [value]
    while pending:
        member = pending.pop()
        if isinstance(member, dict):
            yield member
            pending += member.values()
        elif isinstance(member, list):
            pending += member


def _function(node: Node) -> str:
    return str(node["qname"]["path"][-1]) if "qname" in node else ""


def _position(node: Node) -> int | None:
    position: int = node.get("query_location", _NO_POSITION)
    return None if position == _NO_POSITION else position


def _error(node: Node, cause: str) -> QueryError:
    return QueryError(cause, _position(node))


def _check_repeatable(node: Node, changing: set[str]) -> None:
    function, step = _function(node), str(node.get("type"))
    if _CHANGING_STEPS.fullmatch(step):
        raise QueryError(_ONE_SELECT)
    if step == "LOGICAL_GET" and function not in _TABLE_FUNCTIONS:
        raise QueryError(f"a query reads only `data` and the `tables`, so it cannot use {function}.")
    if step == "LOGICAL_SAMPLE" or function in changing or _OF_THE_MOMENT.fullmatch(function):
        raise _error(
            node,
            f"{function or 'a sample'} would change the rows from run to run. "
            "For a fixed sample of items, use the key `sample`.",
        )


def _check_names(node: Node) -> None:
    """After `SELECT *, ... AS rating`, DuckDB renames the new column, and `rating` is still the old one."""
    if node.get("type") != "LOGICAL_PROJECTION":
        return
    first: dict[str, Node] = {}
    for column in node["expressions"]:
        name = column.get("alias", "").lower()
        earlier = first.setdefault(name, column)
        if name and any(earlier.get(part) != column.get(part) for part in ("type", "return_type")):
            raise _error(column, two_columns(name))


def two_columns(name: str) -> str:
    return (
        f"two columns are named '{name}'. Give one another name with AS. To change a column, write "
        f"`SELECT * REPLACE (... AS {name})`; to match two tables on it, `JOIN ... USING ({name})`."
    )


def _matches(node: Node, contents: Contents, *, is_denied: bool) -> Iterator[Match]:
    if node.get("type") in _EQUALITIES:
        operands = node["children"]
    elif node.get("comparison") in _EQUALITIES:
        operands = [node["left"], node["right"]]
    else:
        return
    columns = {name for operand in operands for name in _text_columns(operand) if name in contents.values}
    constants = [text for text in map(_constant_text, operands) if text is not None]
    if not columns:
        return
    # A misspelt id in `NOT IN ('p33')` would leave nobody out.
    if constants and operands[0]["type"] == "BOUND_REF":
        name = operands[0]["alias"].lower()
        for text in set(constants) - contents.values[name].keys():
            if spelling_key(text) not in map(spelling_key, map(str, contents.values[name])):
                in_vain = f"`prepare` looks for a value in vain: no row has the {name} '{text}'."
                if is_denied:
                    warnings.warn(f"{in_vain} Correct it, or take it off the list.", Unsound, stacklevel=2)
                else:
                    warnings.warn(in_vain, stacklevel=2)
    yield Match(tuple(sorted(columns)), tuple(constants), _position(operands[-1]))


def _constant_text(expression: Node) -> str | None:
    constant = expression["children"][0] if expression["type"] == "OPERATOR_CAST" else expression
    text = constant["value"].get("value") if constant["type"] == "VALUE_CONSTANT" else None
    return text if isinstance(text, str) else None


def _is_text(expression: Node) -> bool:
    return any(node.get("id") == "VARCHAR" for node in _nodes(expression["return_type"]))


def _check_order(node: Node, contents: Contents) -> None:
    """As text, '1000' comes before '200'. DuckDB refuses a mean of text, but gives its median."""
    for operands in _ordered_operands(node):
        names = [name for operand in operands for name in _text_columns(operand)]
        if names and not any(map(contents.holds_words, names)):
            name = names[0] or "column"
            raise _error(
                node,
                f"'{name}' is text here, and in the order of text 1000 comes before 200. Write number({name}). "
                f"To pick a group's only value, write any_value({name}); for the order of text, encode({name}).",
            )


def _ordered_operands(node: Node) -> Iterator[list[Node]]:
    """Each group of expressions that the node compares by their order."""
    if _BY_LAST_ORDER.fullmatch(_function(node)):
        yield node["children"][1:2]
    elif _BY_ORDER.fullmatch(_function(node)):
        yield node["children"]
    if re.match("COMPARE_(LESS|GREATER)", str(node.get("comparison"))):
        yield [node["left"], node["right"]]
    orders = [*node.get("orders", ()), *node.get("arg_orders", ())]
    if node.get("type") in ("LOGICAL_ORDER_BY", "LOGICAL_DISTINCT"):
        # These name their columns only by position.
        columns = node["children"][0].get("expressions", ())
        for order in [*orders, *(node.get("order_by") or {}).get("orders", ())]:
            position = order["expression"].get("index", 0)
            yield list(columns[position : position + 1])
    else:
        yield from ([order["expression"]] for order in orders)


def _text_columns(expression: Node) -> Iterator[str]:
    """The columns that an expression of text is made of. Those in a CASE's conditions are not."""
    if expression["type"] == "VALUE_CONSTANT" or not _is_text(expression):
        return
    if expression["type"] == "BOUND_REF":
        yield expression.get("alias", "").lower()
    parts = [check["then_expr"] for check in expression.get("case_checks", ())]
    for part in [*parts, *expression.get("children", ())]:
        yield from _text_columns(part)


def _check_cells_read(optimized_plan: Node, contents: Contents) -> None:
    for node in _nodes(optimized_plan):
        if node.get("type") == "LOGICAL_GET" and _function(node) == "seq_scan":
            read = {column.get("index", 0) for column in node["column_indexes"]}
            for position, name in enumerate(node["names"]):
                doubt = contents.doubts.get((node["function_data"]["table"], name))
                if doubt and position in read:
                    raise doubt
