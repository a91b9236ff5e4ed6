"""The numbers that are kept for a stimulus."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import fsum

Record = Mapping[str, float]
"""A stimulus's line of the score table. `score` is higher for what the model expects more."""

# Finer than float32's noise. Metrics are computed from the rounded scores, so a stored table gives them exactly.
DECIMALS = 8


def rounded(value: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(value, DECIMALS) + 0.0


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
