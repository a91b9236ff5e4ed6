"""The error for a bad task file or bad data, and help for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20


class TaskError(ValueError):
    """A task or its data cannot be used. The message names the place, the cause and the way out."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right one."""
    choices = list(known)
    spellings = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold()[:100], spellings, n=1):
        return f"Did you mean '{spellings[close[0]]}'?"
    more = ", ..." if len(choices) > _MOST_LISTED else ""
    return f"Choose from: {', '.join(choices[:_MOST_LISTED])}{more}."
