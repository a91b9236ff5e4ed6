"""From token log-probabilities to a stimulus's row of the scores table."""

from collections.abc import Sequence
from itertools import pairwise
from math import fsum
from typing import NamedTuple

from .sources import name_key
from .spec import Method
from .stimuli import Stimulus
from .template import Span

# Finer than float32's noise. Metrics are computed from the rounded scores, so a stored table gives them exactly.
DECIMALS = 8


class Query(NamedTuple):
    """What to ask a model: a sentence, a span of one, or a response to the turns in `context`."""

    text: str
    span: Span | None = None
    context: tuple[str, ...] | None = None


def queries(stimulus: Stimulus, method: Method) -> tuple[Query, ...]:
    """The stimulus itself and, for a response, the same response with no context."""
    if stimulus.context is not None:
        return Query(stimulus.text, None, stimulus.context), Query(stimulus.text, None, ())
    return (Query(stimulus.text, stimulus.spans[name_key(method.slot)] if method.slot else None),)


def record(method: Method, answers: Sequence[Sequence[float]]) -> dict[str, float]:
    """`answers` has the token log-probabilities for each of the stimulus's queries."""
    logprobs, *without_context = answers
    if without_context:
        measures = _surprisal_measures(logprobs, *without_context)
        values = {"score": -measures[str(method.measure)], **measures}
    else:
        per_token = method.per_token or method.measure == "sentence_mean"
        values = {"score": fsum(logprobs) / (len(logprobs) if per_token else 1)}
    return {name: round(value, DECIMALS) + 0.0 for name, value in values.items()} | {"tokens": len(logprobs)}


def _surprisal_measures(logprobs: Sequence[float], without_context: Sequence[float]) -> dict[str, float]:
    total, total_alone = -fsum(logprobs), -fsum(without_context)
    return {
        "total": total,
        "mean": total / len(logprobs),
        "max": -min(logprobs),
        "var": fsum((a - b) ** 2 for a, b in pairwise(logprobs)) / max(1, len(logprobs) - 1),
        "relative": total / len(logprobs) - total_alone / len(without_context),
        "relative_total": total - total_alone,
    }
