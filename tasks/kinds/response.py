"""Tasks that score a response after the turns of its context."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import SURPRISAL_MEASURES, TaskSpec
from ..metrics.formula import Floats
from ..metrics.measures import Record, rounded, surprisal_measures
from ..stimuli.building import Stimulus
from .base import ROUNDING_SLACK, Answer, Columns, Query, Rule, TextTask


class ResponseTask(TextTask):
    needs = (Ability.RESPONSE_SCORE,)
    scores_responses = True
    choices = ", ".join(SURPRISAL_MEASURES)

    def __init__(self, spec: TaskSpec) -> None:
        if spec.probe and not spec.score:
            raise Mistake(("probe",), "a probe needs `text`.")
        super().__init__(spec)
        for model, method in self.methods.items():
            if method.measure not in SURPRISAL_MEASURES:
                raise Mistake(("score", model), f"a response is scored by one of {self.choices}.")

    def marked_names(self) -> dict[str, Key]:
        return {}

    def queries(self, stimulus: Stimulus, model: ModelKind) -> tuple[Query, ...]:
        in_context = Query(stimulus.text, context=stimulus.context)
        if _gives_tokens(model):
            return in_context, Query(stimulus.text, context=())
        return (in_context,)

    def record(self, answers: Sequence[Answer], model: ModelKind) -> dict[str, float]:
        if answers[0].value is not None:
            return {"score": answers[0].value}
        in_context, alone = answers
        measures = surprisal_measures(in_context.logprobs, alone.logprobs)
        score = -measures[str(self.method(model).measure)]
        values = {name: rounded(value, in_context.logprobs) for name, value in {"score": score, **measures}.items()}
        return values | {"tokens": len(in_context.logprobs)}

    def total_logprob(self, record: Record, model: ModelKind) -> float:
        return -record["total"]

    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[Floats, ...]:
        if _gives_tokens(model):
            return -columns["total"], columns["relative_total"] - columns["total"]
        return (columns["score"],)

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", *SURPRISAL_MEASURES, "tokens") if _gives_tokens(model) else ("score",)

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        if not _gives_tokens(model):
            return
        tokens, total, mean, peak, var = (columns[name] for name in ("tokens", "total", "mean", "max", "var"))
        measure = str(self.method(model).measure)
        slack = ROUNDING_SLACK * (tokens + np.abs(total))
        yield "no token was scored", tokens > 0
        yield f"'score' is not minus '{measure}'", columns["score"] == -columns[measure]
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
        if measure == "mean_alone":
            return "minus mean surprisal without the context"
        return f"minus {measure if measure in SURPRISAL_MEASURES else self.method(model).measure} surprisal"

    def explanation(self) -> Iterator[str]:
        for model, method in self.methods.items():
            yield f"A {model} model scores the [marked] response by {method.measure}"


def _gives_tokens(model: ModelKind) -> bool:
    return Ability.RESPONSE_TOKENS in model.gives
