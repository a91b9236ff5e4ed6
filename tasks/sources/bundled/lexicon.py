"""The words that items are generated from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...errors import TaskError, suggest
from ..readers.user_file import read_file
from ..table import Table, name_key

BUNDLED_LEXICON = Path(__file__).with_name("lexicon.csv")

_COLUMNS = ("kind", "text", "pronoun", "auxiliary")
_SECOND_COLUMN = {"name": None, "subject": "pronoun", "verb_phrase": "auxiliary", "transitive": "auxiliary"}


class Subject(NamedTuple):
    text: str
    pronoun: str


@dataclass(frozen=True)
class Lexicon:
    name: str
    names: list[str] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)
    verb_phrases: dict[str, list[str]] = field(default_factory=dict)
    """By the auxiliary that stands in for them."""
    transitives: dict[str, list[str]] = field(default_factory=dict)
    """Verb phrases that still need a person as their object, by auxiliary."""


def read_lexicon(path: Path) -> Lexicon:
    table = read_file(path, expected=_COLUMNS)
    missing = [column for column in _COLUMNS if column not in table.columns]
    if missing:
        raise TaskError(
            f"{table.name} has no column '{missing[0]}'. A lexicon has the columns {', '.join(_COLUMNS)}; "
            f"this one has {', '.join(table.columns)}."
        )
    lexicon = Lexicon(table.name)
    first_rows: dict[tuple[str, ...], int] = {}
    auxiliaries: dict[str, str] = {}
    for index, number in enumerate(table.row_numbers):
        kind, text, second = _entry(table, index)
        # A subject may come once with each pronoun; a phrase under two auxiliaries would have no right answer.
        identity = (kind, text.casefold(), second if kind == "subject" else "")
        if first_rows.setdefault(identity, number) != number:
            raise TaskError(f"{table.place(index)}: '{text}' is already in row {first_rows[identity]}. Remove one.")
        if kind == "name":
            lexicon.names.append(text)
        elif kind == "subject":
            lexicon.subjects.append(Subject(text, second))
        else:
            spelling = auxiliaries.setdefault(second.casefold(), second)
            if spelling != second:
                cause = f"the auxiliary '{second}' is spelt '{spelling}' in earlier rows."
                raise TaskError(f"{table.place(index)}: {cause}")
            phrases = lexicon.verb_phrases if kind == "verb_phrase" else lexicon.transitives
            phrases.setdefault(second, []).append(text)
    for count, least, what in (
        (len(lexicon.names), 2, "two rows of kind 'name'"),
        (len(lexicon.subjects), 1, "one row of kind 'subject'"),
        (len(lexicon.verb_phrases), 2, "two auxiliaries among its rows of kind 'verb_phrase'"),
    ):
        if count < least:
            raise TaskError(f"{table.name}: a lexicon needs at least {what}, and this one has {count}.")
    return lexicon


def _entry(table: Table, index: int) -> tuple[str, str, str]:
    """A row's kind, its text, and its pronoun or auxiliary if that kind has one."""

    def cell(column: str) -> str:
        value = table.rows[index][column]
        if not value or not isinstance(value, str):
            raise TaskError(f"{table.place(index)}: this row needs a word or phrase under '{column}'.")
        return value

    kind = name_key(cell("kind"))
    if kind not in _SECOND_COLUMN:
        raise TaskError(f"{table.place(index)}: there is no kind '{cell('kind')}'. {suggest(kind, _SECOND_COLUMN)}")
    second = _SECOND_COLUMN[kind]
    if second is None:
        return kind, cell("text"), ""
    return kind, cell("text"), cell(second)
