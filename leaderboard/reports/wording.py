"""Names and numbers as the comparison and the report write them."""

import re
from collections.abc import Sequence

from ..pages import figure, interval, printable
from ..runs.files import Run
from ..runs.labels import labels_of, model_name, numbered_if_alike
from ..runs.result import Estimate

_LONGEST_LABEL = 28
_JAVASCRIPT_MEMBER = re.compile(
    r"__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String|valueOf"
)


def drawable(text: str) -> str:
    """Vega fails on a text that names a member of every JavaScript object. A trailing space does not show."""
    return f"{text} " if _JAVASCRIPT_MEMBER.fullmatch(text) else printable(text)


def run_labels(runs: Sequence[Run]) -> list[str]:
    """Short enough for an axis."""
    labels = []
    for label in labels_of(list(map(model_name, runs)), runs):
        # Apart, so that a long name leaves room for what tells two runs of a model apart.
        name, bracket, details = label.partition(" (")
        labels.append(_shortened(name) + _shortened(bracket + details))
    return numbered_if_alike(labels)


def _shortened(text: str) -> str:
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def with_interval(estimate: Estimate) -> str:
    return f"{figure(estimate.value)} {interval(estimate.ci)}".strip()


def reference(value: float | None) -> str:
    """A metric's `chance`."""
    return "" if value is None else figure(value)


def listed(parts: Sequence[str]) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
