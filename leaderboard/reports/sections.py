"""The runs, regrouped by task: what a report has to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rejoinder.tasks import (
    Finding,
    Metric,
    ModelKind,
    Record,
    Task,
    TaskError,
    TaskSpec,
    by_item,
    needs_of,
    why_not_applicable,
)

from ..comparison.two_runs import load_as_run
from ..metric_wording import blind_in_words, describe_metric
from ..runs.description import Caution, caution_lines
from ..runs.figures import stored_definition
from ..runs.files import Line, Run
from ..runs.result import ResultError, TaskResult
from ..runs.tokens import checked_tokens
from .plain_words import as_sentence
from .wording import run_labels


@dataclass
class ScoredRun:
    """One run's part in a section."""

    label: str
    run: Run
    result: TaskResult
    records: list[Record] = field(default_factory=list)
    tokens: list[Line] | None = None
    has_new_figures: bool = False
    """True if the figures differ from the stored ones."""
    is_stored: bool = True
    """False once the figures have been derived from the scores."""

    @property
    def cautions(self) -> list[Caution]:
        return self.run.description.cautions_on(self.result, is_stored=self.is_stored)

    @property
    def model(self) -> ModelKind:
        return self.run.result.model.abilities

    def scores(self, metric: Metric) -> list[float]:
        """What the metric reads of each stimulus, signed so that higher is more expected."""
        return list(metric.for_model(self.model).scores(self.records, range(len(self.records))).tolist())


@dataclass
class TaskSection:
    """The runs that did one task on the same items. `task` is None if it can no longer be loaded."""

    name: str
    entries: list[ScoredRun]
    task: Task | None = None
    title: str = ""
    problems: list[str] = field(default_factory=list)
    why_not_loaded: str = ""

    @cached_property
    def spec(self) -> TaskSpec | None:
        """Today's definition, or else the one in the result."""
        if self.task:
            return self.task.spec
        try:
            return stored_definition(self.name, self.entries[0].result)
        except ResultError:
            return None

    @property
    def cautions(self) -> list[str]:
        return caution_lines({entry.label: entry.cautions for entry in self.entries})

    def entry(self, label: str) -> ScoredRun | None:
        return next((entry for entry in self.entries if entry.label == label), None)

    def meaning(self, metric: str) -> str:
        if self.spec is None or metric not in self.spec.metrics:
            return ""
        return as_sentence(describe_metric(self.spec, metric))

    @property
    def blind_metric(self) -> str | None:
        """The headline's baseline for a model that cannot see the context."""
        if self.spec is None or self.headline not in self.spec.metrics:
            return None
        return self.spec.metrics[self.headline].blind

    @property
    def blind_meaning(self) -> str:
        """Empty if no run has such a figure beside its headline."""
        found = (entry.result.metrics.get(self.headline) for entry in self.entries)
        if not any(metric and metric.blind is not None for metric in found):
            return ""
        if self.spec is None or self.headline not in self.spec.metrics:
            return "a baseline without the context"
        return blind_in_words(self.spec, self.headline)

    @property
    def probe_baseline(self) -> str | None:
        """The metric without which a probe's accuracy says little."""
        metrics = self.spec.metrics if self.spec else {}
        names = (name for name, metric in metrics.items() if metric.kind == "position_accuracy")
        return next((name for name in names if name != self.headline), None)

    @property
    def headline(self) -> str:
        return self.entries[0].result.headline

    @property
    def is_control(self) -> bool:
        return bool(self.spec and not self.spec.ranked)

    @cached_property
    def metrics(self) -> list[str]:
        """Those that any of the runs has, the headline first."""
        names = dict.fromkeys(name for entry in self.entries for name in entry.result.metrics)
        return sorted(names, key=lambda name: name != self.headline)


def sections(runs: Sequence[Run], *, with_tokens: bool = True) -> list[TaskSection]:
    found: dict[tuple[str, str, int, frozenset[str]], TaskSection] = {}
    for label, run in zip(run_labels(runs), runs, strict=True):
        for name, result in run.result.tasks.items():
            same_items = (name, _identity(name, run, runs), result.items, run.sampled_keys(name))
            found.setdefault(same_items, TaskSection(name, [])).entries.append(ScoredRun(label, run, result))
    for (name, identity, *_), section in found.items():
        _load(section)
        if with_tokens and section.task:
            _load_tokens(section, section.task)
        marks = []
        if section.is_control:
            marks.append("control")
        if section.entries[0].result.partial:
            marks.append(f"partial, n={section.entries[0].result.items}")
        if any(other[0] == name and other[1] != identity for other in found):
            marks.append(f"hash {identity[:8]}")
        section.title = f"{name} ({'; '.join(marks)})" if marks else name
    names = [section.name for section in found.values()]
    return sorted(found.values(), key=lambda section: names.index(section.name))


def _identity(name: str, run: Run, runs: Sequence[Run]) -> str:
    """A run that no longer finds its task goes with the first that has the same stimuli and does."""
    scoring_hash = run.result.tasks[name].scoring_hash
    having_it = [other for other in runs if name in other.result.tasks]
    twins = [other for other in having_it if other.result.tasks[name].scoring_hash == scoring_hash]
    return next(filter(None, (twin.headline_hash(name) for twin in (run, *twins))), scoring_hash)


def ratings(task: Task) -> list[float]:
    """Each stimulus's ratings, averaged as the task's metrics do."""
    return list(task.metrics[task.headline].ratings(range(len(task.stimuli))).tolist())


def correct_candidates(task: Task) -> list[bool]:
    """Only the metrics that rank candidates know which are correct, and the headline need not be one."""
    return [any(flags) for flags in zip(*(metric.correct for metric in task.metrics.values()), strict=True)]


def worst_first(task: Task, entry: ScoredRun) -> tuple[str, list[Finding]]:
    """A sentence that explains the order, and every item in it. The headline decides what counts as disagreement."""
    headline = task.headline_for(entry.model)
    rule = headline.order_of_findings()
    if not task.spec.ranked:
        rule += " This is a control, so neither outcome is a mistake."
    findings = sorted(headline.findings(entry.records), key=lambda finding: finding.agreement)
    counted = {finding.item for finding in findings}
    others = [Finding(item, (), "Not counted in the headline") for item in by_item(task.stimuli) if item not in counted]
    return rule, findings + others


def _load(section: TaskSection) -> None:
    try:
        task = load_as_run(section.name, [entry.run for entry in section.entries])
        for entry in section.entries:
            reason = why_not_applicable(needs_of(task.spec), entry.model)
            if reason:
                raise ResultError(f"Its headline has changed, and {entry.label} cannot have the new one: {reason}.")
    except (ResultError, TaskError) as error:
        section.why_not_loaded = str(error)
        section.problems.append(f"{section.name} has no figures or items. {error}")
        return
    section.task = task
    for entry in section.entries:
        entry.records = entry.run.records(task)
        today = entry.run.figures(task)
        entry.has_new_figures = today.metrics != entry.result.metrics
        entry.result, entry.is_stored = today, False


def _load_tokens(section: TaskSection, task: Task) -> None:
    for entry in section.entries:
        try:
            entry.tokens = checked_tokens(entry.run, task)
        except ResultError as error:
            section.problems.append(f"{entry.label} is shown without token surprisals. {error}")
