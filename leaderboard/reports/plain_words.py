"""What a metric or a column is, for a reader who has not seen the task file."""

import re

from rejoinder.tasks import Metric, Scale, TaskSpec, name_key

from .wording import listed

_AXES = {
    "holds": "share of items",
    "top": "share of items",
    "predictions": "share of items",
    "regression": "gain in log-likelihood, in nats a word",
    "mrr": "mean reciprocal rank",
    "f1": "F1",
    "spearman": "Spearman's correlation with people",
    "contrast": "Spearman's correlation with people",
    "expected_rating": "Spearman's correlation with people",
    "accuracy": "share of questions",
    "people_accuracy": "share of answers",
    "distance": "distance from people's answers",
    "pearson": "Pearson's correlation with people",
    "ceiling": "noise ceiling",
    "probe_accuracy": "share of tokens",
    "position_accuracy": "share of tokens",
    "mean": "mean over items",
}


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.rstrip("\"')").endswith((".", "?", "!")) else f"{text}."


def axis_title(metric: Metric) -> str:
    by_scale = {Scale.SHARE: "share", Scale.CORRELATION: "correlation"}
    return _AXES.get(metric.spec.kind) or by_scale.get(metric.scale, metric.name)


def formula_in_words(formula: str) -> str:
    return " ".join(formula.split()).replace(" - ", " minus ").replace(" + ", " plus ")


def contrast_in_words(spec: TaskSpec) -> str:
    """Empty unless the headline is a contrast."""
    metric = spec.metrics[spec.headline]
    if not metric.contrast:
        return ""
    averaged = f", averaged over {listed(metric.average_over)}" if metric.average_over else ""
    formula = formula_in_words(metric.contrast)
    return f"An item's contrast is {formula}, where each name stands for that condition's score{averaged}."


def column_in_words(spec: TaskSpec, column: str) -> str:
    """With its part in the design, if it has one: `verb1` fills the level `embedded` of the factor `aux`."""

    def is_the_column(template: str) -> bool:
        field = re.fullmatch(r"\{\{([^{}|]+)\}\}", template.strip())
        return field is not None and name_key(field[1]) == name_key(column)

    for factor, levels in spec.conditions.items():
        if isinstance(levels, dict):
            filled = [level for level, template in levels.items() if is_the_column(template)]
            if len(filled) == 1:
                return f"{filled[0]} {factor} ({column})"
    for factor, answers in spec.correct.items():
        for number, template in enumerate(answers, 1):
            if is_the_column(template):
                return f"correct {factor} {number} of {len(answers)} ({column})"
    return column
