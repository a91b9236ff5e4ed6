"""Find the token that a model was trained to start a document with, by trying the candidates on a few sentences."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from ..text.encoding import Encoder, Target
from ..text.start_tokens import Start

_SENTENCES = (
    "The weather was cold, so we stayed at home and read until it got dark.",
    "Scientists have found a new kind of frog in the forests of northern Peru.",
    "I think that you should call her tomorrow and ask what she would like.",
    "Many people who live in large cities do not own a car or a house.",
)
_MOST_TOKENS = 20

# In nats a token. Both are far above rounding, even in half precision; docs/scoring.md has real models' figures.
_CLEARLY_BETTER = 0.2
_LOST_WITHOUT = 1.0

Scorer = Callable[[Sequence[Target]], dict[Target, list[float]]]


def measured_start(encoder: Encoder, candidates: Sequence[int], vocabulary_size: int, score: Scorer) -> Start:
    """The encoder's own start, unless the model clearly wants another token, or wants it before sentences too."""
    labelled = encoder.start.elsewhere
    length = min(_MOST_TOKENS, encoder.limit - 1)
    sentences = [tuple(entry.ids[:length]) for entry in encoder.vocabulary.encode(_SENTENCES, framed=False)]
    starts = list(dict.fromkeys([labelled, *((token,) for token in candidates if token < vocabulary_size)]))
    starts = [start for start in starts if start]
    is_readable = all(len(ids) > 1 and max(ids + labelled) < vocabulary_size for ids in sentences)
    if not starts or not is_readable:
        return encoder.start

    targets = {start: [Target(start + ids, 1, len(start + ids)) for ids in sentences] for start in [(), *starts]}
    logprobs = score(list(dict.fromkeys(target for own in targets.values() for target in own)))

    def surprisal(start: tuple[int, ...], skipped: int = 0) -> float:
        return -fmean(value for target in targets[start] for value in logprobs[target][skipped:])

    best = min(starts, key=surprisal)
    # A model that does no better than guessing, such as an untrained one, says nothing about its start.
    if not surprisal(best) < math.log(vocabulary_size):
        return encoder.start
    # The first of those that are about as good as the best, so that no near tie is settled by rounding.
    chosen = next(start for start in starts if surprisal(start) <= surprisal(best) + _CLEARLY_BETTER)
    is_needed = surprisal(()) - surprisal(chosen, skipped=1) > _LOST_WITHOUT
    return Start(chosen if is_needed else (), chosen)
