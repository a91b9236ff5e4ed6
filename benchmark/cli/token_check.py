"""Show a task as one model's tokens, and find what only a tokenizer can reveal. Nothing is scored."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice

from rejoinder.model_adapters import Flaws, Request, ShownToken
from rejoinder.tasks import FLAWS, Stimulus, Task, by_item, needs_of, why_not_applicable

from ..engine.cached_model import CachedModel
from ..engine.score_table import all_requests, naming_the_item, start_in_words, start_text
from ..flaws import WHAT_IT_MEANS

_MOST_STIMULI_OF_AN_ITEM = 16


def check_tokens(task: Task, model: CachedModel, shown_items: int) -> tuple[list[str], list[str]]:
    """The lines to show, and a sentence for each kind of doubt."""
    name = model.checkpoint.id
    reason = why_not_applicable(needs_of(task.spec), model.abilities)
    if reason:
        return [], [f"{name} cannot do this task: {reason}."]
    with naming_the_item([task], model):
        # Whatever a run would refuse is refused here.
        preview = model.adapter.plan(all_requests([task], model.abilities)).preview
    if preview is None:
        return [f"{name} scores no single tokens in this task."], []
    # The words of a running text all ask for that one text.
    first_to_ask: dict[object, int] = {}
    asked: dict[int, Request] = {}
    for index, stimulus in enumerate(task.stimuli):
        for request in task.kind.requests(stimulus, model.abilities)[:1]:
            if not request.reading or first_to_ask.setdefault((stimulus.item, request), index) == index:
                asked[index] = request
    previews = {index: preview(request) for index, request in asked.items()}
    tokens = {index: own.tokens for index, own in previews.items()}
    flaws = {index: own.flaws for index, own in previews.items()}
    start = start_text(task, model)
    after = "" if start is None else f", after {start_in_words(start)}"
    lines = [f"Tokens of {name}{after}. The [marked] ones are scored."]
    for item, members in islice(by_item(task.stimuli, tokens).items(), shown_items):
        lines += ["", f"Item {item}", *_item_lines(task, members[:_MOST_STIMULI_OF_AN_ITEM], tokens)]
    return lines, [*_counted_flaws(task, flaws), *_equal_tokens(task, asked, tokens)]


def _item_lines(task: Task, members: Sequence[int], tokens: Mapping[int, list[ShownToken]]) -> Iterator[str]:
    conditions = [".".join(task.stimuli[index].condition) for index in members]
    width = max(map(len, conditions))
    for index, condition in zip(members, conditions, strict=True):
        stretches = []
        for is_scored, stretch in groupby(tokens[index], lambda token: token.is_scored):
            text = "|".join(token.text.replace("\n", "\\n") for token in stretch)
            stretches.append(f"[{text}]" if is_scored else text)
        yield f"  {condition:<{width}}  {'|'.join(stretches)}"


def _counted_flaws(task: Task, flaws: Mapping[int, Flaws]) -> Iterator[str]:
    for flaw in FLAWS:
        counts = {index: getattr(found, flaw) for index, found in flaws.items() if getattr(found, flaw)}
        if counts:
            count = len(counts) if flaw == "truncated_tokens" else sum(counts.values())
            first = task.stimuli[min(counts)]
            yield f"With this model, {WHAT_IT_MEANS[flaw].format(count=count)} The first is {first.label}."


def _equal_tokens(task: Task, asked: Mapping[int, Request], tokens: Mapping[int, list[ShownToken]]) -> Iterator[str]:
    """As when a tokenizer lower-cases, or reads two words as the same unknown token."""
    first_with: dict[object, int] = {}
    pairs: dict[str, tuple[Stimulus, Stimulus]] = {}
    for index, own in tokens.items():
        item = task.stimuli[index].item
        earlier = first_with.setdefault((item, *own), index)
        if asked[earlier] != asked[index]:
            pairs.setdefault(item, (task.stimuli[earlier], task.stimuli[index]))
    if pairs:
        one, other = next(iter(pairs.values()))
        yield (
            f"In {len(pairs):,} of the items, two conditions have other text but the same tokens, so they always tie. "
            f"The first is {one.label} and {'.'.join(other.condition)}."
        )
