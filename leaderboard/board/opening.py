"""Open what a command was given: a run, or an entry together with what its board knows of it."""

from dataclasses import replace
from pathlib import Path

from ..runs.files import Run, read_run
from .entry import ENTRY, read_answers
from .folder import edition_of
from .verification import check_same_stimuli


def open_run(path: Path) -> Run:
    """An entry's tasks are its board's, so that nothing in its own files can make its stored figures show."""
    folder = path if path.is_dir() else path.parent
    if not (folder / ENTRY).exists():
        return read_run(path)
    run = read_run(path, is_trusted=False)
    edition = edition_of(folder.resolve().parent)
    tasks = {}
    for name, recorded in run.result.tasks.items():
        # An entry that was copied away from a lab's board is a run like any other.
        if edition.is_own or edition.knows(name):
            tasks[name] = edition.task(name)
            check_same_stimuli(recorded, tasks[name])
    return replace(run, board_tasks=tasks, answers=read_answers(folder).trained_on)
