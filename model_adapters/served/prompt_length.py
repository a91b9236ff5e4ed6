"""Notice that a server has cut a prompt, as Ollama does without a word."""

import math
import threading
from collections.abc import Callable

from .client import Declined

# In tokens. No server's context is shorter.
_SHORTEST_CONTEXT = 64
_SMALL_FILLER = 8


class LengthCheck:
    """A prompt was read whole if filler in front of it adds to the server's count of its tokens.

    A cut keeps at least half of the context. So one long request that was read whole vouches for every prompt that is
    counted at less than half its length, and only a few are needed in a run.
    """

    def __init__(self, count: Callable[[str], int]) -> None:
        self._count = count
        self._known_to_fit: float = _SHORTEST_CONTEXT
        self._has_met_limit = False
        self._lock = threading.Lock()

    def require_whole(self, prompt: str, counted: int) -> None:
        try:
            is_whole = self._is_vouched_for(prompt, counted) or self._has_room(prompt, counted)
        except Declined as error:
            if error.may_pass:
                raise
            # This server refuses what is too long for it.
            self._known_to_fit = math.inf
            return
        if not is_whole:
            raise Declined(
                f"cut the prompt to {counted:,} tokens. Give it a longer context, as with OLLAMA_CONTEXT_LENGTH",
                may_pass=False,
            )

    def _is_vouched_for(self, prompt: str, counted: int) -> bool:
        with self._lock:
            if 2 * counted >= self._known_to_fit and not self._has_met_limit:
                added = counted + counted // 2
                padded = self._count(_filler(added) + prompt)
                self._has_met_limit = padded < counted + added
                self._known_to_fit = max(self._known_to_fit, padded)
            return 2 * counted < self._known_to_fit

    def _has_room(self, prompt: str, counted: int) -> bool:
        padded = self._count(_filler(_SMALL_FILLER) + prompt)
        # A server may have counted the prompt once for each of several replies.
        return padded >= counted + _SMALL_FILLER or padded >= self._count(prompt) + _SMALL_FILLER


def _filler(tokens: int) -> str:
    """At least so many, in any vocabulary."""
    return "a 1 " * (tokens // 2 + 1)
