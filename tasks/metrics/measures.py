"""The numbers that are kept for a stimulus."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import floor, fsum, log10

Record = Mapping[str, float]
"""A stimulus's line of the score table. `score` is higher for what the model expects more."""

# Finer than float32's noise. Metrics are computed from the rounded scores, so a stored table gives them exactly.
DECIMALS = 8
_SMALLEST_USUAL_LOGPROB = 1e-4


def rounded(value: float, logprobs: Sequence[float]) -> float:
    """`value` was computed from `logprobs`. If those are all tiny, it keeps as many digits as it otherwise would."""
    size = -min(logprobs)
    decimals = DECIMALS
    if 0 < size < _SMALLEST_USUAL_LOGPROB:
        decimals -= floor(log10(size))
    # Adding zero turns -0.0 into 0.0.
    return round(value, decimals) + 0.0


def surprisal_measures(logprobs: Sequence[float], without_context: Sequence[float]) -> dict[str, float]:
    """From a response's token log-probabilities, after its context and by itself."""
    total = -fsum(logprobs)
    total_alone = -fsum(without_context)
    return {
        "total": total,
        "mean": total / len(logprobs),
        "max": -min(logprobs),
        "var": fsum((a - b) ** 2 for a, b in pairwise(logprobs)) / max(1, len(logprobs) - 1),
        "relative": total / len(logprobs) - total_alone / len(without_context),
        "relative_total": total - total_alone,
    }
