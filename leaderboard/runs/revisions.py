"""Which stored scores a later correction of the scoring may have changed."""

import json
from functools import cache
from pathlib import Path

from .result import ModelRecord, Result, TaskResult

# Their inputs were compared, token by token, before and after the correction.
_UNCHANGED_CAUSAL_MODELS = ("distilbert/distilgpt2", "openai-community/gpt2", "EleutherAI/pythia-70m")


def doubt_of(result: Result) -> str | None:
    """A sentence for the reader, if some of the result's scores may be wrong by today's knowledge."""
    oldest = min(map(result.revision_of, result.tasks), default=result.scoring_revision)
    corrections = ((2, "0.1.0", _corrected_in_revision_2), (3, "0.2.0 or earlier", _corrected_in_revision_3))
    for revision, release, corrected_for in corrections:
        corrected = corrected_for(result.model) if oldest < revision else None
        if corrected:
            return (
                f"Some scores are from Rejoinder {release}, and {corrected} has been corrected since. "
                "Run the model again."
            )
    for name, task in result.tasks.items():
        corrected = _corrected_for_task(name, task) if result.revision_of(name) < 3 else None
        if corrected:
            return f"Some scores are from Rejoinder 0.2.0, and {corrected} has been corrected since. Run {name} again."
    return None


def _corrected_for_task(name: str, task: TaskResult) -> str | None:
    definition = task.definition or {}
    if task.answers and name != "pragmatics_as_published":
        return "the reading of a model's answer"
    if task.straddling_tokens and "text" in definition:
        return "the scoring of a slot inside a token"
    if isinstance(definition.get("words"), dict) and definition["words"].get("word_boundary"):
        return "the word-boundary correction at a text's end"
    return None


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


def _corrected_in_revision_3(model: ModelRecord) -> str | None:
    if model.engine == "custom":
        return None
    if model.is_served:
        return "the reading of a server's replies"
    if model.architecture not in _built_into_transformers()["masked" if model.kind == "masked" else "any"]:
        return "the loading and reading of checkpoints with code of their own"
    return None


@cache
def _built_into_transformers() -> dict[str, list[str]]:
    """The architectures of transformers 5.27. A result does not say whether own code ran, but any other needed it."""
    return dict(json.loads(Path(__file__).with_name("architectures.json").read_bytes()))
