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
    labels = labels_of(list(map(model_name, runs)), runs)
    half = _LONGEST_LABEL // 2
    return numbered_if_alike(
        [each if len(each) <= _LONGEST_LABEL else f"{each[: half - 1]}…{each[-half:]}" for each in labels]
    )


def with_interval(estimate: Estimate) -> str:
    return f"{figure(estimate.value)} {interval(estimate.ci)}".strip()


def reference(value: float | None) -> str:
    """A metric's `chance`."""
    return "" if value is None else figure(value)


def listed(parts: Sequence[str]) -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"
