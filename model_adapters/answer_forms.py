"""Add up every plain way of giving an answer: its label, the label with punctuation fused on, and its other forms."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from .interface import Plan, Preview, RequestError, Step
from .requests import Request, Score

PUNCTUATION = ".,:;!)"

Planner = Callable[[Sequence[Request]], Plan]
Forms = dict[Request, int]
"""Texts whose probabilities are added (1) or taken away (-1). The label is the first."""


def plan_with_forms(requests: Sequence[Request], plan: Planner) -> Plan:
    """`plan` need only score each text as it stands. An answer's score has the sum of its forms as its `value`."""
    asker: dict[Request, Request] = {}
    fused: dict[tuple[str, str, str], list[str]] = {}
    forms: dict[Request, Forms] = {}
    try:
        for request in requests:
            if not _is_a_sum(request):
                forms[request] = {request: 1}
                continue
            others = list(request.other_forms or ())
            longer = [text for answer in request.longer_answers for text in (answer, *_marked(answer))]
            asker |= dict.fromkeys(_as_forms(request, [*others, *_marked(request.text), *longer]), request)
            if request.other_forms is not None:
                # Whether punctuation fuses depends on the label and on what stands just before it: the prompt's end,
                # or a chat template's, which a start token of one's own turns off.
                place = (request.text, "".join(request.context or ())[-1:], request.start_token)
                if place not in fused:
                    fused[place] = _fused(request, plan)
                others = fused[place] + others
            forms[request] = _counted_once(_as_forms(request, others), _as_forms(request, longer)[1:], plan)
        inner = plan(list(dict.fromkeys(form for own in forms.values() for form in own)))
    except RequestError as error:
        raise RequestError(asker.get(error.request, error.request), str(error)) from None
    preview = inner.preview
    return Plan(
        inner.tokens,
        _summed(inner.steps, forms),
        inner.calls,
        preview and (lambda request: preview(next(iter(forms[request])))),
    )


def _is_a_sum(request: Request) -> bool:
    return request.other_forms is not None or bool(request.longer_answers)


def _marked(label: str) -> list[str]:
    return [label + mark for mark in PUNCTUATION]


def _as_forms(request: Request, others: Iterable[str]) -> list[Request]:
    return [request._replace(text=text, other_forms=None, longer_answers=()) for text in (request.text, *others)]


def _fused(request: Request, plan: Planner) -> list[str]:
    """The label's probability holds that of "4" and then ".", but not that of the one token "4."."""
    forms = _as_forms(request, _marked(request.text))
    preview = plan(forms).preview
    if preview is None:
        return []
    label, *marked = (_scored_tokens(preview(form)) for form in forms)
    return [form.text for form, tokens in zip(forms[1:], marked, strict=True) if tokens[: len(label)] != label]


def _counted_once(own: Sequence[Request], longer: Sequence[Request], plan: Planner) -> Forms:
    """If "Bored" is the tokens "B" and "ored", the probability of "B" holds it. It goes to its own option alone."""
    forms = list(dict.fromkeys([*own, *longer]))
    preview = plan(forms).preview if longer else None
    if preview is None:
        return dict.fromkeys(own, 1)
    tokens = {form: _scored_tokens(preview(form)) for form in forms}
    signs = {}
    for form, whole in tokens.items():
        holders = [other for other, start in tokens.items() if start != whole and whole[: len(start)] == start]
        nearest = max(holders, key=lambda other: len(tokens[other]), default=None)
        signs[form] = (form in own) - (nearest in own)
    return {form: sign for form, sign in signs.items() if sign}


def _scored_tokens(preview: Preview) -> list[str]:
    return [token.text for token in preview.tokens if token.is_scored]


def _summed(steps: Iterable[Step], forms: dict[Request, Forms]) -> Iterator[Step]:
    askers: dict[Request, list[Request]] = {}
    for request, own in forms.items():
        for form in own:
            askers.setdefault(form, []).append(request)
    known: dict[Request, Score] = {}
    for step in steps:
        known |= step.scores
        touched = (request for form in step.scores for request in askers[form])
        finished = [request for request in touched if all(form in known for form in forms[request])]
        yield Step(step.tokens, {request: _score(request, forms[request], known) for request in finished})


def _score(request: Request, forms: Forms, known: Mapping[Request, Score]) -> Score:
    of_label = known[next(iter(forms))]
    if not _is_a_sum(request):
        return of_label
    total = math.fsum(sign * math.exp(math.fsum(known[form].logprobs)) for form, sign in forms.items())
    return of_label._replace(value=max(0.0, total))
