"""The factors that `conditions` does not list: `candidate` (negatives), `region` (slots) and `option` (a prompt)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ..definition.document import Mistake
from .design import TRUE_CANDIDATE
from .dialogues import sample_negatives
from .stimulus import Stimulus


def as_candidates(stimulus: Stimulus, negatives: Sequence[str]) -> Iterator[Stimulus]:
    yield replace(stimulus, condition=(*stimulus.condition, TRUE_CANDIDATE))
    for number, text in enumerate(negatives, 1):
        yield replace(stimulus, condition=(*stimulus.condition, f"negative{number}"), text=text)


def with_negatives(stimuli: Sequence[Stimulus], count: int, seed: int) -> Iterator[Stimulus]:
    items = [stimulus.item for stimulus in stimuli]
    clusters = [stimulus.cluster for stimulus in stimuli]
    texts = [stimulus.text for stimulus in stimuli]
    for stimulus, negatives in zip(stimuli, sample_negatives(items, clusters, texts, count, seed), strict=True):
        yield from as_candidates(replace(stimulus, condition=stimulus.condition[:-1]), negatives)


def by_option(stimuli: Sequence[Stimulus]) -> Iterator[Stimulus]:
    """A stimulus for each option of each question. Its context is the prompt in the first order."""
    for stimulus in stimuli:
        assert stimulus.question
        for name, text in stimulus.question.options.items():
            yield replace(stimulus, condition=(*stimulus.condition, name), text=text, context=(stimulus.text,))


def by_region(stimuli: Sequence[Stimulus], regions: Sequence[str]) -> Iterator[Stimulus]:
    """A stimulus for each region of each text. It has that region's span, or none if the region is empty."""
    for stimulus in stimuli:
        in_order = sorted(stimulus.spans, key=stimulus.spans.__getitem__)
        for earlier, later in pairwise(in_order):
            if stimulus.spans[later][0] < stimulus.spans[earlier][1]:
                cause = f"'{earlier}' and '{later}' overlap in item {stimulus.item}. List parts that do not."
                raise Mistake(("score", "slot"), cause)
        for region in regions:
            spans = {region: stimulus.spans[region]} if region in stimulus.spans else {}
            yield replace(stimulus, condition=(*stimulus.condition, region), spans=spans)


def regions_together(stimuli: Sequence[Stimulus]) -> list[Stimulus]:
    """The reverse of `by_region`."""
    texts: dict[tuple[str, tuple[str, ...]], Stimulus] = {}
    for stimulus in stimuli:
        key = (stimulus.item, stimulus.condition[:-1])
        if key not in texts:
            texts[key] = replace(stimulus, condition=stimulus.condition[:-1], spans={})
        texts[key].spans.update(stimulus.spans)
    return list(texts.values())
