"""Load the model that a verified result names, to score some of its stimuli again."""

import re
from dataclasses import asdict
from functools import partial
from pathlib import Path

from rejoinder.leaderboard import ModelRecord, ResultError
from rejoinder.leaderboard.board import Rescore
from rejoinder.model_adapters import Checkpoint, ModelError, Options

from ..engine.cached_model import CachedModel
from ..engine.score_table import score_stimuli

# The device and the engine may differ, since they change no score by more than rounding.
_DESCRIBED = ("kind", "architecture", "parameters", "dtype", "options")


def rescorer(model: ModelRecord, folder: Path | None) -> Rescore:
    """`folder` is the verifier's own copy of local weights. A path in the submission is never followed."""
    try:
        cached = _loaded(model, folder, None)
        if cached.description.kind != model.kind:
            cached = _loaded(model, folder, model.kind)
    except ModelError as as_stored:
        # Some checkpoints load only as the kind that the submitter asked for.
        try:
            cached = _loaded(model, folder, model.kind)
        except ModelError:
            raise as_stored from None
    found = asdict(cached.description)
    for field in _DESCRIBED:
        if found[field] != getattr(model, field):
            raise ResultError(f"The result gives {field} as {getattr(model, field)}, but the model has {found[field]}.")
    if model.start_tokens and found["start_tokens"] != model.start_tokens:
        raise ResultError(
            f"The result's start tokens are {model.start_tokens}, but the model has {found['start_tokens']}."
        )
    return partial(score_stimuli, model=cached)


def _loaded(model: ModelRecord, folder: Path | None, kind: str | None) -> CachedModel:
    options = Options(
        dtype=model.dtype,
        kind=kind,
        pll=model.options.get("pll", "original"),
        chat=_chat_of(model),
        trust_remote_code=False,
        tokenizer=_hub_tokenizer(model),
        start_token=model.options.get("start_token"),
        system=model.options.get("system"),
    )
    pinned = f"{model.id}@{model.commit}"
    if folder is None:
        # transformers prefers a folder to the Hub repository of the same name.
        for name in (model.id, pinned):
            if Path(name).exists():
                raise ResultError(f"'{name}' here would be taken for the Hub model. Verify from another folder.")
    cached = CachedModel(folder or pinned, None, options, cache=False)
    _check_checkpoint(model, cached.checkpoint, on_hub=folder is None)
    cached.description  # noqa: B018 (this loads the model)
    return cached


def _chat_of(model: ModelRecord) -> bool | None:
    if model.options.get("format") == "chat":
        return True
    return False if "prompts" in model.options else None


def _hub_tokenizer(model: ModelRecord) -> str | None:
    pinned = model.options.get("tokenizer")
    if pinned is None:
        return None
    on_hub = re.fullmatch(r"(\w[\w./-]*)@[0-9a-f]{40}", pinned)
    if not on_hub or Path(on_hub[1]).exists() or Path(pinned).exists():
        raise ResultError(
            "The result's tokenizer is a local folder, or would be taken for one here, so it cannot be rescored. "
            "Save the tokenizer with the weights, and run the model again."
        )
    return pinned


def _check_checkpoint(model: ModelRecord, checkpoint: Checkpoint, *, on_hub: bool) -> None:
    if (checkpoint.commit, checkpoint.weights_hash) != (model.commit, model.weights_hash):
        raise ResultError(f"{checkpoint.id} is not the checkpoint that the result pins.")
    base = checkpoint.base
    while on_hub and base:
        if not base.commit:
            raise ResultError("This adapter's base model is a local path, which a submission cannot choose.")
        base = base.base
    if (checkpoint.base.fingerprint if checkpoint.base else None) != model.base:
        raise ResultError(f"The adapter's base model is no longer {model.base}. Set `revision` in its config.")
