"""Tasks that score a response after the turns of its context."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import fsum

import numpy as np

from rejoinder.model_adapters.requests import Request, Score

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import TaskSpec
from ..measures import MEASURES, WRONG_SCORE, Measure, Of, of_a_model, scores_of
from ..metrics.formula import Floats
from ..metrics.measures import DECIMALS, Record, rounded
from ..stimuli.building import Stimulus
from .base import ROUNDING_SLACK, Columns, Rule, TextTask

SURPRISALS = ("total", "mean", "max", "var", "relative", "relative_total")
"""What is stored of a response's tokens. Every measure is a formula over these and the number of tokens."""

# A difference of two surprisals is as noisy as they are, however small it is.
_SIZED_BY = {"relative": "mean", "relative_total": "total"}
_NUDGE = 1e-6
_HALF_A_DECIMAL = 0.51 * 10**-DECIMALS


class ResponseTask(TextTask):
    needs = (Ability.RESPONSE_SCORE,)
    optional_fields = (WRONG_SCORE,)
    choices = ", ".join(scores_of(Of.RESPONSE))

    def __init__(self, spec: TaskSpec) -> None:
        if spec.probe and not spec.score:
            raise Mistake(("probe",), "a probe needs `text`.")
        super().__init__(spec)
        for model, method in self.methods.items():
            if method.measure not in scores_of(Of.RESPONSE):
                raise Mistake(("score", model), f"a response is scored by one of {self.choices}.")
        is_a_label = [label.strip() == label and label.isprintable() and label for label in spec.speakers]
        if spec.speakers and not (len(set(spec.speakers)) == len(spec.speakers) == 2 and all(is_a_label)):
            raise Mistake(("speakers",), "give two different labels, as in `speakers: [A, B]`.")
        if any(label.endswith(":") for label in spec.speakers):
            raise Mistake(("speakers",), "leave out the colon, which is written after each label.")

    def marked_names(self) -> dict[str, Key]:
        return {}

    def requests(self, stimulus: Stimulus, model: ModelKind) -> tuple[Request, ...]:
        contexts = [stimulus.context, ()] if _gives_tokens(model) else [stimulus.context]
        if stimulus.wrong_context:
            contexts.append(stimulus.wrong_context)
        speakers = tuple(self.spec.speakers)
        return tuple(Request(stimulus.text, None, turns, self.start_token, speakers=speakers) for turns in contexts)

    def record(self, stimulus: Stimulus, answers: Sequence[Score], model: ModelKind) -> dict[str, float]:
        alone = answers[1] if _gives_tokens(model) else None
        record = self._record(answers[0], alone, model)
        if stimulus.wrong_context:
            record[WRONG_SCORE] = self._record(answers[-1], alone, model)["score"]
        return record

    def _record(self, in_context: Score, alone: Score | None, model: ModelKind) -> dict[str, float]:
        if alone is None:
            assert in_context.value is not None
            return {"score": in_context.value}
        stored = _stored(in_context.logprobs, alone.logprobs)
        return {"score": rounded(float(self._measure(model).directed(stored)), in_context.logprobs), **stored}

    def noise_scale(self, record: Record, field: str, model: ModelKind) -> float:
        if field in ("score", WRONG_SCORE) and _gives_tokens(model):
            # As far as the formula moves with the noise of each value that it reads.
            formula = self._measure(model).formula
            nudges = {name: _NUDGE * self.noise_scale(record, name, model) for name in SURPRISALS}
            moved = (formula({**record, name: record[name] + nudge}) for name, nudge in nudges.items())
            return fsum(abs(value - formula(record)) for value in moved) / _NUDGE
        sizes = [abs(record.get(name, 0)) for name in (field, _SIZED_BY.get(field, field))]
        return 1 + max(*sizes, record["max"] ** 2 if field == "var" else 0)

    def _measure(self, model: ModelKind) -> Measure:
        return MEASURES[str(self.method(model).measure)]

    def total_logprob(self, record: Record, model: ModelKind) -> float:
        return -record["total"]

    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[Floats, ...]:
        if _gives_tokens(model):
            return -columns["total"], columns["relative_total"] - columns["total"]
        return (columns["score"],)

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", *SURPRISALS, "tokens") if _gives_tokens(model) else ("score",)

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        if not _gives_tokens(model):
            return
        tokens, total, mean, peak, var = (columns[name] for name in ("tokens", "total", "mean", "max", "var"))
        measure = self._measure(model)
        slack = ROUNDING_SLACK * (tokens + np.abs(total))
        yield "no token was scored", tokens > 0
        is_its_measure = np.abs(columns["score"] - measure.directed(columns)) <= _HALF_A_DECIMAL
        yield f"'score' does not follow from '{measure.name}'", is_its_measure
        yield "'total' is not 'mean' times 'tokens'", np.abs(total - mean * tokens) <= slack
        yield "a surprisal is negative", np.minimum(mean, var) >= -slack
        yield "'max' is not between 'mean' and 'total'", (mean - slack <= peak) & (peak <= total + slack)
        yield "'var' is too large for 'max'", var <= (peak + slack) ** 2 + slack

        mean_alone = mean - columns["relative"]
        total_alone = total - columns["relative_total"]
        yield "the surprisal without context is negative", np.minimum(mean_alone, total_alone) >= -slack
        # Without its context a response may be split into other tokens, but still into a whole number of them.
        tokens_alone = np.maximum(1, np.round(total_alone / np.maximum(mean_alone, ROUNDING_SLACK)))
        yield "'relative' does not fit 'relative_total'", np.abs(total_alone - mean_alone * tokens_alone) <= 2 * slack

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        if not _gives_tokens(model):
            return "the model's score for the pair"
        return MEASURES[of_a_model(measure) or self._measure(model).name].directed_words

    def explanation(self) -> Iterator[str]:
        for model, method in self.methods.items():
            yield f"A {model} model scores the [marked] response by {method.measure}"
        if self.spec.speakers:
            first, second = self.spec.speakers
            yield f"Each turn is a line after '{first}: ' or '{second}: ', and the response's line break is scored too"


def _gives_tokens(model: ModelKind) -> bool:
    return Ability.RESPONSE_TOKENS in model.gives


def _stored(logprobs: Sequence[float], without_context: Sequence[float]) -> dict[str, float]:
    total, total_alone = -fsum(logprobs), -fsum(without_context)
    surprisals = {
        "total": total,
        "mean": total / len(logprobs),
        "max": -min(logprobs),
        "var": fsum((a - b) ** 2 for a, b in pairwise(logprobs)) / max(1, len(logprobs) - 1),
        "relative": total / len(logprobs) - total_alone / len(without_context),
        "relative_total": total - total_alone,
    }
    return {name: rounded(value, logprobs) for name, value in surprisals.items()} | {"tokens": len(logprobs)}
