"""Tasks that score a sentence, or one slot of it."""

from collections.abc import Iterator, Sequence
from math import fsum

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import SENTENCE_SCORES, SURPRISAL_MEASURES, TaskSpec
from ..metrics.formula import Floats
from ..metrics.measures import Record, rounded
from ..sources import name_key
from ..stimuli.building import Stimulus
from .base import ROUNDING_SLACK, Answer, Columns, Query, Rule, ScoredTask


class SentenceTask(ScoredTask):
    needs = (Ability.SENTENCE_TOKENS,)
    choices = ", ".join((*SENTENCE_SCORES, "{slot: NAME}"))

    def __init__(self, spec: TaskSpec) -> None:
        super().__init__(spec)
        for model, method in self.methods.items():
            if method.measure in SURPRISAL_MEASURES:
                raise Mistake(("score", model), f"a text is scored by one of {self.choices}.")

    def scores_whole_sentences(self, model: ModelKind) -> bool:
        return self.method(model).slot is None

    def marked_names(self) -> dict[str, Key]:
        return {name_key(how.slot): ("score", model, "slot") for model, how in self.methods.items() if how.slot}

    def queries(self, stimulus: Stimulus, model: ModelKind) -> tuple[Query, ...]:
        slot = self.method(model).slot
        if slot is None:
            return (Query(stimulus.text),)
        if name_key(slot) not in stimulus.spans:
            return ()
        return (Query(stimulus.text, stimulus.spans[name_key(slot)]),)

    def record(self, answers: Sequence[Answer], model: ModelKind) -> dict[str, float]:
        if not answers:
            return {"score": 0.0, "tokens": 0}
        logprobs = answers[0].logprobs
        score = fsum(logprobs)
        if self.method(model).is_per_token:
            score /= len(logprobs)
        return {"score": rounded(score, logprobs), "tokens": len(logprobs)}

    def total_logprob(self, record: Record, model: ModelKind) -> float:
        if self.method(model).is_per_token:
            return record["score"] * record["tokens"]
        return record["score"]

    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[Floats, ...]:
        if self.method(model).is_per_token:
            return (columns["score"] * columns["tokens"],)
        return (columns["score"],)

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", "tokens")

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        lacks_its_slot = (columns["score"] == 0) & self.method(model).optional
        yield "no token was scored", (columns["tokens"] > 0) | lacks_its_slot
        yield "'score' is a log-probability above zero", columns["score"] <= ROUNDING_SLACK

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        method = self.method(model)
        if measure == "total_logprob" and not method.slot:
            return "total log-probability"
        if method.slot and method.per_token and measure != "total_logprob":
            return f"log-probability of {method.slot} per token"
        if method.slot:
            return f"log-probability of {method.slot}"
        return "mean token log-probability" if method.is_per_token else "total log-probability"

    def explanation(self) -> Iterator[str]:
        for model, method in self.methods.items():
            if method.slot:
                yield f"A {model} model scores the [marked] {method.slot}"
            else:
                yield f"A {model} model scores the whole text by {method.measure}"
