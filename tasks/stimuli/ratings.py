"""Read the ratings in a row, whether they are written as numbers, as labels or as counts of people."""

import re
from dataclasses import replace
from functools import lru_cache

from ..definition.data_keys import Ratings
from ..errors import TaskError, suggest
from ..sources import Table, name_key, parse_list, parse_numbers
from .matching import comparable
from .template import Unrenderable

NOT_A_NUMBER = "not_a_number"
"""Under `missing`, it stands for any answer in words."""

_MOST_RATERS = 100_000
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?", re.ASCII)
_HAS_A_RATING = re.compile(r"^\W*\d|\d$|\(\W?\d+\)$|^\[.*\d.*\]$")


def ratings_in(table: Table, index: int, spec: Ratings) -> tuple[float, ...]:
    ratings: list[float] = []
    for column, rating in spec.counts.items():
        ratings += [rating] * _count(table, index, name_key(column))
    for column in map(name_key, spec.columns):
        if spec.labels:
            ratings += [_rating_of(label, spec) for label in _answers(table, index, column, spec)]
        else:
            ratings += _numbers(table, index, column, spec)
    for rating in ratings:
        if spec.scale and not spec.scale[0] <= rating <= spec.scale[1]:
            raise Unrenderable(f"the rating {rating:g} is outside the scale {spec.scale[0]:g} to {spec.scale[1]:g}.")
    return tuple(ratings)


def _count(table: Table, index: int, column: str) -> int:
    numbers = parse_numbers(table, index, column) or (0.0,)
    if len(numbers) > 1 or not numbers[0].is_integer() or not 0 <= numbers[0] <= _MOST_RATERS:
        raise Unrenderable(f"'{column}' must count people, so it holds one whole number from 0 to {_MOST_RATERS:,}.")
    return int(numbers[0])


def _is_missing(answer: str, spec: Ratings) -> bool:
    if not answer or _form(answer) in map(_form, spec.missing):
        return True
    # "7 (very natural)" is the end of a scale, and must not be dropped with the words.
    return NOT_A_NUMBER in map(name_key, spec.missing) and not spec.labels and not _HAS_A_RATING.search(answer)


@lru_cache(maxsize=4096)
def _form(answer: str) -> str | float:
    """99 is 99.0, and 99,00 too."""
    plain = comparable(answer.replace("\N{MINUS SIGN}", "-"))
    return float(plain) if _PLAIN_NUMBER.fullmatch(plain) else plain


def _answers(table: Table, index: int, column: str, spec: Ratings) -> tuple[str, ...]:
    """A cell's one answer or its list of them, less the empty and the missing ones."""
    cell = table.rows[index][column]
    if isinstance(cell, str):
        listed = parse_list(cell)
        if listed is not None:
            cell = listed
        elif spec.separator and _form(cell) not in map(_form, spec.missing):
            cell = tuple(answer.strip() for answer in cell.split(spec.separator))
        else:
            cell = (cell,)
    return tuple(answer for answer in cell if not _is_missing(answer, spec))


def _rating_of(label: str, spec: Ratings) -> float:
    for known, rating in spec.labels.items():
        if _form(known) == _form(label):
            return rating
    raise Unrenderable(
        f"'{label}' is in neither `labels` nor `missing`. {suggest(label, spec.labels)} "
        "If the cell lists several, set `separator` under `ratings`."
    )


def _numbers(table: Table, index: int, column: str, spec: Ratings) -> tuple[float, ...]:
    if spec.separator:
        answers = _answers(table, index, column, spec)
        table = replace(table, rows=[{column: answers}], row_numbers=[table.row_numbers[index]])
        index = 0
    try:
        return parse_numbers(table, index, column, lambda answer: _is_missing(answer, spec))
    except TaskError as error:
        raise TaskError(
            f"{error} Under `ratings`, `separator` reads a list without brackets, `missing` names what is no rating, "
            "and `labels` gives words their numbers."
        ) from None
