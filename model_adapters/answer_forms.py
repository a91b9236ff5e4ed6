"""Add up every plain way of giving an answer: its label, the label with punctuation fused on, and its other forms."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations

from .interface import Plan, Preview, RequestError, Step
from .requests import Request, Score

PUNCTUATION = ".,:;!)"

Planner = Callable[[Sequence[Request]], Plan]


def plan_with_forms(requests: Sequence[Request], plan: Planner) -> Plan:
    """`plan` need only score each text as it stands. An answer's score has the sum of its forms as its `value`."""
    asker: dict[Request, Request] = {}
    fused: dict[tuple[str, str, str], list[str]] = {}
    forms: dict[Request, list[Request]] = {}
    try:
        for request in requests:
            if request.other_forms is None:
                forms[request] = [request]
                continue
            # Whether punctuation fuses depends on the label and on what stands just before it: the prompt's end, or
            # a chat template's, which a start token of one's own turns off.
            place = (request.text, "".join(request.context or ())[-1:], request.start_token)
            asker |= dict.fromkeys(_as_forms(request, [*request.other_forms, *_marked(request.text)]), request)
            if place not in fused:
                fused[place] = _fused(request, plan)
            forms[request] = _as_forms(request, [*fused[place], *request.other_forms])
        inner = plan(list(dict.fromkeys(form for own in forms.values() for form in own)))
    except RequestError as error:
        raise RequestError(asker.get(error.request, error.request), str(error)) from None
    preview = inner.preview
    if preview:
        _refuse_overlap(forms, preview)
    return Plan(
        inner.tokens,
        _summed(inner.steps, forms),
        inner.calls,
        preview and (lambda request: preview(forms[request][0])),
    )


def _marked(label: str) -> list[str]:
    return [label + mark for mark in PUNCTUATION]


def _as_forms(request: Request, others: Iterable[str]) -> list[Request]:
    return [request._replace(text=text, other_forms=None) for text in (request.text, *others)]


def _fused(request: Request, plan: Planner) -> list[str]:
    """The label's probability holds that of "4" and then ".", but not that of the one token "4."."""
    forms = _as_forms(request, _marked(request.text))
    preview = plan(forms).preview
    if preview is None:
        return []
    label, *marked = (_scored_tokens(preview(form)) for form in forms)
    return [form.text for form, tokens in zip(forms[1:], marked, strict=True) if tokens[: len(label)] != label]


def _refuse_overlap(forms: dict[Request, list[Request]], preview: Callable[[Request], Preview]) -> None:
    """If "Nobody" is the tokens "No" and "body", its probability is a part of that of "No", and would count twice."""
    by_prompt: dict[object, dict[Request, Request]] = {}
    for request, own in forms.items():
        if request.is_answer:
            by_prompt.setdefault((request.context, request.start_token), {}).update(dict.fromkeys(own, request))
    for askers in by_prompt.values():
        for short, long in permutations(askers, 2):
            if long.text.startswith(short.text):
                start = _scored_tokens(preview(short))
                if _scored_tokens(preview(long))[: len(start)] == start:
                    raise RequestError(
                        askers[long],
                        f"for this tokenizer the answer '{long.text}' begins with the answer '{short.text}', so it "
                        "would count twice. Reword one, or use `option_labels: numbers` with `bare_labels: true`",
                    )


def _scored_tokens(preview: Preview) -> list[str]:
    return [token.text for token in preview.tokens if token.is_scored]


def _summed(steps: Iterable[Step], forms: dict[Request, list[Request]]) -> Iterator[Step]:
    askers: dict[Request, list[Request]] = {}
    for request, own in forms.items():
        for form in own:
            askers.setdefault(form, []).append(request)
    known: dict[Request, Score] = {}
    for step in steps:
        known |= step.scores
        touched = (request for form in step.scores for request in askers[form])
        finished = [request for request in touched if all(form in known for form in forms[request])]
        yield Step(
            step.tokens, {request: _score(request, [known[form] for form in forms[request]]) for request in finished}
        )


def _score(request: Request, scores: Sequence[Score]) -> Score:
    if request.other_forms is None:
        return scores[0]
    return scores[0]._replace(value=math.fsum(math.exp(math.fsum(score.logprobs)) for score in scores))
