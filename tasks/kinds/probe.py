"""Tasks that train a classifier on a model's token states. No stimulus has a score that stands by itself."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rejoinder.model_adapters.interface import ModelError, RequestError
from rejoinder.model_adapters.requests import Request, Score

from ..abilities import Ability, ModelKind
from ..definition.document import Key
from ..definition.scoring_keys import Probe
from ..definition.spec import TaskSpec
from ..metrics.measures import Record
from ..seeded import shuffled
from ..sources import name_key
from ..stimuli.stimulus import Stimulus
from .base import Ask, Columns, Rule, ScoreTable, TaskKind

_MOST_EPOCHS = 200


class ProbeTask(TaskKind):
    needs = (Ability.SENTENCE_TOKENS, Ability.TOKEN_STATES)
    counts = ("tested_tokens", "probe_correct", "position_correct")
    libraries = ("scikit-learn",)

    def __init__(self, spec: TaskSpec, settings: Probe) -> None:
        super().__init__(spec)
        self.settings = settings

    def requests(self, stimulus: Stimulus, model: ModelKind) -> tuple[Request, ...]:
        return (Request(stimulus.text, (0, len(stimulus.text)), start_token=self.start_token, wants_states=True),)

    def score_table(self, stimuli: Sequence[Stimulus], model: ModelKind, ask: Ask) -> ScoreTable:
        requests = [self.requests(stimulus, model)[0] for stimulus in stimuli]
        tested = held_out(stimuli, self.settings)
        if all(tested):
            cause = "there are too few different items to train the probe on some and test it on others"
            raise RequestError(requests[0], cause)
        scores = ask(requests)
        records = _records(stimuli, [scores[request] for request in requests], tested, self.settings)
        return ScoreTable(records, [{"logprobs": [], "offsets": []}] * len(records))

    def marked_names(self) -> dict[str, Key]:
        classes = self.settings.classes
        return {name_key(name): ("probe", "classes", label) for label in classes for name in classes[label]}

    def fields(self, model: ModelKind) -> tuple[str, ...]:
        return self.counts

    def rules(self, model: ModelKind, columns: Columns) -> Iterator[Rule]:
        most_right = np.maximum(columns["probe_correct"], columns["position_correct"])
        yield "more tokens are right than were tested", most_right <= columns["tested_tokens"]

    def explanation(self) -> Iterator[str]:
        yield "The probe's classes are [marked]"


def held_out(stimuli: Sequence[Stimulus], settings: Probe) -> list[bool]:
    """Whole clusters are held out, and so is any other stimulus with the same text as one of theirs."""
    clusters = shuffled({stimulus.cluster for stimulus in stimuli}, "probe", settings.seed)
    chosen = set(clusters[: max(1, round(settings.test_share * len(clusters)))])
    texts = {stimulus.text for stimulus in stimuli if stimulus.cluster in chosen}
    return [stimulus.text in texts for stimulus in stimuli]


def token_class(stimulus: Stimulus, offset: tuple[int, int], settings: Probe) -> int:
    """The index of the first class that the token overlaps, or one past the last."""
    for index, names in enumerate(settings.classes.values()):
        if any(offset[0] < high and offset[1] > low for low, high in (stimulus.spans[name_key(n)] for n in names)):
            return index
    return len(settings.classes)


def _records(
    stimuli: Sequence[Stimulus], scores: Sequence[Score], tested: Sequence[bool], settings: Probe
) -> list[Record]:
    offsets, states = [score.offsets for score in scores], [score.states for score in scores]
    lengths = list(map(len, offsets))
    labels = np.array(
        [token_class(s, token, settings) for s, own in zip(stimuli, offsets, strict=True) for token in own]
    )
    owner = np.repeat(np.arange(len(stimuli)), lengths)
    test = np.array(tested)[owner]
    one_hot = np.eye(max(lengths), dtype=np.float32)
    positions = np.concatenate([np.hstack([one_hot[:length], one_hot[:length][::-1]]) for length in lengths])
    counts = {"tested_tokens": np.bincount(owner[test], minlength=len(stimuli))}
    for column, features in (("probe_correct", np.concatenate(states)), ("position_correct", positions)):
        right = _classify(features[~test], labels[~test], features[test], settings) == labels[test]
        counts[column] = np.bincount(owner[test][right], minlength=len(stimuli))
    return [{column: int(values[index]) for column, values in counts.items()} for index in range(len(stimuli))]


def _classify(features: Any, labels: Any, unseen: Any, settings: Probe) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if not np.isfinite(features).all() or not np.isfinite(unseen).all():
        raise ModelError("The model's token states are not finite. Check its weights, or use float32.")
    # Standardized, because a few of GPT-2's dimensions are far larger than the rest.
    classifier = MLPClassifier((settings.hidden_units,), max_iter=_MOST_EPOCHS, random_state=settings.seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return make_pipeline(StandardScaler(), classifier).fit(features, labels).predict(unseen)
