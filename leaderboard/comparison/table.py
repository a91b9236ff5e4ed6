"""A comparison as a table."""

from tabulate import tabulate

from ..pages import figure, interval, p_figure, printable
from ..runs.labels import model_name
from .two_runs import Comparison

HEADERS = ("Task", "Metric", "A", "B", "A - B", "95% interval", "Clusters", "p", "Holm p", "Verdict")


def comparison_rows(comparison: Comparison) -> list[tuple[str, ...]]:
    rows = [
        (name if task.spec.ranked else f"{name} (control)", task.headline, comparison.tasks[name])
        for name, task in comparison.compared.items()
    ]
    rows += [(f"overall: {name}", "", row) for name, row in comparison.overall.items()]
    return [
        (
            title,
            metric,
            figure(row.a),
            figure(row.b),
            "-" if row.difference is None else f"{row.difference:+z.3f}",
            interval(row.ci) or "-",
            str(row.clusters),
            p_figure(row.p),
            p_figure(row.p_holm),
            row.verdict,
        )
        for title, metric, row in rows
    ]


def comparison_notes(comparison: Comparison) -> list[str]:
    return [
        "Intervals and p are for each task alone. The verdict follows Holm p, corrected over the tasks tested.",
        *(
            ["An overall score is 0 at chance and 1 at best. Its verdict follows its own p."]
            if comparison.overall
            else []
        ),
        *comparison.notes,
        *(f"Skipped {name}. {reason}" for name, reason in comparison.skipped.items()),
    ]


def comparison_table(comparison: Comparison) -> str:
    sides = [
        f"{side}: {model_name(run)} ({run.description.setting}), from {run.folder}"
        for side, run in (("A", comparison.a), ("B", comparison.b))
    ]
    rows = [[printable(cell) for cell in row] for row in comparison_rows(comparison)]
    table = tabulate(rows, HEADERS, disable_numparse=True, colalign=("left", "left", *["right"] * 7, "left"))
    return "\n".join([*map(printable, sides), table, *map(printable, comparison_notes(comparison))])
