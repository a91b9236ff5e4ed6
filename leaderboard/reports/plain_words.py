"""What a metric or a column is, for a reader who has not seen the task file."""

import re

from rejoinder.tasks import Metric, MetricSpec, Scale, TaskSpec, name_key

_COMPUTED = {
    "spearman": "Spearman's correlation of the scores with people's ratings",
    "pearson": "Pearson's correlation of the scores with people's ratings",
    "ceiling": "The raters' split-half reliability",
    "mrr": "The mean reciprocal rank of the first correct candidate",
    "f1": "F1 of accepting every candidate above one threshold, at the best threshold",
    "probe_accuracy": "The share of held-out tokens that a classifier of the model's states gets right",
    "position_accuracy": "The share of held-out tokens that a classifier gets right from their position alone",
}
MEASURES = {
    "total": "total surprisal in context",
    "mean": "mean token surprisal in context",
    "max": "highest token surprisal in context",
    "var": "mean squared change in surprisal from token to token",
    "relative": "mean token surprisal in context minus that with no context",
    "relative_total": "total surprisal in context minus that with no context",
    "mean_alone": "mean token surprisal with no context",
    "total_logprob": "total log-probability",
    "length": "number of words",
    "mean_rating": "mean rating",
    "median_rating": "median rating",
}
_AXES = {
    "holds": "share of items",
    "top": "share of items",
    "mrr": "mean reciprocal rank",
    "f1": "F1",
    "spearman": "Spearman's correlation with people",
    "contrast": "Spearman's correlation with people",
    "pearson": "Pearson's correlation with people",
    "ceiling": "split-half reliability",
    "probe_accuracy": "share of tokens",
    "position_accuracy": "share of tokens",
    "mean": "mean over items",
}


def metric_in_words(spec: MetricSpec) -> str:
    """The task's own description, or else a sentence from the metric's definition."""
    if spec.description:
        return as_sentence(spec.description)
    parts = [_what_is_computed(spec)]
    if spec.per_item:
        parts.append("within each item and then averaged")
    if spec.measure:
        parts.append(f"with the {MEASURES.get(spec.measure, spec.measure)} as the score")
    if spec.raw:
        parts.append("in its own sign")
    if spec.average_over:
        parts.append(f"with scores averaged over {' and '.join(spec.average_over)}")
    parts += [f"where {column} is {' or '.join(values)}" for column, values in spec.where.items()]
    return as_sentence(", ".join(parts))


def _what_is_computed(spec: MetricSpec) -> str:
    if spec.holds:
        return f"The share of items whose scores satisfy {spec.holds}"
    if spec.mean:
        return f"The mean over the items of {spec.mean}"
    if spec.contrast:
        return f"Spearman's correlation of {spec.contrast} with people's ratings of the items"
    if spec.top == 1:
        return "The share of items whose best-scored candidate is correct"
    if spec.top:
        return f"The share of items whose {spec.top} best-scored candidates hold as many correct ones as they can"
    return _COMPUTED.get(spec.kind, f"A metric of the kind {spec.kind}")


def as_sentence(text: str) -> str:
    text = " ".join(text.split())
    return text if text.rstrip("\"')").endswith((".", "?", "!")) else f"{text}."


def axis_title(metric: Metric) -> str:
    by_scale = {Scale.SHARE: "share", Scale.CORRELATION: "correlation"}
    return _AXES.get(metric.spec.kind) or by_scale.get(metric.scale, metric.name)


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
