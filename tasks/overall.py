"""The overall score of a suite or a board: a weighted mean of headlines, each taken from chance (0) to its best (1)."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .definition.spec import TaskSpec
from .errors import TaskError
from .metrics.intervals import estimate_of
from .metrics.jackknife import jackknife, weighted_sum
from .metrics.registry import kind_of_metric
from .metrics.statistics import Scale, Statistic


class Term(NamedTuple):
    """`weight` times the statistic, plus `offset`."""

    statistic: Statistic
    weight: float = 1.0
    offset: float = 0.0


def check_counts_overall(spec: TaskSpec) -> None:
    """Refuse a task whose headline cannot be put on that scale."""
    headline = spec.metrics[spec.headline]
    if not spec.ranked:
        cause = "it is a control, where higher is not better. Leave it out"
    elif kind_of_metric(spec.headline, spec).scale is Scale.NUMBER:
        cause = f"its headline, {spec.headline}, has no highest value. Make a share or a correlation the headline"
    elif headline.raw:
        cause = f"its headline, {spec.headline}, is `raw`, so higher is not better. Remove `raw`"
    elif headline.chance is None or headline.chance >= 1:
        cause = f"its headline, {spec.headline}, needs a `chance` below 1. State it"
    else:
        return
    raise TaskError(f"{spec.name} cannot count in an overall score: {cause}.")


def overall_terms(
    weights: Mapping[str, float], specs: Mapping[str, TaskSpec], headlines: Mapping[str, Statistic]
) -> dict[str, Term]:
    """For each task in `weights`, its part of the overall score. All three mappings are by task name."""
    terms = {}
    for name, weight in weights.items():
        chance = specs[name].metrics[specs[name].headline].chance or 0.0
        factor = weight / sum(weights.values()) / (1 - chance)
        terms[name] = Term(headlines[name], factor, -chance * factor)
    return terms


def overall_estimate(terms: Mapping[str, Term]) -> dict[str, Any]:
    """The sum of the terms as `result.json` holds it. `n` counts the tasks."""
    parts = [(term.weight, jackknife(term.statistic)) for term in terms.values()]
    return estimate_of(weighted_sum(parts, sum(term.offset for term in terms.values()))) | {"n": len(terms)}
