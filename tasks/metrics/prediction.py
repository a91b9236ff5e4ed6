"""SyntaxGym's predictions, such as `[(5;%ambiguous%) - (5;%plain%)] > 0`, with that project's meaning."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..definition.document import Key, Mistake
from ..sources import name_key, plain_label
from .formula import TIE, Floats

# SyntaxGym's `=` is NumPy's isclose with these tolerances, in bits.
_ABSOLUTE_TOLERANCE = 1e-3
_RELATIVE_TOLERANCE = 1e-5
_TOKEN = re.compile(r"\(\s*(?:\d+|\*)\s*;%[^%]+%\s*\)|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|\S", re.ASCII)
_REGION = re.compile(r"\(\s*(\d+|\*)\s*;%([^%]+)%\s*\)", re.ASCII)
_CLOSING = {"(": ")", "[": "]"}
_LOOSEST_FIRST = (("&", "|"), ("<", ">", "="), ("+", "-"))


class Term(NamedTuple):
    condition: str
    region: int | None
    """None for `*`, the sum of all regions."""


class Outcome(NamedTuple):
    """With an entry for each item."""

    holds: NDArray[np.bool_]
    margin: Floats
    """How far it is from the other outcome, and negative where it fails."""
    tied: NDArray[np.bool_]
    """Whether a `<` or `>` had equal sides, and so failed."""


class Prediction:
    """All of some formulas at once. They are kept as steps in postfix order."""

    def __init__(self, formulas: list[str], key: Key) -> None:
        self._key = key
        self._steps: list[Term | float | str] = []
        for number, formula in enumerate(formulas):
            self._formula = formula.strip()
            if len(formula) > limits.FORMULA_CHARACTERS:
                raise self._mistake(f"it is over {limits.FORMULA_CHARACTERS:,} characters long")
            self._tokens: list[str] = _TOKEN.findall(formula)[::-1]
            is_claim = self._read(0, 0)
            if self._tokens:
                raise self._mistake(f"'{self._tokens[-1]}' is out of place")
            if not is_claim:
                raise self._mistake("it needs a comparison with <, > or =")
            if number:
                self._steps.append("&")
        self.terms = list(dict.fromkeys(step for step in self._steps if isinstance(step, Term)))
        """In the order in which `outcome` wants their surprisals."""
        if not self.terms:
            raise self._mistake("it names no region, as (2;%condition%) does")

    def _mistake(self, cause: str) -> Mistake:
        return Mistake(self._key, f"cannot read the prediction `{self._formula[:200]}`: {cause}.")

    def _read(self, level: int, depth: int) -> bool:
        """Read operands joined, from left to right, by the operators of one level. True if they make a claim."""
        if level == len(_LOOSEST_FIRST):
            return self._read_operand(depth)
        is_claim = self._read(level + 1, depth)
        while self._tokens and self._tokens[-1] in _LOOSEST_FIRST[level]:
            operator = self._tokens.pop()
            sides = {is_claim, self._read(level + 1, depth)}
            if operator in "&|" and sides != {True}:
                raise self._mistake(f"{operator} joins whole comparisons")
            if operator not in "&|" and sides != {False}:
                raise self._mistake(f"{operator} needs a surprisal on each side, so join two comparisons with &")
            self._steps.append(operator)
            is_claim = operator not in "+-"
        return is_claim

    def _read_operand(self, depth: int) -> bool:
        token = self._next()
        region = _REGION.fullmatch(token)
        if region:
            number = None if region[1] == "*" else int(region[1])
            self._steps.append(Term(name_key(plain_label(region[2].strip())), number))
            return False
        if token in _CLOSING:
            if depth >= limits.FORMULA_DEPTH:
                raise self._mistake(f"it is nested more than {limits.FORMULA_DEPTH} deep")
            is_claim = self._read(0, depth + 1)
            if self._next() != _CLOSING[token]:
                raise self._mistake(f"a {token} is not closed")
            return is_claim
        if token in "+-":
            token += self._next()
        try:
            self._steps.append(float(token))
        except ValueError:
            raise self._mistake(f"'{token}' is out of place") from None
        return False

    def _next(self) -> str:
        if not self._tokens:
            raise self._mistake("it ends too soon")
        return self._tokens.pop()

    def outcome(self, bits: Floats) -> Outcome:
        """`bits` has a row for each item, and a column for each of the `terms`."""
        values: list[Floats] = []
        claims: list[Outcome] = []
        for step in self._steps:
            if isinstance(step, Term):
                values.append(bits[:, self.terms.index(step)])
            elif isinstance(step, float):
                values.append(np.full(len(bits), step))
            elif step in "&|":
                claims.append(_joined(step, claims.pop(), claims.pop()))
            else:
                right, left = values.pop(), values.pop()
                if step in "+-":
                    values.append(left + right if step == "+" else left - right)
                else:
                    claims.append(_compared(step, left, right))
        return claims.pop()


def _compared(operator: str, left: Floats, right: Floats) -> Outcome:
    if operator == "=":
        margin = _ABSOLUTE_TOLERANCE + _RELATIVE_TOLERANCE * np.abs(right) - np.abs(left - right)
        return Outcome(margin >= 0, margin, np.zeros(len(margin), dtype=bool))
    margin = left - right if operator == ">" else right - left
    return Outcome(margin > TIE, margin, np.abs(margin) <= TIE)


def _joined(operator: str, one: Outcome, other: Outcome) -> Outcome:
    if operator == "&":
        return Outcome(one.holds & other.holds, np.minimum(one.margin, other.margin), one.tied | other.tied)
    return Outcome(one.holds | other.holds, np.maximum(one.margin, other.margin), one.tied | other.tied)
