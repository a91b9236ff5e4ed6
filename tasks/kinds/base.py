"""What every kind of task has to say about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejoinder.model_adapters.requests import AUTO_START, Request, Score

from ..abilities import Ability, ModelKind
from ..definition.document import Key, Mistake
from ..definition.scoring_keys import Method
from ..definition.spec import TaskSpec
from ..metrics.measures import Record
from ..stimuli.building import Stimulus

FLAWS = ("unknown_tokens", "truncated_tokens", "straddling_tokens")
"""Counts that any record may hold. They are left out where they are zero."""

ROUNDING_SLACK = 1e-7

Columns = dict[str, NDArray[np.float64]]
"""A task's records, as an array for each field."""

Rule = tuple[str, NDArray[np.bool_]]
"""What would be wrong with a record, and for each record whether it is sound in that respect."""


Ask = Callable[[Iterable[Request]], Mapping[Request, Score]]
"""Has the model score these requests. The answer may hold others too."""


class ScoreTable(NamedTuple):
    """For each stimulus, its line of `items.jsonl` and of `tokens.jsonl`."""

    records: list[Record]
    tokens: list[dict[str, Any]]


class TaskKind(ABC):
    needs: ClassVar[tuple[Ability, ...]]
    counts: ClassVar[tuple[str, ...]] = ("tokens",)
    """The fields of a record that are whole numbers."""

    optional_fields: ClassVar[tuple[str, ...]] = ()
    """Those that all of a run's records hold, or none."""

    libraries: tuple[str, ...] = ()
    """The packages whose version can change its records or figures."""

    def __init__(self, spec: TaskSpec) -> None:
        self.spec = spec
        self.start_token = spec.start_token or AUTO_START

    @abstractmethod
    def requests(self, stimulus: Stimulus, model: ModelKind) -> tuple[Request, ...]:
        """What to ask about a stimulus, itself first. There is nothing to ask of an optional slot that is absent."""

    @abstractmethod
    def score_table(self, stimuli: Sequence[Stimulus], model: ModelKind, ask: Ask) -> ScoreTable: ...

    def tally(self, stimuli: Sequence[Stimulus], records: Sequence[Record]) -> dict[str, Any] | None:
        """For a model that is asked: how much of its answers fitted the options, as `result.json` holds it."""
        return None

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

    def joint_rules(self, stimuli: Sequence[Stimulus], model: ModelKind, columns: Columns) -> Iterator[Rule]:
        """As `rules`, for what rests on the stimuli too."""
        return iter(())

    @abstractmethod
    def explanation(self) -> Iterator[str]:
        """What `tasks check` says about the scoring."""


class ScoredTask(TaskKind):
    """A task whose stimuli each get a score of their own."""

    def score_table(self, stimuli: Sequence[Stimulus], model: ModelKind, ask: Ask) -> ScoreTable:
        table = ScoreTable([], [])
        for stimulus, answers in zip(stimuli, self.answers(stimuli, model, ask), strict=True):
            own = answers[0] if answers else Score((), ())
            flaws = {name: getattr(own, name) for name in FLAWS if getattr(own, name)}
            table.records.append(self.record(stimulus, answers, model) | flaws)
            table.tokens.append({"logprobs": [round(value, 5) for value in own.logprobs], "offsets": own.offsets})
        return table

    def answers(self, stimuli: Sequence[Stimulus], model: ModelKind, ask: Ask) -> list[list[Score]]:
        """For each stimulus, the answer to each of its requests."""
        requests = [self.requests(stimulus, model) for stimulus in stimuli]
        scores = ask(request for own in requests for request in own)
        return [[scores[request] for request in own] for own in requests]

    @abstractmethod
    def record(self, stimulus: Stimulus, answers: Sequence[Score], model: ModelKind) -> dict[str, float]: ...

    def noise_scale(self, record: Record, field: str, model: ModelKind) -> float:
        """What a model's rounding error in this field grows with."""
        return 1 + abs(record.get(field, 0))

    @abstractmethod
    def score_name(self, model: ModelKind, measure: str | None) -> str:
        """In words, the score that a metric with this `measure` reads."""


class TextTask(ScoredTask):
    """A task whose score is that of the stimulus's own text."""

    choices: ClassVar[str]
    """What `score` may be, for messages."""

    def __init__(self, spec: TaskSpec) -> None:
        super().__init__(spec)
        if not spec.score or spec.probe:
            raise Mistake(("probe",), f"give either `score` (one of {self.choices}) or `probe`.")
        self._scoring = spec.score
        self.methods = {"causal": spec.score.causal, "masked": spec.score.masked}

    def method(self, model: ModelKind) -> Method:
        return self._scoring.method(model)

    @abstractmethod
    def total_logprob(self, record: Record, model: ModelKind) -> float:
        """What the scored tokens' log-probabilities add up to, according to a record."""

    @abstractmethod
    def answers_in(self, columns: Columns, model: ModelKind) -> tuple[NDArray[np.float64], ...]:
        """For the first few `requests`, the total or value that every stimulus's record says the model gave it."""
