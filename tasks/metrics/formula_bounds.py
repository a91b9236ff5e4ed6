"""The values that a formula can take, from those that its scores can. The bounds hold, but may not be the tightest."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, reduce

import numpy as np

from .bounds import MINUS_ONE_TO_ONE, ZERO_TO_ONE, Bounds


def operands_of(node: ast.expr) -> list[ast.expr]:
    """A function's name is none, and conditions are in quotes."""
    children = ast.iter_child_nodes(node)
    return [child for child in children if isinstance(child, ast.expr) and not isinstance(child, ast.Name)]


@lru_cache(maxsize=4096)  # A ratio reads its terms twice, which nested ratios would multiply.
def bounds_of(node: ast.expr, of_scores: Bounds) -> Bounds:
    """`node` is part of a formula that has been checked."""
    operands = [bounds_of(operand, of_scores) for operand in operands_of(node)]
    match node:
        case ast.Constant(value=str()):
            return of_scores
        case ast.Constant(value=int() | float() as number):
            return Bounds(number, number)
        case ast.UnaryOp(ast.USub()):
            return -operands[0]
        case ast.BinOp(op=ast.Add()):
            return operands[0] + operands[1]
        case ast.BinOp(op=ast.Sub()):
            return operands[0] - operands[1]
        case ast.BinOp(op=ast.Mult()):
            return operands[0] * operands[1]
        case ast.BinOp(part, ast.Div(), whole):
            return _of_part(part, whole, of_scores) or operands[0] / operands[1]
        case ast.Call(ast.Name(name)):
            return _of_function(name, operands)
    return ZERO_TO_ONE  # A claim.


def _of_function(name: str, arguments: list[Bounds]) -> Bounds:
    if name == "abs":
        return abs(arguments[0])
    if name == "mean":
        return reduce(Bounds.__add__, arguments) / Bounds(len(arguments), len(arguments))
    ends = np.array([(argument.low, argument.high) for argument in arguments], dtype=float)
    with np.errstate(all="ignore"):
        rising = {"exp": np.exp(ends[0]), "log": np.log(ends[0].clip(0)), "min": ends.min(0), "max": ends.max(0)}
    return Bounds(*rising[name].tolist())


def _of_part(part: ast.expr, whole: ast.expr, of_scores: Bounds) -> Bounds | None:
    """Of `x / (x + y)` or `(x - y) / (x + y)`, where no term is negative. None for any other ratio."""
    above, below = list(_terms(part)), list(_terms(whole))
    if any(sign < 0 or bounds_of(term, of_scores).low < 0 for sign, term in below):
        return None
    if Counter(ast.dump(term) for _, term in above) - Counter(ast.dump(term) for _, term in below):
        return None
    return ZERO_TO_ONE if all(sign > 0 for sign, _ in above) else MINUS_ONE_TO_ONE


def _terms(node: ast.expr, sign: int = 1) -> Iterator[tuple[int, ast.expr]]:
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as operation, right):
            yield from _terms(left, sign)
            yield from _terms(right, sign if isinstance(operation, ast.Add) else -sign)
        case _:
            yield sign, node
