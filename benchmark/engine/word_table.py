"""A table with a word on each row: the texts that it makes, and its own rows, which are given back."""

import unicodedata
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import isnan
from os import PathLike, fspath
from typing import Any, NamedTuple

from rejoinder.tasks import (
    Passage,
    Table,
    TaskError,
    as_people_saw,
    join_words,
    name_key,
    odd_characters,
    plain_label,
    read_source,
    suggest,
)


class WordTable(NamedTuple):
    rows: list[dict[Any, Any]]
    """With the table's own names and cells."""
    tidy: Table
    """As a task would read it. Rows that were given in Python are as they were."""

    @property
    def name(self) -> str:
        return self.tidy.name

    def place(self, index: int) -> str:
        return self.tidy.place(index)

    def passages(self, word: str, group: Sequence[str], order: str | None, joiner: str) -> list[Passage]:
        if len(self.tidy.hashes) > 1 and "source_file" in self.tidy.columns and not (group or order):
            raise TaskError(
                f"{self.name} is several files, which would be read as one text. If each is a text, add "
                "`--group source_file`. Otherwise name the columns for --group and --order."
            )
        orders = self._cells(order) if order else None
        return join_words(self._words(word), self._groups(group), orders, joiner, self.place)

    def _cells(self, column: str) -> list[Any]:
        """The column of exactly this name or, failing that, the one that differs only in case or spacing."""
        names = self.tidy.columns
        found = [name for name in names if name == column] or [n for n in names if name_key(str(n)) == name_key(column)]
        if len(found) != 1:
            raise TaskError(f"{self.name} has no column '{column}'. {suggest(column, list(map(str, names)))}")
        return [row.get(found[0]) for row in self.tidy.rows]

    def _words(self, column: str) -> list[str]:
        words = self._cells(column)
        for index, word in enumerate(words):
            if not isinstance(word, str):
                raise TaskError(
                    f"{self.place(index)}: the word {word!r} is not text. pandas takes words such as NA and None for "
                    "missing values, unless it reads with `dtype=str, keep_default_na=False`."
                )
        for doubt in odd_characters(words, self.place):
            warnings.warn(f"{doubt} The model reads such a word as people saw it.", stacklevel=2)
        return list(map(as_people_saw, words))

    def _groups(self, columns: Sequence[str]) -> list[Hashable]:
        cells = [self._cells(column) for column in columns]
        groups: list[Hashable] = []
        for index in range(len(self.rows)):
            labels = [column[index] for column in cells]
            for column, label in zip(columns, labels, strict=True):
                if label is None or not str(label).strip() or (isinstance(label, float) and isnan(label)):
                    raise TaskError(f"{self.place(index)}: '{column}' is empty. Fill it in on every row.")
            groups.append(tuple(plain_label(unicodedata.normalize("NFC", str(label).strip())) for label in labels))
        return groups


Source = str | PathLike[str] | Mapping[str, Any] | Iterable[Mapping[str, Any]] | WordTable


def word_table(source: Source, columns: Iterable[str | None]) -> WordTable:
    """`columns` are those that will be used."""
    if isinstance(source, WordTable):
        return source
    if isinstance(source, str | PathLike | Mapping):
        table = read_source(source if isinstance(source, Mapping) else fspath(source), list(filter(None, columns)))
        return WordTable([row.as_dict() for row in table.written] or [dict(row) for row in table.rows], table)
    rows = []
    for row in source:
        if not isinstance(row, Mapping):
            raise TaskError('A table is a path or a list of dicts. For a DataFrame, pass `frame.to_dict("records")`.')
        rows.append(dict(row))
    if not rows:
        raise TaskError("The table has no rows.")
    return WordTable(rows, Table("The table", tuple(rows[0]), rows, list(range(1, len(rows) + 1))))
