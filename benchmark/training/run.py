"""Train one model into a folder that `rejoinder run` takes."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path
from typing import Any

from transformers import set_seed

from rejoinder.model_adapters import TRAINING_RECORD, find_checkpoint
from rejoinder.tasks import TaskError, atomic

from ..progress import say
from .bert_fp import train_bert_fp
from .corpus import Corpus
from .recipe import BertFP, TurnGPT
from .turngpt import train_turngpt

_WORK = "checkpoints"


def train(recipe: TurnGPT | BertFP, corpus: Corpus, folder: Path, device: str) -> None:
    """Resume if `folder` holds unfinished training with the same recipe and data, and do nothing if it is finished."""
    base = find_checkpoint(recipe.base)
    record: dict[str, Any] = {
        # Results carry this record into submissions, so it names no local path.
        "recipe": recipe.model_dump()
        | {"data": Path(recipe.data).name, "base": base.id if base.commit else Path(base.id).name},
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
    _check_folder(folder, record)
    if (folder / TRAINING_RECORD).exists():
        say(f"{folder} is already trained.")
        return
    _write(work / TRAINING_RECORD, record)
    set_seed(recipe.seed)
    if isinstance(recipe, TurnGPT):
        model, tokenizer, outcome = train_turngpt(recipe, base, corpus, work, device)
    else:
        model, tokenizer, outcome = train_bert_fp(recipe, base, corpus, work, device)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    libraries = {library: version(library) for library in ("rejoinder", "torch", "transformers")}
    _write(folder / TRAINING_RECORD, record | {"outcome": outcome, "libraries": libraries})
    shutil.rmtree(work)


def _check_folder(folder: Path, record: dict[str, Any]) -> None:
    earlier = [path for path in (folder / TRAINING_RECORD, folder / _WORK / TRAINING_RECORD) if path.exists()]
    if not earlier:
        if folder.exists() and any(path.name != _WORK or any(path.glob("[!.]*")) for path in folder.iterdir()):
            raise TaskError(f"{folder} is not empty. Give --out a new folder.")
        return
    found = json.loads(earlier[0].read_bytes())
    if differences := [key for key, value in record.items() if found.get(key) != value]:
        raise TaskError(f"{folder} holds training with another {differences[0]}. Give --out a new folder.")


def _write(path: Path, record: dict[str, Any]) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(record, indent=1), encoding="utf-8")
