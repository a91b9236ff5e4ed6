"""Seeded choices that rest on SHA-256 alone, so they are the same on every platform and library version."""

from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")


def draw(*seed: object) -> int:
    """A 64-bit number that depends only on the text of its arguments."""
    return int.from_bytes(sha256("\x1f".join(map(str, seed)).encode()).digest()[:8], "big")


def shuffled(things: Iterable[T], *seed: object, name: Callable[[T], object] = str) -> list[T]:
    """Order things by their names' draws. The order they came in does not matter."""
    return sorted(things, key=lambda thing: draw(*seed, name(thing)))
