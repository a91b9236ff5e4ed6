"""The lowest and the highest value that something can have, and what arithmetic makes of them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Bounds:
    low: float = -math.inf
    high: float = math.inf

    @property
    def width(self) -> float:
        return self.high - self.low

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def __neg__(self) -> "Bounds":
        return Bounds(-self.high, -self.low)

    def __abs__(self) -> "Bounds":
        return Bounds(abs(self.nearest(0)), max(-self.low, self.high))

    def __add__(self, other: "Bounds") -> "Bounds":
        return Bounds(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Bounds") -> "Bounds":
        return self + -other

    def __mul__(self, other: "Bounds") -> "Bounds":
        # An infinite end is never reached, so zero times it is zero.
        corners = [a * b if a and b else 0.0 for a in (self.low, self.high) for b in (other.low, other.high)]
        return Bounds(min(corners), max(corners))

    def __truediv__(self, other: "Bounds") -> "Bounds":
        if other.low < 0:
            return -self / -other if other.high <= 0 else ANY
        return self * Bounds(1 / other.high, 1 / other.low if other.low else math.inf) if other.high else ANY


ANY = Bounds()
ZERO_TO_ONE = Bounds(0.0, 1.0)
MINUS_ONE_TO_ONE = Bounds(-1.0, 1.0)
UP_TO_ZERO = Bounds(high=0.0)
