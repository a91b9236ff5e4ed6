"""Lay targets out as rows of model input, so that shared work is done once."""

import math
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


def widest_row(hidden_size: int) -> int:
    """A wider row repeats fewer prefixes, and the larger a model is, the less its attention costs beside the rest."""
    return min(max(512, hidden_size // 2), 1536)


def packed_rows(targets: Sequence[Target], widest: int) -> list[InputRow]:
    """Rows in which causal targets share their common prefixes, longest row first. Only what predicts is read."""
    branches = _branches(targets)
    rows = []
    first = 0
    while first < len(branches):
        end = _end_of_row(branches, first, widest)
        rows.append(_packed_row(branches[first:end]))
        first = end
    return sorted(rows, key=lambda row: -len(row.ids))


class _Branch(NamedTuple):
    """A path through the prefix tree, of which the first `shared` tokens lie on the path before it too."""

    ids: tuple[int, ...]
    shared: int
    targets: list[Target]


def _branches(targets: Sequence[Target]) -> list[_Branch]:
    branches: list[_Branch] = []
    for target in sorted(targets):
        ids = target.ids[: target.stop - 1]
        shared = _shared_length(branches[-1].ids, ids) if branches else 0
        if not branches or shared < len(ids):
            branches.append(_Branch(ids, shared, []))
        branches[-1].targets.append(target)
    return branches


def _end_of_row(branches: Sequence[_Branch], first: int, widest: int) -> int:
    """The next row repeats what its first branch shares, so a full row is cut where that costs least for its width."""
    width = len(branches[first].ids)
    best_end, least_repeated = first + 1, math.inf
    for end in range(first + 1, len(branches)):
        ids, shared, _ = branches[end]
        repeated = shared / max(1, width)
        if repeated <= least_repeated:
            best_end, least_repeated = end, repeated
        width += len(ids) - shared
        if width > (widest if shared >= _PREFIX_WORTH_SHARING else min(widest, _COMFORTABLE_WIDTH)):
            return best_end
    return len(branches)


def _packed_row(branches: Sequence[_Branch]) -> InputRow:
    row = InputRow()
    path: list[int] = []
    for ids, shared, targets in branches:
        start = shared if row.ids else 0
        path[start:] = range(len(row.ids), len(row.ids) + len(ids) - start)
        row.ids += ids[start:]
        row.depths += range(start, len(ids))
        row.readings += [Reading(target, target.start, path[target.start - 1 : target.stop - 1]) for target in targets]
    return row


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
