"""What a sweep ends with: a tidy table, and a learning curve for each task."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rejoinder.leaderboard import check_output, data_of, write_csv, write_outputs

from .sweep import SweptModel


def tidy_rows(points: Sequence[SweptModel]) -> Iterator[dict[str, Any]]:
    """A row for each model, task and metric; one for a model that failed or a task that it cannot do."""
    for point in points:
        ids = {"model": point.model, "series": point.series, "step": point.step}
        if not point.result or not point.folder:
            yield ids | {"note": point.error}
            continue
        for task, outcome in point.result.tasks.items():
            for name, metric in outcome.metrics.items():
                low, high = metric.ci or (None, None)
                figures = {"value": metric.value, "low": low, "high": high, "n": metric.n, "chance": metric.chance}
                about = {"task": task, "metric": name, "headline": name == outcome.headline}
                scoring = outcome.model_dump(
                    include={"start_token", "unknown_tokens", "truncated_stimuli", "straddling_tokens"}
                )
                yield ids | about | figures | {"partial": outcome.partial, "run": point.folder.name} | scoring
        for suite, overall in point.result.overall.items():
            low, high = overall.ci or (None, None)
            figures = {"value": overall.value, "low": low, "high": high, "n": overall.n, "chance": 0.0}
            about = {"task": f"overall.{suite}", "metric": "overall", "headline": True}
            yield ids | about | figures | {"partial": point.result.partial, "run": point.folder.name}
        for task, reason in point.result.not_applicable.items():
            yield ids | {"task": task, "note": f"not applicable: {reason}"}


def write_report(points: Sequence[SweptModel], folder: Path) -> list[Path]:
    """Returns the curves' files. The table comes first, so that it stands whatever becomes of them."""
    table = folder / "sweep.csv"
    rows = list(tidy_rows(points))
    check_output(table, data_of(point.result for point in points if point.result))
    write_csv(rows, table)
    return _write_curves([row for row in rows if row.get("headline")], folder / "curves")


def _write_curves(headlines: Sequence[dict[str, Any]], folder: Path) -> list[Path]:
    from rejoinder.leaderboard.charts import draw

    tasks = list(dict.fromkeys(row["task"] for row in headlines))
    charts = [_curve([row for row in headlines if row["task"] == task]) for task in tasks]
    drawings, problem = draw(charts, with_png=True)
    if problem:
        warnings.warn(f"The runs and sweep.csv are saved, but {folder} is not up to date. {problem}", stacklevel=3)
    files = {}
    for task, drawing in zip(tasks, drawings, strict=True):
        if drawing:
            files[folder / f"{task}.svg"] = drawing.svg.encode()
            files[folder / f"{task}.png"] = drawing.png
    write_outputs(files)
    return list(files)


def _curve(rows: Sequence[dict[str, Any]]) -> Any:
    """Against the training step if every model has one, and otherwise a point for each model."""
    import altair as alt

    first = rows[0]
    title = f"{first['task']} (partial)" if first["partial"] else first["task"]
    base = alt.Chart({"values": rows}, width=480, title=alt.Title(title, subtitle="95% intervals; dashed: chance"))
    value = {"title": first["metric"], "scale": alt.Scale(zero=False)}
    chance: Any
    if all(row["step"] is not None for row in rows):
        base = base.encode(alt.X("step:Q", title="training step"), color=alt.Color("series:N", title=None))
        layers = [
            base.mark_area(opacity=0.15).encode(alt.Y("low:Q", **value), y2="high:Q"),
            base.mark_line(point=True).encode(alt.Y("value:Q", **value)),
        ]
        chance = alt.Y("chance:Q", **value)
    else:
        base = base.encode(alt.Y("model:N", title=None, sort=None, axis=alt.Axis(labelLimit=400)))
        layers = [
            base.mark_rule().encode(alt.X("low:Q", **value), x2="high:Q"),
            base.mark_point(filled=True).encode(alt.X("value:Q", **value)),
        ]
        chance = alt.X("chance:Q", **value)
    return alt.layer(*layers, alt.Chart({"values": [first]}).mark_rule(strokeDash=[4, 4]).encode(chance))
