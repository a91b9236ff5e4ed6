"""The error for a bad task file or bad data, and help for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 20


class TaskError(ValueError):
    """A task or its data cannot be used. The message names the place, the cause and the way out."""


class Unsound(UserWarning):
    """The data would give wrong figures. A new run is refused with this message, while a stored one still opens."""


def out_of_memory(what: str, error: MemoryError) -> TaskError:
    # The error's frames hold the rows that filled the memory.
    error.with_traceback(None).__context__ = None
    return TaskError(f"There is not enough memory for {what}. Allow more, or remove columns or rows.")


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the right one."""
    choices = list(dict.fromkeys(known))
    spellings = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(name.casefold()[:100], spellings, n=1):
        return f"Did you mean '{spellings[close[0]]}'?"
    more = ", ..." if len(choices) > _MOST_LISTED else ""
    return f"Choose from: {', '.join(choices[:_MOST_LISTED])}{more}."
