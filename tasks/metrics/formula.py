"""Formulas over conditions, such as `no.main - no.embedded > 0`. They are parsed by Python but never run by it."""

import ast
import operator
import re
from collections.abc import Callable, Collection
from functools import cache, reduce
from itertools import pairwise, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..definition.document import Key, Mistake
from ..errors import suggest
from ..sources import name_key

Floats = NDArray[np.float64]

# Scores are stored to eight decimals, so anything closer than this is the same score.
TIE = 1e-9
_MOST_CONDITIONS_TO_PERMUTE = 6
_SAMPLED_ORDERS = 1_000
_WORD = re.compile(r"""'[^']*'|"[^"]*"|(?P<name>\w+(?:\.\w+)*)(?P<call>\s*\()?""")
_WITH_EXPONENT = re.compile(r"\d+(\.\d+)?e[+-]?\d+(?![\w.])", re.ASCII | re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[[list[Any]], Any]] = {
    "abs": lambda values: np.abs(values[0]),
    "max": lambda values: reduce(np.maximum, values),
    "min": lambda values: reduce(np.minimum, values),
    "mean": lambda values: sum(values) / len(values),
}


class _Ties:
    """How close two sides must be to tie, and the rows in which some did."""

    def __init__(self, within: Floats | float, rows: int) -> None:
        self.within = within
        self.found = np.zeros(rows, dtype=bool)


