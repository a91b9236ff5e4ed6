"""The probability that a reply opens in each way, pieced together from a chat service's listed tokens."""

import math
from collections.abc import Callable

from .client import Unusable
from .replies import Chat, Position
from .spelling import LOST, as_text

# A server lists tokens only along the reply that it drew. So many draws all but surely meet so likely an opening.
_MOST_DRAWS = 50
_WORTH_FOLLOWING = 0.2
# Room for a few blanks, or for the bytes of one character.
_MORE_TOKENS = 6

Path = tuple[str, ...]
Listed = dict[Path, dict[str, float]]
"""The probability of each listed token, by the tokens that came before it."""

Draw = Callable[[int], Listed]
"""Asks for a reply of so many tokens."""


def openings(draw: Draw, goes_on: Callable[[str], bool]) -> dict[str, float]:
    """First tokens, but a likely one is followed for as long as `goes_on` says that the text is no answer yet."""
    listed: Listed = {}
    found: dict[str, float] = {}

    def add_up(path: Path, reached: float) -> bool:
        """Returns False if it came to a likely opening that no reply has yet gone past."""
        is_complete = True
        for token, probability in listed[path].items():
            share, longer = reached * probability, (*path, token)
            text = "".join(longer)
            is_followed = share >= _WORTH_FOLLOWING and goes_on(text) and (text.strip() or len(longer) < _MORE_TOKENS)
            if is_followed and longer in listed:
                is_complete &= add_up(longer, share)
            else:
                is_complete &= not is_followed
                found[text] = found.get(text, 0) + share
        return is_complete

    for attempt in range(_MOST_DRAWS):
        deepest = max(map(len, listed), default=0)
        listed = draw(_MORE_TOKENS + 2 * deepest if listed or attempt % 2 else 1) | listed
        found.clear()
        if () in listed and add_up((), 1):
            break
    return found


def listed_in(reply: Chat, goes_on: Callable[[str], bool]) -> Listed:
    """Servers list nothing for the end of a reply or for part of a character, so this may be empty."""
    choice = reply.choices[0]
    positions, text = choice.logprobs.content, choice.message.text
    if not positions and text.replace(LOST, "").strip():
        raise Unusable("it has no log-probabilities")
    has_gaps = len(positions) < reply.usage.completion_tokens
    listed: Listed = {}
    path: Path = ()
    for position in positions:
        token = as_text(position.token)
        # llama-server skips the first bytes of a character, and lists the rivals of its last byte in their place.
        if has_gaps and not token.replace(LOST, "").isascii():
            return listed
        # A token without text may be a lost space, but also the first bytes of what follows.
        if "" in path and not without_spaces(text).startswith(without_spaces("".join((*path, token)))):
            return listed | {path: {}}
        listed[path] = _probabilities(position)
        path += (token,)
        if not goes_on("".join(path)):
            return listed
    if path[-1:] == ("",) and choice.finish_reason == "stop":
        listed[path] = {}  # It was the end of the reply.
    return listed


def without_spaces(text: str) -> str:
    """Some servers' tokens have lost theirs."""
    return "".join(text.split())


def _probabilities(position: Position) -> dict[str, float]:
    probabilities: dict[str, float] = {}
    for listed in position.top_logprobs:
        if math.exp(listed.logprob) > 0:
            token = as_text(listed.token)
            probabilities[token] = probabilities.get(token, 0) + math.exp(listed.logprob)
    if not 0 < sum(probabilities.values()) <= 1.02:
        raise Unusable("a token's listed probabilities are no distribution")
    return probabilities
