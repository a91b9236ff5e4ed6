"""Refuse to score a task whose figures would mislead. It still loads, so that stored runs of it open."""

from collections.abc import Iterator

from .errors import TaskError
from .metrics.kinds.answers import Accuracy
from .metrics.kinds.formulas import OfConditions
from .metrics.kinds.selection import RankingCredit
from .sources import name_key
from .stimuli.questions import LISTING
from .stimuli.stimulus import Stimulus
from .stimuli.template import SINGLE_BRACES
from .task import Task

_CHANCE_TOLERANCE = 0.005


def check_sound(task: Task) -> None:
    for check in (_contrasts_of_means, _spellings, _stated_chances, _unfilled_fields, _repeats_in_a_probe):
        for cause in check(task):
            raise TaskError(f"{task.name}: {cause}")


def _contrasts_of_means(task: Task) -> Iterator[str]:
    scoring = task.spec.score
    if not scoring or not (scoring.causal.is_per_token or scoring.masked.is_per_token):
        return
    for name, metric in task.metrics.items():
        if isinstance(metric, OfConditions) and not metric.spec.measure and metric.formula.subtracts_twice:
            yield (
                f"'{name}' compares differences of means, so it can show an effect that is only one of length. "
                "Give it `measure: total_logprob`, or `measure: sentence_mean` to follow a paper that used means."
            )


def _spellings(task: Task) -> Iterator[str]:
    for what in ("item", "cluster"):
        first: dict[str, str] = {}
        for name in dict.fromkeys(getattr(stimulus, what) for stimulus in task.stimuli):
            other = first.setdefault(name_key(name), name)
            if other != name:
                yield (
                    f"the {what}s '{other}' and '{name}' differ only in case or spacing. If they are one, spell them "
                    "alike. If they are two, rename one."
                )


def _stated_chances(task: Task) -> Iterator[str]:
    for name, metric in task.metrics.items():
        stated = metric.spec.chance
        if stated is not None and not metric.spec.measure and isinstance(metric, RankingCredit | Accuracy):
            guessing = metric.statistic([{"score": 1.0}] * len(task.stimuli)).value
            if abs(guessing - stated) > _CHANCE_TOLERANCE:
                yield f"'{name}' gives its chance as {stated:.3f}, but guessing earns {guessing:.3f}. Correct it."


def _unfilled_fields(task: Task) -> Iterator[str]:
    prompt = (task.spec.prompt or "").replace("{{", "").replace("}}", "")
    for name in SINGLE_BRACES.findall(prompt):
        if name_key(name) in (*task.stimuli[0].row, LISTING):
            yield (
                f"the prompt shows {{{name}}} as it stands. To fill it in, write {{{{{name.strip()}}}}}; "
                "to keep it, rename the column."
            )


def _repeats_in_a_probe(task: Task) -> Iterator[str]:
    if not task.spec.probe:
        return
    first_with: dict[str, Stimulus] = {}
    for stimulus in task.stimuli:
        first = first_with.setdefault(stimulus.text, stimulus)
        if first.cluster != stimulus.cluster:
            yield (
                f"{stimulus.label} repeats {first.label}, so the probe could be tested on a text that it was trained "
                "on. Remove one, or give both the same `cluster`."
            )
