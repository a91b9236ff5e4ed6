"""Refuse to score a task whose figures would mislead. It still loads, so that stored runs of it open."""

import warnings
from collections.abc import Iterator

from .catalog import Reference
from .errors import TaskError, Unsound
from .loading import load_task
from .metrics.kinds.answers import Accuracy
from .metrics.kinds.formulas import Holds, OfConditions
from .metrics.kinds.selection import RankingCredit
from .sources import name_key
from .stimuli.questions import LISTING
from .stimuli.template import SINGLE_BRACES
from .task import Task

_CHANCE_TOLERANCE = 0.005


def load_sound_task(reference: Reference) -> Task:
    try:
        with warnings.catch_warnings(action="error", category=Unsound):
            task = load_task(reference)
    except Unsound as cause:
        raise TaskError(f"{reference}: {cause}") from None
    for check in (_interactions_of_means, _spellings, _stated_chances, _unfilled_fields):
        for fault in check(task):
            raise TaskError(f"{task.name}: {fault}")
    return task


def _interactions_of_means(task: Task) -> Iterator[str]:
    scoring = task.spec.score
    if not scoring:
        return
    methods = (scoring.causal, scoring.masked)
    if any(method.is_per_token for method in methods):
        total, mean = "total_logprob", "sentence_mean"
    elif any(method.measure == "mean" for method in methods):
        total, mean = "total", "mean"
    elif any(method.measure == "relative" for method in methods):
        total, mean = "relative_total", "relative"
    else:
        return
    for name, metric in task.metrics.items():
        if isinstance(metric, OfConditions) and not metric.spec.measure and metric.formula.has_an_interaction:
            yield (
                f"'{name}' compares differences of means, so it can show an effect that is only one of length. "
                f"Give it `measure: {total}`, or `measure: {mean}` to follow a paper that used means."
            )


def _spellings(task: Task) -> Iterator[str]:
    for what in ("item", "cluster"):
        texts: dict[str, set[str]] = {}
        for stimulus in task.stimuli:
            texts.setdefault(getattr(stimulus, what), set()).update((stimulus.text, *(stimulus.context or ())))
        first: dict[str, str] = {}
        for name in texts:
            other = first.setdefault(name_key(name), name)
            if other != name and not _differ_in_case(texts[name], texts[other]):
                yield (
                    f"the {what}s '{other}' and '{name}' differ only in case or spacing. If they are one, spell them "
                    "alike. If they are two, rename one."
                )


def _differ_in_case(texts: set[str], others: set[str]) -> bool:
    """Then the names may be the stimuli themselves, such as the answers "china" and "China"."""
    return not set(map(name_key, texts - others)).isdisjoint(map(name_key, others - texts))


def _stated_chances(task: Task) -> Iterator[str]:
    for name, metric in task.metrics.items():
        stated = metric.spec.chance
        # Where only the order of the scores counts, the credit for a tie is what guessing earns.
        orders = isinstance(metric, RankingCredit | Accuracy) or (isinstance(metric, Holds) and metric.only_orders)
        if stated is not None and orders and not metric.spec.measure:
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
