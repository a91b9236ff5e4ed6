"""Turn a run into an entry of a board."""

import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    Submission,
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
from .verification import Verified, verify

ANSWERS: tuple[Answer, ...] = get_args(Answer)


@dataclass(frozen=True)
class Draft:
    """A verified run that has a place on a board, and lacks only the submitter's answers."""

    run: Run
    verified: Verified
    edition: Edition
    folder: Path
    others: list[Verified]
    earlier: Answers | None
    """Those of the entry that it replaces."""
    is_addition: bool

    @property
    def default_name(self) -> str:
        if self.earlier:
            return self.earlier.name
        model = without_paths(self.run.result).model
        taken = {other.name.casefold() for other in self.others}
        labels = _chosen_settings(model)
        # Enough to tell it from the checkpoint's other entries.
        for extra in ([], [model.kind], [self.folder.name[-8:]]):
            label = f" ({', '.join(labels + extra)})" if labels or extra else ""
            name = model.id.removeprefix("openai:").rpartition("/")[2][: LONGEST_NAME - len(label)] + label
            if name.casefold() not in taken:
                break
        return name

    def trained_on(self, given: Sequence[str]) -> dict[str, Answer | None]:
        """An answer for each corpus of the run's tasks, or None. `given` are `CORPUS=ANSWER`, or one for the rest."""
        specs = [task.spec for task in self.verified.tasks.values()]
        corpora = {spec.corpus.casefold(): spec.corpus for spec in specs if spec.corpus}
        answers: dict[str, Answer] = dict.fromkeys(known_corpora(self.run.result.model), "yes")
        for text in given:
            corpus, _, answer = (part.strip().casefold() for part in text.rpartition("="))
            if answer not in ANSWERS:
                raise ResultError(f"--trained-on takes yes, no or unknown, alone or after CORPUS=, not '{text}'.")
            if corpus and corpus not in corpora:
                raise ResultError(f"No task of this run has the corpus '{corpus}'. {suggest(corpus, corpora.values())}")
            answers[corpus] = answer
        earlier = self.earlier.trained_on if self.earlier else {}
        if self.is_addition:
            # "The rest" are the added tasks' corpora, so one word cannot undo an earlier "yes".
            answers = {corpus.casefold(): answer for corpus, answer in earlier.items()} | answers
        return {corpus: answers.get(key) or answers.get("") or earlier.get(corpus) for key, corpus in corpora.items()}

    def save(self, name: str, trained_on: dict[str, Answer]) -> None:
        """The entry appears whole or not at all, and one that it replaces goes only then."""
        try:
            answers = Answers(format_version=1, name=checked_name(name.strip()), trained_on=trained_on)
        except ResultError as error:
            raise ResultError(f"{error}. Give another with --name.") from None
        Seen(self.others).add(replace(self.verified, answers=answers))
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder.parent) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            write_entry(new, self.run, answers)
            verify(read_entry(new), self.edition)
            try:
                if self.folder.exists():
                    self.folder.rename(old)
                new.rename(self.folder)
            finally:
                if old.exists() and not self.folder.exists():
                    old.rename(self.folder)

    def git_steps(self) -> list[str]:
        slug, path = self.folder.name, self.folder.resolve()
        commands = [
            ["git", "switch", "-c", f"submit-{slug}"],
            ["git", "add", "--", os.path.relpath(path)],
            ["git", "commit", "-m", f"Add {slug} to the leaderboard"],
            ["git", "push", "-u", "origin", f"submit-{slug}"],
        ]
        clone = next((folder for folder in path.parents if (folder / ".git").exists()), None)
        if clone is None:
            return []
        if not Path.cwd().resolve().is_relative_to(clone):
            commands[1][-1] = str(path.relative_to(clone))
            commands.insert(0, ["cd", str(clone)])
        return list(map(shlex.join, commands))


def draft(path: Path, board: Path | None, *, replacing: bool, adding: bool = False) -> Draft:
    if board is None:
        board = accepted_board()
        if not (board.resolve().parents[1] / "pyproject.toml").is_file():
            raise ResultError("Submit from inside a clone of Rejoinder, or name a board of your own with --board.")
    submission = read_submission(path)
    run = submission.run
    edition = edition_of(board)
    verified = verify(submission, edition)
    check_stored_figures(verified)
    folders = entry_folders(board) if board.exists() else []
    key = identity(run.result.model)
    folder = next((folder for folder in folders if _identity_in(folder) == key), board / _slug(run, key))
    if folder.exists() and adding:
        earlier = read_entry(folder)
        verify(earlier, edition)
        _check_not_older(run.result, earlier.run.result)
        run = merged(earlier.run, run, edition)
        verified = verify(Submission(run, None), edition)
    elif folder.exists() and not replacing:
        raise ResultError(
            f"It is a duplicate of {folder}: the same checkpoint and options. To put this run in its place, add "
            "--replace. To add this run's tasks to it, add --add."
        )
    if replacing and not folder.exists():
        raise ResultError(f"{board} has no entry with this checkpoint and these options. Leave out --replace.")
    checked = verdicts_on(board, edition) if folders else ()
    entries = {entry.folder: entry for entry in checked if isinstance(entry, Verified)}
    # An entry that no longer verifies has nothing to lose.
    replaced = entries.pop(folder, None)
    if replaced and replacing:
        _check_not_older(run.result, replaced.result)
    lost = [name for name in replaced.tasks if name not in verified.tasks] if replaced else []
    if lost:
        raise ResultError(
            f"{folder} has {', '.join(lost)}, which this run lacks. Keep them with --add in place of --replace."
        )
    return Draft(run, verified, edition, folder, list(entries.values()), _answers_in(folder), adding)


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
