"""From requests to the targets that a language model has to run, and from their values back to scores."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...requests import Request, Score
from ..engine.network import Summary
from ..text.encoding import Encoded, Target

TokenValues = list[float]
"""A token's log-probability, and then each summary of the distribution that predicted it."""


class Text(NamedTuple):
    request: Request
    encoded: Encoded
    targets: list[Target]
    """What has to be run for it: its own target, or the windows that this is cut into."""
    is_long: bool = False
    """True if it shares no row with other texts."""


class WholeTexts:
    """Each request is one target. Other ways of reading extend this."""

    def __init__(self, encode: Callable[[Sequence[Request]], Iterator[Encoded]]) -> None:
        self._encode = encode
        self.summaries: list[Summary] = []

    def texts(self, requests: Sequence[Request]) -> Iterator[Text]:
        for request, encoded in zip(requests, self._encode(requests), strict=True):
            yield Text(request, encoded, [encoded.target])

    def score(self, text: Text, tokens: Sequence[TokenValues]) -> Score:
        """`tokens` are the scored ones of all the text's targets, in order."""
        return text.encoded.score([token[0] for token in tokens])
