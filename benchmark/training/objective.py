"""What a pair scorer minimizes: binary cross-entropy, in which true and false pairs weigh the same."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, linear, softplus

from rejoinder.model_adapters.hf.scorers.pairs import model_inputs
from rejoinder.model_adapters.hf.scorers.trained import PairModel
from rejoinder.model_adapters.hf.text.pair_inputs import Input

from .fitting import Example

# A further pass costs little, and padding costs as much as text.
_LEAST_FILL = 0.6
# Guessing has the loss ln 2, which is 0.693.
_LOSS_NEAR_GUESSING = 0.69


def only_guesses(validation_loss: float) -> bool:
    return not validation_loss < _LOSS_NEAR_GUESSING


def pair_loss(model: PairModel, vectors: Sequence[Tensor], labels: Tensor) -> Tensor:
    """`labels` are those of `labels_of`."""
    if model.settings.encoding == "cross":
        return binary_cross_entropy_with_logits(model.logits(vectors), labels.float())
    contexts, responses = vectors
    logits = _logits_of_all_pairs(model, contexts, responses)
    # As in the test, a negative is from another conversation, and is not the true response over again.
    is_negative = (labels[:, None] != labels[None]).all(-1)
    of_negatives = (softplus(logits) * is_negative).sum() / is_negative.sum().clamp(min=1)
    return (softplus(-logits.diagonal()).mean() + of_negatives) / 2


def _logits_of_all_pairs(model: PairModel, contexts: Tensor, responses: Tensor) -> Tensor:
    """A row for each context. The head's first layer is a sum over the two sides, so it too takes each text once."""
    first = model.head[0]
    assert isinstance(first, nn.Linear)
    of_contexts, of_responses = first.weight.chunk(2, dim=1)
    hidden = linear(contexts, of_contexts)[:, None] + linear(responses, of_responses, first.bias)[None]
    logits: Tensor = model.head[1:](hidden)
    return logits[..., 0].float()


def labels_of(examples: Sequence[Example]) -> Tensor:
    """For a cross-encoder, whether each pair is true. For a bi-encoder, its conversation and its response."""
    return torch.tensor([example["sources"] if "sources" in example else example["label"] for example in examples])


class ByLength(NamedTuple):
    """Texts in groups of similar length."""

    groups: list[dict[str, Tensor]]
    places: Tensor
    """Where each text's row is, once the groups' rows are joined."""


def by_length(inputs: Sequence[Input], config: Any) -> ByLength:
    order = sorted(range(len(inputs)), key=lambda index: -len(inputs[index].ids))
    groups: list[list[Input]] = []
    for index in order:
        if not groups or len(inputs[index].ids) < _LEAST_FILL * len(groups[-1][0].ids):
            groups.append([])
        groups[-1].append(inputs[index])
    return ByLength([model_inputs(group, config) for group in groups], torch.tensor(order).argsort())


class Objective(nn.Module):
    """A pair model as the Trainer wants it. Each text is read once, however many pairs it is part of."""

    def __init__(self, model: PairModel) -> None:
        super().__init__()
        # Under their own names, which are those of a checkpoint.
        self.encoder, self.head = model.encoder, model.head
        self._model = [model]

    def collate(self, batch: list[Example]) -> Example:
        sides = zip(*(example["inputs"] for example in batch), strict=True)
        return {"texts": [by_length(side, self.encoder.config)._asdict() for side in sides], "labels": labels_of(batch)}

    def forward(self, texts: Sequence[dict[str, Any]], labels: Tensor) -> dict[str, Tensor]:
        (model,) = self._model
        vectors = [torch.cat([model.vectors(group) for group in side["groups"]])[side["places"]] for side in texts]
        return {"loss": pair_loss(model, vectors, labels)}
