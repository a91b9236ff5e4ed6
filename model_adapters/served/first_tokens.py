"""The distribution of a reply's first token that is not blank, pieced together from a chat service's listed tokens."""

import math
from collections.abc import Callable

from .client import Unusable
from .replies import Chat, Position
from .spelling import LOST, as_text

# A server lists tokens only along the reply that it drew. So many draws all but surely meet so likely a blank.
_MOST_DRAWS = 50
_WORTH_FOLLOWING = 0.2
# Room for a few blanks, or for the bytes of one character.
_LONGER_REPLY = 6

Listed = dict[tuple[str, ...], dict[str, float]]
"""The probability of each listed token, by the blank tokens that came before it."""


def first_tokens(draw: Callable[[int], Listed], *, past_blanks: bool = True) -> dict[str, float]:
    """`draw` asks for a reply of so many tokens. Tokens that differ only in their spaces count as one."""
    listed: Listed = {}
    found: dict[str, float] = {}
    for attempt in range(_MOST_DRAWS):
        listed = draw(_LONGER_REPLY if listed or attempt % 2 else 1) | listed
        if () not in listed:
            continue
        if not past_blanks:
            return listed[()]
        found.clear()
        if _add_up(listed, (), 1, found):
            break
    return found


def _add_up(listed: Listed, blanks: tuple[str, ...], reached: float, found: dict[str, float]) -> bool:
    """Returns False if it came to a likely blank that no reply has yet gone past."""
    is_complete = True
    for token, probability in listed[blanks].items():
        share, longer = reached * probability, (*blanks, token)
        if token.strip():
            found[token.strip()] = found.get(token.strip(), 0) + share
        elif share >= _WORTH_FOLLOWING and len(longer) < _LONGER_REPLY:
            is_complete &= longer in listed and _add_up(listed, longer, share, found)
    return is_complete


def listed_in(reply: Chat, asked_for: int) -> Listed:
    """Up to the first token that is not blank. Servers list nothing for the end of a reply, or part of a character."""
    choice = reply.choices[0]
    positions, text = choice.logprobs.content, choice.message.text
    if not positions and text.replace(LOST, "").strip():
        raise Unusable("it has no log-probabilities")
    has_gaps = len(positions) < reply.usage.completion_tokens
    listed: Listed = {}
    blanks: tuple[str, ...] = ()
    for position in positions:
        token = as_text(position.token)
        # llama-server skips the first bytes of a character, and lists the rivals of its last byte in their place.
        if has_gaps and not token.replace(LOST, "").isascii():
            return listed
        # A token without text may be a lost space, but also the first bytes of what follows.
        if "" in blanks and not text.lstrip().startswith(token.strip()):
            return listed | {blanks[: blanks.index("") + 1]: {}}
        listed[blanks] = _probabilities(position)
        if token.strip():
            return listed
        blanks += (token,)
    if blanks and len(blanks) < asked_for and not text.strip():
        listed[blanks] = {}  # The reply ended there.
    return listed


def _probabilities(position: Position) -> dict[str, float]:
    probabilities: dict[str, float] = {}
    for listed in position.top_logprobs:
        if math.exp(listed.logprob) > 0:
            token = as_text(listed.token)
            probabilities[token] = probabilities.get(token, 0) + math.exp(listed.logprob)
    if not 0 < sum(probabilities.values()) <= 1.02:
        raise Unusable("a token's listed probabilities are no distribution")
    return probabilities
