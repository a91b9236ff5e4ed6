"""Find the class of each of a task's metrics. Every file in `kinds/` is read, so a new kind needs no listing."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from ..definition.document import Mistake
from ..definition.metric_keys import KEYED_METRICS
from ..definition.spec import TaskSpec
from ..errors import suggest
from ..stimuli.building import Stimulus
from . import kinds
from .metric import METRIC_KINDS, Metric

for _module in iter_modules(kinds.__path__):
    import_module(f"{kinds.__name__}.{_module.name}")


def computed_kinds() -> list[str]:
    """What `compute` may name."""
    return sorted(METRIC_KINDS.keys() - KEYED_METRICS)


def kind_of_metric(name: str, task: TaskSpec) -> type[Metric]:
    spec = task.metrics[name]
    if spec.compute is not None and spec.compute not in computed_kinds():
        cause = f"'compute' cannot be '{spec.compute}'. {suggest(spec.compute, computed_kinds())}"
        raise Mistake(("metrics", name, "compute"), cause)
    return METRIC_KINDS[spec.kind]


def check_metrics(task: TaskSpec) -> None:
    """Refuse what is wrong with a task's metrics before any data is read."""
    if not task.metrics:
        raise Mistake(("metrics",), "`metrics` is missing. Add one, as in `effect: {holds: good > bad}`.")
    headlines = [name for name, metric in task.metrics.items() if metric.headline]
    if len(headlines) > 1:
        raise Mistake(("metrics", headlines[1], "headline"), f"'{headlines[0]}' is the headline already. Keep one.")
    for name in task.metrics:
        kind_of_metric(name, task).check_definition(name, task)


def build_metrics(task: TaskSpec, factors: Sequence[str], stimuli: Sequence[Stimulus]) -> dict[str, Metric]:
    return {name: kind_of_metric(name, task)(name, task, factors, stimuli) for name in task.metrics}
