"""A run's headlines and overall scores in other tools' formats: Every Eval Ever's, and the Hub's `model-index`."""

import json
import time
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from rejoinder.tasks import MEASURES, MetricSpec, Scale

from ..board.entry import without_paths
from ..pages import printable
from ..reports.estimates import overall_rows
from ..reports.sections import TaskSection, sections
from ..runs.description import Caution, Description
from ..runs.files import Run
from ..runs.result import Estimate, ResultError

_EEE_VERSION = "0.3.0"
_HUB_TASKS = {"causal": "text-generation", "seq2seq": "text-generation", "masked": "fill-mask"}
_RANGES = {Scale.SHARE: (0, 1), Scale.CORRELATION: (-1, 1)}
_UNBOUNDED = ("-Infinity", "Infinity")


class Exported(NamedTuple):
    task: str
    title: str
    """With what a reader must not miss, such as that the run is partial."""
    metric: str
    meaning: str
    estimate: Estimate
    samples: int | None
    """None for an overall score, whose `n` counts tasks."""
    interval_method: str
    ends: tuple[float | str, float | str]
    is_lower_better: bool
    details: dict[str, str]


def as_eee(run: Run) -> str:
    result = without_paths(run.result)
    model, now = result.model, str(int(time.time()))
    about_model = {
        "deployment_type": "unknown" if model.is_served else "self_deployed",
        "model_availability": "open_weights" if model.commit else "unknown",
        "checkpoint": model.checkpoint or "not pinned",
        "kind": model.kind,
        "dtype": model.dtype,
    }
    record = {
        "schema_version": _EEE_VERSION,
        "evaluation_id": f"rejoinder/{model.id}/{now}",
        "evaluation_timestamp": result.created,
        "retrieved_timestamp": now,
        "source_metadata": {
            "source_name": "Rejoinder",
            "source_type": "evaluation_run",
            "source_organization_name": "unknown",
            "evaluator_relationship": "other",
        },
        "eval_library": {"name": "rejoinder", "version": result.libraries.get("rejoinder", "unknown")},
        "model_info": {"name": model.id, "id": model.id, "additional_details": model.options | about_model},
        "evaluation_results": list(map(_eee_result, _figures(run))),
    }
    return json.dumps(record, indent=1)


def _eee_result(figure: Exported) -> dict[str, Any]:
    uncertainty: dict[str, Any] = {} if figure.samples is None else {"num_samples": figure.samples}
    if figure.estimate.ci:
        lower, upper = figure.estimate.ci
        interval = {"lower": lower, "upper": upper, "confidence_level": 0.95, "method": figure.interval_method}
        uncertainty["confidence_interval"] = interval
    return {
        "evaluation_result_id": f"{figure.task}.{figure.metric}",
        "evaluation_name": figure.title,
        "source_data": {"dataset_name": figure.task, "source_type": "other"},
        "metric_config": {
            "metric_id": f"rejoinder.{figure.task}.{figure.metric}",
            "metric_name": figure.metric,
            "evaluation_description": figure.meaning,
            "lower_is_better": figure.is_lower_better,
            "score_type": "continuous",
            "min_score": figure.ends[0],
            "max_score": figure.ends[1],
        },
        "score_details": {"score": figure.estimate.value, "uncertainty": uncertainty, "details": figure.details},
    }


def as_model_card(run: Run) -> str:
    """The front matter of a model's README.md."""
    from huggingface_hub import EvalResult, ModelCardData

    model = without_paths(run.result).model
    results = []
    for figure in _figures(run):
        interval = dict(zip(("ci95_low", "ci95_high"), figure.estimate.ci or (), strict=False))
        results.append(
            EvalResult(
                task_type=_HUB_TASKS.get(model.kind, "text-ranking"),
                dataset_type="rejoinder",
                dataset_config=figure.task,
                dataset_name=f"Rejoinder {figure.title}",
                metric_type=figure.metric,
                metric_name=figure.metric,
                metric_value=figure.estimate.value,
                metric_args=interval | figure.details,
            )
        )
    return f"---\n{ModelCardData(model_name=model.id, eval_results=results).to_yaml()}\n---"


def _figures(run: Run) -> list[Exported]:
    """Both formats need a number, so an undefined figure is left out."""
    parts = sections([run], with_tokens=False)
    figures = [*map(_headline, parts), *_overall_scores(parts)]
    for figure in figures:
        if figure.estimate.value is None:
            warnings.warn(printable(f"{figure.title} is undefined, and is left out."), stacklevel=2)
    defined = [figure for figure in figures if figure.estimate.value is not None]
    if not defined:
        raise ResultError("This run has no figure to export.")
    return defined


def _headline(section: TaskSection) -> Exported:
    (entry,) = section.entries
    found = entry.result.metrics[section.headline]
    spec = section.spec.metrics[section.headline] if section.spec else None
    beside: dict[str, object] = {"chance": found.chance, "blind": found.blind, "task_version": entry.result.version}
    beside |= {"p": found.p, "noise_ceiling": found.human if found.human_is_ceiling else None}
    details = {name: str(value) for name, value in beside.items() if value is not None}
    if section.is_control:
        details["control"] = "Chance is unbiased, and higher is not better."
    return Exported(
        task=section.name,
        title=section.title,
        metric=section.headline,
        meaning=section.meaning(section.headline),
        estimate=found,
        samples=found.n,
        interval_method=entry.result.interval_method,
        ends=_RANGES.get(section.task.metrics[section.headline].scale, _UNBOUNDED) if section.task else _UNBOUNDED,
        is_lower_better=bool(spec and _is_lower_better(spec)),
        details=details | _said(entry.run, entry.cautions),
    )


def _is_lower_better(spec: MetricSpec) -> bool:
    if spec.raw and spec.measure:
        return not MEASURES[spec.measure].higher_is_better
    return spec.kind == "distance"


def _overall_scores(parts: list[TaskSection]) -> Iterator[Exported]:
    for row in overall_rows(parts):
        (found,) = row.by_run.values()
        entries = [section.entries[0] for section in parts if section.name in found.weights]
        cautions = [Caution(caution.brief, caution.brief) for entry in entries for caution in entry.cautions]
        yield Exported(
            task=f"overall.{row.score}",
            title=row.name,
            metric="overall",
            meaning="The weighted mean of the tasks' headlines, each scaled from chance (0) to its best value (1).",
            estimate=found,
            samples=None,
            interval_method=found.interval_method,
            ends=("-Infinity", 1),
            is_lower_better=False,
            details={"weights": json.dumps(found.weights)} | _said(entries[0].run, cautions),
        )


def _said(run: Run, of_task: list[Caution]) -> dict[str, str]:
    cautions = [*of_task, *Description(without_paths(run.result)).cautions]
    return {"cautions": " ".join(dict.fromkeys(f"{caution.text}." for caution in cautions))} if cautions else {}
