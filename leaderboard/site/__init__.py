"""A board as a static site."""

from .building import build

__all__ = ["build"]
