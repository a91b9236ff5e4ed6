"""What a sweep ends with: a tidy table, and a learning curve for each task."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from rejoinder.leaderboard import write_csv
from rejoinder.tasks import atomic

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
                yield ids | about | figures | {"partial": outcome.partial, "run": point.folder.name}
        overall = point.result.overall
        if overall:
            low, high = overall.ci or (None, None)
            figures = {"value": overall.value, "low": low, "high": high, "n": overall.n, "chance": 0.0}
            about = {"task": "overall", "metric": "overall", "headline": True}
            yield ids | about | figures | {"partial": point.result.partial, "run": point.folder.name}
        for task, reason in point.result.not_applicable.items():
            yield ids | {"task": task, "note": f"not applicable: {reason}"}


def write_report(points: Sequence[SweptModel], folder: Path) -> None:
    from rejoinder.leaderboard.charts import to_png, to_svg

    rows = list(tidy_rows(points))
    write_csv(rows, folder / "sweep.csv")
    headlines = [row for row in rows if row.get("headline")]
    for task in dict.fromkeys(row["task"] for row in headlines):
        chart = _curve([row for row in headlines if row["task"] == task])
        for suffix, content in (("svg", to_svg(chart).encode()), ("png", to_png(chart))):
            with atomic(folder / "curves" / f"{task}.{suffix}") as draft:
                draft.write_bytes(content)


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
