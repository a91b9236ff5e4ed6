"""Which stored scores a later correction of the scoring may have changed."""

from .result import ModelRecord, Result

# Their inputs were compared, token by token, before and after the correction.
_UNCHANGED_CAUSAL_MODELS = ("distilbert/distilgpt2", "openai-community/gpt2", "EleutherAI/pythia-70m")


def doubt_of(result: Result) -> str | None:
    """A sentence for the reader, if some of the result's scores may be wrong by today's knowledge."""
    if all(result.revision_of(task) > 1 for task in result.tasks):
        return None
    corrected = _corrected_in_revision_2(result.model)
    if corrected is None:
        return None
    return f"Some scores are from Rejoinder 0.1.0, and {corrected} has been corrected since. Run the model again."


def _corrected_in_revision_2(model: ModelRecord) -> str | None:
    if model.engine == "custom" or model.options.get("format") == "turngpt":
        return None
    if model.options.get("format") == "chat":
        return "the place of a reply in a chat template"
    if model.options.get("pll") == "within_word_l2r":
        return "the extent of a masked word"
    if model.kind == "causal" and model.id not in _UNCHANGED_CAUSAL_MODELS:
        return "the choice of some models' start token and tokenizer"
    return None
