"""Open what a command was given: a run, a folder of runs, or an entry together with what its board says of it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rejoinder.tasks import suggest

from ..runs.files import RESULT, OnBoard, Run, read_run
from ..runs.result import ResultError
from .entry import ENTRY, read_answers
from .folder import accepted_board, editions_of, entry_folders
from .verification import check_same_stimuli


def open_run(given: Path, board: Path | None = None) -> Run:
    """What is no file or folder is the name of an entry on `board`, by default the accepted results."""
    if not given.exists():
        board = board or accepted_board()
        return _open_entry(_entry_named(given, board), board)
    folder = given if given.is_dir() else given.parent
    return _open_entry(given, folder.resolve().parent) if (folder / ENTRY).exists() else read_run(given)


def open_runs(given: Path, board: Path | None = None) -> list[Run]:
    """A sweep's folder stands for its runs, with checkpoint-20 before checkpoint-100."""
    inside = [] if (given / RESULT).exists() else sorted(given.glob(f"[!.]*/{RESULT}"))
    runs = [open_run(path, board) for path in inside or [given]]
    return sorted(runs, key=lambda run: re.sub(r"\d+", lambda digits: digits[0].zfill(20), run.result.model.id))


def _entry_named(given: Path, board: Path) -> Path:
    named = {}
    for folder in entry_folders(board):
        with suppress(ResultError):
            named[read_answers(folder).name] = folder
    for name, folder in named.items():
        if given.as_posix().casefold() in (name.casefold(), folder.name):
            return folder
    hint = suggest(str(given), named) if named else ""
    raise ResultError(
        f"Cannot read {given}: it is neither a run's folder nor an entry's name on {board}. {hint}".strip()
    )


def _open_entry(path: Path, board: Path) -> Run:
    """Its tasks and weights are its board's, so that nothing in its own files can make its stored figures show."""
    run = read_run(path, is_trusted=False)
    editions = editions_of(board)
    tasks = {}
    for name, recorded in run.result.tasks.items():
        # An entry that was copied away from a lab's board has tasks that are not at hand.
        if editions[0].is_own or editions[0].knows(name):
            tasks[name] = editions[0].task_of(name, recorded)
            check_same_stimuli(recorded, tasks[name])
    weights: Mapping[str, Mapping[str, float]]
    weights = {name: each for edition in editions for name, each in edition.overall_scores.items()}
    if len(tasks) < len(run.result.tasks):
        weights = run.overall_weights
    answers = read_answers(run.folder)
    return replace(run, on_board=OnBoard(answers.name, answers.trained_on, tasks, weights))
