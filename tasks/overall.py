"""The overall score of a suite or a board: a weighted mean of headlines, each taken from chance (0) to its best (1)."""

import math
from collections.abc import Mapping
from typing import Any

from .definition.spec import TaskSpec
from .errors import TaskError
from .metrics.intervals import Term, few_clusters, interval_of_sum
from .metrics.registry import kind_of_metric
from .metrics.statistics import Scale, Statistic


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
    value = sum(term.weight * term.statistic.value + term.offset for term in terms.values())
    if not math.isfinite(value):
        return {"value": None, "ci": None, "n": len(terms)}
    ends = interval_of_sum(list(terms.values()))
    figures = {"value": round(value, 10), "ci": ends and [round(end, 10) for end in ends], "n": len(terms)}
    return figures | few_clusters([term.statistic for term in terms.values()])
