"""The models that `rejoinder train` makes. Training and scoring share these classes, so their inputs cannot differ."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ...interface import ModelError
from ...requests import Request
from ..engine.architectures import length_limit
from ..engine.network import describe
from ..text.pair_inputs import Input, PairEncoder
from .pairs import PairScorer

END_OF_TURN = "[eos]"
HEAD_FILE = "head.safetensors"
_FORMAT_VERSION = 1


def mark(config: Any, model: str, **settings: Any) -> None:
    """Note in a config which of our models it belongs to."""
    config.rejoinder = {"format_version": _FORMAT_VERSION, "model": model, "settings": settings}


def marked_as(config: Any) -> str | None:
    note = getattr(config, "rejoinder", None)
    if not note:
        return None
    if note["format_version"] > _FORMAT_VERSION:
        raise ModelError("A newer Rejoinder trained this model. Upgrade to score it.")
    return str(note["model"])


@dataclass(frozen=True)
class PairSettings:
    encoding: str
    turn_token: bool
    separator: bool
    head: str
    pooling: str
    context_turns: int
    context_tokens: int


class PairFormat(PairEncoder):
    def __init__(self, encoder: Any, tokenizer: Any, settings: PairSettings) -> None:
        super().__init__(
            tokenizer,
            length_limit(encoder, tokenizer),
            END_OF_TURN if settings.turn_token else None,
            context_turns=settings.context_turns,
            context_tokens=settings.context_tokens,
        )
        self._settings = settings

    def inputs(self, request: Request) -> tuple[Input, ...]:
        if self._settings.encoding == "cross":
            return (self.joint(request, separator=self._settings.separator),)
        return self.context_alone(request), self.response_alone(request)


class PairModel(nn.Module):
    """An encoder, and a head that turns its one (cross) or two (bi) pooled outputs into a logit."""

    def __init__(self, encoder: Any, settings: PairSettings) -> None:
        super().__init__()
        self.encoder, self.settings, self.config = encoder, settings, encoder.config
        hidden = encoder.config.hidden_size
        width = hidden if settings.encoding == "cross" else 2 * hidden
        layers: list[nn.Module] = []
        if settings.head == "mlp":
            for size in (width, hidden):
                layers += [nn.Linear(size, hidden), nn.ReLU(), nn.Dropout(0.1)]
        self.head = nn.Sequential(*layers, nn.Linear(hidden if layers else width, 1))

    @property
    def dtype(self) -> torch.dtype:
        dtype: torch.dtype = self.encoder.dtype
        return dtype

    def get_input_embeddings(self) -> Any:
        return self.encoder.get_input_embeddings()

    def vectors(self, tensors: dict[str, Tensor]) -> Tensor:
        states: Tensor = self.encoder(**tensors).last_hidden_state
        if self.settings.pooling == "cls":
            return states[:, 0].clone()  # A view would keep every token's state in memory.
        counted = tensors["attention_mask"][..., None].to(states)
        return (states * counted).sum(1) / counted.sum(1)

    def logits(self, vectors: Sequence[Tensor]) -> Tensor:
        logits: Tensor = self.head(torch.cat(list(vectors), -1))
        return logits[..., 0].float()

    def save_pretrained(self, folder: Path) -> None:
        mark(self.config, "pair", **asdict(self.settings))
        self.encoder.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / HEAD_FILE)

    @classmethod
    def restored(cls, encoder: Any, head_file: str) -> "PairModel":
        model = cls(encoder, PairSettings(**encoder.config.rejoinder["settings"]))
        model.head.load_state_dict(load_file(head_file))
        model.head.to(encoder.device, encoder.dtype)
        return model


class TrainedPairScorer(PairScorer):
    def __init__(self, model: PairModel, tokenizer: Any) -> None:
        self._format = PairFormat(model.encoder, tokenizer, model.settings)
        options = {name: str(value).lower() for name, value in asdict(model.settings).items()}
        super().__init__(
            model, self._format, describe(model, f"{options.pop('encoding')}_encoder", "padded", **options)
        )

    def vectors(self, inputs: Sequence[Input]) -> Iterator[tuple[list[Input], Tensor]]:
        """Each batch, with what the head gets of its inputs. They come longest first."""
        return self.batcher.run(inputs, self._read)

    def _inputs(self, request: Request) -> tuple[Input, ...]:
        return self._format.inputs(request)

    def _forward(self, tensors: dict[str, Tensor]) -> Tensor:
        vectors: Tensor = self.model.vectors(tensors)
        return vectors

    def _combine(self, outputs: Sequence[Tensor]) -> Tensor:
        logit: Tensor = self.model.logits(outputs)
        return logit
