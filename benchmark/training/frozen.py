"""Train a head on a frozen encoder, which reads each input once however many epochs follow."""

import copy
import hashlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from rejoinder.model_adapters import Plan, Step
from rejoinder.model_adapters.hf.scorers.trained import PairModel, TrainedPairScorer
from rejoinder.model_adapters.hf.text.pair_inputs import Input
from rejoinder.tasks import atomic

from ..engine.progress import say, with_progress
from .fitting import Example
from .objective import labels_of, pair_loss
from .recipe import BertFP

_INPUTS_A_FILE = 4096


class _Stored(NamedTuple):
    """Examples, with a vector in place of each text."""

    vectors: list[Tensor]
    labels: Tensor

    def loss(self, model: PairModel, batch: Tensor) -> Tensor:
        return pair_loss(model, [side[batch] for side in self.vectors], self.labels[batch])


def fit_head(
    model: PairModel,
    scorer: TrainedPairScorer,
    recipe: BertFP,
    examples: tuple[Sequence[Example], Sequence[Example]],
    store: Path,
) -> dict[str, Any]:
    """Leave the head at its best epoch. `store` keeps the vectors, for a later start or another head."""
    inputs = {text for side in examples for example in side for text in example["inputs"]}
    vector_of = _vectors(scorer, sorted(inputs, key=lambda text: (-len(text.ids), text)), store)
    model.cpu()
    train, validation = (
        [torch.stack([vector_of[text] for text in side]) for side in zip(*(e["inputs"] for e in own), strict=True)]
        for own in examples
    )
    # An encoder's dimensions differ a hundredfold in spread, which would slow the head down.
    means, spreads = [side.mean(0) for side in train], [side.std(0, correction=0).clamp(min=1e-6) for side in train]
    stored = [
        _Stored(
            [(side - mean) / spread for side, mean, spread in zip(sides, means, spreads, strict=True)], labels_of(own)
        )
        for sides, own in zip((train, validation), examples, strict=True)
    ]
    outcome = _epochs(model, recipe, *stored)
    _fold_in(model.head[0], torch.cat(means), torch.cat(spreads))
    return outcome


def _vectors(scorer: TrainedPairScorer, inputs: Sequence[Input], store: Path) -> dict[Input, Tensor]:
    """A file is named by the encoder's weights and by its inputs, so it can never stand for others."""
    weights = hashlib.sha256(scorer.model.settings.pooling.encode())
    for weight in scorer.model.encoder.state_dict().values():
        weights.update(weight.cpu().numpy().tobytes())
    parts = [inputs[first : first + _INPUTS_A_FILE] for first in range(0, len(inputs), _INPUTS_A_FILE)]
    files = [
        store / f"{hashlib.sha256(weights.digest() + repr(part).encode()).hexdigest()[:32]}.safetensors"
        for part in parts
    ]
    missing = [(part, file) for part, file in zip(parts, files, strict=True) if not file.exists()]

    def read_missing() -> Iterator[Step]:
        for part, file in missing:
            found = []
            for batch, vectors in scorer.vectors(part):
                found.append(vectors.cpu())
                yield Step(sum(len(text.ids) for text in batch), {})
            with atomic(file) as draft:
                save_file({"vectors": torch.cat(found)}, draft)

    if missing:
        tokens = sum(len(text.ids) for part, _ in missing for text in part)
        list(with_progress(Plan(tokens, read_missing())))
    return dict(zip(inputs, torch.cat([load_file(file)["vectors"] for file in files]), strict=True))


def _epochs(model: PairModel, recipe: BertFP, train: _Stored, validation: _Stored) -> dict[str, Any]:
    # Whether the vectors had to be read must not decide the order of the batches.
    torch.manual_seed(recipe.seed)
    optimizer = torch.optim.AdamW(
        model.head.parameters(), recipe.head_learning_rate or recipe.learning_rate, fused=True
    )
    best_loss, best_epoch, best_weights = math.inf, 0, copy.deepcopy(model.head.state_dict())
    for epoch in range(1, recipe.head_epochs + 1):
        model.head.train()
        for batch in torch.randperm(len(train.labels)).split(recipe.batch_size):
            optimizer.zero_grad()
            train.loss(model, batch).backward()
            optimizer.step()
        model.head.eval()
        with torch.no_grad():
            batches = torch.arange(len(validation.labels)).split(recipe.batch_size)
            loss = sum(len(batch) * float(validation.loss(model, batch)) for batch in batches) / len(validation.labels)
        say(f"Epoch {epoch} of {recipe.head_epochs}: validation loss {loss:.4f}.")
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(model.head.state_dict())
        if epoch - best_epoch >= recipe.patience:
            break
    model.head.load_state_dict(best_weights)
    return {"examples": len(train.labels), "epochs": epoch, "best_epoch": best_epoch, "validation_loss": best_loss}


@torch.no_grad()
def _fold_in(first: nn.Module, mean: Tensor, spread: Tensor) -> None:
    """Make the head's first layer standardize its own input, so that the saved scorer needs no further part."""
    assert isinstance(first, nn.Linear)
    first.weight.div_(spread)
    first.bias.sub_(first.weight @ mean)
