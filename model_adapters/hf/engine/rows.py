"""Lay targets out as rows of model input, so that shared work is done once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..text.encoding import Target

# Attention costs the square of a row's length, so a row ends early unless that would repeat a long prefix.
_COMFORTABLE_WIDTH = 96
_PREFIX_WORTH_SHARING = 8


class Reading(NamedTuple):
    """The columns of a row that predict a target's tokens, from the one at `position` on."""

    target: Target
    position: int
    columns: Sequence[int]


@dataclass
class InputRow:
    ids: list[int] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    """In a packed row, which lists a prefix tree depth first: each token's position in its own text."""


def padded_rows(targets: Sequence[Target]) -> list[InputRow]:
    """Whole causal targets, since some rotary scalings depend on the length. Nothing sees a last token, so targets
    that differ in no other share a row."""
    rows: dict[tuple[int, tuple[int, ...]], InputRow] = {}
    for target in sorted(targets, key=lambda target: -len(target.ids)):
        row = rows.setdefault((len(target.ids), target.ids[: target.stop - 1]), InputRow(list(target.ids)))
        row.readings.append(Reading(target, target.start, range(target.start - 1, target.stop - 1)))
    return list(rows.values())


def packed_rows(targets: Sequence[Target], widest: int) -> list[InputRow]:
    """Rows in which causal targets share their common prefixes, longest row first. Only what predicts is read."""
    rows: list[InputRow] = []
    path: list[int] = []
    previous: tuple[int, ...] = ()
    for target in sorted(targets):
        ids = target.ids[: target.stop - 1]
        shared = _shared_length(previous, ids)
        width = len(rows[-1].ids) if rows else 0
        added = len(ids) - shared
        if not rows or (added and width + added > (widest if shared >= _PREFIX_WORTH_SHARING else _COMFORTABLE_WIDTH)):
            rows.append(InputRow())
            shared = width = 0
        row = rows[-1]
        if shared < len(ids):
            path[shared:] = range(width, width + len(ids) - shared)
            row.ids += ids[shared:]
            row.depths += range(shared, len(ids))
            previous = ids
        row.readings.append(Reading(target, target.start, path[target.start - 1 : target.stop - 1]))
    return sorted(rows, key=lambda row: -len(row.ids))


def masked_rows(targets: Sequence[Target], mask_id: int, *, predicts_early: bool) -> Iterator[InputRow]:
    """A row for each distinct masking, longest first. All candidates for a slot meet in one row."""
    for _, same_length in groupby(sorted(targets, key=lambda target: -len(target.ids)), lambda target: len(target.ids)):
        rows: dict[tuple[int, tuple[int, ...]], list[Reading]] = {}
        for target in same_length:
            for position, end in enumerate(target.hidden_until, target.start):
                ids = target.ids[:position] + (mask_id,) * (end - position) + target.ids[end:]
                column = position - 1 if predicts_early else position
                rows.setdefault((position, ids), []).append(Reading(target, position, (column,)))
        yield from (InputRow(list(ids), readings) for (_, ids), readings in rows.items())


def _shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