class Formula:
    def __init__(self, source: str, key: Key, *, is_claim: bool, known: Collection[str] = ()) -> None:
        """`known` are the task's conditions. One that is spelt like `1e3` is not taken for a number."""
        self._key = key
        self._known = known
        self.conditions: list[str] = []
        """The conditions that the formula names, in the order in which `evaluate` wants their scores."""
        self.numbers: list[str] = []
        if len(source) > limits.FORMULA_CHARACTERS:
            raise Mistake(key, f"the formula is over {limits.FORMULA_CHARACTERS:,} characters long.")
        if "{{" in source or "#" in source:
            raise Mistake(key, "a formula names conditions, as in `short.true > long.true`, with no braces or #.")
        try:
            self._tree = ast.parse(_WORD.sub(self._quoted, " ".join(source.split())), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise Mistake(
                key,
                "cannot read this formula. It may use conditions, numbers, + - * /, < >, and, or, not and brackets.",
            ) from None
        if not self._check(self._tree, 0) and is_claim:
            raise Mistake(key, "`holds` needs a comparison with < or >. To average a value, use `mean`.")
        if not self.conditions:
            raise Mistake(key, "the formula names no condition. Put a level that is a number in quotes, as in '1'.")

    def _quoted(self, word: re.Match[str]) -> str:
        """Put conditions in quotes, so that levels such as `is` or `2nd` need not be Python names."""
        name = word["name"]
        if name and _WITH_EXPONENT.match(word.string, word.start()) and _condition(name) not in self._known:
            return word[0]
        if name and _NUMBER.fullmatch(name):
            self.numbers.append(name)
        elif name and not word["call"] and name not in ("and", "or", "not"):
            return f"({name!r})"
        return word[0]

    def _check(self, node: ast.expr, depth: int) -> bool:
        """Refuse all that is not allowed. True if the node is a claim, False if it is a number."""
        if depth > limits.FORMULA_DEPTH:
            raise Mistake(self._key, f"the formula is nested more than {limits.FORMULA_DEPTH} deep.")
        needs_claims = False
        match node:
            case ast.Constant(value=str(name)):
                if _condition(name) not in self.conditions:
                    self.conditions.append(_condition(name))
                return False
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e100:
                return False
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                operands = [left, right]
            case ast.UnaryOp(ast.USub() | ast.Not() as sign, operand):
                operands, needs_claims = [operand], isinstance(sign, ast.Not)
            case ast.BoolOp(_, operands):
                needs_claims = True
            case ast.Compare(left, ops, others):
                if not all(isinstance(op, ast.Lt | ast.Gt) for op in ops):
                    raise Mistake(self._key, "compare with < or >. A tie earns its expected credit by itself.")
                operands = [left, *others]
            case ast.Call(ast.Name(name), operands, []):
                if name not in _FUNCTIONS:
                    raise Mistake(self._key, f"unknown function '{name}'. {suggest(name, _FUNCTIONS)}")
                if not operands or (name == "abs" and len(operands) > 1):
                    raise Mistake(self._key, f"wrong number of arguments for {name}().")
            case ast.Call(ast.Constant()):
                raise Mistake(self._key, "two conditions follow each other. Write a space in a level's name as _.")
            case _:
                raise Mistake(self._key, f"`{ast.unparse(node)[:60]}` is not allowed in a formula.")
        claims = [self._check(operand, depth + 1) for operand in operands]
        if needs_claims and not all(claims):
            raise Mistake(self._key, "`and`, `or` and `not` join whole comparisons, as in `a > b and a > c`.")
        return needs_claims or isinstance(node, ast.Compare)

    def evaluate(self, scores: Floats, tie: float = TIE) -> tuple[Floats, int]:
        """The value for each row of `scores`, and how many rows held a tie, which is a margin of up to `tie`.

        A tied row gets its mean value over all the ways of nudging its scores apart. So `a > b` earns 1/2, and
        `a > b and a > c` earns 1/3 when all three are equal.
        """
        # Scores that are all tiny, such as raw probabilities, have ties and nudges to match.
        largest = np.abs(scores).max(axis=1)
        sizes = np.where((largest > 0) & (largest < 1), largest, 1.0)
        ties = _Ties(tie * sizes, len(scores))
        with np.errstate(all="ignore"):
            values = np.array(self._value(self._tree, scores, scores, ties)[0], dtype=float)
            for row in np.flatnonzero(ties.found):
                nudged = scores[row] + sizes[row] * _nudges(len(self.conditions))
                exact = np.broadcast_to(scores[row], nudged.shape)
                values[row] = np.mean(self._value(self._tree, exact, nudged, _Ties(tie * sizes[row], len(nudged)))[0])
        return values, int(ties.found.sum())

    @property
    def subtracts_twice(self) -> bool:
        """As an interaction does."""
        return sum(isinstance(node, ast.Sub) for node in ast.walk(self._tree)) > 1 and len(self.conditions) > 3

    def margins(self, scores: Floats) -> Floats:
        """For a claim and each row of `scores`: how far it is from a tie, and negative where it fails."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._margin(self._tree, scores), len(scores))

    def _margin(self, claim: ast.expr, scores: Floats) -> Any:
        match claim:
            case ast.BoolOp(ast.And(), parts):
                return reduce(np.minimum, [self._margin(part, scores) for part in parts])
            case ast.BoolOp(ast.Or(), parts):
                return reduce(np.maximum, [self._margin(part, scores) for part in parts])
            case ast.UnaryOp(operand=denied):
                return -self._margin(denied, scores)
            case ast.Compare(first, comparisons, others):
                sides = [self._value(side, scores, scores, _Ties(TIE, len(scores)))[0] for side in (first, *others)]
                gaps = [
                    left - right if isinstance(comparison, ast.Gt) else right - left
                    for comparison, (left, right) in zip(comparisons, pairwise(sides), strict=True)
                ]
                return reduce(np.minimum, gaps)

    def _value(self, node: ast.expr, exact: Floats, nudged: Floats, ties: _Ties) -> tuple[Any, Any]:
        """A node's value from the exact scores and from the nudged ones."""
        children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        pairs = [self._value(child, exact, nudged, ties) for child in children if not isinstance(child, ast.Name)]
        sides = [list(side) for side in zip(*pairs, strict=True)]
        match node:
            case ast.Constant(value=str(name)):
                column = self.conditions.index(_condition(name))
                return exact[:, column], nudged[:, column]
            case ast.Constant(value=int() | float() as number):
                return np.float64(number), np.float64(number)
            case ast.BinOp(op=op):
                return _ARITHMETIC[type(op)](*sides[0]), _ARITHMETIC[type(op)](*sides[1])
            case ast.UnaryOp(op=sign):
                base = 1 if isinstance(sign, ast.Not) else 0
                return base - pairs[0][0], base - pairs[0][1]
            case ast.Call(func=ast.Name(name)):
                return _FUNCTIONS[name](sides[0]), _FUNCTIONS[name](sides[1])
            case ast.BoolOp(op=joiner):
                truth = _FUNCTIONS["min" if isinstance(joiner, ast.And) else "max"](sides[0])
            case ast.Compare(ops=ops):
                truth = 1.0
                for comparison, (left, right) in zip(ops, pairwise(pairs), strict=True):
                    margin = left[0] - right[0]
                    is_tied = np.abs(margin) <= ties.within
                    ties.found |= is_tied
                    margin = np.where(is_tied, left[1] - right[1] - margin, margin)
                    holds = margin > 0 if isinstance(comparison, ast.Gt) else margin < 0
                    truth = truth * np.where(np.isfinite(margin), holds, np.nan)
        return truth, truth


def _condition(name: str) -> str:
    return ".".join(map(name_key, name.split(".")))


@cache
def _nudges(conditions: int) -> Floats:
    """Small offsets in every order and both signs; a fixed sample of the orders where there are too many."""
    sizes = 1e-6 * np.exp(np.linspace(0, 1, conditions))
    if conditions <= _MOST_CONDITIONS_TO_PERMUTE:
        orders = np.array(list(permutations(sizes)))
    else:
        random = np.random.RandomState(0)
        sample = [random.permutation(sizes) for _ in range(max(1, _SAMPLED_ORDERS // conditions))]
        orders = np.array([np.roll(order, shift) for order in sample for shift in range(conditions)])
    return np.concatenate([orders, -orders])
