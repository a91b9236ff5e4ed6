"""Score the same texts as a run does, and with a second copy of the model: by minicons and by plain passes."""

import gc
import math
import re
from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from rejoinder.model_adapters import Description, ModelError, Options, Request, Score, first_line
from rejoinder.tasks import MODEL_KINDS, Ability, load_task

from ..engine.cached_model import CachedModel
from ..engine.score_table import all_requests
from .plain_route import PlainRoute, plain_model, plain_tokenizer

TOLERANCE = 1e-3
_TEXTS_AN_ITEM = 4
_PLAIN = "a plain pass"


class Comparison(NamedTuple):
    """The largest difference in mean token log-probability. It is infinite if other tokens were scored."""

    texts: str
    compared: int
    peer: str
    largest_difference: float
    text: str


class Crosscheck(NamedTuple):
    engine: str
    comparisons: list[Comparison]


def crosscheck(model: str, items: int, options: Options) -> Crosscheck:
    """Whole items are scored, so that their texts share prefixes as a run's do."""
    scorer = CachedModel(model, None, options, cache=False)
    description = scorer.description
    if Ability.SENTENCE_TOKENS not in scorer.abilities.gives or not hasattr(scorer.adapter, "tokenizer"):
        raise ModelError(f"Only causal and masked checkpoints can be checked, and this is a {description.kind} model.")
    if description.options.get("format") not in (None, "chat"):
        raise ModelError("This model is scored in a format of its own, which no other route reads.")
    groups = _requests(items, description.options.get("pll", "original"))
    scores = scorer.score(request for requests in groups.values() for request in requests)
    # Only one copy is in memory at a time.
    scorer.unload()
    gc.collect()
    try:
        device = description.device if options.device == "auto" else options.device
        second = plain_model(scorer.checkpoint, description.kind, options).to(device)
        route = PlainRoute(second, plain_tokenizer(scorer.checkpoint.tokenizer or scorer.checkpoint, options))
        comparisons = _comparisons(route, description, groups, scores)
    except Exception as error:  # Whatever stops the other route, the user needs to hear that it was not ours.
        raise ModelError(
            f"The second route cannot score this model ({first_line(error)}), so nothing was compared."
        ) from error
    return Crosscheck(description.engine, comparisons)


def _requests(items: int, pll: str) -> dict[str, list[Request]]:
    def asked_by(task: str) -> list[Request]:
        # A masked model is asked for the slot where a causal one would get the whole sentence.
        return all_requests([load_task(task).limited(items)], MODEL_KINDS["masked"])

    sentences = asked_by("bundled_header_preference")
    responses = asked_by("bundled_response_selection")[: _TEXTS_AN_ITEM * items]
    if pll != "original":
        sentences, responses = list(map(_letters_only, sentences)), list(map(_letters_only, responses))
    return {"sentences": sentences, "slots": asked_by("bundled_target_preference"), "responses": responses}


def _letters_only(request: Request) -> Request:
    """Without punctuation, every way of dividing a text into words gives the same ones."""
    return request._replace(text=" ".join(re.findall("[A-Za-z]+", request.text)))


def _comparisons(
    route: PlainRoute, description: Description, groups: dict[str, list[Request]], scores: dict[Request, Score]
) -> list[Comparison]:
    pll = description.options.get("pll", "original")
    comparisons = []
    for texts, requests in groups.items():
        # The plain route cuts no context.
        whole = [request for request in requests if not scores[request].truncated_tokens]
        if whole:
            differences = [_difference(scores[r].logprobs, _plain_logprobs(route, description, r)) for r in whole]
            comparisons.append(_comparison(texts, _PLAIN, whole, differences))
    sentences = [request for request in groups["sentences"] if _minicons_reads_alike(route, description, request)]
    if sentences:
        peer = minicons_scorer(route.model, route.tokenizer, description.kind)
        means = minicons_means(peer, [request.text for request in sentences], batch_size=1, pll=pll)
        differences = [abs(fmean(scores[r].logprobs) - mean) for r, mean in zip(sentences, means, strict=True)]
        comparisons.insert(0, _comparison("sentences", "minicons", sentences, differences))
    return comparisons


def _plain_logprobs(route: PlainRoute, description: Description, request: Request) -> list[float]:
    if description.kind == "masked":
        return route.masked(request, within_word=description.options["pll"] != "original")
    if description.formats(request):
        return route.chat(request)
    return route.causal(request, description.start_before(request) or "")


def _minicons_reads_alike(route: PlainRoute, description: Description, request: Request) -> bool:
    """For a causal model, minicons takes what the tokenizer adds, and scores all of it but the first token."""
    if description.kind == "masked":
        return True
    start_text = description.start_before(request) or ""
    start, own = route.tokenizer([start_text, request.text], add_special_tokens=False).input_ids
    return len(start) <= 1 and bool(route.tokenizer(request.text).input_ids == start + own)


def _difference(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return abs(fmean(ours) - fmean(theirs)) if len(ours) == len(theirs) else math.inf


def _comparison(texts: str, peer: str, requests: list[Request], differences: list[float]) -> Comparison:
    ranked = [math.inf if math.isnan(difference) else difference for difference in differences]
    largest = max(ranked)
    return Comparison(texts, len(requests), peer, largest, requests[ranked.index(largest)].text)


def minicons_scorer(model: Any, tokenizer: Any, kind: str) -> Any:
    from minicons import scorer

    if kind == "masked":
        # minicons calls a method that transformers 5 removed.
        tokenizer.batch_encode_plus = tokenizer.__call__
        return scorer.MaskedLMScorer(model, str(model.device), tokenizer=tokenizer)
    # Without a padding token minicons would add one, and resize the model. Right padding never reaches a score.
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return scorer.IncrementalLMScorer(model, str(model.device), tokenizer=tokenizer)


def minicons_means(peer: Any, sentences: Sequence[str], *, batch_size: int, pll: str = "original") -> list[float]:
    variant = {"PLL_metric": pll} if type(peer).__name__ == "MaskedLMScorer" else {}
    batches = (list(sentences[first : first + batch_size]) for first in range(0, len(sentences), batch_size))
    return [value for batch in batches for value in peer.sequence_score(batch, **variant)]
