"""Tasks whose observations are the words of running texts."""

from collections.abc import Iterator, Sequence
from math import fsum

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import Method, TaskSpec, Words
from ..metrics.formula import Floats
from ..metrics.measures import Record, rounded
from ..sources import name_key
from ..stimuli.stimulus import Stimulus
from ..stimuli.words import WordStimulus
from .base import Answer, Columns, Query, Rule, TextTask

_KEYS_OF_OTHER_KINDS = (
    *("text", "context", "context_turns", "response", "dialogues", "regions", "conditions"),
    *("negatives", "correct", "ratings", "score", "probe", "prompt"),
)
# The word-boundary correction subtracts one float32 from another.
_SLACK = 1e-4


class WordTask(TextTask):
    needs = (Ability.NEXT_TOKENS,)

    def __init__(self, spec: TaskSpec, settings: Words) -> None:
        for key in _KEYS_OF_OTHER_KINDS:
            if getattr(spec, key):
                raise Mistake((key,), f"`{key}` does not go with `words`, where each row is one word. Remove it.")
        if not spec.item:
            raise Mistake(("words",), "`item` must name the column that says which text each word belongs to.")
        if settings.word_boundary and settings.joiner != " ":
            raise Mistake(("words", "word_boundary"), "the correction is for words with a space between them.")
        for name, metric in spec.metrics.items():
            if not metric.regression:
                raise Mistake(("metrics", name), "the metrics of a task with `words` are regressions.")
        self.settings = settings
        self._metrics = spec.metrics

    def method(self, model: ModelKind) -> Method:
        return Method(measure="sentence_total")

    def marked_names(self) -> dict[str, Key]:
        return {}

    def columns(self) -> Iterator[tuple[str, Key]]:
        yield name_key(self.settings.word), ("words", "word")
        if self.settings.order:
            yield name_key(self.settings.order), ("words", "order")
        for name, metric in self._metrics.items():
            if metric.regression:
                for column in (metric.regression.outcome, *metric.regression.controls):
                    yield name_key(column), ("metrics", name, "regression")

    def queries(self, stimulus: Stimulus, model: ModelKind) -> tuple[Query, ...]:
        """The word's whole text, which is read once for all its words."""
        assert isinstance(stimulus, WordStimulus)
        return (Query(stimulus.passage.text, context=()),)

    def record(self, answers: Sequence[Answer], model: ModelKind) -> dict[str, float]:
        """From the word's own share of the answer. A word with no tokens has no surprisal."""
        logprobs = answers[0].logprobs
        if not logprobs:
            return {"score": 0.0, "tokens": 0}
        return {"score": rounded(fsum(logprobs), logprobs), "tokens": len(logprobs)}

    def total_logprob(self, record: Record, model: ModelKind) -> float:
        return record["score"]

    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[Floats, ...]:
        return (columns["score"],)

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return ("score", "tokens")

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        yield "a word with no tokens has a score", (columns["tokens"] > 0) | (columns["score"] == 0)
        yield "'score' is a log-probability above zero", columns["score"] <= _SLACK

    def score_name(self, model: ModelKind, measure: str | None) -> str:
        return "log-probability of the word"

    def explanation(self) -> Iterator[str]:
        yield f"An item's words are joined by {self.settings.joiner!r}, and a causal model scores each in that text"
        yield f"The word-boundary correction is {'on' if self.settings.word_boundary else 'off'}"
