"""Formulas over conditions, such as `no.main - no.embedded > 0`. They are parsed by Python but never run by it."""

import ast
import operator
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, reduce
from itertools import pairwise, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import limits
from ..definition.document import Key, Mistake
from ..errors import suggest
from ..sources import name_key
from .bounds import ANY, Bounds
from .formula_bounds import bounds_of, operands_of

Floats = NDArray[np.float64]

# Scores are stored to eight decimals, so anything closer than this is the same score.
TIE = 1e-9
_MOST_CONDITIONS_TO_PERMUTE = 6
_SAMPLED_ORDERS = 1_000
_LARGEST_EXPONENT = 700
_LOG_ADVICE = "Scores are logarithms already: `a - b` is the log of a ratio, and `exp(a)` is a probability."
_WORD = re.compile(r"""'[^']*'|"[^"]*"|(?P<name>\w+(?:\.\w+)*)(?P<call>\s*\()?""")
_WITH_EXPONENT = re.compile(r"\d+(\.\d+)?e[+-]?\d+(?![\w.])", re.ASCII | re.IGNORECASE)
_NUMBER = re.compile(r"\d+(\.\d+)?", re.ASCII)
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_FUNCTIONS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "abs": lambda values: np.abs(values[0]),
    "exp": lambda values: np.exp(values[0]),
    "log": lambda values: np.log(values[0]),
    "max": lambda values: reduce(np.maximum, values),
    "min": lambda values: reduce(np.minimum, values),
    "mean": lambda values: sum(values) / len(values),
}


class _Value(NamedTuple):
    """A part of a formula, from the exact scores and from the nudged ones."""

    exact: Any
    nudged: Any
    gain: Any
    """How far it moves with the scores, and so with their rounding. Two tiny probabilities need not be tied."""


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
                if not operands or (name in ("abs", "exp", "log") and len(operands) > 1):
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
            values = np.array(self._value(self._tree, scores, scores, ties).exact, dtype=float)
            for row in np.flatnonzero(ties.found):
                nudged = scores[row] + sizes[row] * _nudges(len(self.conditions))
                exact = np.broadcast_to(scores[row], nudged.shape)
                outcomes = self._value(self._tree, exact, nudged, _Ties(tie * sizes[row], len(nudged)))
                values[row] = np.mean(outcomes.exact)
        return values, int(ties.found.sum())

    def refusal(self, scores: Floats) -> tuple[int, str] | None:
        """A row of `scores` that `exp` or `log` cannot take, and why."""
        # Inner calls first, since they spoil the outer ones.
        for node in reversed(list(ast.walk(self._tree))):
            match node:
                case ast.Call(ast.Name("exp" | "log" as name), [argument]):
                    values = np.broadcast_to(self._plain(argument, scores).exact, len(scores))
                    for row in np.flatnonzero(values <= 0 if name == "log" else np.abs(values) > _LARGEST_EXPONENT):
                        return int(row), _why_refused(name, values[row])
        return None

    def bounds(self, of_scores: Bounds) -> Bounds:
        """What the formula's value lies between."""
        return bounds_of(self._tree, of_scores)

    def check_logs(self, of_scores: Bounds) -> None:
        """Refuse a `log` that no scores could satisfy, before any are computed."""
        for node in ast.walk(self._tree):
            match node:
                case ast.Call(ast.Name("log"), [argument]) if bounds_of(argument, of_scores).high <= 0:
                    raise Mistake(self._key, f"log() needs a number above 0, and would never get one. {_LOG_ADVICE}")

    def gains(self, scores: Floats) -> Floats:
        """For each row of `scores`, by how much the formula multiplies their rounding."""
        return np.broadcast_to(self._plain(self._tree, scores).gain, len(scores))

    @property
    def is_a_difference(self) -> bool:
        """True if it is 0 wherever its conditions are equal, and can lie on either side of that."""
        values, _ = self.evaluate(np.outer([0.3, 0.7], np.ones(len(self.conditions))))
        bounds = self.bounds(ANY)
        return bool((np.abs(values) < TIE).all()) and bounds.low < 0 < bounds.high

    @property
    def has_an_interaction(self) -> bool:
        """True if a part of it weighs four conditions or more so that the effect of each single level cancels."""
        each_alone = np.vstack([np.zeros(len(self.conditions)), np.eye(len(self.conditions))])
        parts: list[ast.expr] = [node for node in ast.walk(self._tree) if isinstance(node, ast.BinOp)]
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Compare):
                parts += [ast.BinOp(left, ast.Sub(), right) for left, right in pairwise([node.left, *node.comparators])]
        for part in parts:
            if any(isinstance(node, ast.Compare) for node in ast.walk(part)):
                continue
            with_none, *with_each = np.broadcast_to(self._plain(part, each_alone).exact, len(each_alone))
            if np.isfinite([with_none, *with_each]).all():
                weights = {name: value - with_none for name, value in zip(self.conditions, with_each, strict=True)}
                if _levels_cancel({name: weight for name, weight in weights.items() if abs(weight) > TIE}):
                    return True
        return False

    @property
    def only_orders(self) -> bool:
        """True if it compares a few conditions as they stand, so that a tie's credit is exact."""
        computes = any(isinstance(node, ast.BinOp | ast.Call | ast.USub) for node in ast.walk(self._tree))
        constants = [node.value for node in ast.walk(self._tree) if isinstance(node, ast.Constant)]
        is_few = len(self.conditions) <= _MOST_CONDITIONS_TO_PERMUTE
        return is_few and not computes and all(isinstance(constant, str) for constant in constants)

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
                sides = [self._plain(side, scores).exact for side in (first, *others)]
                gaps = [
                    left - right if isinstance(comparison, ast.Gt) else right - left
                    for comparison, (left, right) in zip(comparisons, pairwise(sides), strict=True)
                ]
                return reduce(np.minimum, gaps)

    def _plain(self, node: ast.expr, scores: Floats) -> _Value:
        with np.errstate(all="ignore"):
            return self._value(node, scores, scores, _Ties(TIE, len(scores)))

    def _value(self, node: ast.expr, exact: Floats, nudged: Floats, ties: _Ties) -> _Value:
        operands = [self._value(operand, exact, nudged, ties) for operand in operands_of(node)]
        match node:
            case ast.Constant(value=str(name)):
                column = self.conditions.index(_condition(name))
                return _Value(exact[:, column], nudged[:, column], 1.0)
            case ast.Constant(value=int() | float() as number):
                return _Value(np.float64(number), np.float64(number), 0.0)
            case ast.BinOp(op=op):
                left, right = operands
                apply = _ARITHMETIC[type(op)]
                return _Value(apply(left.exact, right.exact), apply(left.nudged, right.nudged), _gain(node, operands))
            case ast.UnaryOp(op=sign):
                base = 1 if isinstance(sign, ast.Not) else 0
                return _Value(base - operands[0].exact, base - operands[0].nudged, operands[0].gain)
            case ast.Call(func=ast.Name(name)):
                exacts, nudgeds, _ = zip(*operands, strict=True)
                return _Value(_FUNCTIONS[name](exacts), _FUNCTIONS[name](nudgeds), _gain(node, operands))
            case ast.BoolOp(op=joiner):
                truth = _FUNCTIONS["min" if isinstance(joiner, ast.And) else "max"]([one.exact for one in operands])
            case ast.Compare(ops=ops):
                truth = 1.0
                for comparison, (left, right) in zip(ops, pairwise(operands), strict=True):
                    margin = left.exact - right.exact
                    is_tied = np.isfinite(margin) & (np.abs(margin) <= ties.within * np.maximum(left.gain, right.gain))
                    ties.found |= is_tied
                    margin = np.where(is_tied, left.nudged - right.nudged - margin, margin)
                    holds = margin > 0 if isinstance(comparison, ast.Gt) else margin < 0
                    truth = truth * np.where(np.isfinite(margin), holds, np.nan)
        return _Value(truth, truth, 1.0)


