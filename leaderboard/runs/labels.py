"""Name runs by what differs between them."""

import re
from collections.abc import Sequence

from ..pages import printable
from .files import Run

_SEPARATOR = re.compile(r"[/\\]+")


def model_name(run: Run) -> str:
    return run.on_board.name if run.on_board else run.result.model.id


def labels_of(names: Sequence[str], runs: Sequence[Run]) -> list[str]:
    """All different. `names` has a name or a path for each run, and the run's settings part those that are equal."""
    labels = _shortened(names)
    for details_of in (_settings, _folder):
        for label in set(labels):
            alike = [index for index, other in enumerate(labels) if other == label]
            details = [details_of(runs[index]) for index in alike]
            for index, own in zip(alike, details, strict=True):
                differing = [detail for detail in own if detail and not all(detail in other for other in details)]
                labels[index] = f"{label} ({', '.join(differing)})" if differing else label
    return numbered_if_alike(list(map(printable, labels)))


def numbered_if_alike(labels: list[str]) -> list[str]:
    if len(set(labels)) == len(labels):
        return labels
    return [f"{number}: {label}" for number, label in enumerate(labels, 1)]


def _shortened(names: Sequence[str]) -> list[str]:
    """Each path's last part or, if those do not tell them apart, the parts that not all of them have."""
    paths = [_SEPARATOR.split(name.rstrip("/\\")) for name in names]
    different = len(set(map(tuple, paths)))
    lasts = [path[-1] or "model" for path in paths]
    own_parts = ["/".join(part for part in path if not all(part in other for other in paths)) for path in paths]
    return next((short for short in (lasts, own_parts) if all(short) and len(set(short)) == different), list(names))


def _settings(run: Run) -> list[str]:
    model = run.result.model
    options = [f"{name}={value}" for name, value in model.options.items()]
    return [model.kind, model.dtype, *options, (model.checkpoint or "")[:7]]


def _folder(run: Run) -> list[str]:
    return list(run.folder.resolve().parts)
