"""Describe tasks and suites from their files alone, with no data."""

import textwrap
from collections.abc import Iterator

from tabulate import tabulate

from rejoinder.tasks import SUITES, Section, TaskSpec, builtin_tasks, is_suite, load_suite, read_task

_WIDTH = 110


def listing() -> str:
    suites = [load_suite(name) for name in SUITES]
    rows = []
    for name in builtin_tasks():
        spec, document = read_task(name)
        member_of = ", ".join(suite.name for suite in suites if document.path in suite.tasks)
        rows.append((name, member_of, textwrap.shorten(spec.description, 60, placeholder=" ...")))
    return "\n\n".join(
        [
            tabulate(rows, ("Task", "Suites", "Description")),
            tabulate([(s.name, len(s.tasks), s.description) for s in suites], ("Suite", "Tasks", "Description")),
            "`rejoinder tasks show NAME` tells more.",
        ]
    )


def described(reference: str) -> str:
    if is_suite(reference):
        suite = load_suite(reference)
        names = "\n".join(str(read_task(path)[0].name) for path in suite.tasks)
        weights = "\n".join(f"{name}: weight {weight:g}" for name, weight in suite.overall.items())
        about = [("Suite", suite.name), ("About", suite.description)]
        return _fields([*about, ("Tasks", names), ("Overall", weights), ("Note", suite.note)])
    spec, document = read_task(reference)
    return _fields([*_task_fields(spec), ("File", str(document.path))])


def _task_fields(spec: TaskSpec) -> Iterator[tuple[str, str]]:
    yield "Task", f"{spec.name}, version {spec.version}" + ("" if spec.ranked else " (a control)")
    yield "About", spec.description
    yield "Example", spec.example
    yield "Data", _listed(spec.data.source or spec.data.hub) if spec.data else ""
    yield "Tables", "\n".join(f"{name}: {_listed(data.source or data.hub)}" for name, data in spec.tables.items())
    yield "Prepare", spec.prepare or ""
    yield "Joined with", _listed(spec.join.source or spec.join.hub) if spec.join else ""
    yield "Words", _listed(spec.words) if spec.words else ""
    yield "Prompt", spec.prompt or ""
    if spec.options:
        yield "Options", _options(spec.options)
        yield "Answers", f"by {spec.option_labels}, with the order of the options {spec.option_orders}"
    yield "Text", spec.text or ""
    yield "Context", "\n".join(spec.context or ())
    yield "Turns kept", f"the last {spec.context_turns}" if spec.context_turns else ""
    yield "Response", spec.response or ""
    yield "Words kept", f"a turn's last {spec.turn_words}, and the response's first" if spec.turn_words else ""
    yield "Speakers", ", ".join(spec.speakers)
    factors = (f"{name}: {v if isinstance(v, str) else ', '.join(v)}" for name, v in spec.conditions.items())
    yield "Conditions", "\n".join(factors)
    yield "Score", "\n".join(f"{kind}: {how.measure or f'slot {_listed(how.slot)}'}" for kind, how in spec.score or ())
    yield "Metrics", "\n".join(_metric(spec, name) for name in spec.metrics)
    yield "Citation", spec.citation
    yield "Licence", spec.licence


def _options(options: str | dict[str, str]) -> str:
    if isinstance(options, str):
        return options
    return "\n".join(text if name == text else f"{name}: {text}" for name, text in options.items())


def _listed(value: object) -> str:
    if isinstance(value, Section):
        given = value.model_dump(exclude_defaults=True)
        return "; ".join(f"{key}: {_listed(member)}" for key, member in given.items())
    return ", ".join(value) if isinstance(value, list | tuple) else str(value)


def _metric(spec: TaskSpec, name: str) -> str:
    metric = spec.metrics[name]
    details = [
        metric.holds or metric.compute or f"{metric.kind} {_listed(getattr(metric, metric.kind))}",
        f"averaged over {', '.join(metric.average_over)}" if metric.average_over else "",
        "per item" if metric.per_item else "",
        f"using {metric.measure}" if metric.measure else "",
        *(f"where {column} is {' or '.join(values)}" for column, values in metric.where.items()),
        "" if metric.chance is None else f"chance {metric.chance:.3g}",
        f"people: {metric.human}" if metric.human else "",
    ]
    label = f"{name} (headline)" if name == spec.headline else name
    return f"{label}: {'; '.join(filter(None, details))}"


def _fields(fields: list[tuple[str, str]]) -> str:
    lines = []
    for label, value in fields:
        wrapped = (
            part
            for line in value.splitlines()
            for part in textwrap.wrap(line, _WIDTH, break_long_words=False, break_on_hyphens=False) or [""]
        )
        lines += [f"{'' if number else label:<12}{part}".rstrip() for number, part in enumerate(wrapped)]
    return "\n".join(lines)
