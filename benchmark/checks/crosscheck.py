"""Score the same sentences with our engine and with minicons, which shares no code with it."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from rejoinder.model_adapters import ModelError, Options, Request, first_line
from rejoinder.tasks import Ability, load_task

from ..engine.cached_model import CachedModel

TOLERANCE = 1e-3


class Crosscheck(NamedTuple):
    engine: str
    sentences: int
    largest_difference: float
    sentence: str


def crosscheck(model: str, items: int, options: Options) -> Crosscheck:
    """Compare mean token log-probabilities on whole items, whose sentences share prefixes as a run's do."""
    sentences = [stimulus.text for stimulus in load_task("bundled_header_preference").limited(items).stimuli]
    scorer = CachedModel(model, None, options, cache=False)
    if Ability.SENTENCE_TOKENS not in scorer.abilities.gives or not hasattr(scorer.adapter, "tokenizer"):
        raise ModelError(f"minicons checks causal and masked models, and this is a {scorer.description.kind} model.")
    if scorer.description.options.get("format"):
        raise ModelError("minicons reads plain text, and this model is scored in a format of its own.")
    scores = scorer.score(map(Request, sentences))
    ours = [fmean(scores[Request(sentence)].logprobs) for sentence in sentences]
    adapter: Any = scorer.adapter
    try:
        peer = minicons_scorer(adapter.model, adapter.tokenizer, scorer.description.kind)
        theirs = minicons_means(peer, sentences, batch_size=1, pll=options.pll)
    except Exception as error:  # Whatever stops the other library, the user needs to hear that it was not ours.
        raise ModelError(f"minicons cannot score this model ({first_line(error)}), so nothing was compared.") from error
    difference, sentence = max((abs(a - b), text) for a, b, text in zip(ours, theirs, sentences, strict=True))
    return Crosscheck(scorer.description.engine, len(sentences), difference, sentence)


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