def _levels_cancel(weights: dict[str, float]) -> bool:
    """Conditions of one factor, such as `that_gap` and `what_gap`, may hide a crossing, so there the sum decides."""
    by_level: dict[tuple[int, str] | None, float] = {}
    for condition, weight in weights.items():
        levels = condition.split(".")
        for level in enumerate(levels) if len(levels) > 1 else [None]:
            by_level[level] = by_level.get(level, 0.0) + weight
    return len(weights) > 3 and all(abs(total) < TIE for total in by_level.values())


def _gain(node: ast.expr, operands: Sequence[_Value]) -> Any:
    first, last = operands[0], operands[-1]
    match node:
        case ast.BinOp(op=ast.Mult()):
            return np.maximum(first.gain * abs(last.exact), last.gain * abs(first.exact))
        case ast.BinOp(op=ast.Div()):
            return np.maximum(first.gain, last.gain * abs(first.exact / last.exact)) / abs(last.exact)
        case ast.Call(ast.Name("exp")):
            return first.gain * np.exp(first.exact)
        case ast.Call(ast.Name("log")):
            return first.gain / abs(first.exact)
    return reduce(np.maximum, [operand.gain for operand in operands])


def _why_refused(function: str, value: float) -> str:
    if function == "log":
        advice = _LOG_ADVICE if value < 0 else "Add a small number to it, as in `log(a + 1e-6)`."
        return f"log() needs a number above 0, and gets {value:z.6g}. {advice}"
    size = "large" if value > 0 else "small"
    return f"exp({value:.6g}) is too {size} to compute with. Subtract first, as in `exp(a - b)`, or leave out `exp`."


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
