"""Tasks that score a sentence, or one slot of it."""

from collections.abc import Iterator, Sequence
from math import fsum

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import SENTENCE_SCORES, SURPRISAL_MEASURES, TaskSpec
from ..metrics.formula import Floats
from ..metrics.measures import Record, rounded
from ..stimuli.building import Stimulus
from .base import ROUNDING_SLACK, Answer, Columns, Query, Rule, TextTask


class SentenceTask(TextTask):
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
        return {slot: ("score", model, "slot") for model, how in self.methods.items() for slot in how.slots}

    def queries(self, stimulus: Stimulus, model: ModelKind) -> tuple[Query, ...]:
        slots = self.method(model).slots
        if not slots:
            return (Query(stimulus.text),)
        # Of a list of slots, a stimulus has the span of its own region alone.
        return tuple(Query(stimulus.text, stimulus.spans[slot]) for slot in slots if slot in stimulus.spans)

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
        lacks_its_slot = (columns["score"] == 0) & self.method(model).may_be_empty
        yield "no token was scored", (columns["tokens"] > 0) | lacks_its_slot
        yield "'score' is a log-probability above zero", columns["score"] <= ROUNDING_SLACK

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        method = self.method(model)
        if measure == "total_logprob" and not method.slot:
            return "total log-probability"
        slot = "the region" if method.regions else method.slot
        if slot and method.per_token and measure != "total_logprob":
            return f"log-probability of {slot} per token"
        if slot:
            return f"log-probability of {slot}"
        return "mean token log-probability" if method.is_per_token else "total log-probability"

    def explanation(self) -> Iterator[str]:
        for model, method in self.methods.items():
            if method.regions:
                yield f"A {model} model scores each [marked] region, and an empty one as 0: {', '.join(method.regions)}"
            elif method.slot:
                yield f"A {model} model scores the [marked] {method.slot}"
            else:
                yield f"A {model} model scores the whole text by {method.measure}"
