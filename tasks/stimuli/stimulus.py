"""One text to score, and what identifies it."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from ..sources import Row, Table
from .questions import Question
from .template import Span

Cluster = tuple[str, str]
"""A stimulus's `cluster_key` and `cluster`."""


@dataclass(slots=True)
class Stimulus:
    """One text to score. `item` and `condition`, a level for each of the task's factors, identify it."""

    item: str
    condition: tuple[str, ...]
    cluster: str
    text: str
    context: tuple[str, ...] | None
    spans: dict[str, Span]
    ratings: tuple[float, ...]
    row: Row
    item_key: str
    """The item's name or, where that is only a row's number, a digest of its texts. Sorting a sheet keeps it."""
    cluster_key: str
    """Likewise for the cluster."""
    rated_on: tuple[tuple[Table, int], ...] = field(default=(), repr=False, compare=False, kw_only=True)
    """The table and the index of each row that `ratings` came from."""
    question: Question | None = field(default=None, repr=False, kw_only=True)
    """In a task with a prompt, the question of which this is one option."""
    wrong_context: tuple[str, ...] | None = field(default=None, repr=False, kw_only=True)
    """Another cluster's context, if a metric asks for the score after that."""

    @property
    def label(self) -> str:
        """Names it in a message about its task."""
        return f"item {self.item} {'.'.join(self.condition)}".rstrip()


def by_item(stimuli: Sequence[Stimulus], indices: Iterable[int] | None = None) -> dict[str, list[int]]:
    """Each item's stimuli, out of all or out of `indices`."""
    items: dict[str, list[int]] = {}
    if indices is None:
        indices = range(len(stimuli))
    for index in indices:
        items.setdefault(stimuli[index].item, []).append(index)
    return items


def by_question(stimuli: Sequence[Stimulus], indices: Iterable[int] | None = None) -> list[list[int]]:
    """In a task with a prompt, the options of each question. An item has a question in each of its conditions."""
    questions: dict[tuple[str, ...], list[int]] = {}
    if indices is None:
        indices = range(len(stimuli))
    for index in indices:
        questions.setdefault((stimuli[index].item, *stimuli[index].condition[:-1]), []).append(index)
    return list(questions.values())


def key_by_content(stimuli: Sequence[Stimulus], *, has_clusters: bool) -> None:
    """Where an item is only a row's number, key it by its texts."""
    same_texts: dict[str, list[list[Stimulus]]] = {}
    for indices in by_item(stimuli).values():
        item = [stimuli[index] for index in indices]
        texts = sorted((s.condition, s.context, s.text, sorted(s.spans.items())) for s in item)
        digest = sha256(json.dumps(texts).encode()).hexdigest()[:16]
        same_texts.setdefault(digest, []).append(item)
    for digest, items in same_texts.items():
        if len(items) > 1:
            items.sort(key=lambda item: json.dumps(item[0].row, sort_keys=True))
        for number, item in enumerate(items, 1):
            for stimulus in item:
                stimulus.item_key = f"{digest}-{number}"
                if not has_clusters:
                    stimulus.cluster_key = stimulus.item_key


def cluster_by_texts(stimuli: Sequence[Stimulus]) -> None:
    """Items with the same texts get the same scores, as when a sheet lists them for each participant."""
    items = [[stimuli[index] for index in indices] for indices in by_item(stimuli).values()]
    texts = [(item[0], frozenset((s.condition, s.context, s.text) for s in item)) for item in items]
    _set_clusters(stimuli, _joined_clusters(stimuli, texts))


def cluster_by_context(stimuli: Sequence[Stimulus]) -> None:
    """Items that share a context are not independent, so they become one cluster.

    A context that all the items share is a part of the design, and not a sample of contexts, so it joins nothing.
    """
    joined = _joined_clusters(stimuli, [(stimulus, stimulus.context) for stimulus in stimuli if stimulus.context])
    if len(set(joined.values())) > 1:
        _set_clusters(stimuli, joined)


def _joined_clusters(
    stimuli: Sequence[Stimulus], having: Iterable[tuple[Stimulus, Hashable]]
) -> dict[Cluster, Cluster]:
    """Joins the clusters of stimuli that have the same thing. For each cluster, the one that names its whole."""
    joined_to = {(s.cluster_key, s.cluster): (s.cluster_key, s.cluster) for s in stimuli}

    def whole(cluster: Cluster) -> Cluster:
        while joined_to[cluster] != cluster:
            joined_to[cluster] = joined_to[joined_to[cluster]]
            cluster = joined_to[cluster]
        return cluster

    first_with: dict[Hashable, Cluster] = {}
    for stimulus, thing in having:
        own = (stimulus.cluster_key, stimulus.cluster)
        first, second = sorted([whole(own), whole(first_with.setdefault(thing, own))])
        joined_to[second] = first
    return {cluster: whole(cluster) for cluster in joined_to}


def _set_clusters(stimuli: Sequence[Stimulus], joined: Mapping[Cluster, Cluster]) -> None:
    for stimulus in stimuli:
        stimulus.cluster_key, stimulus.cluster = joined[stimulus.cluster_key, stimulus.cluster]
