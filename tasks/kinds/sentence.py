"""Tasks that score a sentence, or one slot of it."""

from collections.abc import Iterator, Sequence
from math import fsum, sqrt

import numpy as np

from rejoinder.model_adapters.interface import RequestError
from rejoinder.model_adapters.requests import Request, Score

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import TaskSpec
from ..errors import TaskError
from ..measures import MEASURES, Of, of_a_model, scores_of
from ..metrics.formula import Floats
from ..metrics.frequencies import unigram_values
from ..metrics.measures import Record, rounded
from ..stimuli.building import Stimulus
from .base import ROUNDING_SLACK, Ask, Columns, Rule, TextTask
from .widening import refusal, widened


class SentenceTask(TextTask):
    needs = (Ability.SENTENCE_TOKENS,)
    choices = ", ".join((*scores_of(Of.SENTENCE), "{slot: NAME}"))

    def __init__(self, spec: TaskSpec) -> None:
        super().__init__(spec)
        for model, method in self.methods.items():
            if method.measure and MEASURES[method.measure].of is not Of.SENTENCE:
                raise Mistake(("score", model), f"a text is scored by one of {self.choices}.")
        by_frequency = [
            name for how in self.methods.values() if (name := how.measure) and MEASURES[name].needs_language
        ]
        if by_frequency:
            self.libraries = ("wordfreq",)
            _check_language(spec.language, by_frequency[0])
        elif spec.language:
            raise Mistake(("language",), "`language` goes with `score: slor`.")

    def scores_whole_sentences(self, model: ModelKind) -> bool:
        return self.method(model).slot is None

    def marked_names(self) -> dict[str, Key]:
        return {slot: ("score", model, "slot") for model, how in self.methods.items() for slot in how.slots}

    def requests(self, stimulus: Stimulus, model: ModelKind) -> tuple[Request, ...]:
        slots = self.method(model).slots
        if not slots:
            return (Request(stimulus.text, start_token=self.start_token),)
        # Of a list of slots, a stimulus has the span of its own region alone.
        spans = [stimulus.spans[slot] for slot in slots if slot in stimulus.spans]
        return tuple(Request(stimulus.text, span, start_token=self.start_token) for span in spans)

    def answers(self, stimuli: Sequence[Stimulus], model: ModelKind, ask: Ask) -> list[list[Score]]:
        answers = super().answers(stimuli, model, ask)
        if not self.method(model).slots:
            return answers
        compared: dict[tuple[str, ...], list[int]] = {}
        for index, stimulus in enumerate(stimuli):
            region = stimulus.condition[-1:] if self.spec.scored_regions else ()
            compared.setdefault((stimulus.item, *region), []).append(index)
        straddling = {index for index, own in enumerate(answers) if own and own[0].straddling_tokens}
        groups = [own for own in compared.values() if straddling.intersection(own)]
        slots = [[slot for index in own for slot in self.requests(stimuli[index], model)] for own in groups]
        if slots and self.spec.scored_regions:
            raise refusal(slots[0][0], "a region cannot be widened without taking from its neighbour")
        for own, present in zip(groups, slots, strict=True):
            if len(present) < len(own):
                raise refusal(present[0], "it is empty in one condition, which has nothing to widen")
        for own, scores in zip(groups, widened(slots, ask), strict=True):
            for index, score in zip(own, scores, strict=True):
                answers[index] = [score]
        return answers

    def record(self, stimulus: Stimulus, answers: Sequence[Score], model: ModelKind) -> dict[str, float]:
        if not answers:
            return {"score": 0.0, "tokens": 0}
        logprobs = answers[0].logprobs
        method, total = self.method(model), fsum(logprobs)
        if not method.stores_logprob:
            return {
                "score": rounded(total / len(logprobs) if method.is_per_token else total, logprobs),
                "tokens": len(logprobs),
            }
        if self.spec.language and stimulus.text[: answers[0].offsets[0][0]].strip():
            cause = "its first token is not scored, though its first word's frequency counts; use the start token auto"
            raise RequestError(self.requests(stimulus, model)[0], cause)
        record = {"total_logprob": rounded(total, logprobs), "tokens": len(logprobs)}
        return {"score": rounded(self._score(stimulus, record, model), logprobs), **record}

    def _score(self, stimulus: Stimulus, record: Record, model: ModelKind) -> float:
        values = {"logprob": record["total_logprob"], "tokens": record["tokens"]}
        if self.spec.language:
            values |= unigram_values(stimulus.text, self.spec.language)
            if not values["unigram_words"]:
                raise TaskError(f"{self.spec.name}, {stimulus.label}: the text has no word, and so no frequency.")
        return float(MEASURES[str(self.method(model).measure)].directed(values))

    def noise_scale(self, record: Record, field: str, model: ModelKind) -> float:
        scale = super().noise_scale(record, "total_logprob" if "total_logprob" in record else field, model)
        # The tokens' errors average out, and a looser bound would leave room to flip close pairs.
        return scale / sqrt(record["tokens"]) if self.method(model).measure == "sentence_mean" else scale

    def total_logprob(self, record: Record, model: ModelKind) -> float:
        return float(self.method(model).logprob_in(record))

    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[Floats, ...]:
        return (self.method(model).logprob_in(columns),)

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", "tokens", "total_logprob") if self.method(model).stores_logprob else ("score", "tokens")

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        lacks_its_slot = (columns["score"] == 0) & self.method(model).may_be_empty
        yield "no token was scored", (columns["tokens"] > 0) | lacks_its_slot
        field = "total_logprob" if self.method(model).stores_logprob else "score"
        yield f"'{field}' is a log-probability above zero", columns[field] <= ROUNDING_SLACK

    def joint_rules(self, stimuli: Sequence[Stimulus], model: ModelKind, columns: Columns) -> Iterator[Rule]:
        if self.method(model).stores_logprob:
            records = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
            scores = [self._score(stimulus, record, model) for stimulus, record in zip(stimuli, records, strict=True)]
            yield "'score' does not follow from 'total_logprob'", np.abs(columns["score"] - scores) <= ROUNDING_SLACK

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        method = self.method(model)
        if method.measure:
            return MEASURES[of_a_model(measure) or method.measure].directed_words
        slot = "the region" if method.regions else method.slot
        return f"log-probability of {slot}{' per token' if method.is_a_mean_under(measure) else ''}"

    def explanation(self) -> Iterator[str]:
        for model, method in self.methods.items():
            if method.regions:
                yield f"A {model} model scores each [marked] region, and an empty one as 0: {', '.join(method.regions)}"
            elif method.slot:
                yield f"A {model} model scores the [marked] {method.slot}"
            else:
                yield f"A {model} model scores the whole text by {method.measure}"


def _check_language(language: str | None, measure: str) -> None:
    if not language:
        raise Mistake(("score",), f"{measure} needs word frequencies. Name the texts' language, as in `language: en`.")
    try:
        unigram_values("a", language)
    except LookupError as error:
        raise Mistake(("language",), f"{error}.") from None
