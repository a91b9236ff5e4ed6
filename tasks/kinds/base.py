"""What every kind of task has to say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.spec import Method, TaskSpec
from ..metrics.measures import Record
from ..stimuli.building import Stimulus
from ..stimuli.template import Span

FLAWS = ("unknown_tokens", "truncated_tokens", "straddling_tokens")
"""Counts that any record may hold. They are left out where they are zero."""

ROUNDING_SLACK = 1e-7

Columns = dict[str, NDArray[np.float64]]
"""A task's records, as an array for each field."""

Rule = tuple[str, NDArray[np.bool_]]
"""What would be wrong with a record, and for each record whether it is sound in that respect."""


class Query(NamedTuple):
    """What to ask a model: a sentence, a span of one, or a response to the turns in `context`."""

    text: str
    span: Span | None = None
    context: tuple[str, ...] | None = None


class Answer(Protocol):
    """A model's answer to a query: its tokens' log-probabilities or, from a pair scorer, one value."""

    @property
    def logprobs(self) -> Sequence[float]: ...

    @property
    def value(self) -> float | None: ...


class TaskKind(ABC):
    needs: ClassVar[tuple[Ability, ...]]
    counts: ClassVar[tuple[str, ...]] = ("tokens",)
    """The fields of a record that are whole numbers."""

    scores_responses: ClassVar[bool] = False

    def scores_whole_sentences(self, model: ModelKind) -> bool:
        return False

    def columns(self) -> Iterator[tuple[str, Key]]:
        """The columns that this kind reads by itself, each with the key that names it."""
        return iter(())

    @abstractmethod
    def marked_names(self) -> dict[str, Key]:
        """The names whose place in the text matters, each with the key that asks for it."""

    @abstractmethod
    def fields(self, model: ModelKind) -> tuple[str, ...]:
        """What each record holds, beside the `FLAWS`."""

    @abstractmethod
    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        """What holds of the records whatever the model. A submission that breaks one is refused."""

    def joint_rules(self, stimuli: Sequence[Stimulus], columns: Columns) -> Iterator[Rule]:
        """As `rules`, for what holds between the records of several stimuli."""
        return iter(())

    @abstractmethod
    def explanation(self) -> Iterator[str]:
        """What `tasks check` says about the scoring."""


class ScoredTask(TaskKind):
    """A task whose stimuli each get a score of their own."""

    @abstractmethod
    def queries(self, stimulus: Stimulus, model: ModelKind) -> tuple[Query, ...]:
        """What to ask about a stimulus, itself first. There is nothing to ask of an optional slot that is absent."""

    @abstractmethod
    def record_of(self, stimulus: Stimulus, answers: Sequence[Answer], model: ModelKind) -> dict[str, float]:
        """A stimulus's record, from the answer to each of its queries."""

    @abstractmethod
    def score_name(self, model: ModelKind, measure: str | None) -> str:
        """In words, the score that a metric with this `measure` reads."""


class TextTask(ScoredTask):
    """A task whose score is that of the stimulus's own text."""

    choices: ClassVar[str]
    """What `score` may be, for messages."""

    def __init__(self, spec: TaskSpec) -> None:
        if not spec.score or spec.probe:
            raise Mistake(("probe",), f"give either `score` (one of {self.choices}) or `probe`.")
        self._scoring = spec.score
        self.methods = {"causal": spec.score.causal, "masked": spec.score.masked}

    def method(self, model: ModelKind) -> Method:
        return self._scoring.method(model)

    def record_of(self, stimulus: Stimulus, answers: Sequence[Answer], model: ModelKind) -> dict[str, float]:
        return self.record(answers, model)

    @abstractmethod
    def record(self, answers: Sequence[Answer], model: ModelKind) -> dict[str, float]:
        """Here the answers alone decide it."""

    @abstractmethod
    def total_logprob(self, record: Record, model: ModelKind) -> float:
        """What the scored tokens' log-probabilities add up to, according to a record."""

    @abstractmethod
    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[NDArray[np.float64], ...]:
        """For each of the `queries`, the total or value that every stimulus's record says the model gave it."""
