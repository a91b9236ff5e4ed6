"""A task's identities: what is scored, and what is derived from the scores. None sees the order of the rows."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .definition.spec import TaskSpec
from .metrics.metric import Metric
from .stimuli.building import Stimulus

_SCORING_KEYS = {
    "score",
    "probe",
    "start_token",
    "words",
    "option_labels",
    "option_orders",
    "speakers",
    "bare_labels",
    "language",
}
_WORDING = {"description", "human", "human_basis", "human_source", "blind", "headline"}


def scoring_hash(spec: TaskSpec, factors: Sequence[str], stimuli: Sequence[Stimulus]) -> str:
    """Equal if a model's stored scores on one task serve for the other."""
    parts: list[object] = [_way_of_scoring(spec), factors]
    if spec.probe:
        # A token that lies in two classes goes to the first.
        parts.append(list(spec.probe.classes))
    for index in _in_fixed_order(stimuli):
        stimulus = stimuli[index]
        parts.append([stimulus.item_key, stimulus.condition, stimulus.context, stimulus.text, stimulus.spans])
        if spec.probe:
            # The clusters decide which stimuli the probe is tested on.
            parts.append(stimulus.cluster)
    return _digest(parts)


def _way_of_scoring(spec: TaskSpec) -> dict[str, Any]:
    """A hash must outlast a change of defaults, so what is left out here is fixed, and is not today's default."""
    keys = spec.model_dump(include=_SCORING_KEYS, exclude_defaults=True)
    if spec.start_token == "if_needed":
        del keys["start_token"]
    elif spec.start_token is None and spec.text and spec.score and not spec.score.causal.slot:
        keys["start_token"] = "auto"
    if spec.words:
        keys["words"].pop("word_boundary", None)
        if spec.words.correction is not False:
            keys["words"]["word_boundary"] = spec.words.correction
    return keys


def figures_hash(scored: str, spec: TaskSpec, stimuli: Sequence[Stimulus], metrics: Mapping[str, Metric]) -> str:
    """Equal if the same scores give the same figures. `scored` is the scoring hash."""
    order = _in_fixed_order(stimuli)
    position_of = {index: position for position, index in enumerate(order)}

    def positions(indices: Iterable[int]) -> list[int]:
        return sorted(position_of[index] for index in indices)

    parts: list[object] = [scored, spec.headline, spec.ratings and spec.ratings.aggregate]
    parts.append([(stimuli[index].cluster_key, sorted(stimuli[index].ratings)) for index in order])
    for name in sorted(metrics):
        metric = metrics[name].whole
        parts.append([name, metric.spec.model_dump(exclude=_WORDING, exclude_defaults=True)])
        parts.append(positions(metric.indices))
        parts.append(positions(index for index, is_correct in enumerate(metric.correct) if is_correct))
        parts += metric.data_read()
        for groups in metric.breakdowns.values():
            parts.append({label: positions(group) for label, group in groups.items()})
    return _digest(parts)


def wrong_contexts_hash(stimuli: Sequence[Stimulus]) -> str | None:
    """Equal if stored scores after a wrong context still serve. Other clusters draw other contexts."""
    if not any(stimulus.wrong_context for stimulus in stimuli):
        return None
    return _digest(stimuli[index].wrong_context for index in _in_fixed_order(stimuli))


def _in_fixed_order(stimuli: Sequence[Stimulus]) -> list[int]:
    return sorted(range(len(stimuli)), key=lambda index: (stimuli[index].item_key, stimuli[index].condition))


def _digest(parts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    encode = json.JSONEncoder(sort_keys=True).encode
    for part in parts:
        digest.update(encode(part).encode())
    return digest.hexdigest()
