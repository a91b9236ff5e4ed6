"""What is allowed in a task but easy to overlook, and changes its numbers."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import get_close_matches

from .metrics.kinds.selection import RankingCredit
from .sources import name_key
from .stimuli.building import Stimulus
from .stimuli.design import Design
from .task import Task

_CHANCE_TOLERANCE = 0.005
_TOKEN_CHANGERS = {
    "curly quotes or apostrophes, which are other tokens than straight ones": "[\u2018\u2019\u201c\u201d]",
    "a non-breaking or other unusual space": r"[^\S \n]",
    "two spaces in a row": "  ",
    "a space at the start or end": r"\A\s|\s\Z",
    "an invisible character": "[\x00-\x08\x1b\u00ad\u200b\u200e\u200f\u2060\ufeff]",
    "letters garbled by a wrong encoding": "\u00e2\u20ac|\u00c3[\u00a0-\u00bf]|\ufffd",
    "NA, NaN or null, which is read as a word and not as an empty cell": r"\b(?:NA|NaN|nan|null|NULL)\b",
}


def lint(task: Task) -> list[str]:
    """One sentence for each kind of doubt."""
    checks = (
        _characters,
        _ties,
        _first_words,
        _repeated_items,
        _cluster_spellings,
        _hidden_columns,
        _draws_by_row,
        _references,
    )
    return [doubt for check in checks for doubt in check(task)]


def _label(stimulus: Stimulus) -> str:
    return f"item {stimulus.item} {'.'.join(stimulus.condition)}".rstrip()


def _characters(task: Task) -> Iterator[str]:
    tests: dict[str, Callable[[str], object]] = {what: re.compile(how).search for what, how in _TOKEN_CHANGERS.items()}
    tests["a line break"] = lambda text: "\n" in text
    tests["accents as separate characters (Unicode NFD)"] = lambda text: not unicodedata.is_normalized("NFC", text)
    texts = {text for stimulus in task.stimuli for text in (stimulus.text, *(stimulus.context or ()))}
    for what, test in tests.items():
        if flawed := set(filter(test, texts)):
            found = [s for s in task.stimuli if not flawed.isdisjoint((s.text, *(s.context or ())))]
            yield f"{len(found):,} of the stimuli have {what}. The first is {_label(found[0])}."


def _twins(stimuli: Sequence[Stimulus], seen: Callable[[Stimulus], Hashable]) -> list[tuple[Stimulus, Stimulus]]:
    first: dict[Hashable, Stimulus] = {}
    pairs = ((first.setdefault((stimulus.item, seen(stimulus)), stimulus), stimulus) for stimulus in stimuli)
    return [(one, other) for one, other in pairs if one is not other]


def _ties(task: Task) -> Iterator[str]:
    def describe(pairs: list[tuple[Stimulus, Stimulus]], what: str) -> str:
        one, other = pairs[0]
        items = len({stimulus.item for stimulus, _ in pairs})
        first = f"item {one.item}, {'.'.join(one.condition)} and {'.'.join(other.condition)}"
        return f"In {items:,} of the items, two conditions {what}. The first is {first}."

    if same := _twins(task.stimuli, lambda s: (s.context, s.text, *s.spans.values())):
        yield describe(same, "have identical text, so they always tie")
    if task.spec.score and (slot := name_key(task.spec.score.causal.slot or "")):
        pairs = _twins(task.stimuli, lambda s: (s.text[: s.spans[slot][1]], s.spans[slot]))
        if later := [(one, other) for one, other in pairs if one.text != other.text]:
            yield describe(later, "differ only after the slot, so they always tie under a causal model")


def _first_words(task: Task) -> Iterator[str]:
    if task.spec.score and task.spec.score.causal.measure in ("sentence_total", "sentence_mean"):
        first: dict[str, str] = {}
        words = ((stimulus.item, stimulus.text.split()[0]) for stimulus in task.stimuli)
        if items := dict.fromkeys(item for item, word in words if first.setdefault(item, word) != word):
            yield (
                f"In {len(items):,} of the items the first word differs, and a causal model with no BOS, such as "
                "GPT-2, does not score a sentence's first token. Score a `response` by `total` instead. "
                f"The first is item {next(iter(items))}."
            )


def _cluster_spellings(task: Task) -> Iterator[str]:
    first: dict[str, str] = {}
    for name in dict.fromkeys(stimulus.cluster for stimulus in task.stimuli):
        if (other := first.setdefault(name_key(name), name)) != name:
            yield f"'{other}' and '{name}' differ only in case or spacing, but count as two items or clusters."
            return


def _repeated_items(task: Task) -> Iterator[str]:
    items: dict[tuple[str, str], list[Hashable]] = {}
    for stimulus in task.stimuli:
        items.setdefault((stimulus.item, stimulus.cluster), []).append((stimulus.context, stimulus.text))
    first: dict[Hashable, tuple[str, str]] = {}
    pairs = ((first.setdefault(frozenset(texts), name), name) for name, texts in items.items())
    if repeats := [(one, other) for (one, cluster), (other, own) in pairs if own != cluster]:
        yield (
            f"{len(repeats):,} of the items repeat another's text but count as independent, which narrows the "
            f"intervals. The first is item {repeats[0][1]}, which repeats item {repeats[0][0]}."
        )


def _hidden_columns(task: Task) -> Iterator[str]:
    design = Design(task.spec)
    for name in (*design.crossed, *design.regions):
        if name in task.stimuli[0].row:
            yield f"The task file defines '{name}', so the column of that name is not used."


def _draws_by_row(task: Task) -> Iterator[str]:
    spec = task.spec
    draws = spec.sample or (spec.negatives and spec.negatives.sample) or (spec.probe and not spec.cluster)
    if draws and spec.items_are_row_numbers:
        yield "The seeded draws go by row number, so sorting the sheet changes them. Name an id column with `item`."


def _references(task: Task) -> Iterator[str]:
    equal = [{"score": 0.0}] * len(task.stimuli)
    for name, metric in task.metrics.items():
        human = metric.spec.human or ""
        if human not in task.metrics and (near := get_close_matches(human, task.metrics, 1, 0.85)):
            yield f"'{name}' gives `human` as the words '{human}'. Did you mean the metric '{near[0]}'?"
        stated = metric.spec.chance
        if stated is not None and not metric.spec.measure and isinstance(metric, RankingCredit):
            guessing = metric.statistic(equal).value
            if abs(guessing - stated) > _CHANCE_TOLERANCE:
                yield f"'{name}' gives its chance as {stated:.3f}, but guessing earns {guessing:.3f}."
