"""The numbers that are kept for a stimulus."""

from collections.abc import Mapping, Sequence
from math import floor, log10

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
