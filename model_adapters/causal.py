"""Left-to-right scoring, with shared prefixes packed into one row where that is known to be safe."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .architectures import attention_window, length_limit, packs, stable_rotary_length
from .batching import padded_inputs, right_padded, same_length, similar_length
from .encoding import Encoder, Target
from .formats import ChatEncoder, TurnEncoder, speaker_ids
from .interface import Description, ModelError
from .language_model import LanguageModel
from .network import describe, scoring_mode
from .rows import Row, packed_rows, padded_rows

_WIDEST_ROW = 512
_FORMATS = {"chat": ChatEncoder, "turngpt": TurnEncoder}


class CausalLM(LanguageModel):
    def __init__(self, model: Any, tokenizer: Any, *, dialogue_format: str | None = None, fast: bool = True) -> None:
        self.limit, self._format = length_limit(model, tokenizer), dialogue_format
        make_encoder = _FORMATS[dialogue_format] if dialogue_format else partial(Encoder, causal=True)
        super().__init__(model, tokenizer, make_encoder(tokenizer, limit=self.limit))
        self._stable_length = stable_rotary_length(model.config)
        self.packed = False
        self._refuse_lookahead()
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

    def _rows(self, targets: Sequence[Target]) -> Iterable[Row]:
        longest = min(attention_window(self.model.config), self._stable_length) if self.packed else 0
        return [
            *padded_rows([target for target in targets if len(target.ids) > longest]),
            *packed_rows([target for target in targets if len(target.ids) <= longest], min(_WIDEST_ROW, self.limit)),
        ]

    def _share_a_batch(self, first: Row, other: Row) -> bool:
        if bool(first.depths) != bool(other.depths):
            return False
        if not first.depths and len(first.ids) > self._stable_length:
            return same_length(first, other)
        return similar_length(first, other)

    def _inputs(self, rows: Sequence[Row]) -> dict[str, Tensor]:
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

    def _refuse_lookahead(self) -> None:
        ids = torch.tensor([[5, 6, 7, 8, 9, 10], [5, 6, 7, 11, 12, 13]], device=self.network.device)
        with scoring_mode(self.model):
            logits = self.model(input_ids=ids, attention_mask=torch.ones_like(ids)).logits[:, :3].float()
        rounding = (1e-5 if self.model.dtype == torch.float32 else 0.02) * logits.abs().max()
        if (logits[0] - logits[1]).abs().max() > rounding:
            raise ModelError(
                "This model looks at later tokens, so it is not a causal language model and its left-to-right scores "
                "would be meaningless. Load it as a masked language model."
            )


def _ancestors(depths: Tensor) -> Tensor:
    """For each row and token, the tokens that it may see: itself and its ancestors in the prefix tree."""
    index = torch.arange(depths.shape[1])
    # In depth-first order a token's descendants run up to the next token that is no deeper.
    closes = (depths[:, None, :] <= depths[:, :, None]) & (index > index[:, None])
    subtree_ends = torch.where(closes, index, len(index)).amin(-1)
    return (index <= index[:, None]) & (index[:, None] < subtree_ends[:, None, :])
