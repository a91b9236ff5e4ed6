"""Check what a submission says beside its figures: which model it is, what that was trained on, and its notes."""

import re
from collections.abc import Iterable
from functools import cache

from rejoinder.tasks import SUITES, Task, load_suite

from ..runs.description import known_corpora
from ..runs.result import ModelRecord, Result, ResultError
from .entry import Answers

AS_WRITTEN = "Submit the files as `rejoinder run` wrote them."

_HUB_ID = r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}"
_COMMIT = r"[0-9a-f]{40}"
_SHA256 = r"[0-9a-f]{64}"
_FINGERPRINT = rf"({_HUB_ID}@{_COMMIT}|{_SHA256})"


def _matches(pattern: str, text: str | None) -> bool:
    return re.fullmatch(pattern, text or "", re.ASCII) is not None


def check_pinned(model: ModelRecord) -> None:
    """A served model cannot be, and is marked so wherever it is shown."""
    if model.is_served:
        if model.commit or model.weights_hash or model.base or not _matches(r"openai:[ -~]{1,200}", model.id):
            raise ResultError(f"A served model has a name, and nothing that pins it. {AS_WRITTEN}")
        return
    if model.commit is None:
        is_pinned = _matches(_SHA256, model.weights_hash)
    else:
        is_pinned = _matches(_COMMIT, model.commit) and _matches(_HUB_ID, model.id) and not model.weights_hash
    if not is_pinned:
        raise ResultError(
            "The model is not pinned. It needs a Hub id with a full commit, or else a SHA-256 of its weights, which "
            "for an adapter of your own is its `fingerprint`."
        )
    if model.base is not None and not _matches(rf"{_FINGERPRINT}(\+{_FINGERPRINT})*", model.base):
        raise ResultError(f"The base model is not pinned by a Hub id and commit, or by a SHA-256. {AS_WRITTEN}")


def check_answers(answers: Answers, model: ModelRecord, tasks: Iterable[Task]) -> None:
    """An answer that the board would not find counts as unknown, which would take a trained model's mark away."""
    corpora = {corpus for task in tasks for corpus in task.spec.corpora}
    for corpus in sorted(corpora | answers.trained_on.keys()):
        for spelling in corpora - {corpus}:
            if corpus not in corpora and corpus.strip().casefold() == spelling.casefold():
                raise ResultError(f"The answer for '{corpus}' must be given for '{spelling}', as the task spells it.")
        if corpus.casefold() in known_corpora(model) and answers.trained_on.get(corpus) != "yes":
            raise ResultError(f"The model's training record names {corpus}, so the answer for it must be yes.")


def check_notes(result: Result) -> None:
    """Notes come from suites. Only a user's own suite can have any but the built-in ones."""
    if result.has_own_suite:
        return
    known = _builtin_notes()
    if result.suite is None:
        are_genuine = set(result.notes) <= set(known.values())
    else:
        are_genuine = result.notes == ([known[result.suite]] if known.get(result.suite) else [])
    if not are_genuine:
        raise ResultError(f"The result's notes are not those of its suite. {AS_WRITTEN}")


@cache
def _builtin_notes() -> dict[str, str]:
    return {name: load_suite(name).note for name in SUITES}
