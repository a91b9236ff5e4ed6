"""Find the token that a model was trained to start a document with, by trying the candidates on a few sentences."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from ...start_choice import SENTENCES, best_start, is_needed
from ..text.encoding import Encoder, Target
from ..text.start_tokens import Start

_MOST_TOKENS = 20

Scorer = Callable[[Sequence[Target]], dict[Target, list[float]]]


def measured_start(encoder: Encoder, candidates: Sequence[int], vocabulary_size: int, score: Scorer) -> Start:
    """The encoder's own start, unless the model clearly wants another token, or wants it before sentences too."""
    labelled = encoder.start.elsewhere
    length = min(_MOST_TOKENS, encoder.limit - 1)
    sentences = [tuple(entry.ids[:length]) for entry in encoder.vocabulary.encode(SENTENCES, framed=False)]
    starts = list(dict.fromkeys([labelled, *((token,) for token in candidates if token < vocabulary_size)]))
    starts = [start for start in starts if start]
    is_readable = all(len(ids) > 1 and max(ids + labelled) < vocabulary_size for ids in sentences)
    if not starts or not is_readable:
        return encoder.start

    targets = {start: [Target(start + ids, 1, len(start + ids)) for ids in sentences] for start in [(), *starts]}
    logprobs = score(list(dict.fromkeys(target for own in targets.values() for target in own)))

    def surprisal(start: tuple[int, ...], skipped: int = 0) -> float:
        return -fmean(value for target in targets[start] for value in logprobs[target][skipped:])

    surprisals = {start: surprisal(start) for start in starts}
    # A model that does no better than guessing, such as an untrained one, says nothing about its start.
    if not min(surprisals.values()) < math.log(vocabulary_size):
        return encoder.start
    chosen = best_start(surprisals)
    return Start(chosen if is_needed(surprisal(chosen, skipped=1), surprisal(())) else (), chosen)
