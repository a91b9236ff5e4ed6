"""What is allowed in a task but easy to overlook, and changes its numbers."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import get_close_matches

from rejoinder.model_adapters.words import stretches_of

from .abilities import CAUSAL
from .stimuli.building import Stimulus
from .stimuli.characters import INVISIBLE
from .stimuli.design import Design
from .task import Task

_TOKEN_CHANGERS = {
    "curly quotes or apostrophes, which are other tokens than straight ones": "[\u2018\u2019\u201c\u201d]",
    "a non-breaking or other unusual space": r"[^\S \n]",
    "two spaces in a row": "  ",
    "a space at the start or end": r"\A\s|\s\Z",
    "an invisible character": INVISIBLE,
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
        _hidden_columns,
        _draws_by_row,
        _references,
        _prompts,
    )
    doubts: list[str] = []
    for check in checks:
        doubts.extend(check(task))
    return doubts


def _texts(stimulus: Stimulus) -> tuple[str, ...]:
    return (stimulus.text, *(stimulus.context or ()))


def _characters(task: Task) -> Iterator[str]:
    tests: dict[str, Callable[[str], object]] = {what: re.compile(how).search for what, how in _TOKEN_CHANGERS.items()}
    tests["a line break"] = lambda text: "\n" in text
    tests["accents as separate characters (Unicode NFD)"] = lambda text: not unicodedata.is_normalized("NFC", text)
    if task.spec.prompt:
        # A prompt's layout is meant.
        del tests["a line break"], tests["a space at the start or end"], tests["two spaces in a row"]
    texts = {text for stimulus in task.stimuli for text in _texts(stimulus)}
    for what, test in tests.items():
        flawed = {text for text in texts if test(text)}
        if flawed:
            found = [stimulus for stimulus in task.whole_texts if flawed.intersection(_texts(stimulus))]
            yield f"{len(found):,} of the stimuli have {what}. The first is {found[0].label}."


def _twins(stimuli: Sequence[Stimulus], key: Callable[[Stimulus], Hashable]) -> list[tuple[Stimulus, Stimulus]]:
    """Each stimulus that has the same `key` as an earlier one of its item, after that earlier one."""
    first: dict[Hashable, Stimulus] = {}
    pairs = []
    for stimulus in stimuli:
        earlier = first.setdefault((stimulus.item, key(stimulus)), stimulus)
        if earlier is not stimulus:
            pairs.append((earlier, stimulus))
    return pairs


def _ties(task: Task) -> Iterator[str]:
    if task.spec.words:
        return

    def describe(pairs: list[tuple[Stimulus, Stimulus]], what: str) -> str:
        one, other = pairs[0]
        items = len({stimulus.item for stimulus, _ in pairs})
        first = f"item {one.item}, {'.'.join(one.condition)} and {'.'.join(other.condition)}"
        return f"In {items:,} of the items, two conditions {what}. The first is {first}."

    def whole_text(stimulus: Stimulus) -> Hashable:
        return (stimulus.context, stimulus.text, *stimulus.spans.values())

    texts = task.whole_texts
    same = _twins(texts, whole_text)
    if same:
        yield describe(same, "have identical text, so they always tie")
    if not task.spec.score:
        return
    slots = task.spec.score.causal.slots

    def text_through_slots(stimulus: Stimulus) -> Hashable:
        spans = [stimulus.spans.get(slot) for slot in slots]
        return (stimulus.text[: max(span[1] for span in spans if span)], *spans)

    pairs = _twins([stimulus for stimulus in texts if stimulus.spans.keys() & slots], text_through_slots)
    differing_later = [(one, other) for one, other in pairs if one.text != other.text]
    if differing_later:
        yield describe(differing_later, "differ only after the slot, so they always tie under a causal model")


def _first_words(task: Task) -> Iterator[str]:
    if task.kind.scores_whole_sentences(CAUSAL) and task.spec.start_token in ("if_needed", "none"):
        first: dict[str, str] = {}
        differing = []
        for stimulus in task.stimuli:
            start, end = next(stretches_of(stimulus.text))
            word = stimulus.text[start:end]
            first_word = first.setdefault(stimulus.item, word)
            if word != first_word:
                differing.append(stimulus.item)
        if differing:
            yield (
                f"In {len(set(differing)):,} of the items the first word differs, and a causal model with no BOS, "
                "such as GPT-2, does not score a sentence's first token. Set `start_token: auto`. "
                f"The first is item {differing[0]}."
            )


def _repeated_items(task: Task) -> Iterator[str]:
    items: dict[tuple[str, str], list[Hashable]] = {}
    for stimulus in task.stimuli:
        # The same words in another order are another text.
        setting = stimulus.condition if task.spec.words else stimulus.context
        items.setdefault((stimulus.item, stimulus.cluster), []).append((setting, stimulus.text))
    first: dict[Hashable, tuple[str, str]] = {}
    repeats = []
    for (item, cluster), texts in items.items():
        first_item, first_cluster = first.setdefault(frozenset(texts), (item, cluster))
        if item != first_item and (cluster != first_cluster or not task.spec.cluster):
            repeats.append((item, first_item))
    if repeats:
        repeat, original = repeats[0]
        yield (
            f"{len(repeats):,} of the items repeat another's text, which so counts more than once. "
            f"The first is item {repeat}, which repeats item {original}."
        )


def _hidden_columns(task: Task) -> Iterator[str]:
    design = Design(task.spec)
    for name in (*design.crossed, *design.regions):
        if name in task.stimuli[0].row:
            yield f"The task file defines '{name}', so the column of that name is not used."


def _draws_by_row(task: Task) -> Iterator[str]:
    spec = task.spec
    draws_negatives = spec.negatives and spec.negatives.sample
    splits_by_item = spec.probe and not spec.cluster
    draws = spec.sample or draws_negatives or splits_by_item or Design(spec).borrows
    if draws and spec.items_are_row_numbers and not spec.prepare:
        yield "The seeded draws go by row number, so sorting the sheet changes them. Name an id column with `item`."


def _prompts(task: Task) -> Iterator[str]:
    prompt = task.spec.prompt
    if not prompt:
        return
    if prompt.removesuffix("\n").endswith(" "):
        yield "The prompt ends in a space, which many tokenizers expect as part of the answer. Remove it."
    if task.spec.option_orders == "fixed" and task.spec.option_labels != "texts":
        yield "The options are in one order only, so a liking for a label passes for a liking for its option."


def _references(task: Task) -> Iterator[str]:
    for name, metric in task.metrics.items():
        human = metric.spec.human or ""
        near = get_close_matches(human, task.metrics, n=1, cutoff=0.85)
        if near and human not in task.metrics:
            yield f"'{name}' gives `human` as the words '{human}'. Did you mean the metric '{near[0]}'?"
