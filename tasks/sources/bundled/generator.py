"""Counterbalanced items from a seed and a lexicon."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from math import lcm
from pathlib import Path
from typing import NamedTuple

from ... import limits
from ...errors import TaskError
from ...seeded import shuffled
from ..hashing import hashed_table
from ..table import Row, Table
from .lexicon import BUNDLED_LEXICON, Lexicon, Subject, read_lexicon


class _Phrase(NamedTuple):
    auxiliary: str
    text: str


class _Cast(NamedTuple):
    subject: Subject
    name1: str
    name2: str


def generate_items(count: int = 300, seed: int = 0, lexicon: Path | None = None) -> Table:
    """Items for `{subj}, who {vp1}, {vp2}`. The two that share a `pair` differ only in the order of their phrases."""
    words = read_lexicon(lexicon or BUNDLED_LEXICON)
    _check_count(count, words)
    pairs = _phrase_pairs(words.verb_phrases, count // 2, seed)
    rows: list[Row] = []
    for number, (pair, cast) in enumerate(zip(pairs, _casts(words, len(pairs), seed), strict=True)):
        for embedded, main in (pair, pair[::-1]):
            phrases = {"vp1": embedded.text, "vp2": main.text, "subj": cast.subject.text}
            rows.append(_row(len(rows), number, embedded, main, phrases, cast))
    return hashed_table("generated items", rows)


def generate_final_appositives(count: int = 300, seed: int = 0) -> Table:
    """Items for `{subj} {transitive} {obj}, who {vp1}`. The two that share a `pair` swap their clauses' auxiliaries.

    Subject and object are different people with the same pronoun, so only the reply's auxiliary picks a clause.
    """
    words = read_lexicon(BUNDLED_LEXICON)
    _check_count(count, words)
    # The order of auxiliaries depends on the seed alone, so the two lists agree on it pair by pair.
    pairs = _phrase_pairs(words.verb_phrases, count // 2, seed)
    transitives = _phrase_pairs(words.transitives, count // 2, seed)
    objects: Counter[Subject] = Counter()
    rows: list[Row] = []
    for number, cast in enumerate(_casts(words, len(pairs), seed)):
        others = [other for other in words.subjects if other.pronoun == cast.subject.pronoun and other != cast.subject]
        candidates = shuffled(others, seed, "object", number, name=_subject_name)
        person = min(candidates, key=lambda candidate: objects[candidate])
        objects[person] += 1
        for embedded, main in zip(pairs[number], transitives[number][::-1], strict=True):
            phrases = {
                "subj": cast.subject.text,
                "transitive": main.text,
                "obj": person.text.replace("The ", "the ", 1),
                "vp1": embedded.text,
            }
            rows.append(_row(len(rows), number, embedded, main, phrases, cast))
    return hashed_table("generated final appositives", rows)


def _row(index: int, pair: int, embedded: _Phrase, main: _Phrase, phrases: Mapping[str, str], cast: _Cast) -> Row:
    return {
        "id": str(index),
        "pair": str(pair),
        "verb1": embedded.auxiliary,
        "verb2": main.auxiliary,
        **phrases,
        "prn": cast.subject.pronoun,
        "name1": cast.name1,
        "name2": cast.name2,
    }


def _check_count(count: int, words: Lexicon) -> None:
    if count < 2 or count % 2:
        raise TaskError(
            f"The count must be even and at least 2, not {count}: each pair of phrases comes in both orders."
        )
    if count > limits.STIMULI:
        raise TaskError(f"The count {count:,} is above the limit of {limits.STIMULI:,}.")
    sizes = {auxiliary: len(phrases) for auxiliary, phrases in words.verb_phrases.items()}
    scarcest, next_scarcest = sorted(sizes, key=lambda auxiliary: sizes[auxiliary])[:2]
    most = sizes[scarcest] * sizes[next_scarcest] * len(sizes) * (len(sizes) - 1)
    if count > most:
        raise TaskError(
            f"{words.name} gives at most {most:,} items with its auxiliaries used evenly and no pair of phrases "
            f"repeated, not {count:,}. Lower the count, or add verb phrases for '{scarcest}'."
        )


def _phrase_pairs(phrases: Mapping[str, list[str]], count: int, seed: int) -> list[tuple[_Phrase, _Phrase]]:
    """Distinct pairs. Uses differ by at most one between pairs of auxiliaries, and between an auxiliary's phrases."""
    rings = {}
    for auxiliary, texts in phrases.items():
        rings[auxiliary] = [_Phrase(auxiliary, text) for text in shuffled(texts, seed, "phrase")]
    auxiliaries = shuffled(rings, seed, "auxiliary")
    meetings = list(islice(_round_robin(auxiliaries), count))
    used: Counter[str] = Counter()
    groups = []
    for index, (one, other) in enumerate(meetings):
        quota = len(range(index, count, len(meetings)))
        left = rings[one]
        right = rings[other]
        # Stepping through both rings repeats a pair after `period` steps, so each period has its own shift.
        # The last has none, which lets the next group carry on where this one stops.
        period = lcm(len(left), len(right))
        group = []
        for step in range(quota):
            shift = step // period - (quota - 1) // period
            first = left[(used[one] + step) % len(left)]
            second = right[(used[other] + step + shift) % len(right)]
            group.append((first, second))
        groups.append(group)
        used.update({one: quota, other: quota})
    # Interleaved, so that the first items of a limited run still cover all the auxiliaries.
    pairs = []
    for layer in zip_longest(*groups):
        pairs += [pair for pair in layer if pair]
    return pairs


def _round_robin(players: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Every pair once, in rounds in which no one plays twice, so that any first few are spread evenly."""
    seats: list[str | None] = list(players)
    if len(players) % 2:
        seats.insert(0, None)
    for _ in seats[1:]:
        for one, other in zip(seats[: len(seats) // 2], reversed(seats), strict=False):
            if one and other:
                yield one, other
        seats.insert(1, seats.pop())


def _casts(words: Lexicon, count: int, seed: int) -> Iterator[_Cast]:
    """Subjects and speakers, used evenly and in an order that is unrelated to the phrases'."""
    subjects = shuffled(words.subjects, seed, "subject", name=_subject_name)
    names = shuffled(words.names, seed, "name")
    subject_order = shuffled(range(count), seed, "subjects")
    name_order = shuffled(range(count), seed, "names")
    for subject_number, name_number in zip(subject_order, name_order, strict=True):
        gap = 1 + (name_number // len(names)) % (len(names) - 1)
        name1 = names[name_number % len(names)]
        name2 = names[(name_number + gap) % len(names)]
        yield _Cast(subjects[subject_number % len(subjects)], name1, name2)


def _subject_name(subject: Subject) -> str:
    return f"{subject.text}/{subject.pronoun}"
