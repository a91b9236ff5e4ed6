"""Left-to-right scoring, with shared prefixes packed into one row where that is known to be safe."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ...interface import Description
from ..engine.architectures import attention_window, length_limit, packs, stable_rotary_length
from ..engine.batching import padded_inputs, right_padded, same_length, similar_length
from ..engine.lookahead import refuse_lookahead
from ..engine.network import describe
from ..engine.rows import InputRow, packed_rows, padded_rows
from ..text.encoding import Encoder, Target
from ..text.formats import ChatEncoder, TurnEncoder, speaker_ids
from .language_model import LanguageModel

_WIDEST_ROW = 512
_FORMATS = {"chat": ChatEncoder, "turngpt": TurnEncoder}


class CausalLM(LanguageModel):
    def __init__(self, model: Any, tokenizer: Any, *, dialogue_format: str | None = None, fast: bool = True) -> None:
        self.limit, self._format = length_limit(model, tokenizer), dialogue_format
        make_encoder = _FORMATS[dialogue_format] if dialogue_format else partial(Encoder, causal=True)
        super().__init__(model, tokenizer, make_encoder(tokenizer, limit=self.limit))
        self._stable_length = stable_rotary_length(model.config)
        self.packed = False
        refuse_lookahead(model)
        if fast:
            plain = self._probe()
            self._try_shortcuts(plain)
            self.packed = packs(model.config)
            self.packed = self.packed and self._reproduces(plain)

    @property
    def description(self) -> Description:
        return describe(
            self.model,
            "causal",
            "packed" if self.packed else "padded",
            **({"format": self._format} if self._format else {}),
        )

    def _rows(self, targets: Sequence[Target]) -> Iterable[InputRow]:
        longest = min(attention_window(self.model.config), self._stable_length) if self.packed else 0
        return [
            *padded_rows([target for target in targets if len(target.ids) > longest]),
            *packed_rows([target for target in targets if len(target.ids) <= longest], min(_WIDEST_ROW, self.limit)),
        ]

    def _share_a_batch(self, first: InputRow, other: InputRow) -> bool:
        if bool(first.depths) != bool(other.depths):
            return False
        if not first.depths and len(first.ids) > self._stable_length:
            return same_length(first, other)
        return similar_length(first, other)

    def _inputs(self, rows: Sequence[InputRow]) -> dict[str, Tensor]:
        inputs = padded_inputs([row.ids for row in rows])
        ancestors = None
        if rows[0].depths:
            inputs["position_ids"] = right_padded([row.depths for row in rows])
            ancestors = _ancestors(inputs["position_ids"])
            # Additive, because eager attention adds even a boolean mask.
            mask = torch.zeros(ancestors.shape, dtype=self.model.dtype)
            inputs["attention_mask"] = mask.masked_fill_(~ancestors, torch.finfo(mask.dtype).min)[:, None]
        if self._format == "turngpt":
            inputs["token_type_ids"] = speaker_ids(inputs["input_ids"], self.tokenizer, ancestors)
        return inputs


def _ancestors(depths: Tensor) -> Tensor:
    """For each row and token, the tokens that it may see: itself and its ancestors in the prefix tree."""
    index = torch.arange(depths.shape[1])
    # In depth-first order a token's descendants run up to the next token that is no deeper.
    closes = (depths[:, None, :] <= depths[:, :, None]) & (index > index[:, None])
    subtree_ends = torch.where(closes, index, len(index)).amin(-1)
    return (index <= index[:, None]) & (index[:, None] < subtree_ends[:, None, :])
