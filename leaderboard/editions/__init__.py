"""An edition is the frozen list of a board's tasks, with their versions and weights."""

from .edition import EDITION_FILE, Edition, builtin_edition, builtin_editions, read_edition
from .freezing import freeze

__all__ = ["EDITION_FILE", "Edition", "builtin_edition", "builtin_editions", "freeze", "read_edition"]
