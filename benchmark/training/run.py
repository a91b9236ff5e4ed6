"""Train one model into a folder that `rejoinder run` takes."""

import json
import shutil
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

from transformers import set_seed

from rejoinder.model_adapters import TRAINING_RECORD, find_checkpoint
from rejoinder.tasks import TaskError, atomic

from ..engine.progress import say
from .bert_fp import train_bert_fp
from .corpus import Corpus
from .model_card import MODEL_CARD, model_card
from .objective import only_guesses
from .recipe import BertFP, TurnGPT
from .turngpt import train_turngpt

_WORK = "unfinished-training"


def train(recipe: TurnGPT | BertFP, corpus: Corpus, folder: Path, device: str, vectors: Path | None = None) -> None:
    """Resume if `folder` holds unfinished training with the same recipe and data, and do nothing if it is finished."""
    base = find_checkpoint(recipe.base)
    # Results carry this record into submissions, so it names no local path.
    public_names = {"data": Path(recipe.data).name, "base": base.id if base.commit else Path(base.id).name}
    record: dict[str, Any] = {
        "recipe": recipe.model_dump() | public_names,
        "base": base.fingerprint,
        "corpus": corpus.name,
        "data_hashes": corpus.hashes,
        "conversations": {
            "train": len(corpus.train),
            "validation": len(corpus.validation),
            "left_out": len(corpus.left_out),
        },
    }
    work = folder / _WORK
    _check_folder(folder, record, recipe)
    if (folder / TRAINING_RECORD).exists():
        say(f"{folder} is already trained.")
        _warn_if_of_another_version(folder)
        _write_card(folder)
        return
    _write(work / TRAINING_RECORD, record)
    set_seed(recipe.seed)
    if isinstance(recipe, TurnGPT):
        model, tokenizer, outcome = train_turngpt(recipe, base, corpus, work, device)
    else:
        model, tokenizer, outcome = train_bert_fp(recipe, base, corpus, work, device, vectors)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    libraries = {library: version(library) for library in ("rejoinder", "torch", "transformers")}
    _write(folder / TRAINING_RECORD, record | {"outcome": outcome, "libraries": libraries})
    shutil.rmtree(work)
    _write_card(folder)
    if isinstance(recipe, BertFP) and failed_to_learn(recipe, folder):
        advice = "more steps or another learning rate"
        if recipe.is_unfrozen_cross_encoder and not recipe.crossed_pairs:
            advice = f"--set crossed_pairs=true, {advice}"
        warnings.warn(
            f"{folder} has not learned to tell true responses from others: its validation loss is "
            f"{outcome['validation_loss']:.3f}, and guessing has 0.693. Try {advice}.",
            stacklevel=2,
        )


def failed_to_learn(recipe: BertFP, folder: Path) -> bool:
    """A linear bi-encoder has not failed: it adds up what it makes of each side, so no training could help it."""
    if recipe.encoding == "bi" and recipe.head == "linear":
        return False
    return only_guesses(json.loads((folder / TRAINING_RECORD).read_bytes())["outcome"]["validation_loss"])


def _warn_if_of_another_version(folder: Path) -> None:
    trained_by = json.loads((folder / TRAINING_RECORD).read_bytes())["libraries"]["rejoinder"]
    if trained_by != version("rejoinder"):
        warnings.warn(
            f"{folder} was trained by Rejoinder {trained_by}, whose training may differ from this version's. "
            "To train it afresh, give --out a new folder.",
            stacklevel=2,
        )


def _write_card(folder: Path) -> None:
    """One that is there already may be the owner's own work."""
    if not (folder / MODEL_CARD).exists():
        checkpoint = find_checkpoint(str(folder))
        assert checkpoint.training and checkpoint.weights_hash
        with atomic(folder / MODEL_CARD) as draft:
            draft.write_text(model_card(checkpoint.training, checkpoint.weights_hash), encoding="utf-8")


def _check_folder(folder: Path, record: dict[str, Any], recipe: TurnGPT | BertFP) -> None:
    """Training that failed before its first checkpoint leaves nothing to keep."""
    begun = any((folder / _WORK).glob("*/checkpoint-*"))
    record_folder = folder / _WORK if begun else folder
    try:
        found = json.loads((record_folder / TRAINING_RECORD).read_bytes())
        # An earlier release recorded fewer settings.
        found["recipe"] = {name: field.default for name, field in type(recipe).model_fields.items()} | found["recipe"]
        differences = [key for key, value in record.items() if found[key] != value]
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        if begun or any(path.name != _WORK for path in folder.glob("*")):
            raise TaskError(f"{folder} is not empty. Give --out a new folder.") from None
        return
    if differences:
        raise TaskError(f"{folder} holds training with another {differences[0]}. Give --out a new folder.")


def _write(path: Path, record: dict[str, Any]) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(record, indent=1), encoding="utf-8")
