"""Load a task as a run would, and show what the model is going to see."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean

from rejoinder.tasks import Stimulus, Task, find_task, is_suite, lint, load_suite, name_key

_MOST_STIMULI_OF_AN_ITEM = 16


def files_to_check(references: Sequence[str]) -> list[Path]:
    paths = (load_suite(name).tasks if is_suite(name) else [find_task(name)] for name in references)
    return list(dict.fromkeys(path for group in paths for path in group))


def report(task: Task, shown_items: int) -> str:
    items: dict[str, list[int]] = {}
    for index, stimulus in enumerate(task.stimuli):
        items.setdefault(stimulus.item, []).append(index)
    lines = [f"{task.name}: {_counts(task, items)}", *(f"  {line}" for line in _scoring(task))]
    for item, members in islice(items.items(), shown_items):
        lines += ["", f"  Item {item}", *(f"    {line}" for line in _item(task, members))]
    return "\n".join([*lines, "", *([f"Warning: {doubt}" for doubt in lint(task)] or ["No problems found."])])


def _counts(task: Task, items: dict[str, list[int]]) -> str:
    fewest, most = min(map(len, items.values())), max(map(len, items.values()))
    each = fewest if fewest == most else f"{fewest} to {most}"
    counts = f"{len(items):,} items, {len(task.stimuli):,} stimuli ({each} an item)"
    if (clusters := len({stimulus.cluster for stimulus in task.stimuli})) != len(items):
        counts += f", {clusters:,} clusters"
    if ratings := sum(len(stimulus.ratings) for stimulus in task.stimuli):
        counts += f", {ratings:,} ratings"
    return counts


def _scoring(task: Task) -> Iterator[str]:
    if task.factors:
        yield f"Conditions are written {'.'.join(task.factors)}"
    yield "Metrics: " + ", ".join(name + " (headline)" * (name == task.headline) for name in task.metrics)
    if task.spec.probe:
        yield "The probe's classes are [marked]"
    for kind, method in task.spec.score or ():
        marks = f"the [marked] {method.slot}" if method.slot else "the whole text"
        what = "the [marked] response" if task.spec.response else marks
        yield f"A {kind} model scores {what}" + (f" by {method.measure}" if method.measure else "")


def _item(task: Task, members: Sequence[int]) -> Iterator[str]:
    shown = members[:_MOST_STIMULI_OF_AN_ITEM]
    width = max(len(".".join(task.stimuli[index].condition)) for index in shown)
    contexts = {task.stimuli[index].context for index in shown}
    if shared := len(contexts) == 1:
        yield from (f"> {turn}" for turn in contexts.pop() or ())
    for index in shown:
        stimulus = task.stimuli[index]
        turns = [*(() if shared else stimulus.context or ()), _marked(task, stimulus)]
        notes = ["correct"] * any(metric.correct[index] for metric in task.metrics.values())
        if stimulus.ratings:
            notes.append(f"mean rating {fmean(stimulus.ratings):.2f} from {len(stimulus.ratings)}")
        line = f"{'.'.join(stimulus.condition):<{width}}  {' / '.join(turns)}".strip()
        yield line + f"  ({', '.join(notes)})" * bool(notes)
    if len(members) > len(shown):
        yield f"and {len(members) - len(shown):,} more"


def _marked(task: Task, stimulus: Stimulus) -> str:
    slots = {name_key(method.slot) for _, method in task.spec.score or () if method.slot}
    spans = {span for name, span in stimulus.spans.items() if name in slots or task.spec.probe}
    marks = [mark for start, end in spans or {(0, len(stimulus.text))} for mark in ((start, 1, "["), (end, 0, "]"))]
    text = stimulus.text
    for position, _, bracket in sorted(marks, reverse=True):
        text = text[:position] + bracket + text[position:]
    return text.replace("\n", "\\n")
