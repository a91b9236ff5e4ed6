"""Numbers and lists in the text of a cell."""

import ast
import json
import math
import re
import warnings
from collections.abc import Callable

from ... import limits
from ...errors import TaskError
from ..table import Table

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none"})
NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]00?", re.ASCII)
_STRING_AND_GAP = re.compile(r"""(?<!\\)('(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+")(\s+(?=['"]))?""")
_LONGEST_LITERAL = 10 * limits.STIMULUS_CHARACTERS
"""Python's parser needs a few hundred bytes for each character of a list."""


def parse_list(text: str) -> tuple[str, ...] | None:
    """The members of a JSON or Python list of scalars, or None if the text is not one. Nothing is evaluated."""
    text = text.strip()
    if not (text.startswith("[") and text.endswith("]")):
        return None
    try:
        members = json.loads(text, parse_int=str, parse_float=str, parse_constant=str, strict=False)
    except (ValueError, RecursionError):
        return _python_list(text)
    if any(isinstance(member, list | dict) for member in members):
        return None
    return tuple(map(scalar_text, members))


def plain_label(text: str) -> str:
    """An id or level without the decimals that pandas or a spreadsheet adds to a whole number. 1.000 may be 1000."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def scalar_text(value: object) -> str:
    """A typed value as the text that a CSV of the same data would hold."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).strip()


def _python_list(text: str) -> tuple[str, ...] | None:
    if len(text) > _LONGEST_LITERAL:
        return None
    separated = _STRING_AND_GAP.sub(_comma_for_gap, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            node = ast.parse(separated, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    if not isinstance(node, ast.List):
        return None
    members = []
    for element in node.elts:
        member = _python_scalar(element)
        if member is None:
            return None
        members.append(member)
    return tuple(members)


def _comma_for_gap(found: re.Match[str]) -> str:
    """NumPy writes no commas between strings, and Python would join them into one."""
    string, gap = found.groups()
    return f"{string}," if gap else string


def _python_scalar(node: ast.expr) -> str | None:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return scalar_text(value)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return scalar_text(-number)
        case ast.Name(id="nan"):  # How pandas writes a missing member.
            return ""
    return None


def parse_numbers(
    table: Table, index: int, column: str, is_missing: Callable[[str], bool] = lambda _: False
) -> tuple[float, ...]:
    """The finite numbers in a cell: none if it is empty or NA, one, or a list's members less the missing ones."""
    cell = table.rows[index][column]
    decimal = table.decimal
    try:
        if isinstance(cell, tuple):
            members = cell
        elif cell.startswith("[") and cell.endswith("]") and not is_missing(cell):
            members, decimal = _bracketed(cell, decimal)
        else:
            members = (cell,)
        given = [member for member in members if member.casefold() not in MISSING and not is_missing(member)]
        return tuple(_number(member, decimal) for member in given)
    except ValueError as error:
        raise TaskError(f"{table.place(index)}, column '{column}': {error}") from None


def _bracketed(cell: str, decimal: str | None) -> tuple[tuple[str, ...], str | None]:
    """The members of a list, and the decimal mark that applies to them."""
    inside = cell[1:-1].strip()
    members = parse_list(cell)
    if members is not None and ("'" in inside or '"' in inside):  # Marks inside quotes are text.
        return members, "."
    if ";" in inside:
        return tuple(member.strip() for member in inside.split(";")), decimal
    # "[4,5]" could be one number and "[4,5, 3,5]" two; "[4,5,3]" can only be three.
    groups = re.split(r",?\s+", inside)
    tight_commas = [group.count(",") for group in groups if re.search(r"\d,\d", group)]
    could_be_one_number = tight_commas == [1] and decimal == ","
    if tight_commas and "." not in inside and (len(groups) > 1 or could_be_one_number):
        raise ValueError(
            f"the commas in {_quoted(cell)} could be decimal marks or separators. "
            "Put a space after each separating comma, or separate with semicolons, as in [4,5; 3]."
        )
    if members is None:
        members = tuple(re.split(r"\s*,\s*|\s+", inside))
    return members, "."


def _number(text: str, decimal: str | None) -> float:
    plain = text.replace("\N{MINUS SIGN}", "-")
    number = float(plain.replace(",", ".")) if NUMBER.fullmatch(plain) else math.nan
    if not math.isfinite(number):
        raise ValueError(
            f"{_quoted(text)} is not a number. Write one like 4.5 (no units or thousands marks), "
            "a list like [4, 5, 3], or leave the cell empty."
        )
    if "," in plain and decimal != "," and (decimal == "." or MAYBE_THOUSANDS.fullmatch(plain)):
        raise ValueError(
            f"the comma in {_quoted(text)} could be a decimal mark, a thousands mark or a list's separator. "
            "Set `decimal: ','` under `data:` for decimal commas; write a list in brackets, like [4, 5]."
        )
    if "." in plain and decimal == "," and MAYBE_THOUSANDS.fullmatch(plain):
        raise ValueError(
            f"the point in {_quoted(text)} could be a decimal mark or a thousands mark. "
            "Set `decimal: '.'` under `data:`, or save the numbers without thousands marks."
        )
    return number


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
