"""Train and test a task's probe on a model's token states."""

import warnings
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from rejoinder.model_adapters import Adapter, HasStates, ModelError
from rejoinder.tasks import Probe, Record, Stimulus, Task, TaskError, name_key, shuffled

from .cached_model import CachedModel, Setting
from .score_table import ScoreTable

_MOST_EPOCHS = 200


def probe(task: Task, settings: Probe, model: CachedModel, start: Setting = None) -> ScoreTable:
    # The records are kept in the order of the stimuli, which the hash does not see.
    items = tuple(stimulus.item_key for stimulus in task.stimuli)
    conditions = tuple(stimulus.condition for stimulus in task.stimuli)
    question = ("probe", task.scoring_hash, items, conditions, version("scikit-learn"))
    records = model.cache().read([question]).get(question)
    if records is None:
        records = _records(task, settings, model.starting_with(start))
        model.cache().write({question: records})
    return ScoreTable(records, [{"logprobs": [], "offsets": []}] * len(records))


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


def _records(task: Task, settings: Probe, adapter: Adapter) -> list[Record]:
    stimuli, tested = task.stimuli, held_out(task.stimuli, settings)
    if all(tested):
        raise TaskError(f"{task.name} has too few different items to train its probe on some and test it on others.")
    if not isinstance(adapter, HasStates):
        raise ModelError(f"{task.name} needs token states, which this model's adapter does not give.")
    offsets, states = zip(*adapter.states([stimulus.text for stimulus in stimuli]), strict=True)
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
