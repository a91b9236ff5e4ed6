"""An edition is the frozen list of a board's tasks, with their versions and weights."""

from .edition import BUILTIN_EDITIONS, EDITION_FILE, Edition, builtin_edition, read_edition
from .freezing import freeze

__all__ = ["BUILTIN_EDITIONS", "EDITION_FILE", "Edition", "builtin_edition", "freeze", "read_edition"]
