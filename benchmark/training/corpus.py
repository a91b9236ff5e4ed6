"""Conversations to train and validate on, without any that a task tests on."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from rejoinder.tasks import Table, TaskError, conversation_turns, load_named, read_file, shuffled

from ..engine.progress import say
from .recipe import SWITCHBOARD, Recipe

Conversations = dict[str, list[str]]

_COLUMNS = ("conversation", "speaker", "text")
_VALIDATION_SHARE = 0.1
_FEWEST_ON_A_SIDE = 2
# As in sw2121, sw02121-A, swbd_2121 and sw_0001_4325.utt, or a bare number.
_SWITCHBOARD_ID = re.compile(r"(?:sw(?:_\d{4}_|[a-z]{0,2}[_-]?0?)|\A(?=\d+\Z))([2-4]\d{3})(?!\d)", re.IGNORECASE)


@dataclass(frozen=True)
class Corpus:
    name: str
    train: Conversations
    validation: Conversations
    hashes: dict[str, str]
    left_out: list[str]
    """The conversations that were barred, whether or not the data had them."""


def load_corpus(recipe: Recipe) -> Corpus:
    if recipe.data == SWITCHBOARD:
        return _switchboard(recipe)
    lines = read_file(Path(recipe.data), expected=_COLUMNS)
    missing = [column for column in _COLUMNS if column not in lines.columns]
    if missing:
        raise TaskError(f"{lines.name} has no column '{missing[0]}'. It needs {', '.join(_COLUMNS)}.")
    turns = _turns(lines, recipe)
    tested = _tested_among(turns)
    if tested:
        say(f"Left out {len(tested)} of the conversations of {lines.name}, which Switchboard's tasks test on.")
        turns = _without(tested, turns)
    names = shuffled(turns, "validation", recipe.seed)
    held = max(_FEWEST_ON_A_SIDE, round(_VALIDATION_SHARE * len(names)))
    if len(names) < held + _FEWEST_ON_A_SIDE:
        raise TaskError(
            f"Training needs at least 4 conversations of two turns or more, and {lines.name} has {len(names)}."
        )
    train = {name: turns[name] for name in names[held:]}
    validation = {name: turns[name] for name in names[:held]}
    return Corpus(Path(recipe.data).name, train, validation, lines.hashes, sorted(tested))


def tested_conversations() -> set[str]:
    """The test conversations, and all that gave a rated set a context or a candidate."""
    tested = {str(row["conversation"]) for row in load_named("swda/test").rows}
    for row in load_named("wallbridge2022/switchboard").rows:
        tested.update(re.findall(r"sw(\d+)", str(row["id"])))
    for row in load_named("swbd_coh").rows:
        tested.update((str(row["conversation"]), str(row["response_conversation"])))
    return tested


def _tested_among(names: Collection[str]) -> set[str]:
    """Users bring their own copies of Switchboard. Bare numbers are taken for its ids only if they all could be."""
    numbers = {name: match[1] for name in names if (match := _SWITCHBOARD_ID.search(name))}
    if any(name.isdecimal() and name not in numbers for name in names):
        numbers = {name: number for name, number in numbers.items() if not name.isdecimal()}
    tested = tested_conversations() if numbers else set()
    return {name for name, number in numbers.items() if number in tested}


def _switchboard(recipe: Recipe) -> Corpus:
    tested = tested_conversations()
    train_lines = load_named("swda/train")
    validation_lines = load_named("swda/val")
    train = _without(tested, _turns(train_lines, recipe))
    validation = _without(tested, _turns(validation_lines, recipe))
    return Corpus("Switchboard", train, validation, train_lines.hashes | validation_lines.hashes, sorted(tested))


def _without(names: set[str], conversations: Conversations) -> Conversations:
    return {name: turns for name, turns in conversations.items() if name not in names}


def _turns(lines: Table, recipe: Recipe) -> Conversations:
    conversations = {}
    for name, turns in conversation_turns(lines, _COLUMNS, recipe.spoken).items():
        if len(turns) > 1:
            conversations[name] = [turn.text for turn in turns]
    return conversations
