"""Widen a slot that lies inside a token, by the same characters in all the conditions that are compared."""

from collections.abc import Mapping, Sequence

from rejoinder.model_adapters.interface import RequestError
from rejoinder.model_adapters.requests import Request, Score

from ..stimuli.template import Span
from .base import Ask

# Widening moves a slot's edge into another token in the other conditions, so it may have to be repeated.
_MOST_ROUNDS = 8


def widened(groups: Sequence[Sequence[Request]], ask: Ask) -> list[list[Score]]:
    """For each group of slots, their scores on stretches that are whole tokens in every one of them.

    A score counts as straddling those of its tokens that reach beyond the slot as it was written.
    """
    stretches = [list(group) for group in groups]
    scores = ask(request for group in stretches for request in group)
    for _ in range(_MOST_ROUNDS):
        unsettled = [index for index, own in enumerate(stretches) if any(scores[r].straddling_tokens for r in own)]
        if not unsettled:
            return [
                [_counted(slot, stretch, scores[stretch]) for slot, stretch in zip(slots, own, strict=True)]
                for slots, own in zip(groups, stretches, strict=True)
            ]
        for index in unsettled:
            stretches[index] = _wider(groups[index], stretches[index], scores)
        scores = ask(request for group in stretches for request in group)
    raise refusal(groups[unsettled[0]][0], "no wider stretch is whole tokens in every condition")


def refusal(slot: Request, cause: str) -> RequestError:
    low, high = _span(slot)
    return RequestError(
        slot,
        f"the slot '{slot.text[low:high]}' or that of another condition lies inside one of this model's tokens, and "
        f"{cause}; widen the slot to whole words, or score the sentence",
    )


def _wider(slots: Sequence[Request], stretches: Sequence[Request], scores: Mapping[Request, Score]) -> list[Request]:
    if len(slots) == 1:
        raise refusal(slots[0], "no other condition shares the rest of that token")
    overhangs = [_overhang(stretch, scores[stretch].offsets) for stretch in stretches]
    before, after = map(max, zip(*overhangs, strict=True))
    wider, added = [], set()
    for stretch in stretches:
        low, high = _span(stretch)
        start = max(0, low - before)
        added.add((stretch.text[start:low], stretch.text[high : high + after]))
        wider.append(stretch._replace(span=(start, min(high + after, len(stretch.text)))))
    if len(added) > 1:
        raise refusal(slots[0], "the text around it differs between the conditions")
    return wider


def _overhang(request: Request, offsets: Sequence[Span]) -> tuple[int, int]:
    """How many characters the tokens hold before the span and after it, not counting the spaces in front."""
    low, high = _span(request)
    return len(request.text[offsets[0][0] : low].lstrip()), max(0, offsets[-1][1] - high)


def _counted(slot: Request, stretch: Request, score: Score) -> Score:
    if stretch == slot:
        return score
    return score._replace(straddling_tokens=sum(any(_overhang(slot, [token])) for token in score.offsets))


def _span(request: Request) -> Span:
    assert request.span
    return request.span
