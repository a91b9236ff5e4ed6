"""Turn a run into an entry of a board."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from rejoinder.tasks import suggest

from ..editions import Edition
from ..runs.description import Answer, identity, known_corpora
from ..runs.files import RESULT, Run, read_result
from ..runs.result import ModelRecord, Result, ResultError
from .entry import (
    LONGEST_NAME,
    Answers,
    checked_name,
    read_answers,
    read_entry,
    read_submission,
    without_paths,
    write_entry,
)
from .folder import Seen, accepted_board, edition_of, entry_folders, verdicts_on
from .merging import merged
from .stored_figures import check_stored_figures
from .storing import board_lock, new_entry
from .verification import Verified, verify

ANSWERS: tuple[Answer, ...] = get_args(Answer)


@dataclass(frozen=True)
class Draft:
    """A verified run, which lacks only the submitter's answers. The board may change until it is saved."""

    run: Run
    corpora: list[str]
    board: Path
    edition: Edition
    replacing: bool
    adding: bool

    def folder(self) -> Path:
        """That of the entry with this checkpoint and these options, or else a new one."""
        key = identity(self.run.result.model)
        folder = next(
            (each for each in self._folders() if _identity_in(each) == key), self.board / _slug(self.run, key)
        )
        if folder.exists() and not (self.replacing or self.adding):
            raise ResultError(
                f"It is a duplicate of {folder}: the same checkpoint and options. To put this run in its place, add "
                "--replace. To add this run's tasks to it, add --add."
            )
        if self.replacing and not folder.exists():
            raise ResultError(f"{self.board} has no entry with this checkpoint and these options. Leave out --replace.")
        return folder

    def default_name(self) -> str:
        folder = self.folder()
        earlier = _answers_in(folder)
        if earlier:
            return earlier.name
        model = without_paths(self.run.result).model
        taken = {other.name.casefold() for other in map(_answers_in, self._folders()) if other}
        labels = _chosen_settings(model)
        # Enough to tell it from the checkpoint's other entries.
        for extra in ([], [model.kind], [folder.name[-8:]]):
            label = f" ({', '.join(labels + extra)})" if labels or extra else ""
            name = model.id.removeprefix("openai:").rpartition("/")[2][: LONGEST_NAME - len(label)] + label
            if name.casefold() not in taken:
                break
        return name

    def trained_on(self, given: Sequence[str]) -> dict[str, Answer | None]:
        """An answer for each corpus of the entry, or None. `given` are `CORPUS=ANSWER`, or one for the rest."""
        before = _answers_in(self.folder())
        earlier = before.trained_on if before else {}
        # "The rest" are the added tasks' corpora, so one word cannot undo an earlier "yes".
        kept = earlier if self.adding else {}
        corpora = {corpus.casefold(): corpus for corpus in (*kept, *self.corpora)}
        answers = {corpus.casefold(): answer for corpus, answer in kept.items()}
        for corpus in known_corpora(self.run.result.model):
            answers[corpus] = "yes"
        for text in given:
            corpus, _, answer = (part.strip().casefold() for part in text.rpartition("="))
            if answer not in ANSWERS:
                raise ResultError(f"--trained-on takes yes, no or unknown, alone or after CORPUS=, not '{text}'.")
            if corpus and corpus not in corpora:
                raise ResultError(f"No task of this run has the corpus '{corpus}'. {suggest(corpus, corpora.values())}")
            answers[corpus] = answer
        return {corpus: answers.get(key) or answers.get("") or earlier.get(corpus) for key, corpus in corpora.items()}

    def save(self, name: str | None, given: Sequence[str]) -> Path:
        """Returns its folder. The entry appears whole or not at all, and one that it replaces goes only then."""
        try:
            name = None if name is None else checked_name(name.strip())
        except ResultError as error:
            raise ResultError(f"{error}. Give another with --name.") from None
        with board_lock(self.board):
            folder = self.folder()
            trained_on = {corpus: answer or "unknown" for corpus, answer in self.trained_on(given).items()}
            answers = Answers(format_version=1, name=name or self.default_name(), trained_on=trained_on)
            verdicts = verdicts_on(self.board, self.edition)
            others = {entry.folder: entry for entry in verdicts if isinstance(entry, Verified)}
            # An entry that no longer verifies has nothing to lose.
            earlier = others.pop(folder, None)
            run = self.run
            if earlier:
                _check_not_older(run.result, earlier.result)
            if self.adding and folder.exists():
                submitted = read_entry(folder)
                verify(submitted, self.edition)
                run = merged(submitted.run, run, self.edition)
            lost = [task for task in earlier.tasks if task not in run.result.tasks] if earlier else []
            if lost:
                raise ResultError(
                    f"{folder} has {', '.join(lost)}, which this run lacks. Keep them with --add in place of --replace."
                )
            with new_entry(folder) as new:
                write_entry(new, run, answers)
                Seen(others.values()).add(verify(read_entry(new), self.edition))
        return folder

    def _folders(self) -> list[Path]:
        return entry_folders(self.board) if self.board.exists() else []


def draft(path: Path, board: Path | None, *, replacing: bool, adding: bool = False) -> Draft:
    if board is None:
        board = accepted_board()
        if not (board.resolve().parents[1] / "pyproject.toml").is_file():
            raise ResultError("Submit from inside a clone of Rejoinder, or name a board of your own with --board.")
    submission = read_submission(path)
    edition = edition_of(board)
    verified = verify(submission, edition)
    check_stored_figures(verified)
    corpora = [corpus for task in verified.tasks.values() for corpus in task.spec.corpora]
    return Draft(submission.run, corpora, board, edition, replacing, adding)


def git_steps(folder: Path) -> list[str]:
    """The commands that propose an entry, if it is in a git repository."""
    slug, path = folder.name, folder.resolve()
    commands = [
        ["git", "switch", "-c", f"submit-{slug}"],
        ["git", "add", "--", os.path.relpath(path)],
        ["git", "commit", "-m", f"Add {slug} to the leaderboard"],
        ["git", "push", "-u", "origin", f"submit-{slug}"],
    ]
    clone = next((parent for parent in path.parents if (parent / ".git").exists()), None)
    if clone is None:
        return []
    if not Path.cwd().resolve().is_relative_to(clone):
        commands[1][-1] = str(path.relative_to(clone))
        commands.insert(0, ["cd", str(clone)])
    return list(map(shlex.join, commands))


def _check_not_older(run: Result, entry: Result) -> None:
    for name in run.tasks.keys() & entry.tasks.keys():
        if run.revision_of(name) < entry.revision_of(name):
            raise ResultError(
                f"The entry's scores on {name} are from a later Rejoinder than this run's, with corrections. "
                "Run the model again."
            )


def _chosen_settings(model: ModelRecord) -> list[str]:
    settings = (model.options.get("format"), model.options.get("pll"), model.dtype)
    labels = [str(setting) for setting in settings if setting in ("chat", "within_word_l2r", "float16", "bfloat16")]
    if model.is_served:
        labels = ["served"]
    return labels + [option.replace("_", " ") for option in ("start_token", "system") if option in model.options]


def _slug(run: Run, key: str) -> str:
    name = without_paths(run.result).model.id.rpartition("/")[2].lower()
    return f"{re.sub(r'[^a-z0-9]+', '-', name)[:60].strip('-') or 'model'}-{key[:8]}"


def _identity_in(folder: Path) -> str | None:
    try:
        return identity(read_result(folder / RESULT).model)
    except ResultError:
        return None


def _answers_in(folder: Path) -> Answers | None:
    try:
        return read_answers(folder)
    except (ResultError, OSError):
        return None
