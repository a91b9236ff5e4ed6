"""Give each response a context that it was not written for."""

import json
from collections.abc import Sequence

from ..seeded import shuffled
from .stimulus import Stimulus


def add_wrong_contexts(stimuli: Sequence[Stimulus]) -> None:
    """Each context is swapped for the next of another cluster, in a seeded order. If one has none, none is swapped."""
    places = shuffled({(stimulus.cluster_key, stimulus.context) for stimulus in stimuli}, "wrong", name=json.dumps)
    wrong = {}
    for index, (cluster, context) in enumerate(places):
        following = (places[(index + step) % len(places)] for step in range(1, len(places)))
        unrelated = (turns for other, turns in following if other != cluster and turns and turns != context)
        wrong[cluster, context] = next(unrelated, None)
        if wrong[cluster, context] is None:
            return
    for stimulus in stimuli:
        stimulus.wrong_context = wrong[stimulus.cluster_key, stimulus.context]
