"""The commands that the site shows. A reader will paste them, so whatever an entry supplied is quoted."""

import re
import shlex
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from rejoinder.tasks import SUITES, load_suite

from ..board.verification import Verified
from ..editions import Edition
from ..pages import printable
from ..runs.result import ModelRecord, Result
from .wording import words

_FLAG_OF_OPTION = {"pll": "--pll", "start_token": "--start-token", "system": "--system", "extra_body": "--extra-body"}
_RECIPES = ("turngpt", "bert-fp")
_PINNED = re.compile(r"(.+)@([0-9a-f]{40})")


class Training(NamedTuple):
    base: str
    base_commit: str | None
    recipe: str
    settings: dict[str, str]
    others: dict[str, str]
    """The rest of the record, such as the corpus and the outcome."""
    command: str | None


def shell(*arguments: str) -> str:
    """Control characters other than line breaks are spelt out, since a terminal would obey them."""
    return "\n".join(map(printable, shlex.join(arguments).split("\n")))


def task_arguments(edition: Edition, names: Iterable[str]) -> list[str]:
    """An edition names a lab's task files relative to the board's folder."""
    files = {name: f"BOARD/{task.file}" for name, task in edition.frozen.items() if task.file}
    return ["--tasks", ",".join(files.get(name, name) for name in names)]


def ranked_tasks_arguments(edition: Edition) -> list[str]:
    """What a newcomer runs, for a rank in the board's main rankings."""
    return task_arguments(edition, edition.frozen) if edition.is_own else ["--suite", "boards"]


def run_command(entry: Verified, edition: Edition) -> str:
    result, model = entry.result, entry.result.model
    arguments = ["rejoinder", "run", _model_argument(model)]
    is_one_run = not any(task.carried_from for task in result.tasks.values())
    if is_one_run and _is_todays_suite(result):
        arguments += ["--suite", str(result.suite)]
    else:
        arguments += task_arguments(edition, result.tasks)
    if model.engine == "custom":
        return shell(*arguments)
    if model.is_served:
        arguments += ["--base-url", "URL"]
        samples = re.search(r"(\d+) samples$", model.options.get("scored_by", ""))
        arguments += [f"--samples={samples[1]}"] if samples else []
    # A pair scorer from `rejoinder train` records its head, and takes no --kind.
    elif "head" not in model.options:
        arguments += ["--kind", model.kind]
    if model.dtype != "float32" and not model.is_served:
        arguments.append(f"--dtype={model.dtype}")
    if model.options.get("format") == "chat":
        arguments.append("--chat")
    elif "prompts" in model.options:
        arguments.append("--no-chat")
    arguments += [f"{flag}={model.options[name]}" for name, flag in _FLAG_OF_OPTION.items() if name in model.options]
    if "tokenizer" in model.options:
        named = model.options["tokenizer"]
        arguments.append(f"--tokenizer={named if _PINNED.fullmatch(named) else 'TOKENIZER_FOLDER'}")
    return shell(*arguments)


def _is_todays_suite(result: Result) -> bool:
    """A built-in suite may have other tasks than when it was run."""
    if result.has_own_suite or result.suite not in SUITES:
        return False
    return _tasks_of(str(result.suite)) == {*result.tasks, *result.not_applicable}


@cache
def _tasks_of(suite: str) -> set[str]:
    return {path.stem for path in load_suite(suite).tasks}


def _model_argument(model: ModelRecord) -> str:
    if model.engine == "custom":
        return "ADAPTER"
    if model.is_served:
        return model.id
    return f"{model.id}@{model.commit}" if model.commit else "MODEL_FOLDER"


def training_of(model: ModelRecord) -> Training | None:
    """The record is whatever the checkpoint's folder held, so any part may be missing or of another shape."""
    if not model.training:
        return None
    others = dict(model.training)
    recipe = others.pop("recipe", {})
    if not isinstance(recipe, dict):
        recipe = {"recipe": recipe}
    settings = {key: _as_text(value) for key, value in recipe.items() if value is not None}
    name = settings.pop("recipe", "")
    named_base = settings.pop("base", "")
    fingerprint = _as_text(others.pop("base", named_base))
    pinned = _PINNED.fullmatch(fingerprint)
    if pinned:
        base, commit, base_argument = pinned[1], pinned[2], fingerprint
    else:
        base, commit, base_argument = named_base or fingerprint, None, "BASE_FOLDER"
        if fingerprint != base:
            others["base weights hash"] = fingerprint
    command = None
    if name in _RECIPES:
        changes = [f"--set={key}={value}" for key, value in {"base": base_argument, **settings}.items()]
        command = shell("rejoinder", "train", name, "--out", "MODEL_FOLDER", *changes)
    return Training(base, commit, name, settings, {key: _as_text(value) for key, value in others.items()}, command)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        members = {key: round(member, 4) if isinstance(member, float) else member for key, member in value.items()}
        return ", ".join(f"{words(key)} {_as_text(member)}" for key, member in members.items())
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
