"""A scorer that never reads the context, and knows only how each candidate's text fares in the rest of the task."""

from collections import Counter
from collections.abc import Sequence

from ..stimuli.stimulus import Stimulus


def by_commonness(stimuli: Sequence[Stimulus], correct: Sequence[bool]) -> list[float]:
    """For negatives that are drawn from the true responses: how many items have the text as theirs.

    An item's candidates all differ, so a common text is a negative less often than its share, and true more often.
    """
    uses = Counter(stimulus.text for stimulus, is_correct in zip(stimuli, correct, strict=True) if is_correct)
    return [uses[stimulus.text] for stimulus in stimuli]


def by_record_elsewhere(stimuli: Sequence[Stimulus], correct: Sequence[bool]) -> list[float]:
    """For candidates that the data gives: how often the text is correct in other clusters, if it is offered there."""
    offers = [(stimulus.text, stimulus.cluster_key, right) for stimulus, right in zip(stimuli, correct, strict=True)]
    in_cluster = Counter(offers)
    in_all = Counter((text, right) for text, _, right in offers)
    usual = sum(correct) / len(correct)
    scores = []
    for text, cluster, _ in offers:
        hits, misses = (in_all[text, right] - in_cluster[text, cluster, right] for right in (True, False))
        scores.append((hits + usual) / (hits + misses + 1))
    return scores
