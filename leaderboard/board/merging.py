"""Add a run's tasks to an entry of the same model, so that hours of scoring need not be repeated."""

import hashlib
from dataclasses import replace

from ..editions import Edition
from ..runs.description import have_same_weights
from ..runs.files import Run, as_jsonl, stimulus_lines
from ..runs.result import EarlierRun, ResultError


def merged(entry: Run, run: Run, edition: Edition) -> Run:
    """Where both have a task, the run's scores are taken."""
    kept = [name for name in entry.result.tasks if name not in run.result.tasks]
    if kept and run.result.model.is_served and not have_same_weights(entry.result.model, run.result.model):
        raise ResultError(
            f"Nothing shows that the server had the same model for this run as for the entry's {', '.join(kept)}. "
            "Run all the tasks in one command, and submit that."
        )
    earlier = EarlierRun(
        created=entry.result.created, scoring_revision=entry.result.scoring_revision, libraries=entry.result.libraries
    )
    sources = dict.fromkeys(entry.result.tasks, entry) | dict.fromkeys(run.result.tasks, run)
    tasks = {}
    lines = []
    for name, source in sources.items():
        task = edition.task_of(name, source.result.tasks[name])
        figures = source.figures(task)
        origin = figures.carried_from or (earlier if source is entry else None)
        tasks[name] = figures.model_copy(update={"carried_from": origin})
        lines += stimulus_lines(task, source.records(task))
    items = as_jsonl(lines)
    model = run.result.model.abilities
    not_applicable = {
        name: reason
        for name, reason in (entry.result.not_applicable | run.result.not_applicable).items()
        if not (edition.knows(name) and edition.can_do(model, name))
    }
    changes = {
        "suite": None,
        "tasks": tasks,
        "not_applicable": not_applicable,
        "notes": list(dict.fromkeys([*entry.result.notes, *run.result.notes])),
        "has_own_suite": entry.result.has_own_suite or run.result.has_own_suite,
        "items_sha256": hashlib.sha256(items).hexdigest(),
        "overall": {},
        "key": None,
    }
    return replace(run, result=run.result.model_copy(update=changes), items=items)
